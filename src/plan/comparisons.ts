// What a change to a rule or its values lets through, or no longer does. Its effect and its mode are judged elsewhere.

import {
  type ComparedRule,
  compareDefinitions,
  compareRules,
  isLooser,
  type RuleComparison,
} from '../analysis/compare.js';
import { differOnlyInNames } from '../analysis/renamed-parameters.js';
import { ruleTextOf, valuesKeyOf } from '../effective/rules.js';
import type { AliasTable } from '../model/aliases.js';
import { memoize } from '../model/collections.js';
import type { Definition } from '../model/kinds/definition.js';

const NO_DIFFERENCE: RuleComparison = { relation: 'none-found', examples: [] };

/** Many assignments change alike, so each pair is compared once. */
export class Comparisons {
  readonly #aliases: () => AliasTable | undefined;
  readonly #now: number;
  readonly #known = new Map<string, RuleComparison>();

  constructor(now: number, aliases: () => AliasTable | undefined = () => undefined) {
    this.#aliases = aliases;
    this.#now = now;
  }

  /** Undefined where the two have the same rule and values, or either is disabled. */
  between(old: ComparedRule, next: ComparedRule): RuleComparison | undefined {
    if (old === next || old.effect === 'disabled' || next.effect === 'disabled') return undefined;
    if (ruleTextOf(old.definition) === ruleTextOf(next.definition)) {
      if (valuesKeyOf(old) === valuesKeyOf(next)) return undefined;
    } else if (differOnlyInNames(old, next)) return NO_DIFFERENCE;
    const [from, to] = [old, next].map((rule) => `${ruleTextOf(rule.definition)} ${valuesKeyOf(rule)}`);
    const { mode } = next.definition.properties;
    return memoize(this.#known, `${old.effect} ${next.effect} ${mode} ${from} ${to}`, () => {
      const [before, after] = [old, next].map(({ definition, values, unknown, effect }) => ({
        definition: { ...definition, properties: { ...definition.properties, mode } },
        values,
        unknown,
        effect,
      })) as [ComparedRule, ComparedRule];
      return compareRules(before, after, { aliases: this.#aliases(), now: this.#now, ignoresEffects: true });
    });
  }

  readonly loosens = (old: ComparedRule, next: ComparedRule): boolean => {
    const comparison = this.between(old, next);
    return comparison !== undefined && isLooser(comparison);
  };

  /** For a definition that no assignment gives values. */
  ofDefinitions(old: Definition, next: Definition): RuleComparison {
    return compareDefinitions(old, next, { aliases: this.#aliases(), now: this.#now });
  }
}
