// The values that are worth trying for a field, given what it is compared with.

import { uniqueBy } from '../../model/collections.js';
import { isJsonArray, isJsonObject, type Json, stableJson } from '../../model/json.js';

export interface Hints {
  readonly values: readonly Json[];
  /** In which `*` is any text. A value may have to fit several at once. */
  readonly patterns: readonly string[];
}

export const NO_HINTS: Hints = { values: [], patterns: [] };

const MAX_COMBINED_PATTERNS = 10;
const DAY = 86_400_000;

export function hintsOf(values: readonly Json[], patterns: readonly string[] = []): Hints {
  return { values, patterns };
}

export function merged(all: readonly Hints[]): Hints {
  return hintsOf(
    all.flatMap(({ values }) => values),
    [...new Set(all.flatMap(({ patterns }) => patterns))],
  );
}

/** What makes a comparison with this operand go either way. `operator` is in lower case, without `not`. */
export function hintsFor(operator: string, operand: Json): Hints {
  const text = typeof operand === 'object' ? '' : String(operand);
  switch (operator) {
    case 'equals':
      return hintsOf([operand]);
    case 'in':
      return hintsOf(isJsonArray(operand) ? operand : []);
    case 'like':
      return text.includes('*') ? hintsOf([], [text]) : hintsOf([text]);
    case 'contains':
      return hintsOf([text], [`*${text}*`]);
    case 'containskey':
      return hintsOf([{ [text]: 'example' }, {}]);
    case 'match':
    case 'matchinsensitively': {
      const fits = (digit: string, letter: string): string => text.replaceAll('#', digit).replaceAll('?', letter);
      return hintsOf([
        fits('1', 'a'),
        fits('2', 'b').replaceAll('.', 'x'),
        fits('1', 'a').toUpperCase(),
        fits('1', 'a').toLowerCase(),
      ]);
    }
    case 'exists':
      return NO_HINTS;
    default:
      return hintsOf(around(operand));
  }
}

/** A value, and some that are ordered just before and after it. */
export function around(value: Json): Json[] {
  if (typeof value === 'number')
    return Number.isInteger(value) ? [value, value - 1, value + 1] : [value, value * 0.99, value * 1.01];
  if (typeof value !== 'string') return [value];
  const [, day, rest] = /^(\d{4}-\d\d-\d\d)(.*)$/s.exec(value) ?? [];
  const time = Date.parse(day ?? '');
  if (!Number.isNaN(time)) {
    // A time of day probably comes from utcNow(), and would differ when the example is run again.
    const near = [-2, 2, -4000, 4000].map((days) => new Date(time + days * DAY).toISOString().slice(0, 10) + rest);
    return /T.*[1-9]/.test(value) ? near : [value, ...near];
  }
  const [, head = '', digits, tail] = /^(.*?)(\d+)(\D*)$/s.exec(value) ?? [];
  if (digits === undefined) return [value, '0', `${value}z`];
  const stepped = [-1, 1].map((step) => `${head}${Math.max(0, Number(digits) + step)}${tail}`);
  return [value, ...stepped, '0', `${value}0`];
}

/** Values that fit the hints, and then some of the same sort that fit none. */
export function samplesOf({ values, patterns }: Hints): Json[] {
  const combined = patterns.length > MAX_COMBINED_PATTERNS ? [] : combinationsOf(patterns);
  const fitting = [...patterns, ...combined].flatMap((pattern) =>
    ['example', '', '0'].map((fill) => pattern.replaceAll('*', fill)),
  );
  const all = [...values, ...fitting];
  return uniqueBy([...all, ...othersThan(all)], stableJson);
}

function othersThan(values: readonly Json[]): Json[] {
  const [first] = values;
  if (values.length === 0) return ['example'];
  if (values.every((value) => /^(true|false)$/i.test(String(value)))) return [true, false];
  if (values.every((value) => typeof value === 'number'))
    return [values.reduce((most, value) => Math.max(most, value), 0) + 1];
  if (isJsonArray(first)) return [[], ['other']];
  if (isJsonObject(first)) return [{}];
  return [values.some((value) => /^other$/i.test(String(value))) ? 'another' : 'other'];
}

/** Patterns whose values fit two of the given ones, or as many as go together. */
function combinationsOf(patterns: readonly string[]): string[] {
  const pairs = patterns.flatMap((a, at) => patterns.slice(at + 1).flatMap((b) => both(a, b) ?? []));
  const most =
    patterns.length > 2
      ? patterns.map((first) =>
          patterns.reduce((all, next) => (next === first ? all : (both(all, next) ?? all)), first),
        )
      : [];
  return [...pairs, ...most];
}

function both(a: string, b: string): string | undefined {
  const [x, y] = [a.split('*'), b.split('*')];
  const longer = (at: number, holds: (long: string, short: string) => boolean): string | undefined => {
    const [short = '', long = ''] = [x.at(at) ?? '', y.at(at) ?? ''].sort((p, q) => p.length - q.length);
    return holds(long.toLowerCase(), short.toLowerCase()) ? long : undefined;
  };
  const [head, tail] = [
    longer(0, (long, short) => long.startsWith(short)),
    longer(-1, (long, short) => long.endsWith(short)),
  ];
  return head === undefined || tail === undefined
    ? undefined
    : [head, ...x.slice(1, -1), ...y.slice(1, -1), tail].join('*');
}
