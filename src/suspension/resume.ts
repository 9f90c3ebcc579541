// Finds the suspensions that `resume` ends. Resource Graph may not show a new one yet, so lists are read.
import { listInEffect } from '../azure/index.js';
import type { Session } from '../deploy/session.js';
import { uniqueBy } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, sameId, scopeOf } from '../model/ids.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { isAssignment, isExemption, type PolicyObject } from '../model/kinds/index.js';
import { type Read, readKey } from '../model/live.js';
import { choicesAmong, objectsNamed, scopeLabel, type Titled } from '../model/names.js';
import { type Owner, originalIdOf } from '../model/stamp.js';
import { isSuspensionOf } from '../model/suspension.js';
import { ambiguity } from './assignment.js';

/** Those at and below `scope`, or else the root. */
export async function suspensionsToEnd(
  session: Session,
  owner: Owner,
  name: string,
  scope: string | undefined,
  diagnostics: Diagnostics,
): Promise<Exemption[]> {
  const { tree } = session.tenant.live;
  const top = scope ?? session.root;
  const all = await suspensionsAround(session, owner, top, diagnostics);
  const assignments = await assignmentsOf(session, all);
  const assignmentOf = (each: Exemption): Titled => assignments.get(assignmentKeyOf(each)) as Titled;
  const named = objectsNamed(name, [...assignments.values()], tree);
  const own = all.filter((each) => named.some(({ id }) => sameId(id, assignmentOf(each).id)));
  const ending = own.filter(({ id }) => tree.contains(top, scopeOf(id)));
  const meant = uniqueBy(ending.map(assignmentOf), ({ id }) => idKey(id));
  if (meant.length > 1) throw ambiguity(name, meant, tree);
  const wider = own.filter((each) => !ending.includes(each)).map(({ id }) => scopeLabel(scopeOf(id), tree));
  const stays = wider.length > 0 && `It is suspended for all of ${wider.join(', ')}: name that with --scope.`;
  if (ending.length === 0) {
    const suspended = uniqueBy(assignments.values(), ({ id }) => idKey(id));
    const others = all.length > 0 ? `Suspended now: ${choicesAmong(suspended, tree)}.` : 'Nothing is suspended there.';
    throw new EdictError('not-suspended', `"${name}" has no suspension at or below ${scopeLabel(top, tree)}.`, {
      remedy: stays || others,
    });
  }
  if (stays) diagnostics.note(undefined, 'suspended', `"${name}" is not enforced there even now.`, stays);
  return ending;
}

async function suspensionsAround(
  session: Session,
  owner: Owner,
  top: string,
  diagnostics: Diagnostics,
): Promise<Exemption[]> {
  const beneath: Read = { what: 'exemptionsBeneath', id: top };
  const [above, { objects, outcomes }] = await Promise.all([
    listInEffect(session, 'exemption', top),
    session.tenant.read([beneath]),
  ]);
  const outcome = outcomes.get(readKey(beneath));
  if (outcome?.status === 'failed') {
    const message = `Could not list all the exemptions under ${top}, so a suspension may remain: ${outcome.code}: ${outcome.message}`;
    diagnostics.error(undefined, 'read-failed', message, 'Name the scope of the suspension with --scope.');
  }
  return uniqueBy([...[...objects.values()].filter(isExemption), ...above], ({ id }) => idKey(id)).filter(
    (each) => isSuspensionOf(each, owner) && !isExpired(each, session.azure.time.now()),
  );
}

/** By the key that each names. A twin goes by its original's ID, and one that is gone or unread by its name alone. */
async function assignmentsOf(session: Session, suspensions: readonly Exemption[]): Promise<Map<string, Titled>> {
  const scopes = uniqueBy(
    suspensions.map(({ id }) => scopeOf(id)),
    idKey,
  );
  const lists = await Promise.all(scopes.map((scope) => listInEffect(session, 'assignment', scope)));
  const live = new Map<string, PolicyObject>(lists.flat().map((each) => [idKey(each.id), each]));
  return new Map(
    suspensions.map((each) => {
      const assignment = live.get(assignmentKeyOf(each));
      const id = isAssignment(assignment) ? originalIdOf(assignment) : each.properties.policyAssignmentId;
      return [assignmentKeyOf(each), { id, properties: assignment?.properties ?? {} }];
    }),
  );
}
