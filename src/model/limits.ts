import type { PolicyKind } from './ids.js';

/** How many objects of each kind Azure stores at one scope. */
export const MAX_PER_SCOPE: Readonly<Record<PolicyKind, number>> = {
  definition: 500,
  set: 200,
  assignment: 200,
  exemption: 1000,
  // Azure documents no limit.
  enrollment: Number.POSITIVE_INFINITY,
};

export const MAX_GRANTS_PER_GROUP = 500;
/** Counts the grants at every scope inside the subscription. */
export const MAX_GRANTS_PER_SUBSCRIPTION = 4000;
export const MAX_NAME_CHARACTERS = 64;
export const MAX_DISPLAY_NAME_CHARACTERS = 128;
export const MAX_NOT_SCOPES = 400;
export const MAX_OVERRIDES = 10;
export const MAX_SELECTOR_VALUES = 50;
