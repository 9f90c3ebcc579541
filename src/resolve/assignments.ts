import type { DeclaredAssignment } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { positionOf } from '../model/diagnostics.js';
import { idKey, sameId } from '../model/ids.js';
import { keyIgnoringCase } from '../model/json.js';
import type { Assignment, Identity } from '../model/kinds/assignment.js';
import { isVersionOverride } from '../model/kinds/assignment.js';
import { Effects } from './effects.js';
import { grantsFor } from './grant-targets.js';
import { resolveExtras } from './grants.js';
import type { Lookups } from './lookups.js';
import { resolveRemediation, withReferenceIds } from './member-settings.js';
import { NotScopes } from './not-scopes.js';
import { choosePin, readVersion } from './pins.js';
import { reportPlaceholders } from './placeholders.js';
import { predecessorsOf } from './previously.js';
import { RoleNeeds } from './role-needs.js';
import type { Placed } from './scopes.js';

type Copy = Placed<DeclaredAssignment>;

/** Adds each assignment to what is desired, or keeps its live copy. Gives the grants that they need. */
export function resolveAssignments(lookups: Lookups, copies: readonly Copy[]): GrantNeed[] {
  const { context, scopes, members } = lookups;
  const exclusions = new NotScopes(context, scopes, copies);
  const effects = new Effects(context, members);
  const roleNeeds = new RoleNeeds(context.catalog, context.project.leastPrivilege);
  const predecessors = predecessorsOf(context, scopes, copies);
  const resolveCopy = (copy: Copy): GrantNeed[] | undefined => {
    const { declared, id } = copy;
    const { origin, remediation: settings } = declared;
    const previously = predecessors.get(id);
    const notScopes = exclusions.of(copy, previously ?? []);
    const extras = resolveExtras(context, scopes, declared);
    const draft = draftOf(lookups, copy, notScopes ?? []);
    const named = draft && withReferenceIds(members, draft, origin);
    const shaped = draft && effects.applyTo(named ?? draft, declared.effects);
    const remediation = draft && settings && resolveRemediation(lookups, draft, settings, origin);
    if (!notScopes || !extras || !named || !shaped || (settings && !remediation) || !copy.writable) return undefined;
    const needs = roleNeeds.of(shaped);
    const identity = identityOf(declared, needs.listsRoles);
    const location = identity.type === 'None' ? undefined : (declared.location ?? context.project.environment.location);
    const assignment: Assignment = { ...shaped, identity, ...(location && { location }) };
    context.add({
      object: assignment,
      origin,
      ...(previously && { previously }),
      ...(declared.grants && { grants: declared.grants }),
      ...(remediation !== undefined && { remediation }),
    });
    reportPlaceholders(context, assignment, declared);
    return grantsFor(lookups, { assignment, declared }, needs, extras);
  };
  // A copy whose scope is still being read is resolved all the same, for the reads that it will need.
  const isInReach = ({ scope, writable }: Copy): boolean => writable || (scope !== '' && scopes.isInReach(scope));
  return copies.flatMap(
    (copy) =>
      (isInReach(copy) ? context.about('assignment', copy.id, () => resolveCopy(copy)) : undefined) ??
      context.keepLive(copy.id) ??
      [],
  );
}

/** The assignment with its policy found, pinned and read. */
export function draftOf(
  { context, policies, bodies }: Lookups,
  { declared, id, scope }: Copy,
  notScopes: readonly string[],
): Assignment | undefined {
  const { definitionVersion: authored, ...given } = declared.properties;
  const at = positionOf(declared.origin, 'policyDefinitionId');
  const policyId = policies.find(declared.policy, { scope, at, pin: authored || undefined });
  if (policyId === undefined) return undefined;
  const live = context.deployed('assignment', id)?.properties;
  const deployed = live && sameId(context.originalOf(live.policyDefinitionId), policyId) ? live : undefined;
  const sendsDefault = context.project.environment.cloud !== 'AzureChinaCloud';
  const pinned = choosePin(context, { policyId, authored, deployed, at, sendsDefault });
  const overriding = (given.overrides ?? []).filter(isVersionOverride).map(({ value }) => value);
  const areRead = overriding.map((pin) => readVersion(context, policyId, pin, at)).every(Boolean);
  const state = pinned && areRead ? bodies.readMembers(policyId, [pinned.definitionVersion, ...overriding]) : undefined;
  if (state !== 'read') return typeof state === 'object' ? context.readFailed(state.failure, state.id, at) : undefined;
  const properties = { ...given, policyDefinitionId: policyId, ...pinned, ...(notScopes.length > 0 && { notScopes }) };
  if (context.partlyKnown.has(idKey(policyId))) {
    const known = context.catalog(policyId)?.policy.properties.parameters;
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
