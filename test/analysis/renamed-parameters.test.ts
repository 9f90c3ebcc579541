import { expect, it } from 'vitest';
import { differOnlyInNames } from '../../src/analysis/renamed-parameters.js';

const use = (name) => `[parameters('${name}')]`;
const between = (low, high) => ({
  allOf: [
    { field: 'name', greater: low },
    { field: 'name', less: high },
  ],
});
const rule = (condition, values, effect = 'deny') => ({
  definition: { properties: { policyRule: { if: condition, then: { effect: 'deny' } } } },
  values,
  effect,
});
const OLD = rule(between(use('a'), use('b')), { a: 'f', b: 'm' });
const COMPUTED = "[parameters(concat('a'))]";

it.each([
  ['new names with the old values', OLD, rule(between(use('x'), use('y')), { X: 'f', y: 'm' }), true],
  ['names that trade places, with their values', OLD, rule(between(use('b'), use('a')), { b: 'f', a: 'm' }), true],
  ['names that trade places without them', OLD, rule(between(use('b'), use('a')), { a: 'f', b: 'm' }), false],
  ['a new name with a new value', OLD, rule(between(use('x'), use('b')), { x: 'g', b: 'm' }), false],
  ['one name in both places', OLD, rule(between(use('a'), use('a')), { a: 'f' }), false],
  ['another condition', OLD, rule({ not: between(use('x'), use('y')) }, { x: 'f', y: 'm' }), false],
  ['another effect', OLD, rule(between(use('x'), use('y')), { x: 'f', y: 'm' }, 'audit'), false],
  ['values that are not known', rule(between(use('a'), 'm'), {}), rule(between(use('x'), 'm'), {}), false],
  ['a computed name', rule(between(COMPUTED, 'm'), { a: 'f' }), rule(between(COMPUTED, 'm'), { a: 'g' }), false],
])('%s', (_, one, other, expected) => {
  expect(differOnlyInNames(one, other)).toBe(expected);
});
