import { compareText } from '../../model/collections.js';
import { isJsonArray, isJsonObject, type Json } from '../../model/json.js';

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$/;

/** Equality as EPAC judges it: case and order are ignored, all empty values are one, and a list of one is its item. */
export function looselyEqual(a: Json | undefined, b: Json | undefined): boolean {
  return looseText(a) === looseText(b);
}

function looseText(value: Json | undefined): string {
  if (isJsonArray(value)) {
    const items = value.map(looseText).sort(compareText);
    return items.length > 1 ? `[${items.join(',')}]` : (items[0] ?? '');
  }
  if (isJsonObject(value)) {
    const parts = Object.entries(value).map(([key, part]) => [key.toLowerCase(), looseText(part)]);
    const members = parts.filter(([, part]) => part !== '').map(([key, part]) => `${JSON.stringify(key)}:${part}`);
    return members.length > 0 ? `{${members.sort(compareText).join(',')}}` : '';
  }
  const text = String(value ?? '');
  const [timestamp, , zone] = TIMESTAMP.exec(text) ?? [];
  const instant = timestamp === undefined ? Number.NaN : Date.parse(zone ? text : `${text}Z`);
  if (!Number.isNaN(instant)) return `@${instant}`;
  return text.trim() === '' ? '' : JSON.stringify(text.toLowerCase());
}
