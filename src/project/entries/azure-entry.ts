// What the readers of Azure's own JSON share.
import type { z } from 'zod';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { nameOf, type PolicyKind, parseObjectId } from '../../model/ids.js';
import { isJsonObject, type JsonObject, sameText } from '../../model/json.js';
import { STAMP_KEY } from '../../model/kinds/index.js';
import { AUDIT_KEYS } from '../../model/kinds/kind.js';
import type { Field, Located } from '../documents/located.js';
import { conform } from '../shapes/conform.js';

/** The command-line tools print objects without the `properties` level, but with their ID. */
export function isAzureForm(entry: Located): boolean {
  const id = entry.at('id').value;
  return entry.has('properties') || (typeof id === 'string' && parseObjectId(id) !== undefined);
}

/** Checks an object in Azure's form, with `properties` lifted to the top. Without a name it takes its ID's. */
export function conformAzure<Shape extends z.ZodType>(
  kind: PolicyKind,
  entry: Located,
  shape: Shape,
  diagnostics: Diagnostics,
): Located<z.infer<Shape>> | undefined {
  // Published definitions and sets have stray keys, whoever wrote them.
  const isTyped = kind !== 'definition' && kind !== 'set' && !isExported(entry);
  return diagnostics.about(
    () => conform(lifted(entry, diagnostics), shape, isTyped ? 'typed' : 'azure', diagnostics),
    () =>
      typeof entry.at('name').value === 'string' && !isTyped ? { kind, names: [entry.at('name').text] } : undefined,
  );
}

/** Whether a tool wrote an object, or it is a resource of a template. */
export function isExported(entry: Located): boolean {
  return entry.has('id') || entry.has('type');
}

/** The object with what is under `properties` at its top. */
function lifted(entry: Located, diagnostics: Diagnostics): Located {
  if (!isJsonObject(entry.value)) return entry;
  const [id, inner] = [entry.at('id'), entry.at('properties')];
  const outer = entry.without('properties').fields();
  for (const [key, field] of outer) {
    const other = inner.at(key).value;
    if (field.value === null || other === undefined || other === null || other === field.value) continue;
    const message = `"${key}" is also under "properties", so this one is left out.`;
    diagnostics.warn(field, 'unknown-key', message, 'Remove it.');
  }
  const fields = [...outer.filter(([key]) => !inner.has(key)), ...inner.fields()];
  if (!entry.has('name') && !inner.has('name') && typeof id.value === 'string' && parseObjectId(id.value)) {
    fields.push(['name', id.holding(nameOf(id.value))]);
  }
  return entry.withFields(fields);
}

/** Where an exported object says that it is stored. */
export function exportedScope(entry: Located<{ readonly scope?: string; readonly id?: string }>): Located {
  const { scope, id = '' } = entry.value;
  return scope ? entry.at('scope') : entry.at('id').holding(parseObjectId(id)?.scope || undefined);
}

/** Turns `{"value": …}` into bare values, which keep the place of their names. */
export function unwrapValues(parameters: Located): Located {
  if (parameters.value === undefined) return parameters;
  return parameters.withFields(
    parameters.fields().map(([name, wrapped]): Field => [name, wrapped.holding(wrapped.at('value').value)]),
  );
}

/** Drops an empty version or pin, an export's stamp, and the keys that Azure adds to this kind's metadata. */
export function authored<T extends { readonly metadata?: JsonObject }>(properties: T, addedKeys = AUDIT_KEYS): T {
  const kept = Object.entries<unknown>(properties).filter(([key, value]) => value !== '' || !/version$/i.test(key));
  if (properties.metadata === undefined) return Object.fromEntries(kept) as T;
  const metadata = Object.entries(properties.metadata).filter(
    ([key]) => !sameText(key, STAMP_KEY) && !addedKeys.includes(key),
  );
  return Object.fromEntries([...kept, ['metadata', Object.fromEntries(metadata)]]) as T;
}
