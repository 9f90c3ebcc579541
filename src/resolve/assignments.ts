// Makes the body of each assignment: its policy and pin, the members that it names, and those that it succeeds.

import { type EffectiveRule, rulesAnywhere } from '../effective/rules.js';
import { isByMember } from '../effective/selectors.js';
import { addTo, compareText, groupBy, uniqueBy } from '../model/collections.js';
import type { DeclaredAssignment, Placeholder, RemediationSettings } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { type Origin, positionOf, type Subject } from '../model/diagnostics.js';
import { idKey, nameOf, parseObjectId, sameId, scopeOf } from '../model/ids.js';
import { getIgnoringCase, type Json, keyIgnoringCase } from '../model/json.js';
import type { Assignment, Identity, NonComplianceMessage, Override } from '../model/kinds/assignment.js';
import { isSwitchedOn, isVersionOverride, withAzureKind } from '../model/kinds/assignment.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { isAssignment, isAttachment } from '../model/kinds/index.js';
import type { Selector } from '../model/kinds/kind.js';
import { isTwin, originalIdOf } from '../model/stamp.js';
import { someOf } from '../model/wording.js';
import { flatMapEach, type Work } from '../model/work.js';
import { isDefined, type ResolveContext } from './context.js';
import { Effects } from './effects.js';
import { grantsFor, resolveIdentitySettings } from './grants.js';
import type { Lookups } from './lookups.js';
import type { Members } from './members.js';
import { NotScopes } from './not-scopes.js';
import { choosePin, readVersion } from './policy-bodies.js';
import { RoleNeeds } from './role-needs.js';
import type { ScopedAssignment } from './scopes.js';

/** Adds each assignment to what is desired, or keeps its live copy. Gives the grants that they need. */
export function resolveAssignments(lookups: Lookups, copies: readonly ScopedAssignment[]): Work<GrantNeed[]> {
  const { context, scopes, members } = lookups;
  const exclusions = new NotScopes(context, scopes, copies);
  const effects = new Effects(lookups);
  const roleNeeds = new RoleNeeds(context.findPolicy, context.project.leastPrivilege);
  const predecessors = predecessorsOf(lookups, copies);
  const resolveCopy = (copy: ScopedAssignment): GrantNeed[] | undefined => {
    const { declared, id } = copy;
    const { origin, remediation: settings } = declared;
    const previously = predecessors.get(id);
    const { notScopes, patterns } = exclusions.of(copy, previously ?? []) ?? {};
    const ofIdentity = resolveIdentitySettings(lookups, declared);
    const base = withPolicy(lookups, copy, notScopes ?? []);
    const named = base && withReferenceIds(members, base, origin);
    const shaped = base && effects.applyTo(named ?? base, declared.effects);
    const remediation = base && settings && resolveRemediation(lookups, base, settings, origin);
    if (!notScopes || !ofIdentity || !named || !shaped || (settings && !remediation) || !copy.writable)
      return undefined;
    const needs = roleNeeds.of(shaped);
    const identity = identityOf(declared, needs.listsRoles);
    const location = identity.type === 'None' ? undefined : (declared.location ?? context.project.environment.location);
    const assignment: Assignment = { ...shaped, identity, ...(location && { location }) };
    context.add({
      object: assignment,
      origin,
      ...(previously && { previously }),
      ...(patterns && { patterns }),
      ...(context.live.offline && !declared.properties.definitionVersion && { unpinned: [''] }),
      ...(declared.grants && { grants: declared.grants }),
      ...(remediation !== undefined && { remediation }),
    });
    reportPlaceholders(context, assignment, declared);
    return grantsFor({ context, scopes, assignment, declared }, needs, ofIdentity);
  };
  // A copy whose scope is still being read is resolved all the same, for the reads that it will need.
  const isInReach = ({ scope, writable }: ScopedAssignment): boolean =>
    writable || (scope !== '' && scopes.isInReach(scope));
  return resolveEach(context, copies, (copy) => (isInReach(copy) ? resolveCopy(copy) : undefined));
}

/** Gathers the grants of each assignment. One that cannot be resolved keeps its live copy. */
export function resolveEach(
  context: ResolveContext,
  copies: readonly ScopedAssignment[],
  resolveCopy: (copy: ScopedAssignment) => GrantNeed[] | undefined,
): Work<GrantNeed[]> {
  return flatMapEach(copies, (copy) => {
    const subject = (): Subject => ({ kind: 'assignment', names: [copy.id] });
    return context.diagnostics.about(() => resolveCopy(copy), subject) ?? context.keepLive(copy.id) ?? [];
  });
}

/** The assignment with its policy found, pinned and read. */
export function withPolicy(
  { context, policies, bodies }: Lookups,
  { declared, id, scope }: ScopedAssignment,
  notScopes: readonly string[],
): Assignment | undefined {
  const { definitionVersion: authored, ...given } = declared.properties;
  const at = positionOf(declared.origin, 'policyDefinitionId');
  const policyId = policies.find(declared.policy, { scope, at, pin: authored || undefined });
  if (policyId === undefined) return undefined;
  const live = context.deployed('assignment', id)?.properties;
  const deployed = live && sameId(context.originalOf(live.policyDefinitionId), policyId) ? live : undefined;
  const pinned = choosePin(context, { policyId, authored, deployed, at, holder: 'assignment' });
  const overriding = (given.overrides ?? []).filter(isVersionOverride).map(({ value }) => value);
  const areRead = overriding.map((pin) => readVersion(context, policyId, pin, at)).every(Boolean);
  const state = pinned && areRead ? bodies.readMembers(policyId, [pinned.definitionVersion, ...overriding]) : undefined;
  if (state !== 'read') return typeof state === 'object' ? context.readFailed(state.failure, state.id, at) : undefined;
  const overrides = given.overrides && { overrides: given.overrides.map(withAzureKind) };
  const properties = {
    ...given,
    ...overrides,
    policyDefinitionId: policyId,
    ...pinned,
    ...(notScopes.length > 0 && { notScopes }),
  };
  if (context.partlyKnown.has(idKey(policyId))) {
    const known = context.findPolicy(policyId)?.policy.properties.parameters;
    const checkable = Object.entries(given.parameters ?? {}).filter(
      ([name]) => keyIgnoringCase(known, name) !== undefined,
    );
    properties.parameters = Object.fromEntries(checkable);
  }
  return { kind: 'assignment', id, properties: context.withMetadata(properties) };
}

/** `None` is spelt out, since an update that omits the identity keeps the old one. */
export function identityOf({ identity, roles }: DeclaredAssignment, listsRoles: boolean): Identity {
  const chosen = identity ?? (listsRoles || roles.length > 0 ? 'system' : 'none');
  if (chosen === 'none') return { type: 'None' };
  return chosen === 'system'
    ? { type: 'SystemAssigned' }
    : { type: 'UserAssigned', userAssignedIdentities: { [chosen]: {} } };
}

/** The assignment with reference IDs wherever it names a member. */
export function withReferenceIds(members: Members, assignment: Assignment, origin: Origin): Assignment | undefined {
  const { overrides, nonComplianceMessages } = assignment.properties;
  const idsOf = (names: readonly string[], field: string): string[] | undefined =>
    members.referenceIds(assignment, names, positionOf(origin, field));
  const resolved = (overrides ?? []).map((override, index) =>
    resolveOverride(override, (names) => idsOf(names, `overrides.${index}.selectors`)),
  );
  const messages = (nonComplianceMessages ?? []).map((message, index): NonComplianceMessage[] | undefined => {
    const name = message.policyDefinitionReferenceId;
    if (!name) return [message];
    return idsOf([name], `nonComplianceMessages.${index}`)?.map((id) => ({
      ...message,
      policyDefinitionReferenceId: id,
    }));
  });
  if (!resolved.every(isDefined) || !messages.every(isDefined)) return undefined;
  const properties = {
    ...assignment.properties,
    ...(overrides && { overrides: resolved }),
    ...(nonComplianceMessages && { nonComplianceMessages: messages.flat() }),
  };
  return { ...assignment, properties };
}

function resolveOverride(
  override: Override,
  idsOf: (names: readonly string[]) => string[] | undefined,
): Override | undefined {
  const selectors = (override.selectors ?? []).map((selector): Selector | undefined => {
    if (!isByMember(selector)) return selector;
    const [included, excluded] = [selector.in, selector.notIn].map((names) => idsOf(names ?? []));
    return (
      included &&
      excluded && { ...selector, ...(selector.in && { in: included }), ...(selector.notIn && { notIn: excluded }) }
    );
  });
  if (!selectors.every(isDefined)) return undefined;
  return override.selectors ? { ...override, selectors } : override;
}

function resolveRemediation(
  { context, members, scopes: { names } }: Lookups,
  assignment: Assignment,
  settings: RemediationSettings,
  origin: Origin,
): RemediationSettings | undefined {
  const at = positionOf(origin, 'remediation.members');
  const parts = members.partsOf(assignment, settings.members ?? [], at);
  const position = positionOf(origin, 'remediation.scopes');
  const scopes = (settings.scopes ?? []).map((text) => names.find({ text, position }));
  if (!parts || !scopes.every(isDefined)) return undefined;
  const { policyDefinitionId } = assignment.properties;
  if (parts[0] !== undefined && !context.live.offline && parseObjectId(policyDefinitionId)?.kind === 'definition') {
    const message = `"${parts[0]}" is not a member: this assignment is of the one definition "${nameOf(policyDefinitionId)}".`;
    return context.diagnostics.error(at, 'unknown-member', message, 'Remove "members", or give that name.');
  }
  const { members: named, ...rest } = settings;
  // Naming the assigned definition means all of it, whereas an empty list means no member.
  const isLimited = parts.length > 0 || named?.length === 0;
  return { ...rest, ...(isLimited && { members: parts }), ...(settings.scopes && { scopes }) };
}

/**
 * The assignments that each of the project's succeeds, by the successor's ID. One that is leaving goes to the
 * nearest successor at or above it. Failing that it is split among those beneath it.
 */
function predecessorsOf({ context, scopes }: Lookups, assignments: readonly ScopedAssignment[]): Map<string, string[]> {
  const { tree } = context.live;
  const renames = assignments.flatMap((copy) =>
    (copy.writable ? copy.declared.previously : []).map((text) => ({ copy, text })),
  );
  const renamesByName = groupBy(renames, ({ text }) => nameOf(idKey(text)));
  for (const { copy } of renames) {
    const above = scopes.upwardsFrom(copy.scope).filter((scope) => scopes.isUnderRoot(scope));
    scopes.listAll('assignment', above, copy.declared.origin);
  }
  const attached = groupBy(
    renames.length > 0 ? [...context.live.objects.values()].filter(isAttachment) : [],
    assignmentKeyOf,
  );
  const predecessors = new Map<string, string[]>();
  for (const id of leavingAssignments(context).sort(compareText)) {
    const scope = scopeOf(id);
    if (!scopes.isInReach(scope)) continue;
    const named = (renamesByName.get(nameOf(idKey(id))) ?? []).filter(
      ({ text }) => !text.includes('/') || sameId(scopes.names.mapObjectId(text), id),
    );
    const successors = groupBy(new Set(named.map(({ copy }) => copy)), (copy) => idKey(copy.scope));
    const isTopmostBeneath = (key: string): boolean =>
      tree.contains(scope, key) &&
      !tree
        .lineage(key)
        .slice(1)
        .some((above) => successors.has(above));
    const chosen =
      scopes.nearestAbove(scope, successors) ??
      [...successors].flatMap(([key, copies]) => (isTopmostBeneath(key) ? copies : []));
    // A subscription that has moved to another group takes its attachments along.
    const followed = (attached.get(idKey(id)) ?? [])
      .filter((each) => !tree.contains(scope, scopeOf(each.id)))
      .flatMap((each) => scopes.nearestAbove(scopeOf(each.id), successors) ?? []);
    for (const successor of new Set([...chosen, ...followed])) addTo(predecessors, successor.id, id);
  }
  return predecessors;
}

/** The IDs of ours that the files no longer hold, with those that a killed run has deleted, as its twins show. */
function leavingAssignments(context: ResolveContext): string[] {
  const { objects } = context.live;
  const ifGone = (id: string): string[] => (objects.has(idKey(id)) ? [] : [id]);
  const ids = context.ours.flatMap((object) => {
    if (!isTwin(object)) return isAssignment(object) ? object.id : [];
    if (isAssignment(object)) return ifGone(originalIdOf(object));
    const original = objects.get(idKey(originalIdOf(object)));
    return isAttachment(original) ? ifGone(original.properties.policyAssignmentId) : [];
  });
  return uniqueBy(ids, idKey).filter((id) => !context.isDeclared(id));
}

/** A library's placeholder is a doubt where it reaches a rule that is enforced, and otherwise advice. */
function reportPlaceholders(
  context: ResolveContext,
  assignment: Assignment,
  { name, placeholders = [] }: DeclaredAssignment,
): void {
  if (placeholders.length === 0) return;
  const { rules, missing } = rulesAnywhere(assignment, context.findPolicy);
  const active = rules.filter(({ effect }) => effect !== 'disabled');
  const isReceived = receptionTest(active);
  const reaches = (placeholder: Placeholder): boolean =>
    isSwitchedOn(assignment) && (missing.length > 0 || isReceived(placeholder));

  for (const [isDoubt, some] of groupBy(placeholders, reaches)) {
    const names = some.map(({ parameter = 'notScopes' }) => parameter);
    const message = `The assignment ${name} has a placeholder in ${someOf(names)}, which ${isDoubt ? 'an' : 'no'} enforced rule uses.`;
    const remedy = isDoubt
      ? 'Set it under the source\'s "values" or with a patch, or remove the assignment with a patch.'
      : 'Set it with a patch before you enforce what uses it.';
    context.diagnostics.warn(some[0]?.position, isDoubt ? 'placeholder' : 'unused-placeholder', message, remedy);
  }
}

/** A set may pass a parameter on only where another is empty, so it is the value that arrives which counts. */
function receptionTest(rules: readonly EffectiveRule[]): (placeholder: Placeholder) => boolean {
  const arriving = new Map<string, (Json | undefined)[]>();
  for (const { sources, values } of rules) {
    for (const [name, feeders] of Object.entries(sources))
      for (const feeder of feeders) addTo(arriving, feeder.toLowerCase(), getIgnoringCase(values, name));
  }
  const isDirect = rules.some(({ referenceId }) => referenceId === undefined);
  return ({ parameter, text }) => {
    if (parameter === undefined || isDirect) return rules.length > 0;
    return (arriving.get(parameter.toLowerCase()) ?? []).some(
      (value) => value === undefined || JSON.stringify(value).toLowerCase().includes(text.toLowerCase()),
    );
  };
}
