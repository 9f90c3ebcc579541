// The source that reads a Bicep file or an ARM template.

import * as z from 'zod';
import { secureParameters } from '../../../language/template/index.js';
import { undeclared } from '../../../model/diagnostics.js';
import { isGuid, scopeLevel, subscriptionScope, TENANT_SCOPE } from '../../../model/ids.js';
import type { JsonObject } from '../../../model/json.js';
import type { ReaderContext } from '../../context.js';
import type { Located } from '../../documents/located.js';
import { withParameters } from '../../entries/overlay.js';
import { groupIdOf } from '../../entries/scope-names.js';
import { anyObject, bareValues, word } from '../../shapes/conform.js';
import { isEmpty, type SourceContent, type SourceKind } from '../source-kind.js';
import { policyOfTemplate } from './evaluation.js';
import { readParameterFile, readTemplate } from './files.js';
import { checkKeys } from './keys.js';

const shape = z.strictObject({
  template: word.describe('A Bicep file or an ARM template.'),
  parameters: bareValues.describe("Values for the template's parameters.").optional(),
  parameterFile: word.describe('A .bicepparam file or an ARM parameters file. "parameters" wins over it.').optional(),
  scope: word
    .describe("Where it is deployed: a group's name, a subscription's GUID or a full ID. The default is the root.")
    .optional(),
  existing: z
    .record(z.string(), anyObject)
    .describe('What the template reads of resources and resource groups, by ID.')
    .optional(),
  deploymentName: word.describe('The value of deployment().name.').optional(),
  links: z.record(z.string(), word).describe('For the start of an address, the folder that holds a copy.').optional(),
});

type TemplateSettings = Located<z.infer<typeof shape>>;

/** The policy resources of a Bicep file or an ARM template. */
export const templateSource: SourceKind<typeof shape> = { key: 'template', shape, read };

function read(settings: TemplateSettings, context: ReaderContext): SourceContent | undefined {
  const { diagnostics, secrets } = context;
  const template = readTemplate(settings.at('template'), context);
  const fromFile = settings.has('parameterFile')
    ? readParameterFile(settings.at('parameterFile'), settings.at('parameters'), context)
    : [];
  if (template === undefined) return undefined;
  const layers = [fromFile ?? [], settings.at('parameters').fields()];
  for (const layer of layers) {
    secrets.add(secureParameters(template.value as JsonObject, template.withFields(layer).value as JsonObject));
  }
  const scope = deploymentScope(settings, template, context);
  const isSound = checkKeys(template, diagnostics);
  if (fromFile === undefined || scope === undefined) return undefined;
  const parameters = layers.reduce(withParameters, settings.only()).at('parameters');
  const before = diagnostics.errorCount;
  const content = policyOfTemplate({ template, parameters, scope, settings, isSound }, context);
  if (content && isEmpty(content) && diagnostics.errorCount === before) {
    const remedy = 'Check its conditions and parameters, or remove the source.';
    const message = 'The template deploys no policy resource.';
    diagnostics.warn(settings.at('template'), 'empty-template', message, remedy, undeclared('project'));
  }
  return content;
}

function deploymentScope(
  settings: TemplateSettings,
  template: Located,
  { environment, diagnostics }: ReaderContext,
): string | undefined {
  const written = settings.at('scope').text.trim();
  if (written === '/') return TENANT_SCOPE;
  if (written !== '') {
    const id = isGuid(written) ? subscriptionScope(written) : groupIdOf(written.replace(/\/$/, ''), environment);
    if (scopeLevel(id) !== undefined && scopeLevel(id) !== 'resource') return id;
    const remedy =
      "Give a management group's name, a subscription's GUID, or the full ID of either or of a resource group.";
    const message = `A template cannot be deployed at "${written}".`;
    return diagnostics.error(settings.at('scope'), 'invalid-value', message, remedy);
  }
  const [, prefix] = /\/(\w*)deploymentTemplate\.json/i.exec(template.at('$schema').text) ?? [];
  const level = prefix === '' ? 'resourceGroup' : prefix;
  if (level === 'tenant') return TENANT_SCOPE;
  if (level === undefined || level === scopeLevel(environment.root)) return environment.root;
  // The root would widen the template's assignments to everything.
  const message = `The template's target scope is "${level}", and the root is not one.`;
  return diagnostics.error(settings, 'missing-key', message, 'Add "scope": the ID of where it is deployed.');
}
