// Evaluates a Bicep file or an ARM template, and declares the policy resources that it deploys.

import * as z from 'zod';
import type { TemplateOptions, TemplateResource } from '../../../language/template/index.js';
import { evaluateTemplate, secureParameters, type TemplateFault } from '../../../language/template/index.js';
import { type Budget, sizeOf, VALUES_PER_OBJECT } from '../../../model/budget.js';
import { groupBy, uniqueBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { undeclared } from '../../../model/diagnostics.js';
import {
  idKey,
  isGuid,
  type PolicyKind,
  parseObjectId,
  sameId,
  scopeLevel,
  scopeOf,
  subscriptionScope,
  TENANT_SCOPE,
} from '../../../model/ids.js';
import { type JsonObject, stableJson, withoutKeys } from '../../../model/json.js';
import type { AttachmentKind } from '../../../model/kinds/attachment.js';
import type { ReaderContext } from '../../context.js';
import type { Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/assignment.js';
import { attachmentFromAzure, declareAttachment } from '../../entries/attachment.js';
import { withParameters } from '../../entries/overlay.js';
import { readDefinition, readSet } from '../../entries/policies.js';
import { groupIdOf, scopeName } from '../../entries/scope-names.js';
import { bareValues, word } from '../../shapes/conform.js';
import type { SourceContent, SourceKind } from '../source-kind.js';
import { readParameterFile, readTemplate } from './files.js';
import { checkKeys, isPolicyType, typeMeantBy } from './slips.js';

const shape = z.strictObject({
  template: word.describe('A Bicep file or an ARM template.'),
  parameters: bareValues.describe("Values for the template's parameters.").optional(),
  parameterFile: word.describe('A .bicepparam file or an ARM parameters file. "parameters" wins over it.').optional(),
  scope: word
    .describe("Where it is deployed: a group's name, a subscription's GUID or a full ID. The default is the root.")
    .optional(),
});

type TemplateSettings = Located<z.infer<typeof shape>>;

/** The policy resources of a Bicep file or an ARM template. */
export const templateSource: SourceKind<typeof shape> = { key: 'template', shape, read };

function read(settings: TemplateSettings, context: ReaderContext): SourceContent | undefined {
  const { files, diagnostics, environment, budget, secrets } = context;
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
  const options = {
    template: template.value as JsonObject,
    parameters: parameters.value as JsonObject | undefined,
    scope,
    wants: isPolicyType,
    checksTypes: true,
    budget,
    file: files.nameOf(settings.at('template').text),
    secrets,
    location: environment.location,
    tenantId: environment.tenantId,
    cloud: environment.cloud,
  };
  const { resources, skipped, faults } = evaluateTemplate(options);
  // Evaluation has found the secure values of the modules. Its faults would only follow from the slips.
  if (!isSound) return undefined;
  const before = diagnostics.errorCount;
  for (const fault of faults) reportFault(fault, template, parameters, diagnostics);
  for (const { type, path } of skipped) reportMisspelt(type, partAt(template, path).at('type'), diagnostics);
  if (faults.length === 0) reportNamedByDeployment(resources, options, template, diagnostics);
  if (diagnostics.errorCount > before) return undefined;
  reportSkipped(skipped, settings.at('template'), diagnostics);
  if (resources.length === 0) {
    const remedy = 'Check its conditions and parameters, or remove the source.';
    const message = 'The template deploys no policy resource.';
    diagnostics.warn(settings.at('template'), 'empty-template', message, remedy, undeclared('project'));
  }
  return contentOf(resources, template, { id: scope, alias: settings.value.scope }, context);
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

function reportFault(
  { path, expression, reason, failed }: TemplateFault,
  template: Located,
  parameters: Located,
  diagnostics: Diagnostics,
): void {
  const [, parameter] = /^parameters\.([^.]+)$/.exec(path) ?? [];
  if (parameter !== undefined) {
    const at = parameters.has(parameter) ? parameters.at(parameter) : partAt(template, path);
    diagnostics.error(at, 'invalid-template', reason, 'Correct the source\'s "parameters".');
    return;
  }
  const message = `${expression === undefined ? 'In' : `Cannot evaluate ${expression} in`} ${path || 'the template'}: ${reason}`;
  const remedy = failed
    ? 'Correct the template.'
    : 'Make the value a parameter, and give it under the source\'s "parameters".';
  diagnostics.error(partAt(template, path), 'invalid-template', message, remedy);
}

/** Modules are commonly named after the deployment, which does no harm unless the name reaches a policy object. */
function reportNamedByDeployment(
  resources: readonly TemplateResource[],
  options: TemplateOptions,
  template: Located,
  diagnostics: Diagnostics,
): void {
  if (!/deployment\(\)\.name/i.test(JSON.stringify(options.template))) return;
  const substance = ({ id, body }: TemplateResource): string =>
    stableJson([
      id,
      withoutKeys(body.properties as JsonObject | undefined, ['displayName', 'description', 'metadata']),
    ]);
  const others = new Set(evaluateTemplate({ ...options, name: 'other', budget: undefined }).resources.map(substance));
  for (const { path } of resources.filter((each) => !others.has(substance(each)))) {
    const reason = 'It depends on deployment().name, which is known only during a real deployment.';
    reportFault({ path, reason, failed: false }, template, template, diagnostics);
  }
}

function reportMisspelt(type: string, at: Located, diagnostics: Diagnostics): void {
  const meant = typeMeantBy(type);
  if (meant)
    diagnostics.error(at, 'invalid-template', `There is no resource type "${type}".`, `Did you mean "${meant}"?`);
}

function reportSkipped(skipped: readonly { readonly type: string }[], at: Located, diagnostics: Diagnostics): void {
  const types = [...groupBy(skipped, ({ type }) => type.toLowerCase()).values()];
  if (types.length === 0) return;
  const listed = types.map((same) => `${same[0]?.type} (${same.length})`).join(', ');
  const remedy =
    'Deploy them as before. Edict grants the roles that policies list; add others with "roles" in a patch.';
  const message = `These resources of ${at.text} are not policy, and are skipped: ${listed}.`;
  diagnostics.note(at, 'skipped-resources', message, remedy);
}

/** `home` is where the template is deployed, and what the settings call that scope. */
export function contentOf(
  resources: readonly TemplateResource[],
  template: Located,
  home: { readonly id: string; readonly alias?: string },
  { diagnostics, budget }: ReaderContext,
): SourceContent {
  // A module that is used twice may deploy the same definition each time.
  const distinct = uniqueBy(resources, ({ id, body }) => `${idKey(id)} ${stableJson(body)}`);
  giveBack(distinct, budget);
  const read = <T>(kind: PolicyKind, readOne: (entry: Located) => T | undefined) =>
    distinct.flatMap(({ id, path, body }) => {
      if (parseObjectId(id)?.kind !== kind) return [];
      const entry = partAt(template, path).holding(body);
      const item = isWellPlaced(entry, scopeOf(id), diagnostics) ? readOne(entry) : undefined;
      return item === undefined ? [] : [{ item, scope: scopeName(entry.holding(scopeOf(id))) }];
    });
  const stored = <T>(kind: PolicyKind, readOne: (entry: Located) => T | undefined) =>
    read(kind, readOne).map(({ item, scope }) => ({ ...item, scope }));
  const attachments = (kind: AttachmentKind) =>
    stored(kind, (entry) => {
      const short = attachmentFromAzure(kind, entry, diagnostics);
      return short && declareAttachment(kind, short, diagnostics);
    });
  return {
    definitions: stored('definition', (entry) => readDefinition(entry, diagnostics)),
    sets: stored('set', (entry) => readSet(entry, diagnostics)),
    assignments: read('assignment', (entry) => assignmentFromSource(entry, diagnostics)).map(({ item, scope }) => ({
      settings: item,
      scope,
      scopeAlias: sameId(scope.text, home.id) ? home.alias : undefined,
    })),
    exemptions: attachments('exemption'),
    enrollments: attachments('enrollment'),
  };
}

/** Evaluation has paid for these, and they are charged again with all that the project declares. */
function giveBack(resources: readonly TemplateResource[], budget: Budget): void {
  for (const { id, body } of resources) budget.spend(-Math.max(VALUES_PER_OBJECT, sizeOf(body)), () => id);
}

/** The part of a template at one of the evaluator's dotted paths. */
function partAt(template: Located, path: string): Located {
  return path.split('.').reduce((part, step) => part.at(Array.isArray(part.value) ? Number(step) : step), template);
}

function isWellPlaced(entry: Located, scope: string, diagnostics: Diagnostics): boolean {
  const name = entry.at('name').text;
  const claimed = entry.at('properties').at('scope');
  const remedy = 'Set "scope" on the source, or on the module that holds it.';
  if (scope === '') {
    const message = `"${name}" would be deployed at the tenant, which holds no policy.`;
    diagnostics.error(entry, 'invalid-template', message, remedy);
    return false;
  }
  if (claimed.text === '' || sameId(claimed.text, scope)) return true;
  const message = `"${name}" is deployed at ${scope}, but its "scope" is ${claimed.text}.`;
  diagnostics.error(claimed, 'invalid-template', message, remedy);
  return false;
}
