import { expressionsInRule } from '../language/parameter-uses.js';
import { isJsonObject } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { conditionFaults } from './conditions.js';
import { effectFaults } from './effects.js';
import { expressionFaults } from './expressions.js';
import { asWarning, error, type Fault, show } from './fault.js';
import { childOf, keysOf, type Part } from './part.js';

/** Where these belong, a default has taken their place. */
const MISSED_ELSEWHERE = /\.(mode|parameters|defaultValue|allowedValues)$/i;

export function ruleFaults(definition: Definition): Fault[] {
  const rule: Part = { value: definition.properties.policyRule, field: 'policyRule' };
  const [condition, then] = [childOf(rule, 'if'), childOf(rule, 'then')];
  const details = childOf(then, 'details');
  return [
    ...missingHalves(rule),
    ...strayKeys(rule, ['if', 'then']),
    ...strayKeys(then, ['effect', 'details']).map((fault) =>
      asWarning(MISSED_ELSEWHERE.test(fault.field ?? '') ? { ...fault, code: 'unknown-key' } : fault),
    ),
    ...conditionFaults(condition, childOf(details, 'existenceCondition'), definition),
    ...(isJsonObject(then.value) ? effectFaults(then, definition) : []),
    ...expressionFaults(expressionsInRule(definition.properties.policyRule), rule.field),
  ];
}

function missingHalves(rule: Part): Fault[] {
  return ['if', 'then']
    .filter((key) => !isJsonObject(childOf(rule, key).value))
    .map((key) =>
      error(
        'invalid-rule',
        childOf(rule, key).field,
        `has a policyRule with no ${show(key)} object`,
        'Write the rule as {"if": CONDITION, "then": {"effect": EFFECT}}.',
      ),
    );
}

function strayKeys(part: Part, known: readonly string[]): Fault[] {
  return keysOf(part)
    .filter((key) => !known.includes(key.toLowerCase()))
    .map((key) =>
      error(
        'invalid-rule',
        `${part.field}.${key}`,
        `has the key ${show(key)} in ${part.field}, which takes only ${known.map(show).join(' and ')}`,
        'Remove it, or move it to where it belongs.',
      ),
    );
}
