// What keeps the policy of a template from being read, each at its place and with a remedy in the source's settings.

import type { TemplateFault, TemplateResource } from '../../../language/template/index.js';
import { isUnknown, shown, unknownIn } from '../../../language/unknown.js';
import { groupBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { scopeOf } from '../../../model/ids.js';
import { type Json, withoutKeys } from '../../../model/json.js';
import type { Located } from '../../documents/located.js';
import { type LinkedTemplates, LOCAL_HOST } from './links.js';

const MAX_TEXT_SHOWN = 160;

export function reportFault(
  { path, expression, reason, failed, isLink }: TemplateFault,
  templates: LinkedTemplates,
  parameters: Located,
  diagnostics: Diagnostics,
): undefined {
  const [, parameter] = /^parameters\.([^.]+)$/.exec(path) ?? [];
  const at = parameter !== undefined && parameters.has(parameter) ? parameters.at(parameter) : templates.partAt(path);
  const report = (message: string, remedy: string) => diagnostics.error(at, 'invalid-template', shown(message), remedy);
  if (parameter !== undefined) return report(reason, 'Correct the source\'s "parameters".');
  if (isLink) {
    const copy = 'Copy what lies there, and add "links": { ADDRESS: FOLDER } to the source. Or turn';
    return report(
      reason,
      `${reason.includes('downloaded') ? copy : 'Correct the link, or turn'} that deployment off with a parameter.`,
    );
  }
  // The path within a module is as long as it is useless.
  const where = path.replace(/^.*(\.properties\.template|@\d+)\./, '') || 'the template';
  const message = `${expression === undefined ? 'In' : `Cannot evaluate ${cut(expression)} in`} ${where}: ${reason}`;
  return report(message, failed ? 'Correct the template, or the source\'s "parameters".' : remedyFor(reason));
}

/** Reports, once each, the values that these resources need and that nothing here gives. */
export function reportUnknowns(
  resources: readonly TemplateResource[],
  templates: LinkedTemplates,
  { settings, remedy }: { readonly settings: Located; readonly remedy?: string },
  diagnostics: Diagnostics,
): void {
  const needs = resources.flatMap((resource) => needsOf(resource).map((need) => ({ ...need, resource })));
  for (const [label, uses] of groupBy(needs, (need) => need.label)) {
    const [{ field, resource }] = uses as [(typeof needs)[number]];
    const others = new Set(uses.map((use) => use.resource.id)).size - 1;
    const user = `${field.replace(/^properties\.|\.value$/g, '')} of "${shown(String(resource.body.name))}"${others > 0 ? `, like ${others} more,` : ''}`;
    const [, parameter] = /^parameter (.+)/.exec(label) ?? [];
    if (parameter === undefined) {
      const cause = label
        .replaceAll('\\', '/')
        .replace(/ is known only.*/, '')
        .replace(/^That /, 'a ');
      const message = `The ${user} depends on ${cause}, which is known only during a real deployment.`;
      diagnostics.error(
        templates.partAt(`${resource.path}.${field}`),
        'invalid-template',
        message,
        remedy ?? remedyFor(label),
      );
      continue;
    }
    const declaration = templates.partAt('parameters').at(parameter);
    const [type, description] = [declaration.at('type').text, declaration.at('metadata').at('description').text];
    const message = `Parameter "${parameter}"${type && ` (${type.toLowerCase()})`} has no value here, and the ${user} depends on it. ${cut(description)}`;
    diagnostics.error(settings.at('template'), 'invalid-template', message.trim(), remedy ?? remedyFor(label));
  }
}

function needsOf({ id, body, doubt }: TemplateResource): Unknown[] {
  const inBody = unknownsIn(withoutKeys(body, ['id']), '');
  return [...(doubt ? [{ field: 'condition', label: doubt }] : []), ...inBody, ...unknownsIn(scopeOf(id), 'scope')];
}

function cut(text: string): string {
  return text.length > MAX_TEXT_SHOWN ? `${text.slice(0, MAX_TEXT_SHOWN)}…` : text;
}

interface Unknown {
  readonly field: string;
  readonly label: string;
}

function unknownsIn(value: Json | undefined, field: string): Unknown[] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, part]) =>
      isUnknown(key) ? unknownsIn(key, field) : unknownsIn(part, field === '' ? key : `${field}.${key}`),
    );
  const label =
    typeof value === 'string' && value.includes(LOCAL_HOST) ? "the template's own address" : unknownIn(value);
  return label === undefined ? [] : [{ field, label }];
}

function remedyFor(cause: string): string {
  const [, parameter] = /^parameter (.+)/.exec(cause) ?? [];
  const [, resource] = /^the state of (\\.+)/.exec(cause) ?? [];
  if (parameter) return `Give "${parameter}" under the source's "parameters".`;
  if (cause.includes('deployment().name')) return 'Give the source a "deploymentName".';
  if (resource || /^the (resource group|scope)/.test(cause))
    return `Say what it holds in the source: existing: { "${resource?.replaceAll('\\', '/') ?? 'ITS ID'}": { ${resource ? 'properties: { KEY: VALUE }' : 'location: VALUE'} } }.`;
  return 'Give the parameter that leads to it under the source\'s "parameters", or make it one.';
}
