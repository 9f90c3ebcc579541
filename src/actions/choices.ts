// The values that the command line must check before it loads anything heavy.
export { parseDuration } from '../model/clock.js';
export { CLOUD_NAMES } from '../model/declared.js';
export type { Diagnostic } from '../model/diagnostics.js';
export { HAZARD_KINDS, type HazardKind } from '../model/hazards.js';
export type { ObjectKind } from '../model/ids.js';
