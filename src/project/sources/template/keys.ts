// Finds the keys that evaluation would pass over, and with them a condition, a scope, a loop or a whole module.
import { DEPLOYMENT_TYPE } from '../../../language/template/index.js';
import { isJsonObject, sameText } from '../../../model/json.js';
import { nearest } from '../../../model/nearest.js';
import { undeclared, WHOLE_PROJECT } from '../../../model/subject.js';
import type { Field, Located } from '../../documents/located.js';
import type { Findings } from '../../findings.js';
import { isPolicyType } from './types.js';

const words = (text: string) => text.split(/\s+/);

const TEMPLATE_KEYS = words(
  `$schema apiProfile contentVersion definitions extensions functions imports languageVersion metadata outputs parameters
  resources variables`,
);
const PARAMETER_KEYS = words(
  `$ref additionalProperties allowedValues defaultValue discriminator items maxLength maxValue metadata minLength minValue
  nullable prefixItems properties type validate`,
);
const RESOURCE_KEYS = words(
  `@options apiVersion comments condition copy dependsOn etag existing id identity kind location metadata name properties
  resourceGroup resources scope sku subscriptionId systemData tags type`,
);
const DEPLOYMENT_KEYS = words(
  `debugSetting expressionEvaluationOptions extensionConfigs externalInputDefinitions externalInputs mode onErrorDeployment
  parameters parametersLink template templateLink validationLevel`,
);
/** Microsoft's templates count their own use with deployments that hold nothing. */
const USAGE_COUNTER = /\bpid-|46d3x/i;

/** False if it raised an error. Azure refuses a misspelt key too. */
export function checkKeys(template: Located, findings: Findings): boolean {
  const before = findings.errorCount;
  checkTemplate(template, findings);
  return findings.errorCount === before;
}

function checkTemplate(template: Located, findings: Findings): void {
  refuseMisspelt(template, TEMPLATE_KEYS, findings);
  for (const [, parameter] of template.at('parameters').fields()) refuseMisspelt(parameter, PARAMETER_KEYS, findings);
  checkResources(template, findings);
}

function checkResources(owner: Located, findings: Findings): void {
  for (const resource of resourcesOf(owner)) {
    const type = resource.at('type').text;
    if (sameText(type, DEPLOYMENT_TYPE)) checkModule(resource, findings);
    // The reader of a policy object reports its other unknown keys.
    else if (isPolicyType(type) || /^\[|\/providers\/policy/i.test(type))
      refuseMisspelt(resource, RESOURCE_KEYS, findings);
    checkResources(resource, findings);
  }
}

function resourcesOf(owner: Located): Located[] {
  const resources = owner.at('resources');
  return isJsonObject(resources.value) ? resources.fields().map(([, resource]) => resource) : resources.items();
}

function checkModule(module: Located, findings: Findings): void {
  const properties = module.at('properties');
  const [options, template] = [properties.at('expressionEvaluationOptions'), properties.at('template')];
  const before = findings.errorCount;
  const unknown = [
    ...refuseMisspelt(module, RESOURCE_KEYS, findings),
    ...refuseMisspelt(properties, DEPLOYMENT_KEYS, findings),
    ...refuseMisspelt(options, ['scope'], findings),
  ];
  for (const [key, at] of unknown) {
    const isMisplaced = RESOURCE_KEYS.some((known) => sameText(known, key));
    const remedy = isMisplaced ? 'Move it beside "type".' : 'Remove it, or move it to where it belongs.';
    findings.warn(at, 'unknown-key', `A deployment has no "${key}" here, so it is left out.`, remedy, WHOLE_PROJECT);
  }
  const scope = options.at('scope');
  if (scope.value !== undefined && !/^(inner|outer|notSpecified)$/i.test(scope.text)) {
    findings.error(
      scope,
      'invalid-template',
      `Expressions have no scope "${scope.text}".`,
      'Write "inner" or "outer".',
    );
  }
  if (!isJsonObject(template.value)) return;
  checkTemplate(template, findings);
  if (findings.errorCount === before) checkContent(module, template, findings);
}

function checkContent(module: Located, template: Located, findings: Findings): void {
  const name = module.at('name').text;
  if (!template.has('resources')) {
    const remedy = 'Restore them. A template that only has outputs needs "resources": [].';
    findings.error(template, 'invalid-template', `The template of "${name}" has no "resources".`, remedy);
  } else if (resourcesOf(template).length + template.at('outputs').fields().length === 0 && !USAGE_COUNTER.test(name)) {
    const [message, remedy] = [
      `The module "${name}" has no resource and no output.`,
      'Restore its content, or remove it.',
    ];
    findings.warn(template, 'empty-template', message, remedy, undeclared('project'));
  }
}

/** Gives the unknown keys that are near no known one. */
function refuseMisspelt(object: Located, known: readonly string[], findings: Findings): Field[] {
  const unknown = object.fields().filter(([key]) => !known.some((each) => sameText(each, key)));
  return unknown.filter(([key, at]) => {
    const meant = nearest(key, known);
    if (meant)
      findings.error(at, 'invalid-template', `A template has no key "${key}" here.`, `Did you mean "${meant}"?`);
    return meant === undefined;
  });
}
