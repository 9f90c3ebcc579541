import { memoizePairs } from '../../model/collections.js';
import { type AppliedRule, differingRules, NO_PROFILE, type Profile } from './profiles.js';
import { NO_WAIVER, type Waiver, waives } from './waivers.js';

/** What one enforcing assignment does at one scope: what it applies, and what exemptions or `notScopes` take off that. */
export interface Standing {
  readonly profile: Profile;
  readonly waiver: Waiver;
}

/** Of an assignment that is absent or switched off. */
export const NO_STANDING: Standing = { profile: NO_PROFILE, waiver: NO_WAIVER };

/** Equal standings are one object, so that what follows from them is worked out once for thousands of scopes. */
export const standingUnder = memoizePairs((profile: Profile, waiver: Waiver): Standing => ({ profile, waiver }));

/** At least every rule that fares differently under two standings. */
export function rulesAtStake(from: Standing, to: Standing): readonly AppliedRule[] {
  if (from === to) return NO_PROFILE.rules;
  if (from === NO_STANDING || to === NO_STANDING) return (from === NO_STANDING ? to : from).profile.rules;
  return from.waiver === to.waiver ? differingRules(from.profile, to.profile) : rulesUnderOtherWaiver(from, to);
}

const rulesUnderOtherWaiver = memoizePairs((from: Standing, to: Standing): readonly AppliedRule[] => {
  const { rules } = from.profile;
  if (from.profile !== to.profile) return [...rules, ...to.profile.rules];
  const differing = rules.filter(({ effects, referenceKey }) =>
    effects.some((_, slice) => waives(from.waiver, referenceKey, slice) !== waives(to.waiver, referenceKey, slice)),
  );
  return differing.length === rules.length ? rules : differing;
});
