import { AzureError } from '../azure/index.js';
import type { EdictError } from '../model/diagnostics.js';
import type { StepOutcome, StepSummary } from '../model/events.js';
import { scopeOf } from '../model/ids.js';
import type { Step } from '../plan/plan.js';

export type Fault = NonNullable<StepOutcome['fault']>;

/** Azure's answer shows that the plan rests on a read that was wrong, so the run must plan again. */
export class WrongRead extends Error {
  /** The object that is not as it was read. */
  readonly id: string;

  constructor(id: string) {
    super(`${id} is not as it was read.`);
    this.id = id;
  }
}

export function summaryOf(step: Step): StepSummary {
  const { action, kind, serves } = step;
  const purpose = step.action !== 'delete' && step.purpose && { purpose: step.purpose };
  if (step.kind === 'grant')
    return { action, kind, id: step.assignmentId, serves, scope: step.scope, role: step.role, ...purpose };
  return { action, kind, id: step.objectId, serves, scope: scopeOf(step.objectId), ...purpose };
}

export function faultOf(error: EdictError, step: Step): Fault {
  const requestId = error instanceof AzureError ? error.requestId : undefined;
  return { code: error.code, message: error.message, requestId, remedy: remedyFor(error, step) };
}

function remedyFor(error: EdictError, step: Step): string {
  if (error.code === 'ScopeLocked') return 'Lift the resource lock that the message names, then apply again.';
  if (!(error instanceof AzureError) || error.status !== 403) {
    return error.remedy ?? 'Mend what the message names, then apply again: the run goes on from where it stopped.';
  }
  const { scope } = summaryOf(step);
  return step.kind === 'grant'
    ? `The signed-in principal needs Role Based Access Control Administrator at ${scope}, with no condition that bars this role. Another principal can do this part with --only roles.`
    : `The signed-in principal needs Resource Policy Contributor at ${scope}. Grant it, then apply again.`;
}
