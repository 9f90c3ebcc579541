// What Azure refuses of an assignment. The rules for overrides are documented (docs: assignment-structure), and their
// code is assumed.

import { evaluateValue } from '../../language/evaluate.js';
import {
  isBuiltIn,
  normalLocation,
  parseObjectId,
  sameId,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from '../../model/ids.js';
import { getIgnoringCase, getPath, type Json, sameText } from '../../model/json.js';
import { addressOf } from '../address.js';
import {
  type Assignment,
  type AssignmentProperties,
  type Declarations,
  type Override,
  type Policy,
  rolesOf,
  TYPES,
  type Values,
} from '../bodies.js';
import { refuse } from '../errors.js';
import type { Pinned, TenantView } from '../state/view.js';
import type { WriteRequest } from '../stored.js';
import { byNewest } from '../versions.js';
import { checkPreviewPin, pinnedOrRefuse } from './definitions.js';
import { checkDescribed, checkLimit, checkName, firstDuplicate, required } from './limits.js';
import { checkNamesGiven, checkValuesGiven } from './parameters.js';
import { plainParameter, supportsEffect } from './policy-rule.js';
import { checkResourceSelectors, checkSelectors } from './selectors.js';

/** One definition as an assignment applies it, directly or as a member of a set. */
interface AppliedDefinition {
  readonly referenceId: string | undefined;
  readonly definition: Pinned;
  /** What the assignment or set passes, with the set's expressions worked out where they can be. */
  readonly passed: Values;
}

const INVALID = 'InvalidCreatePolicyAssignmentRequest';

const INVALID_OVERRIDE = 'InvalidPolicyOverride';

export function checkAssignment(write: WriteRequest<Assignment>): void {
  const { backend, address, sent } = write;
  const longestName = scopeLevel(address.parent) === 'managementGroup' ? 24 : 64;
  checkName(address.name ?? '', 'policy assignment', 'InvalidPolicyAssignmentName', longestName);
  required(sent.properties.policyDefinitionId, 'policyDefinitionId');
  checkDescribed(sent.properties, INVALID);
  checkResourceSelectors(sent.properties.resourceSelectors, INVALID);
  checkUnchanged(write);
  checkIdentity(write);
  checkNotScopes(backend.current, address.parent, sent.properties.notScopes);
  backend.checkWithLag((view) => checkAgainstPolicy(view, write));
}

function definitionsApplied(view: TenantView, assignment: AssignmentProperties): AppliedDefinition[] {
  const assigned = view.pinned(assignment.policyDefinitionId ?? '', assignment.definitionVersion);
  if (assigned === undefined) return [];
  const { parameters, policyDefinitions } = assigned.policy.properties;
  if (!policyDefinitions)
    return [{ referenceId: undefined, definition: assigned, passed: assignment.parameters ?? {} }];
  const scope = { parameter: parameterLookup(parameters, assignment.parameters) };
  return policyDefinitions.flatMap((member) => {
    const definition = view.pinned(member.policyDefinitionId ?? '', member.definitionVersion);
    if (definition === undefined) return [];
    const passed = Object.entries(member.parameters ?? {}).flatMap(([name, { value }]) => {
      const outcome = evaluateValue(value ?? null, scope);
      return outcome.known ? [[name, { value: outcome.value }] as const] : [];
    });
    return [{ referenceId: member.policyDefinitionReferenceId, definition, passed: Object.fromEntries(passed) }];
  });
}

/** The first of the reference IDs that no member has. */
export function unknownReferenceId(set: Policy, referenceIds: readonly string[]): string | undefined {
  if (referenceIds.length === 0) return undefined;
  const known = new Set(set.properties.policyDefinitions?.map((one) => one.policyDefinitionReferenceId?.toLowerCase()));
  return referenceIds.find((referenceId) => !known.has(referenceId.toLowerCase()));
}

function checkOverrides(
  view: TenantView,
  assignment: AssignmentProperties,
  applied: readonly AppliedDefinition[],
): void {
  const { overrides = [], policyDefinitionId = '', definitionVersion } = assignment;
  checkLimit('overrides', overrides.length, 10);
  const assigned = pinnedOrRefuse(view, policyDefinitionId, definitionVersion);
  for (const override of overrides) {
    const value = required(override.value, 'value');
    if (required(override.kind, 'kind') === 'policyEffect') {
      checkEffectOverride(override, assigned.policy, applied);
      continue;
    }
    checkSelectors(override.selectors ?? [], ['resourceLocation'], INVALID_OVERRIDE);
    if (byNewest(pinnedOrRefuse(view, policyDefinitionId, value).version, assigned.version) > 0) {
      refuse(INVALID_OVERRIDE, `The version override '${value}' is lower than the assignment's definition version.`);
    }
  }
}

function checkUnchanged({ sent, old }: WriteRequest<Assignment>): void {
  if (old === undefined) return;
  const [before = '', after = ''] = [old, sent].map((body) => body.properties.policyDefinitionId);
  // Azure/Azure-Landing-Zones#2581
  if (!sameId(before, after)) {
    const message = `Cannot update existing assignment's policy definition '${before}' with new policy definition '${after}'.`;
    refuse('InvalidPolicyDefinitionIdUpdate', message);
  }
  // Azure/enterprise-azure-policy-as-code#246
  if (old.location && old.location !== normalLocation(sent.location ?? '')) {
    const change = `from '${old.location}' to '${sent.location ?? ''}'`;
    refuse('InvalidLocationUpdate', `The existing assignment location cannot be changed ${change}.`);
  }
  const [oldType, newType] = [old, sent].map((body) => body.properties.assignmentType);
  // Immutable in the REST spec; the code is assumed.
  if (oldType && newType && oldType !== newType) refuse(INVALID, 'The assignment type cannot be changed.');
}

/** The rules are documented (docs: assignment-structure). The codes are assumed. */
function checkIdentity({ backend, sent: { identity, location } }: WriteRequest<Assignment>): void {
  if (identity === undefined || required(identity.type, 'type') === 'None') return;
  if (!location || normalLocation(location) === 'global') {
    refuse('LocationRequired', "A policy assignment with an identity needs a location other than 'global'.");
  }
  const userIdentities = Object.keys(identity.userAssignedIdentities ?? {});
  if (userIdentities.length !== Number(identity.type === 'UserAssigned')) {
    refuse('InvalidIdentityValues', 'A policy assignment has exactly one identity, system or user assigned.');
  }
  const unknown = userIdentities.find((id) => addressOf(id).type !== TYPES.userIdentity || !backend.current.get(id));
  if (unknown) refuse('FailedIdentityOperation', `The user assigned identity '${unknown}' was not found.`);
}

/** Assumed. A group or subscription that no longer exists is let through, since old assignments are full of them. */
function checkNotScopes(view: TenantView, scope: string, notScopes: readonly string[] = []): void {
  checkLimit('excluded scopes', notScopes.length, 400);
  for (const written of notScopes) {
    // Recorded: one may lack its leading slash, and one may end in a resource type.
    const excluded = written.replace(/^\/?/, '/').replace(/\/providers\/[^/]+\/[^/]+$/i, '$&/any');
    const isGone = !subscriptionOf(scope) && view.get(subscriptionOf(excluded) ?? excluded) === undefined;
    const isInside = !sameId(scope, excluded) && (isGone || view.covers(scope, excluded));
    if ((scopeLevel(excluded) ?? 'tenant') === 'tenant' || !isInside) {
      refuse('InvalidPolicyAssignmentNotScopes', `The excluded scope '${excluded}' is not beneath '${scope}'.`);
    }
  }
}

function assignedPolicy(view: TenantView, { address, sent }: WriteRequest<Assignment>): Pinned {
  const { policyDefinitionId: id = '', definitionVersion } = sent.properties;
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
function checkIdentityPresent(
  { address, sent, old }: WriteRequest<Assignment>,
  applied: readonly AppliedDefinition[],
): void {
  const hasIdentity = ((sent.identity ?? old?.identity)?.type ?? 'None') !== 'None';
  if (!hasIdentity && applied.some(({ definition }) => rolesOf(definition.policy).length > 0)) {
    const rule = "Policy assignments must include a 'managed identity' when assigning 'DeployIfNotExists' or 'Modify'.";
    refuse('ResourceIdentityRequired', `The policy assignment '${address.name}' request is invalid. ${rule}`);
  }
}

function checkAgainstPolicy(view: TenantView, write: WriteRequest<Assignment>): void {
  const { properties } = write.sent;
  const assigned = assignedPolicy(view, write);
  checkPreviewPin(write.backend, assigned, properties.definitionVersion);
  const { policy, exact } = assigned;
  const applied = definitionsApplied(view, properties);
  checkIdentityPresent(write, applied);
  if (!exact) return;
  checkNamesGiven(`policy assignment '${write.address.name}'`, policy, properties.parameters);
  checkValuesGiven(policy, properties.parameters);
  // Built-in sets are not held to their members' rules: some ship with defaults that a member does not allow.
  for (const { definition, passed } of isBuiltIn(policy.id) ? [] : applied) {
    if (definition.exact) checkValuesGiven(definition.policy, passed);
  }
  checkMessages(properties, policy);
  checkOverrides(view, properties, applied);
}

/** Looks a parameter up among the given values, and then among the defaults. */
function parameterLookup(
  declarations: Declarations | undefined,
  values: Values | undefined,
): (name: string) => Json | undefined {
  return (name) => getIgnoringCase(values, name)?.value ?? getIgnoringCase(declarations, name)?.defaultValue;
}

/** Whether the override's selectors of one kind let a value through. */
function overrideSelects({ selectors = [] }: Override, kind: string, value: string | undefined): boolean {
  const isListed = (list: readonly string[] = []): boolean => list.some((item) => sameText(item, value));
  return selectors.every((one) => one.kind !== kind || (one.in ? isListed(one.in) : !isListed(one.notIn)));
}

function allowsEffect({ properties: { policyRule, parameters } }: Policy, effect: string): boolean {
  const allowed = plainParameter(getPath(policyRule, 'then', 'effect'), parameters)?.allowedValues;
  return allowed?.length ? allowed.some((one) => sameText(String(one), effect)) : supportsEffect(policyRule, effect);
}

function checkEffectOverride(override: Override, assigned: Policy, applied: readonly AppliedDefinition[]): void {
  const { selectors = [], value = '' } = override;
  checkSelectors(selectors, ['policyDefinitionReferenceId', 'resourceLocation'], INVALID_OVERRIDE);
  const byMember = selectors.find((selector) => selector.kind === 'policyDefinitionReferenceId');
  const unknown = unknownReferenceId(assigned, byMember?.in ?? byMember?.notIn ?? []);
  if (unknown !== undefined) {
    refuse(
      INVALID_OVERRIDE,
      `The reference ID '${unknown}' used in overrides does not exist in the assigned policy set definition.`,
    );
  }
  for (const { referenceId, definition } of applied) {
    const selected = overrideSelects(override, 'policyDefinitionReferenceId', referenceId);
    if (selected && definition.exact && !allowsEffect(definition.policy, value)) {
      refuse(
        INVALID_OVERRIDE,
        `The effect '${value}' is not allowed by the policy definition '${definition.policy.id}'.`,
      );
    }
  }
}
