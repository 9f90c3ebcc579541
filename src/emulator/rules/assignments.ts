import { isBuiltIn, parseObjectId, sameId, scopeLevel, scopeOf, subscriptionOf } from '../../model/ids.js';
import { addressOf, locationKey } from '../address.js';
import { type Binding, bindingsOf, rolesOf } from '../bindings.js';
import { type Assignment, type AssignmentProperties, type Policy, TYPES } from '../bodies.js';
import { refuse } from '../errors.js';
import type { Writing } from '../normalise/stored.js';
import type { Pinned, View } from '../state/view.js';
import { checkDescribed, checkLimit, checkName, firstDuplicate, required } from './limits.js';
import { checkOverrides, unknownReferenceId } from './overrides.js';
import { checkNamesGiven, checkValuesGiven } from './parameters.js';
import { pinnedOrRefuse } from './pins.js';
import { checkResourceSelectors } from './selectors.js';

const INVALID = 'InvalidCreatePolicyAssignmentRequest';

function checkUnchanged({ draft, old }: Writing<Assignment>): void {
  if (old === undefined) return;
  const [before = '', after = ''] = [old, draft].map((body) => body.properties.policyDefinitionId);
  // Azure/Azure-Landing-Zones#2581
  if (!sameId(before, after)) {
    const message = `Cannot update existing assignment's policy definition '${before}' with new policy definition '${after}'.`;
    refuse('InvalidPolicyDefinitionIdUpdate', message);
  }
  // Azure/enterprise-azure-policy-as-code#246
  if (old.location && old.location !== locationKey(draft.location ?? '')) {
    const change = `from '${old.location}' to '${draft.location ?? ''}'`;
    refuse('InvalidLocationUpdate', `The existing assignment location cannot be changed ${change}.`);
  }
  const [oldType, newType] = [old, draft].map((body) => body.properties.assignmentType);
  // Immutable in the REST spec; the code is assumed.
  if (oldType && newType && oldType !== newType) refuse(INVALID, 'The assignment type cannot be changed.');
}

/** The rules are documented (docs: assignment-structure). The codes are assumed. */
function checkIdentity({ world, draft: { identity, location } }: Writing<Assignment>): void {
  if (identity === undefined || required(identity.type, 'type') === 'None') return;
  if (!location || locationKey(location) === 'global') {
    refuse('LocationRequired', "A policy assignment with an identity needs a location other than 'global'.");
  }
  const userIdentities = Object.keys(identity.userAssignedIdentities ?? {});
  if (userIdentities.length !== Number(identity.type === 'UserAssigned')) {
    refuse('InvalidIdentityValues', 'A policy assignment has exactly one identity, system or user assigned.');
  }
  const unknown = userIdentities.find((id) => addressOf(id).type !== TYPES.userIdentity || !world.current.get(id));
  if (unknown) refuse('FailedIdentityOperation', `The user assigned identity '${unknown}' was not found.`);
}

/** Assumed. A group or subscription that no longer exists is let through, since old assignments are full of them. */
function checkNotScopes(view: View, scope: string, notScopes: readonly string[] = []): void {
  checkLimit('excluded scopes', notScopes.length, 400);
  for (const excluded of notScopes) {
    const isGone = !subscriptionOf(scope) && view.get(subscriptionOf(excluded) ?? excluded) === undefined;
    const isInside = !sameId(scope, excluded) && (isGone || view.covers(scope, excluded));
    if ((scopeLevel(excluded) ?? 'tenant') === 'tenant' || !isInside) {
      refuse('InvalidPolicyAssignmentNotScopes', `The excluded scope '${excluded}' is not beneath '${scope}'.`);
    }
  }
}

function assignedPolicy(view: View, { address, draft }: Writing<Assignment>): Pinned {
  const { policyDefinitionId: id = '', definitionVersion } = draft.properties;
  const kind = parseObjectId(id)?.kind;
  if (kind !== 'definition' && kind !== 'set') refuse(INVALID, `'${id}' is not the ID of a policy definition or set.`);
  // Seen in the .NET SDK's live tests, and for a fresh set by users of Bicep. The code for a set is assumed.
  if (view.get(id) === undefined) {
    const [code, noun] = kind === 'set' ? ['PolicySet', 'policy set'] : ['Policy', 'policy'];
    const message = `The policy assignment create request is invalid. The ${noun} definition '${id}' could not be found.`;
    refuse(`${code}DefinitionNotFound`, message);
  }
  // hashicorp/terraform-provider-azurerm#19595
  if (!view.covers(scopeOf(id), address.parent)) {
    const fault = `The policy definition specified in policy assignment '${address.name}' is out of scope.`;
    const rule = 'Policy definitions should be specified only at or above the policy assignment scope.';
    refuse(INVALID, `${fault} ${rule} If the hierarchy changed recently, allow up to 30 minutes and try again.`);
  }
  return pinnedOrRefuse(view, id, definitionVersion);
}

function checkMessages({ nonComplianceMessages: messages = [] }: AssignmentProperties, assigned: Policy): void {
  for (const { message } of messages) required(message, 'message');
  const referenceIds = messages.map((message) => message.policyDefinitionReferenceId ?? '');
  const unknown = unknownReferenceId(assigned, referenceIds.filter(Boolean));
  // Azure/enterprise-azure-policy-as-code#753
  if (unknown !== undefined) {
    const fault = 'reference IDs used in non-compliance messages do not exist in the assigned policy set definition';
    refuse(INVALID, `The following ${fault}: '${unknown}'.`);
  }
  // Azure/alzlib#243 for two default messages; assumed for two of one member.
  if (firstDuplicate(referenceIds) !== undefined) {
    refuse(INVALID, 'There can be only one default non-compliance message, and one for each reference ID.');
  }
  // Docs: assignment-structure.
  if (messages.length > 0 && /\.Data$/i.test(assigned.properties.mode ?? '')) {
    refuse(INVALID, `Non-compliance messages are not supported in mode '${assigned.properties.mode}'.`);
  }
}

/** Reported by users even when the chosen effect is Audit: the definition's content decides. */
function checkIdentityPresent({ address, draft, old }: Writing<Assignment>, bindings: readonly Binding[]): void {
  const hasIdentity = ((draft.identity ?? old?.identity)?.type ?? 'None') !== 'None';
  if (!hasIdentity && bindings.some(({ definition }) => rolesOf(definition.policy).length > 0)) {
    const rule = "Policy assignments must include a 'managed identity' when assigning 'DeployIfNotExists' or 'Modify'.";
    refuse('ResourceIdentityRequired', `The policy assignment '${address.name}' request is invalid. ${rule}`);
  }
}

function checkAgainstPolicy(view: View, writing: Writing<Assignment>): void {
  const { properties } = writing.draft;
  const { policy, exact } = assignedPolicy(view, writing);
  const bindings = bindingsOf(view, properties);
  checkIdentityPresent(writing, bindings);
  if (!exact) return;
  checkNamesGiven(`policy assignment '${writing.address.name}'`, policy, properties.parameters);
  checkValuesGiven(policy, properties.parameters);
  // Built-in sets are not held to their members' rules: some ship with defaults that a member does not allow.
  for (const { definition, passed } of isBuiltIn(policy.id) ? [] : bindings) {
    if (definition.exact) checkValuesGiven(definition.policy, passed);
  }
  checkMessages(properties, policy);
  checkOverrides(view, properties, bindings);
}

export function checkAssignment(writing: Writing<Assignment>): void {
  const { world, address, draft } = writing;
  const longestName = scopeLevel(address.parent) === 'managementGroup' ? 24 : 64;
  checkName(address.name ?? '', 'policy assignment', 'InvalidPolicyAssignmentName', longestName);
  required(draft.properties.policyDefinitionId, 'policyDefinitionId');
  checkDescribed(draft.properties, INVALID);
  checkResourceSelectors(draft.properties.resourceSelectors, INVALID);
  checkUnchanged(writing);
  checkIdentity(writing);
  checkNotScopes(world.current, address.parent, draft.properties.notScopes);
  world.judge((view) => checkAgainstPolicy(view, writing));
}
