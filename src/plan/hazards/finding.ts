import type { Hazard, Step } from '../plan.js';
import type { Situation } from '../situation.js';
import type { Successors } from '../successors.js';

/** A hazard before the project's standing answers are consulted. */
export type Finding = Omit<Hazard, 'accepted'>;

export interface Prospect {
  readonly situation: Situation;
  readonly successors: Successors;
  /** The steps that this run takes. What it defers raises no hazard yet. */
  readonly steps: readonly Step[];
  /** The keys of the objects that those steps write or delete. */
  readonly written: ReadonlySet<string>;
}
