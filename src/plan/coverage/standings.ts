import { remember } from '../../model/collections.js';
import type { AppliedRule, Profile } from './profiles.js';

/**
 * What one enforcing assignment does at one scope: for each cell that it reaches, the effects that it enforces there.
 * No effects means that exemptions cover it.
 */
export interface Standing {
  readonly id: number;
  readonly cells: ReadonlyMap<string, readonly string[]>;
}

/** Of an assignment that is absent, switched off, or does not reach the scope. */
export const NO_STANDING: Standing = { id: 0, cells: new Map() };

/**
 * A rule is watched at three grains: as such, while it is not disabled, and with these very settings. The first two are
 * the guarantee. The third stops one use of a rule from vouching for another.
 */
function cellsOf({ identities, effect, settings }: AppliedRule): string[] {
  return identities.flatMap((rule) => (effect === 'disabled' ? [rule] : [rule, `${rule} on`, `${rule} ${settings}`]));
}

/** Equal standings are one object, so that what follows from them is worked out once for thousands of scopes. */
export class Standings {
  readonly #interned = new Map<string, Standing>();
  readonly #names = new Map<string, string>();

  /** `exempted` holds reference keys, or is true for the whole assignment. */
  of(profile: Profile, exempted: readonly string[] | true): Standing {
    return remember(this.#interned, `${profile.id} ${exempted === true ? '*' : JSON.stringify(exempted)}`, () => {
      const cells = new Map<string, string[]>();
      for (const rule of profile.rules) {
        const isExempt = exempted === true || exempted.includes(rule.referenceKey);
        for (const cell of cellsOf(rule)) {
          this.#names.set(cell, rule.name);
          const effects = remember(cells, cell, (): string[] => []);
          if (!isExempt) effects.push(rule.effect);
        }
      }
      return { id: this.#interned.size + 1, cells };
    });
  }

  ruleNameOf(cell: string): string {
    return this.#names.get(cell) ?? cell;
  }
}
