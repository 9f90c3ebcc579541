// Tells, without a search, that two rules differ only in what their parameters are called.

import type { EffectiveRule } from '../effective/rules.js';
import { expressionsInRule, parametersUsedByRule } from '../language/parameter-uses.js';
import { memoize } from '../model/collections.js';
import { getIgnoringCase, hashOf, type Json, type JsonObject, mapTexts, sameJson } from '../model/json.js';

/** A rule with its parameters numbered in the order of their first use. */
interface Numbered {
  /** Absent if the name of some parameter is computed. */
  readonly hash?: string;
  readonly names: readonly string[];
}

type BoundRule = Pick<EffectiveRule, 'definition' | 'values' | 'effect'>;

const PARAMETER = /\bparameters\('([^']+)'\)/gi;
const numberedRules = new WeakMap<JsonObject, Numbered>();

/** Whether they are the same rule with the same effect, and known values that are the same in each place. */
export function differOnlyInNames(a: BoundRule, b: BoundRule): boolean {
  const one = numbered(a.definition.properties.policyRule);
  const other = numbered(b.definition.properties.policyRule);
  if (a.effect !== b.effect || one.hash === undefined || one.hash !== other.hash) return false;
  return one.names.every((name, at) => {
    const value = getIgnoringCase(a.values, name);
    const counterpart = getIgnoringCase(b.values, other.names[at] ?? '');
    return value !== undefined && counterpart !== undefined && sameJson(value, counterpart);
  });
}

function numbered(policyRule: JsonObject): Numbered {
  return memoize(numberedRules, policyRule, () => {
    const { names: uses, computed } = parametersUsedByRule(policyRule);
    if (computed) return { names: [] };
    const spellings = new Map(uses.map(({ name }) => [name.toLowerCase(), name]));
    const order = [...spellings.keys()];
    const expressions = new Set(expressionsInRule(policyRule).map(({ text }) => text));
    const numberOf = (call: string, name: string): string =>
      spellings.has(name.toLowerCase()) ? `parameters(${order.indexOf(name.toLowerCase())})` : call;
    const rule = mapTexts(policyRule, (text) => (expressions.has(text) ? text.replace(PARAMETER, numberOf) : text));
    // A use that is written some other way keeps its name, and its place among the uses tells which value it reads.
    const places = uses.map(({ name, path }) => [path, order.indexOf(name.toLowerCase())]);
    return { hash: hashOf([rule as Json, places]), names: [...spellings.values()] };
  });
}
