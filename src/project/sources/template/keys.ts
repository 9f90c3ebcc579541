// Finds the misspelt keys that evaluation would pass over, and with them a condition, a scope, a loop, a resource or
// a whole module.

import { DEPLOYMENT_TYPE } from '../../../language/template/index.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { undeclared, WHOLE_PROJECT } from '../../../model/diagnostics.js';
import { isJsonObject, sameText } from '../../../model/json.js';
import { nearest } from '../../../model/nearest.js';
import type { Field, Located } from '../../documents/located.js';
import { isPolicyType } from './resource-types.js';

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
const USAGE_COUNTER = /\bpid|pidcua|46d3x|telemetry/i;

/** False if it raised an error. Azure refuses a misspelt key too. */
export function checkKeys(template: Located, diagnostics: Diagnostics): boolean {
  const before = diagnostics.errorCount;
  checkTemplate(template, diagnostics);
  return diagnostics.errorCount === before;
}

function checkTemplate(template: Located, diagnostics: Diagnostics): void {
  refuseMisspelt(template, TEMPLATE_KEYS, diagnostics);
  for (const [, parameter] of template.at('parameters').fields())
    refuseMisspelt(parameter, PARAMETER_KEYS, diagnostics);
  checkResources(template, diagnostics);
}

function checkResources(owner: Located, diagnostics: Diagnostics): void {
  for (const resource of resourcesOf(owner)) {
    const type = resource.at('type').text;
    if (sameText(type, DEPLOYMENT_TYPE)) checkModule(resource, diagnostics);
    // The reader of a policy object reports its other unknown keys.
    else if (isPolicyType(type) || /^\[|\/providers\/policy/i.test(type))
      refuseMisspelt(resource, RESOURCE_KEYS, diagnostics);
    checkResources(resource, diagnostics);
  }
}

function resourcesOf(owner: Located): Located[] {
  const resources = owner.at('resources');
  return isJsonObject(resources.value) ? resources.fields().map(([, resource]) => resource) : resources.items();
}

function checkModule(module: Located, diagnostics: Diagnostics): void {
  const properties = module.at('properties');
  const [options, template] = [properties.at('expressionEvaluationOptions'), properties.at('template')];
  const before = diagnostics.errorCount;
  const unknown = [
    ...refuseMisspelt(module, RESOURCE_KEYS, diagnostics),
    ...refuseMisspelt(properties, DEPLOYMENT_KEYS, diagnostics),
    ...refuseMisspelt(options, ['scope'], diagnostics),
  ];
  for (const [key, at] of unknown) {
    const isMisplaced = RESOURCE_KEYS.some((known) => sameText(known, key));
    const remedy = isMisplaced ? 'Move it beside "type".' : 'Remove it, or move it to where it belongs.';
    diagnostics.warn(at, 'unknown-key', `A deployment has no "${key}" here, so it is left out.`, remedy, WHOLE_PROJECT);
  }
  const scope = options.at('scope');
  if (scope.value !== undefined && !/^(inner|outer|notSpecified)$/i.test(scope.text)) {
    const message = `Expressions have no scope "${scope.text}".`;
    diagnostics.error(scope, 'invalid-template', message, 'Write "inner" or "outer".');
  }
  if (!isJsonObject(template.value)) return;
  checkTemplate(template, diagnostics);
  if (diagnostics.errorCount === before) checkContent(module, template, diagnostics);
}

function checkContent(module: Located, template: Located, diagnostics: Diagnostics): void {
  const name = module.at('name').text;
  if (!template.has('resources')) {
    const remedy = 'Restore them. A template that only has outputs needs "resources": [].';
    diagnostics.error(template, 'invalid-template', `The template of "${name}" has no "resources".`, remedy);
  } else if (resourcesOf(template).length + template.at('outputs').fields().length === 0 && !USAGE_COUNTER.test(name)) {
    const message = `The module "${name}" has no resource and no output.`;
    const remedy = 'Restore its content, or remove it.';
    diagnostics.warn(template, 'empty-template', message, remedy, undeclared('project'));
  }
}

/** Gives the unknown keys that are near no known one. */
function refuseMisspelt(object: Located, known: readonly string[], diagnostics: Diagnostics): Field[] {
  const unknown = object.fields().filter(([key]) => !known.some((each) => sameText(each, key)));
  return unknown.filter(([key, at]) => {
    const meant = nearest(key, known);
    if (meant)
      diagnostics.error(at, 'invalid-template', `A template has no key "${key}" here.`, `Did you mean "${meant}"?`);
    return meant === undefined;
  });
}
