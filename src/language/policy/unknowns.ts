// Comparisons of values that are not all known.

import { memoize } from '../../model/collections.js';
import { isJsonObject, type Json, keyIgnoringCase } from '../../model/json.js';
import { parseExpression, visitExpression } from '../expression.js';
import { expressionsIn } from '../parameter-uses.js';
import { isWhollyUnknown, restOf, unknownIn, unknownValue } from '../unknown.js';
import type { ValueTest } from './operators.js';
import type { FieldValues } from './paths.js';
import { type Comparison, conditionsIn, isComparison } from './syntax.js';

/** These fail on some values of the very type that they expect. */
const FALLIBLE =
  /^(adddays|base64to.*|bool|datauritostring|div|float|int|iprangecontains|json|max|min|mod|range|substring)$/;

/** One value that fails the test decides. Otherwise an unknown one throws. */
export function holdsForAll(values: FieldValues, test: ValueTest, operator: string, operand: Json): boolean {
  const open = values.filter((value) => !isDecidable(value, operator, operand));
  const tested = values.filter((value) => !open.includes(value));
  // In an open object, a key without a value is one that is known to be absent.
  const holds = tested.every((value) => test(isAbsentKey(value, operator, operand) ? {} : value));
  if (holds && open.length > 0) throw unknownValue(open[0]);
  return holds;
}

function isDecidable(value: Json | undefined, operator: string, operand: Json): boolean {
  if (unknownIn(value) === undefined) return true;
  if (operator === 'exists' || (/like$/.test(operator) && operand === '*')) return !isWhollyUnknown(value);
  if (!operator.endsWith('containskey') || !isJsonObject(value)) return false;
  return keyIgnoringCase(value, String(operand)) !== undefined || restOf(value, String(operand)) === undefined;
}

function isAbsentKey(value: Json | undefined, operator: string, operand: Json): boolean {
  return (
    operator.endsWith('containskey') &&
    isJsonObject(value) &&
    value[keyIgnoringCase(value, String(operand)) ?? ''] === undefined
  );
}

export function unknownTest(operand: Json): ValueTest {
  return () => {
    throw unknownValue(operand);
  };
}

const fallible = new WeakMap<Comparison, boolean>();

/** Whether some value would make it fail, which denies a write whatever the effect. */
export function isFallible(comparison: Comparison): boolean {
  return memoize(fallible, comparison, () => {
    let found = false;
    for (const { source, operand } of conditionsIn(comparison).filter(isComparison))
      for (const { text } of expressionsIn([source.written, operand]))
        visitExpression(parseExpression(text), (node) => {
          const isIndex = node.type === 'member' && node.key.type === 'literal' && typeof node.key.value === 'number';
          found ||= isIndex || (node.type === 'call' && FALLIBLE.test(node.name));
        });
    return found;
  });
}
