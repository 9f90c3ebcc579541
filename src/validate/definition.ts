import { parametersUsedByRule } from '../language/parameter-uses.js';
import { sameText } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { declarationFaults } from './declarations.js';
import { error, type Fault, show } from './fault.js';
import { ruleFaults } from './rule.js';

/** Those that are documented, and those that built-ins use. */
const PROVIDERS = `CognitiveServices ContainerService DataFactory KeyVault Kubernetes LoadTestService
  MachineLearningServices MachineLearningServices.v2 ManagedHSM Network`.split(/\s+/);

export function definitionFaults(definition: Definition): Fault[] {
  const { names, computed } = parametersUsedByRule(definition.properties.policyRule);
  const uses = { computed, names: names.map(({ name, path }) => ({ name, path: `policyRule.${path}` })) };
  return [...unknownMode(definition), ...ruleFaults(definition), ...declarationFaults(definition, uses)];
}

/** Whether a resource provider evaluates the rule, rather than Resource Manager. */
export function hasProviderMode({ properties }: Definition): boolean {
  return PROVIDERS.some((provider) => sameText(properties.mode, `Microsoft.${provider}.Data`));
}

function unknownMode(definition: Definition): Fault[] {
  const mode = definition.properties.mode ?? 'Indexed';
  if (/^(all|indexed)$/i.test(mode) || hasProviderMode(definition)) return [];
  const remedy = 'Use "All", "Indexed" or a provider mode such as "Microsoft.Kubernetes.Data".';
  return [error('unknown-mode', 'mode', `has the unknown mode ${show(mode)}`, remedy)];
}
