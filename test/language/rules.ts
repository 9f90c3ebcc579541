// Small rules and resources for the evaluator's tests.
import { expect } from 'vitest';
import { createInventory, Rule } from '../../src/language/policy/index.js';
import { APP } from '../validate/bodies.js';

export const VAULTS = 'Microsoft.KeyVault/vaults';
export const NOW = Date.parse('2026-03-01T12:00:00Z');

export const vault = (changes = {}) => ({
  id: `${APP}/providers/${VAULTS}/kv1`,
  type: VAULTS,
  name: 'kv1',
  location: 'westeurope',
  ...changes,
});

export const ruleOf = (condition, then = { effect: 'audit' }, options = {}) =>
  new Rule(
    { mode: options.mode ?? 'All', parameters: options.parameters, policyRule: { if: condition, then } },
    options,
  );

export const among = (...resources) => ({ inventory: createInventory(resources) });

/** Whether a condition holds; or `unknown` or `error`, with the reason. */
export function truthOf(condition, resource, { aliases, values, ...context } = {}) {
  const { state, triggered, reason } = ruleOf(condition, undefined, { aliases, values }).evaluate(resource, context);
  return state === 'unknown' || state === 'error' ? `${state}: ${reason}` : triggered;
}

/** What `toEqual` should be given for a row's expectation, in which a pattern stands for text that matches it. */
export const wanted = (value) => (value instanceof RegExp ? expect.stringMatching(value) : value);
