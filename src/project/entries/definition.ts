import type { DeclaredDefinition } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Located } from '../documents/located.js';
import { azureDefinition } from '../shapes/azure-form.js';
import { authored, conformAzure } from './azure-entry.js';
import { withoutTemplateEscaping } from './escaping.js';

export function readDefinition(
  entry: Located,
  fallbackName: string | undefined,
  diagnostics: Diagnostics,
): DeclaredDefinition | undefined {
  if (entry.has('if') && entry.has('then') && !entry.has('policyRule') && !entry.has('properties')) {
    const remedy = 'Put it under "policyRule", or end the file\'s name in .rules.json.';
    return diagnostics.error(entry, 'missing-key', 'This is only the rule of a definition.', remedy);
  }
  const definition = conformAzure('definition', withoutTemplateEscaping(entry), azureDefinition, diagnostics);
  if (definition === undefined) return undefined;
  const { name = fallbackName, id: _id, ...properties } = definition.value;
  if (name === undefined) return reportNameless(entry, diagnostics);
  return { name, origin: definition.origin(), properties: authored(properties) };
}

export function reportNameless(entry: Located, diagnostics: Diagnostics): undefined {
  return diagnostics.error(entry, 'missing-key', '"name" is missing.', 'Add "name": text.');
}
