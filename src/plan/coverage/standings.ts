import { remember } from '../../model/collections.js';
import type { AppliedRule, Profile } from './profiles.js';

/**
 * What one enforcing assignment does at one scope: for each cell that it reaches, the effects that it enforces there.
 * No effects means that exemptions or `notScopes` cover it.
 */
export interface Standing {
  readonly id: number;
  readonly cells: ReadonlyMap<string, readonly string[]>;
}

/** Of an assignment that is absent or switched off. */
export const NO_STANDING: Standing = { id: 0, cells: new Map() };

/**
 * A rule is watched at three grains: as such, while it is not disabled, and with these very settings. The first two are
 * the guarantee. The third stops one use of a rule from vouching for another.
 */
function cellsOf({ identities, settings }: AppliedRule, effect: string, slice: number): string[] {
  const grains = effect === 'disabled' ? ['any'] : ['any', 'on', settings];
  return identities.flatMap((rule) => grains.map((grain) => `${rule} ${slice} ${grain}`));
}

export function cellsReachedBy({ rules }: Profile): string[] {
  return rules.flatMap((rule) =>
    rule.effects.flatMap((effect, slice) => (effect === undefined ? [] : cellsOf(rule, effect, slice))),
  );
}

/** What an exemption covers: one member or all of them, in one slice or all of them. */
export function waiver(referenceKey: string | undefined, slice: number | undefined): string {
  return `${slice ?? '*'}${referenceKey === undefined ? '' : ` ${referenceKey}`}`;
}

/** Equal standings are one object, so that what follows from them is worked out once for thousands of scopes. */
export class Standings {
  /** By profile, then by waivers. */
  readonly #interned = new Map<number, Map<string, Standing>>();
  readonly #names = new Map<string, string>();
  #count = 0;

  of(profile: Profile, waivers: readonly string[]): Standing {
    const ofProfile = remember(this.#interned, profile.id, () => new Map<string, Standing>());
    return remember(ofProfile, waivers.join('\n'), () => {
      const cells = new Map<string, string[]>();
      const waived = new Set(waivers);
      const covers = (key: string | undefined, slice: number): boolean =>
        waived.has(waiver(key, slice)) || waived.has(waiver(key, undefined));
      for (const rule of profile.rules) {
        for (const [slice, effect] of rule.effects.entries()) {
          if (effect === undefined) continue;
          const isExempt = covers(undefined, slice) || covers(rule.referenceKey, slice);
          for (const cell of cellsOf(rule, effect, slice)) {
            this.#names.set(cell, rule.name);
            const effects = remember(cells, cell, (): string[] => []);
            if (!isExempt) effects.push(effect);
          }
        }
      }
      return { id: ++this.#count, cells };
    });
  }

  ruleNameOf(cell: string): string {
    return this.#names.get(cell) ?? cell;
  }
}
