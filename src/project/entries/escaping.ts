import { isJsonArray, isJsonObject } from '../../model/json.js';
import type { Located } from '../documents/located.js';

const PLAIN_EXPRESSION = /^\[\s*[a-z]\w*\s*\(.*\]$/is;
const ESCAPED_EXPRESSION = /^\[\[.*\b(parameters|field|current|resourceGroup|subscription|requestContext|utcNow)\(/is;

/**
 * A policy cut from an ARM template has every expression escaped as `[[…]`, and loses one bracket here. Where any
 * expression is plain, `[[` is deliberate and stays, as it does when it occurs only in a deployment's own template.
 */
export function withoutTemplateEscaping(entry: Located): Located {
  const isEscaped =
    someText(entry.value, (text) => text.startsWith('[[') && ESCAPED_EXPRESSION.test(text), 'template') &&
    !someText(entry.value, (text) => PLAIN_EXPRESSION.test(text));
  return isEscaped ? entry.holding(unescaped(entry.value)) : entry;
}

function someText(value: unknown, test: (text: string) => boolean, skippedKey?: string): boolean {
  if (typeof value === 'string') return test(value);
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, part]) => key !== skippedKey && someText(part, test, skippedKey));
}

function unescaped(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith('[[') && value.endsWith(']') ? value.slice(1) : value;
  if (isJsonArray(value)) return value.map(unescaped);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [unescaped(key), unescaped(part)]));
}
