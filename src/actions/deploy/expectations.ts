// Azure has no ETags for policy, so a saved plan carries a hash of each object that it expects.
import { addTo } from '../../model/collections.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey } from '../../model/ids.js';
import { hashOf } from '../../model/json.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { bodyHash } from '../../model/kinds/index.js';
import { claimantOf } from '../../model/stamp.js';
import type { Change } from '../../plan/plan.js';
import type { Planning } from './planning.js';

export interface Expectations {
  /** By `idKey`, for each object that the plan writes: as it was found, and as each step leaves it. */
  readonly objects: Readonly<Record<string, readonly string[]>>;
  /** What the reviewer saw, by `changeKey`. */
  readonly changes: readonly string[];
}

const ABSENT = 'absent';

function fingerprintOf(object: PolicyObject | undefined): string {
  return object ? hashOf([bodyHash(object), claimantOf(object) ?? null]) : ABSENT;
}

function changeKey(change: Change): string {
  if (change.kind !== 'grant') return idKey(change.id);
  return `${change.action} ${change.role} ${idKey(change.scope)} ${idKey(change.assignmentId)}`;
}

export function expectationsOf({ plan, live }: Planning): Expectations {
  const objects = new Map<string, string[]>();
  for (const step of plan?.steps ?? []) {
    if (step.kind === 'grant') continue;
    const key = idKey(step.objectId);
    if (!objects.has(key)) addTo(objects, key, fingerprintOf(live.objects.get(key)));
    addTo(objects, key, fingerprintOf(step.action === 'write' ? step.body : undefined));
  }
  return { objects: Object.fromEntries(objects), changes: (plan?.changes ?? []).map(changeKey) };
}

/** An error for each object that is neither as the saved plan found it nor as it would leave it. */
export function departuresFrom({ objects, changes }: Expectations, { plan, live }: Planning): Diagnostic[] {
  const expected = new Map(Object.entries(objects));
  const reviewed = new Set([...changes, ...expected.keys()]);
  const changed = [...expected]
    .filter(([key, fingerprints]) => !fingerprints.includes(fingerprintOf(live.objects.get(key))))
    .map(([key]) => live.objects.get(key)?.id ?? key);
  for (const change of plan?.changes ?? []) {
    if (reviewed.has(changeKey(change))) continue;
    if (change.kind !== 'grant') changed.push(change.id);
    else if (!isOfBridge(change, expected)) {
      changed.push(`The role ${change.roleName} at ${change.scope} for ${change.assignmentId}`);
    }
  }
  return changed.map((subject) => ({
    severity: 'error',
    code: 'plan-stale',
    message: `${subject} has changed since the plan was saved.`,
    remedy: 'Plan again, and review the new plan.',
  }));
}

/** A run that was stopped may have left roles on an assignment that the plan deletes in any case. */
function isOfBridge(
  { action, assignmentId }: Extract<Change, { kind: 'grant' }>,
  expected: ReadonlyMap<string, readonly string[]>,
): boolean {
  return action === 'delete' && expected.get(idKey(assignmentId))?.at(-1) === ABSENT;
}
