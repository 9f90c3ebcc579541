// The one place that decides whether a plan may be carried out: doubts first, and then hazards.

import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Write } from '../../model/diagnostics.js';
import type { HazardKind } from '../../model/hazards.js';
import type { Secrets } from '../../model/secrets.js';
import type { Change, Plan } from '../../plan/plan.js';
import type { Planning } from './planning.js';

/** Takes a planning's diagnostics, and gives it back without its plan if they leave an error. */
export async function reviewDoubts<P extends Planning>(
  planning: P,
  diagnostics: Diagnostics,
  { secrets, remediate }: { readonly secrets?: Secrets; readonly remediate?: boolean },
): Promise<P> {
  const { plan, desired, live, session } = planning;
  const wanted = desired.objects.map(({ object: { id, properties }, previously }) => ({
    name: id,
    properties,
    previously,
  }));
  secrets?.addReplaced(wanted, live.objects.values());
  diagnostics.judgeAnswersAt(session.azure.time.now());
  diagnostics.add(planning.diagnostics);
  diagnostics.holdAgainst(plan?.changes.map(writeOf) ?? []);
  if (remediate) await (await import('../compliance/after-apply.js')).checkRemediations(planning, diagnostics);
  return diagnostics.fails() ? { ...planning, plan: undefined } : planning;
}

/** Adds an error for the hazards that neither the files nor `allow` accept. */
export function reviewHazards({ hazards }: Plan, allow: readonly HazardKind[], diagnostics: Diagnostics): void {
  const kinds = [...new Set(hazards.flatMap(({ kind, accepted }) => (accepted || allow.includes(kind) ? [] : kind)))];
  if (kinds.length === 0) return;
  diagnostics.push({
    severity: 'error',
    code: 'hazard',
    message: `The plan raises ${kinds.length > 1 ? 'hazards that are' : 'a hazard that is'} not allowed: ${kinds.join(', ')}.`,
    remedy: `Review the plan's hazards, then apply with --allow ${kinds.join(',')}.`,
  });
}

function writeOf(change: Change): Write {
  if (change.kind === 'grant') return { action: 'change the roles of', kind: 'assignment', id: change.assignmentId };
  return { action: change.action, kind: change.kind, id: change.id };
}
