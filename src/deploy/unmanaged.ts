// What people have made under the root, and no project or tool has marked as its own.
import { defenderPurposeOf } from '../model/defender.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf, type PolicyKind, scopeOf, subscriptionOf } from '../model/ids.js';
import { isExpired } from '../model/kinds/attachment.js';
import { isAssignment, isExemption, type PolicyObject } from '../model/kinds/index.js';
import { type Read, readKey } from '../model/live.js';
import { claimantOf } from '../model/stamp.js';
import { isSuspension } from '../model/suspension.js';
import type { Planning } from './planning.js';

export interface UnmanagedObject {
  readonly kind: PolicyKind;
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly displayName?: string;
  /** Who wrote it last, and when, if Azure says. */
  readonly by?: string;
  readonly at?: string;
}

/** Undefined, with an error, if the search fails. What the plan adopts or deletes is left to the plan. */
export async function findUnmanaged(
  { session, desired, plan }: Planning,
  diagnostics: Diagnostics,
): Promise<UnmanagedObject[] | undefined> {
  const { tenant, root, azure } = session;
  const search: Read = { what: 'unmarked', id: root };
  const { objects, outcomes, tree } = await tenant.read([search]);
  const outcome = outcomes.get(readKey(search));
  if (outcome?.status === 'failed') {
    const message = `Could not search for what is not managed: ${outcome.code}: ${outcome.message}`;
    return diagnostics.error(undefined, 'search-failed', message, 'Run the command again, with Reader at the root.');
  }
  const deleted = (plan?.changes ?? []).filter(({ action }) => action === 'delete');
  const planned = new Set([...desired.objects.map(({ object }) => object), ...deleted].map(({ id }) => idKey(id)));
  const isInReach = (scope: string): boolean =>
    tree.contains(root, scope) && !session.isExcluded(scope) && !tree.node(subscriptionOf(scope) ?? scope)?.disabled;
  return [...objects.values()]
    .filter((each) => claimantOf(each) === undefined && isInReach(scopeOf(each.id)) && !planned.has(idKey(each.id)))
    .filter((each) => isPeoples(each, azure.time.now()))
    .filter(({ id }) => !diagnostics.ignores({ code: 'unmanaged', severity: 'finding', subject: subjectOf(id) }))
    .map(({ kind, id, properties: { displayName }, systemData }) => ({
      kind,
      id,
      name: nameOf(id),
      scope: scopeOf(id),
      displayName,
      by: systemData?.lastModifiedBy,
      at: systemData?.lastModifiedAt,
    }));
}

/** Not Azure's own, and not an exemption that has ended or that ends by itself as a suspension. */
function isPeoples(object: PolicyObject, now: number): boolean {
  if (isExemption(object)) return !isExpired(object, now) && !isSuspension(object);
  return (
    !isAssignment(object) || !(defenderPurposeOf(object) || /^system/i.test(object.properties.assignmentType ?? ''))
  );
}
