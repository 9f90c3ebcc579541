import { evaluateValue } from '../../language/evaluate.js';
import { expressionsIn, parametersUsedBy } from '../../language/parameter-uses.js';
import { parseObjectId, scopeOf } from '../../model/ids.js';
import type { Member, Policy, PolicyProperties, Values } from '../bodies.js';
import { refuse } from '../errors.js';
import type { TenantView } from '../state/view.js';
import { referenceIdOf, type WriteRequest } from '../stored.js';
import { checkPolicy, checkPreviewPin, pinnedOrRefuse } from './definitions.js';
import { checkLimit, checkName, firstDuplicate, required } from './limits.js';
import { checkNamesGiven, checkParameterUpdate, checkUses, checkValuesGiven } from './parameters.js';
import { checkExpression } from './policy-rule.js';

const INVALID = 'InvalidCreatePolicySetDefinitionRequest';

/** Azure/enterprise-azure-policy-as-code#660; that a group may not be declared twice is assumed. */
function checkGroups({ policyDefinitions = [], policyDefinitionGroups = [] }: PolicyProperties): void {
  const code = 'InvalidPolicySetDefinitionGroups';
  const names = policyDefinitionGroups.map((group) => required(group.name, 'name'));
  const twice = firstDuplicate(names);
  if (twice) refuse(code, `The policy definition group '${twice}' is defined more than once.`);
  const declared = new Set(names.map((name) => name.toLowerCase()));
  const used = policyDefinitions.flatMap((member) => member.groupNames ?? []);
  const unknown = used.find((name) => !declared.has(name.toLowerCase()));
  if (unknown !== undefined) refuse(code, `The group name '${unknown}' is not defined in the policy set definition.`);
}

function checkMemberList(name: string, members: readonly Member[]): void {
  // hashicorp/terraform#24351
  if (members.length === 0) {
    refuse(
      INVALID,
      `The policy set definition '${name}' is invalid. At least one policy definition must be referenced.`,
    );
  }
  checkLimit('policy definitions in the set', members.length, 1000);
  for (const { policyDefinitionId: id } of members) {
    // hashicorp/terraform-provider-azurerm#19929
    if (parseObjectId(required(id, 'policyDefinitionId'))?.kind !== 'definition') {
      refuse(INVALID, `The referenced policy '${id}' must be of type 'Microsoft.Authorization/policyDefinitions'.`);
    }
  }
  // hashicorp/terraform-provider-azurerm#7810; that case is ignored is assumed.
  const twice = firstDuplicate(members.map(referenceIdOf));
  if (twice) {
    const fault = `contains duplicate policy references. Duplicate reference Ids are '${twice}'`;
    refuse('DuplicateReferencesInPolicySet', `The policy set definition '${name}' ${fault}.`);
  }
}

/** The values that do not depend on the set's parameters. The rest are checked when the set is assigned. */
function fixedValues(values: Values = {}): Values {
  const entries = Object.entries(values).flatMap(([name, { value }]) => {
    const outcome = evaluateValue(value ?? null, { parameter: () => undefined });
    return outcome.known ? [[name, { value: outcome.value }] as const] : [];
  });
  return Object.fromEntries(entries);
}

function checkMember(view: TenantView, { backend, address }: WriteRequest<Policy>, member: Member): void {
  const id = member.policyDefinitionId ?? '';
  const subject = `policy set definition '${address.name}'`;
  // Seen in the .NET SDK's live tests, and after a fresh write by users of Azure Monitor Baseline Alerts.
  if (view.get(id) === undefined) {
    const fault = `The following policy definition could not be found: '${id}'.`;
    refuse('PolicyDefinitionNotFound', `The ${subject} request is invalid. ${fault}`);
  }
  // Assumed, after the rule for assignments.
  if (!view.covers(scopeOf(id), address.scope)) {
    const rule = "Policy definitions should be specified only at or above the policy set definition's scope.";
    refuse(INVALID, `The policy definition '${id}' specified in ${subject} is out of scope. ${rule}`);
  }
  const pinned = pinnedOrRefuse(view, id, member.definitionVersion);
  checkPreviewPin(backend, pinned, member.definitionVersion);
  const { policy, exact } = pinned;
  if (!exact) return;
  checkNamesGiven(subject, policy, member.parameters);
  checkValuesGiven(policy, fixedValues(member.parameters));
}

export function checkSet(write: WriteRequest<Policy>): void {
  const { backend, address, sent, old } = write;
  const { name = '' } = address;
  const { parameters = {}, policyDefinitions: members = [] } = sent.properties;
  checkName(name, 'policy set definition', 'InvalidPolicySetDefinitionName');
  checkPolicy(write, INVALID);
  checkLimit('parameters of the policy set definition', Object.keys(parameters).length, 400);
  checkMemberList(name, members);
  checkGroups(sent.properties);
  const values = members.map((member) => member.parameters ?? {});
  for (const { text } of expressionsIn(values)) checkExpression(text, INVALID);
  checkUses(name, parameters, parametersUsedBy(values));
  if (old) checkParameterUpdate('InvalidPolicySetParameterUpdate', old.properties.parameters, parameters);
  backend.checkWithLag((view) => {
    for (const member of members) checkMember(view, write, member);
  });
}
