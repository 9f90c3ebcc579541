// What a running command tells its caller.
import type { ObjectKind } from './ids.js';

/** One write or deletion of a run. */
export interface StepSummary {
  readonly action: 'write' | 'delete' | 'grant' | 'revoke';
  readonly kind: ObjectKind;
  /** The object written or deleted. For a role, the policy assignment whose identity holds it. */
  readonly id: string;
  /** The `id` of the plan's change that the step is part of. */
  readonly serves: string;
  /** Why an object is written: `create`, `update`, or a part of a bridge such as `stage`. */
  readonly purpose?: string;
  /** Where the object is stored, or where the role is held. */
  readonly scope: string;
  /** The role's GUID. */
  readonly role?: string;
}

export interface StepOutcome extends StepSummary {
  /**
   * - `skipped`: there was nothing to do, as its scope had gone. It holds nothing back.
   * - `blocked`: a step that it waits for failed.
   * - `cancelled`: the run stopped first.
   */
  readonly status: 'done' | 'skipped' | 'failed' | 'blocked' | 'cancelled';
  /** Why it failed or was skipped. */
  readonly fault?: {
    readonly code: string;
    readonly message: string;
    readonly requestId?: string;
    readonly remedy?: string;
  };
}

export type RequestEvent =
  /** `status` is 0 if no answer came. */
  | {
      readonly type: 'request';
      readonly method: string;
      readonly path: string;
      readonly status: number;
      readonly milliseconds: number;
      readonly requestId?: string;
    }
  | { readonly type: 'wait'; readonly reason: string; readonly milliseconds: number };

export type StepEvent =
  /** Comes again if the run has to plan anew. */
  | { readonly type: 'steps-planned'; readonly count: number }
  | { readonly type: 'step-started'; readonly step: StepSummary }
  | {
      readonly type: 'step-waiting';
      readonly step: StepSummary;
      readonly reason: 'lag' | 'settle';
      readonly milliseconds: number;
    }
  | { readonly type: 'step-finished'; readonly outcome: StepOutcome };

/** More types may be added. */
export type EdictEvent = RequestEvent | StepEvent | { readonly type: 'progress'; readonly message: string };
