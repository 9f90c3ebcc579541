import { parametersUsedByRule } from '../../language/parameter-uses.js';
import type { Policy } from '../bodies.js';
import { refuse } from '../errors.js';
import type { Writing } from '../normalise/stored.js';
import { isVersion } from '../versions.js';
import { checkDescribed, checkLimit, checkName, required } from './limits.js';
import { checkDeclarations, checkParameterUpdate, checkUses } from './parameters.js';
import { checkPolicyRule } from './policy-rule.js';

/** The documented modes, and those that built-ins use. */
const MODES =
  /^(All|Indexed|Microsoft\.(Kubernetes|KeyVault|Network|ManagedHSM|DataFactory|ContainerService|CognitiveServices|LoadTestService|MachineLearningServices(\.v2)?)\.Data)$/i;

/** What definitions and sets have in common. */
export function checkPolicy({ draft: { properties } }: Writing<Policy>, code: string): void {
  checkDescribed(properties, code);
  // Assumed.
  if (properties.policyType === 'BuiltIn' || properties.policyType === 'Static') {
    refuse(code, `The policy type '${properties.policyType}' is not allowed. Only custom policies can be written.`);
  }
  // Assumed.
  if (properties.version && !isVersion(properties.version)) {
    refuse(code, `The version '${properties.version}' is not of the form major.minor.patch.`);
  }
  checkDeclarations(properties.parameters);
}

export function checkDefinition(writing: Writing<Policy>): void {
  const { name = '' } = writing.address;
  const { mode = 'Indexed', parameters = {}, policyRule } = writing.draft.properties;
  checkName(name, 'policy definition', 'InvalidPolicyDefinitionName');
  const rule = required(policyRule, 'policyRule');
  checkPolicy(writing, 'InvalidCreatePolicyDefinitionRequest');
  // The code is from the .NET SDK's live tests.
  if (!MODES.test(mode)) refuse('InvalidPolicyDefinitionMode', `The policy definition mode '${mode}' is invalid.`);
  checkLimit('parameters of the policy definition', Object.keys(parameters).length, 20);
  checkPolicyRule(rule, parameters);
  checkUses(name, parameters, parametersUsedByRule(rule));
  if (writing.old) checkParameterUpdate('InvalidPolicyParameterUpdate', writing.old.properties.parameters, parameters);
}
