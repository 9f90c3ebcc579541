import { remember } from '../../model/collections.js';
import { type AppliedRule, differingRules, type Profile } from './profiles.js';

/** What one enforcing assignment does at one scope: what it applies, and what exemptions or `notScopes` take off that. */
export interface Standing {
  readonly id: number;
  readonly profile: Profile;
  readonly waivers: ReadonlySet<string>;
}

/** Of an assignment that is absent or switched off. */
export const NO_STANDING: Standing = { id: 0, profile: { id: -1, rules: [] }, waivers: new Set() };

/** What an exemption covers: one member or all of them, in one slice or all of them. */
export function waiver(referenceKey: string | undefined, slice: number | undefined): string {
  return `${slice ?? '*'}${referenceKey === undefined ? '' : ` ${referenceKey}`}`;
}

export const WHOLE_WAIVER = waiver(undefined, undefined);

export function isWaived({ waivers }: Standing, { referenceKey }: AppliedRule, slice: number): boolean {
  if (waivers.size === 0) return false;
  return (
    waivers.has(WHOLE_WAIVER) ||
    waivers.has(waiver(undefined, slice)) ||
    waivers.has(waiver(referenceKey, undefined)) ||
    waivers.has(waiver(referenceKey, slice))
  );
}

/** Equal standings are one object, so that what follows from them is worked out once for thousands of scopes. */
export class Standings {
  readonly #waivers = new Map<string, ReadonlySet<string>>();
  readonly #interned = new Map<Profile, Map<ReadonlySet<string>, Standing>>();
  readonly #stakes = new Map<Standing, Map<Standing, readonly AppliedRule[]>>();
  #count = 0;

  of(profile: Profile, listed: readonly string[]): Standing {
    const waivers = remember(this.#waivers, listed.join('\n'), () => new Set(listed));
    const ofProfile = remember(this.#interned, profile, () => new Map<ReadonlySet<string>, Standing>());
    return remember(ofProfile, waivers, () => ({ id: ++this.#count, profile, waivers }));
  }

  /** At least every rule that fares differently under two standings. */
  rulesAtStake(from: Standing, to: Standing): readonly AppliedRule[] {
    if (from === to) return NO_STANDING.profile.rules;
    if (from === NO_STANDING || to === NO_STANDING) return (from === NO_STANDING ? to : from).profile.rules;
    if (from.waivers === to.waivers) return differingRules(from.profile, to.profile);
    const known = remember(this.#stakes, from, () => new Map<Standing, readonly AppliedRule[]>());
    return remember(known, to, () => {
      const { rules } = from.profile;
      if (from.profile !== to.profile) return [...rules, ...to.profile.rules];
      const differing = rules.filter((rule) =>
        rule.effects.some((_, slice) => isWaived(from, rule, slice) !== isWaived(to, rule, slice)),
      );
      return differing.length === rules.length ? rules : differing;
    });
  }
}
