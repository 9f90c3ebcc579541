// What may stand on either side of a condition's operator.
import { isExpression } from '../language/expression.js';
import { soleParameterOf } from '../language/parameter-uses.js';
import { getIgnoringCase, isJsonArray, sameText } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { asWarning, error, type Fault, show, warning } from './fault.js';
import type { Part } from './part.js';

export const OPERATORS: readonly string[] = `equals notEquals in notIn like notLike match notMatch matchInsensitively
  notMatchInsensitively contains notContains containsKey notContainsKey less lessOrEquals greater greaterOrEquals
  exists`.split(/\s+/);

const FIXED_FIELD = /^(name|fullName|kind|type|id|location|identity\..+|tags([.[].+)?)$/is;

/** Whether an alias exists is known only to Azure, but each has a slash in it. */
export function fieldFaults({ value, field }: Part): Fault[] {
  if (typeof value === 'string' && (isExpression(value) || FIXED_FIELD.test(value) || value.includes('/'))) return [];
  const remedy = 'Use name, fullName, kind, type, id, location, identity.type, tags, tags[NAME] or a whole alias.';
  const report = typeof value === 'string' ? warning : error;
  return [report('unknown-field', field, `tests ${show(value)}, which is neither a field nor an alias`, remedy)];
}

export function operandFaults(operator: string, operand: Part, definition: Definition): Fault[] {
  const { value, field } = operand;
  const refuse = (cause: string, remedy: string) => [
    error('invalid-operand', field, `gives ${show(operator)} ${cause}`, remedy),
  ];
  const takesList = /^(not)?in$/i.test(operator);
  if (typeof value === 'string' && isExpression(value)) {
    const name = soleParameterOf(value);
    const type = name === undefined ? undefined : getIgnoringCase(definition.properties.parameters, name)?.type;
    if (typeof type !== 'string') return [];
    const cause = `the parameter ${show(name)}, which is of type ${type}`;
    if (!sameText(type, 'Array')) return takesList ? refuse(cause, 'Make it an Array, or use "equals".') : [];
    return /^(not)?equals$/i.test(operator) ? refuse(cause, 'Use "in" or "notIn" with an array.') : [];
  }
  if (takesList && !isJsonArray(value)) return refuse(`${show(value)}, which is not a list`, 'Write it as a list.');
  if (sameText(operator, 'exists') && !/^"?(true|false)"?$/i.test(show(value))) {
    return refuse(show(value), 'Write true or false.');
  }
  if (/^(not)?like$/i.test(operator) && typeof value === 'string' && value.split('*').length > 2) {
    const cause = `the pattern ${show(value)}, which has more than one *`;
    return refuse(cause, 'Use "contains", or several conditions.').map(asWarning);
  }
  return [];
}
