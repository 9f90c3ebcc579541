import { refuse } from '../errors.js';
import { type Call, queryOption } from './call.js';

/** The terms of a list's `$filter`, by lower-case name: `atscope()` has an empty value, `category eq 'x'` has x. */
export function filterOf(call: Call, supported: readonly string[]): ReadonlyMap<string, string> {
  const text = queryOption(call, '$filter')?.trim() ?? '';
  const term = /(\w+\(\)|[\w/]+(?= ))(?: +eq +'((?:[^']|'')*)')?(?: +and +|$)/iy;
  const terms = new Map<string, string>();
  while (term.lastIndex < text.length) {
    const [, name = '', value] = term.exec(text) ?? [];
    const isKnown = supported.some((one) => one.toLowerCase() === name.toLowerCase());
    // The code is asserted in Az PowerShell's tests.
    if (!isKnown || name.endsWith('()') !== (value === undefined)) {
      refuse('UnsupportedFilterValue', `The filter '${text}' is not supported. Use: ${supported.join(', ')}.`);
    }
    terms.set(name.toLowerCase(), value?.replaceAll("''", "'") ?? '');
  }
  return terms;
}

/** Whether a value passes a term, which may be absent. Case is ignored. */
export function passes(terms: ReadonlyMap<string, string>, name: string, value: unknown): boolean {
  const wanted = terms.get(name.toLowerCase());
  return wanted === undefined || wanted.toLowerCase() === String(value).toLowerCase();
}
