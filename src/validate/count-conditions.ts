// The grammar and the limits of field counts and value counts.
import { isExpression } from '../language/expression.js';
import { groupBy } from '../model/collections.js';
import { isJsonArray } from '../model/json.js';
import { error, type Fault, overLimit, show, warning } from './fault.js';
import { childOf, itemsOf, keysOf, type Part } from './part.js';

const SHAPE = 'Give it "field", or "value" and perhaps "name"; then perhaps "where".';

/** `outer` holds the counts in whose `where` this one stands. */
export function countFaults(count: Part, outer: readonly Part[]): Fault[] {
  const [field, value] = ['field', 'value'].map((key) => childOf(count, key).value);
  if ((field === undefined) === (value === undefined)) {
    return [error('invalid-count', count.field, 'has a count without exactly one of "field" and "value"', SHAPE)];
  }
  if (value === undefined) return [...notAnArrayAlias(count), ...strayKeys(count, ['field', 'where'])];
  return [
    ...notAnArray(count),
    ...strayKeys(count, ['value', 'name', 'where']),
    ...unfitName(count, outer),
    ...tooManyIterations(count, outer),
  ];
}

function advise({ field }: Part, cause: string, remedy: string): Fault[] {
  return [warning('invalid-count', field, `has a count ${cause}`, remedy)];
}

function strayKeys(count: Part, known: readonly string[]): Fault[] {
  const stray = keysOf(count).find((key) => !known.includes(key.toLowerCase()));
  return stray === undefined ? [] : advise(childOf(count, stray), `with the key ${show(stray)}`, SHAPE);
}

function notAnArrayAlias(count: Part): Fault[] {
  const { value } = childOf(count, 'field');
  if (typeof value === 'string' && (isExpression(value) || value.includes('[*]'))) return [];
  const cause = `has a count of ${show(value)}, which is not an array alias`;
  return [error('invalid-count', count.field, cause, 'Count an alias that ends in [*].')];
}

function notAnArray(count: Part): Fault[] {
  const { value } = childOf(count, 'value');
  if (isJsonArray(value) || (typeof value === 'string' && isExpression(value))) return [];
  return advise(count, `of ${show(value)}, which is not an array`, 'Count a list, or an expression that gives one.');
}

function unfitName(count: Part, outer: readonly Part[]): Fault[] {
  const { value: name } = childOf(count, 'name');
  if (!name) return outer.length > 0 ? advise(count, 'that is nested and has no name', 'Give it a "name".') : [];
  if (typeof name === 'string' && /^[a-z0-9]+$/i.test(name)) return [];
  return advise(count, `named ${show(name)}`, 'Use only English letters and digits in the name.');
}

/** Only lists that are written out can be measured. */
function tooManyIterations(count: Part, outer: readonly Part[]): Fault[] {
  const sizes = [...outer, count].map((one) => itemsOf(childOf(one, 'value')).length || 1);
  const iterations = sizes.reduce((product, size) => product * size);
  return overLimit(iterations, count.field, {
    code: 'too-many-counts',
    most: 100,
    of: 'iterations in a value count, those of the counts around it included',
    remedy: 'Shorten the lists, or compare with "in".',
  });
}

/** The limits on all the counts of one rule. */
export function countTotals(counts: readonly Part[]): Fault[] {
  const limit = { code: 'too-many-counts', remedy: 'Merge some of them, or split the definition.' } as const;
  const aliases = counts.map((count) => childOf(count, 'field').value).filter((alias) => typeof alias === 'string');
  const valueCounts = counts.filter((count) => childOf(count, 'value').value !== undefined);
  return [
    ...overLimit(valueCounts.length, 'policyRule', { ...limit, most: 10, of: 'value counts' }),
    ...[...groupBy(aliases, (alias) => alias.toLowerCase()).values()].flatMap((same) =>
      overLimit(same.length, 'policyRule', { ...limit, most: 5, of: `field counts of ${show(same[0])}` }),
    ),
  ];
}
