// Works out the exemptions that suspend an assignment, and what they stop.

import { listInEffect, searchPolicies, unlessRefused } from '../azure/index.js';
import type { Session } from '../deploy/session.js';
import { isExcluded } from '../effective/coverage.js';
import { labelOf, rulesAnywhere } from '../effective/rules.js';
import { timeAfter } from '../model/clock.js';
import { uniqueBy } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, isNamed, nameOf, objectId, sameId, scopeKeyOf, scopeOf } from '../model/ids.js';
import { hashOf, sameText } from '../model/json.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../model/kinds/attachment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { isPolicy, isSet, type PolicyObject } from '../model/kinds/index.js';
import { choicesAmong, scopeLabel, titleOf } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import { createPolicyLookup, NO_BUILT_INS } from '../model/policy-lookup.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { type Owner, originalIdOf } from '../model/stamp.js';
import { isSuspensionOf, SUSPENSION_KEY, type SuspensionMark } from '../model/suspension.js';
import { assignmentsToChooseFrom, chooseAssignment } from './assignment.js';

interface SuspendRequest {
  readonly assignment: string;
  /** A full ID. The default is the assignment's own. */
  readonly scope?: string;
  readonly members: readonly string[];
  readonly reason: string;
  readonly milliseconds: number;
}

/** A policy that an assignment applies. */
export interface SuspendedPolicy {
  /** Its name or, of a built-in, its display name. */
  readonly policy: string;
  readonly referenceId?: string;
  /** In lower case. Absent if its definition could not be read. */
  readonly effect?: string;
}

interface Member extends SuspendedPolicy {
  readonly id: string;
  readonly displayName?: string;
}

const MAX_TITLE_CHARACTERS = 100;

/** There is more than one exemption only while a twin stands in for the assignment. */
export async function planSuspension(
  session: Session,
  owner: Owner,
  request: SuspendRequest,
  diagnostics: Diagnostics,
): Promise<{ exemptions: Exemption[]; stops: SuspendedPolicy[] }> {
  const { tree } = session.tenant.live;
  const found = await assignmentsToChooseFrom(session, request.assignment, request.scope);
  const id = chooseAssignment(request.assignment, found, request.scope, tree);
  const scope = request.scope ?? scopeOf(id);
  if (!tree.contains(session.root, scope)) {
    const message = `${scope} is outside the root, ${owner.root}.`;
    throw new EdictError('outside-root', message, { remedy: 'Name a scope at or below the root with --scope.' });
  }
  const isListed = request.scope !== undefined || sameId(scope, session.root);
  const [inEffect, exempt] = await Promise.all([
    isListed ? found : listInEffect(session, 'assignment', scope),
    listInEffect(session, 'exemption', scope),
  ]);
  // The assignment, its twin, or both.
  const copies = uniqueBy([...inEffect, ...found], (each) => idKey(each.id)).filter((each) =>
    sameId(originalIdOf(each), id),
  );
  const members = await Promise.all(
    copies.map(async (each) => chosenMembers(request.members, await membersOf(session, each), each)),
  );
  noteWhatStays(copies, inEffect, scope, session, diagnostics);
  const exemptions = copies.map((assignment, at) => {
    const referenceIds =
      request.members.length > 0 ? (members[at] ?? []).flatMap(({ referenceId }) => referenceId ?? []) : [];
    const body = exemptionFor(
      assignment,
      { ...request, scope, members: [...new Set(referenceIds)] },
      owner,
      session.azure.time.now(),
    );
    return { ...body, id: suspensionToRenew(body, exempt, owner, session.azure.time.now())?.id ?? body.id };
  });
  const isInForce = copies.some((each) => actsAt(each, scope, tree));
  const stops = (isInForce ? members : [])
    .flat()
    .filter(({ effect }) => effect !== 'disabled')
    .map(({ policy, referenceId, effect }) => ({ policy, referenceId, effect }));
  return { exemptions, stops: uniqueBy(stops, (each) => JSON.stringify(each)) };
}

function exemptionFor(
  assignment: Assignment,
  { scope, members, reason, milliseconds }: Required<SuspendRequest>,
  { owner, environment, root }: Owner,
  now: number,
): Exemption {
  const mark: SuspensionMark = { v: 1, owner, environment, root };
  // A new name each time, so that an apply which is deleting the last, expired one cannot meet this one.
  const name = `suspension-${hashOf([idKey(assignment.id), members, now], 12)}`;
  const title = titleOf({ ...assignment, id: originalIdOf(assignment) }).slice(0, MAX_TITLE_CHARACTERS);
  const properties = {
    displayName: `Suspension of ${title}`,
    description: reason,
    metadata: { [SUSPENSION_KEY]: mark },
    policyAssignmentId: assignment.id,
    ...(members.length > 0 && { policyDefinitionReferenceIds: members }),
    exemptionCategory: 'Waiver',
    expiresOn: timeAfter(now, milliseconds),
  } as const;
  return { kind: 'exemption', id: objectId('exemption', scope, name), properties };
}

/** Suspending the same members at the same scope again only moves the end date. */
function suspensionToRenew(
  body: Exemption,
  exemptions: readonly Exemption[],
  owner: Owner,
  now: number,
): Exemption | undefined {
  const termsOf = (each: Exemption): string =>
    [scopeKeyOf(each.id), assignmentKeyOf(each), ...referenceKeysOf(each).sort()].join();
  return exemptions.find(
    (each) => isSuspensionOf(each, owner) && !isExpired(each, now) && termsOf(each) === termsOf(body),
  );
}

/** Undefined if the caller may not read the assigned policy. */
async function membersOf(session: Session, assignment: Assignment): Promise<Member[] | undefined> {
  const { policyDefinitionId } = assignment.properties;
  const policy = (await unlessRefused(session.azure.get(policyDefinitionId, { signal: session.signal }))) as
    | PolicyObject
    | undefined;
  if (!isPolicy(policy)) return undefined;
  const listed = isSet(policy) ? policy.properties.policyDefinitions : [];
  const bodies = await searchPolicies(
    session,
    listed.map((each) => each.policyDefinitionId),
  );
  bodies.set(idKey(policyDefinitionId), policy);
  const { rules } = rulesAnywhere(
    assignment,
    createPolicyLookup((key) => bodies.get(key), NO_BUILT_INS),
  );
  const unread = listed.filter((each) => !bodies.has(idKey(each.policyDefinitionId)));
  return [
    ...rules.map(({ definition, referenceId, effect }) => ({
      id: originalIdOf(definition),
      displayName: definition.properties.displayName,
      policy: labelOf(definition),
      referenceId,
      effect,
    })),
    ...unread.map(({ policyDefinitionId: id, policyDefinitionReferenceId: referenceId }) => ({
      id,
      policy: nameOf(id),
      referenceId,
    })),
  ];
}

function chosenMembers(
  names: readonly string[],
  members: readonly Member[] | undefined,
  assignment: Assignment,
): readonly Member[] {
  const { policyDefinitionId: id } = assignment.properties;
  // Azure then judges the names, as reference IDs.
  if (members === undefined)
    return names.length > 0
      ? names.map((name) => ({ id, policy: name, referenceId: name }))
      : [{ id, policy: nameOf(id) }];
  const named = (name: string): Member[] => {
    const byReference = members.filter(({ referenceId }) => sameText(referenceId, name));
    return byReference.length > 0
      ? byReference
      : members.filter((each) => isNamed(each.id, name) || sameText(each.displayName, name));
  };
  const unknown = names.find((name) => named(name).length === 0);
  if (unknown === undefined) return names.length > 0 ? names.flatMap(named) : members;
  const known = members.flatMap(({ referenceId, policy }) => [referenceId ?? policy, policy]);
  const remedy = didYouMean(unknown, known, "Give a member's reference ID, or its policy's name or display name.");
  throw new EdictError('unknown-member', `The assignment "${titleOf(assignment)}" has no member "${unknown}".`, {
    remedy,
  });
}

function actsAt(assignment: Assignment, scope: string, tree: ScopeTree): boolean {
  return (
    isSwitchedOn(assignment) &&
    tree.contains(scopeOf(assignment.id), scope) &&
    !isExcluded(assignment, tree.lineage(scope))
  );
}

/** In an incident it is easy to suspend what was not in the way. */
function noteWhatStays(
  copies: readonly Assignment[],
  inEffect: readonly Assignment[],
  scope: string,
  { tenant }: Session,
  diagnostics: Diagnostics,
): void {
  const { tree } = tenant.live;
  const acts = (each: Assignment): boolean => actsAt(each, scope, tree);
  const [first] = copies as [Assignment];
  const place = scopeLabel(scope, tree);
  if (!copies.some(acts))
    diagnostics.note(undefined, 'not-enforced', `"${titleOf(first)}" enforces nothing at ${place} as it is.`);
  if (!copies.some((each) => sameId(each.id, originalIdOf(first)))) {
    const message = `"${nameOf(originalIdOf(first))}" is being replaced, so only its twin is suspended.`;
    diagnostics.note(undefined, 'unfinished-run', message, 'Suspend it again once `edict apply` has finished.');
  }
  const others = inEffect.filter(
    (each) =>
      acts(each) &&
      !sameId(originalIdOf(each), originalIdOf(first)) &&
      sameId(each.properties.policyDefinitionId, first.properties.policyDefinitionId),
  );
  if (others.length === 0) return;
  const message = `The same policy still applies at ${place} through ${choicesAmong(others, tree)}.`;
  diagnostics.note(undefined, 'still-enforced', message, 'Suspend that too, if it is in the way.');
}
