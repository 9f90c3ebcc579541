// Exports and EPAC's files leave a key blank where they have nothing to say, so there a blank counts as absent.
// It is a doubt only where the live object has a value in its place, which the run would take away.
import { groupBy } from '../model/collections.js';
import { subjectOf } from '../model/diagnostics.js';
import { nameOf } from '../model/ids.js';
import { getIgnoringCase, isJsonArray, isJsonObject, type Json } from '../model/json.js';
import type { ResolveContext } from './context.js';

export function doubtBlanks(context: ResolveContext): void {
  const byFile = groupBy(context.project.blanks ?? [], ({ position }) => position.file);
  for (const { object, origin } of byFile.size > 0 ? context.desired.values() : []) {
    const live = context.deployed(object.kind, object.id);
    for (const { position, path, name } of (live && byFile.get(origin.file)) || []) {
      if (!nameOf(object.id).startsWith(name) || !loses(live?.properties as Json, object.properties as Json, path))
        continue;
      const message = `"${path.at(-1)}" has no value, and has one in Azure.`;
      const remedy = 'Give it one, or remove the key.';
      context.diagnostics.warn(position, 'blank-value', message, remedy, subjectOf(object.id));
    }
  }
}

function loses(live: Json | undefined, wanted: Json | undefined, [key, ...rest]: readonly string[]): boolean {
  if (key === undefined) return hasValue(live) && !hasValue(wanted);
  // In lists of different lengths, an index does not say which item is which.
  if (isJsonArray(live)) {
    return isJsonArray(wanted) && wanted.length === live.length && loses(live[Number(key)], wanted[Number(key)], rest);
  }
  const at = (holder: Json | undefined) => (isJsonObject(holder) ? getIgnoringCase(holder, key) : undefined);
  return !/^(displayName|description|metadata|\w*version)$/i.test(key) && loses(at(live), at(wanted), rest);
}

/** Azure fills in `Default` and `Indexed` by itself. */
function hasValue(value: Json | undefined): boolean {
  if (typeof value === 'object' && value !== null) return Object.keys(value).length > 0;
  return value !== undefined && value !== null && !['', 'Default', 'Indexed'].includes(String(value));
}
