// Searches for a case on which some rules trigger and others do not. It is bounded, and tries only values that the rules'
// own constants suggest, so finding none proves nothing unless the caller has kept to comparisons for which it does.

import { modeExclusion } from '../../language/policy/applicability.js';
import type { Rule } from '../../language/policy/index.js';
import { PreparedResource } from '../../language/policy/resources.js';
import type { Condition } from '../../language/policy/syntax.js';
import { memoize } from '../../model/collections.js';
import { RESOURCE_GROUP_TYPE } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Case } from '../cases.js';
import { Encoding } from './encoding.js';
import { FALSE, type Formula, TRUE } from './formula.js';
import { merged, samplesOf } from './hints.js';
import type { Slot, Value, Values } from './slots.js';
import { typesToTry } from './types.js';

interface SearchSetting {
  readonly now: number;
  /** For each rule, a condition that stands for all of it, whatever its mode. */
  readonly conditions?: readonly Condition[];
  /** The only types to try. */
  readonly types?: readonly string[];
}

/** With neither a case nor `gaveUp`, every value worth trying was tried. */
export interface Found {
  readonly case?: Case;
  readonly gaveUp?: true;
}

/** Of one search, in steps of simplifying formulas. So many take about half a second. */
const MAX_STEPS = 500_000;
/** How often `accepts` may refuse a case. */
const MAX_REFUSALS = 50;
const MAX_ENCODINGS = 6;

interface Encoded {
  readonly encoding: Encoding;
  /** One for each rule. */
  readonly triggers: readonly Formula[];
}

export class CaseSearch {
  readonly #rules: readonly Rule[];
  readonly #setting: SearchSetting;
  readonly #types: readonly string[];
  readonly #encoded = new Map<string, Encoded>();

  /** No rule may have an obstacle. */
  constructor(rules: readonly Rule[], setting: SearchSetting) {
    this.#rules = rules;
    this.#setting = setting;
    this.#types = setting.types ?? typesToTry(rules);
  }

  /** `wanted` says for each rule whether it is to trigger. A case counts only if `accepts` takes it. */
  find(wanted: readonly boolean[], accepts: (found: Case) => boolean): Found {
    const effort = { steps: MAX_STEPS, refusals: MAX_REFUSALS, isUnsure: false };
    let types = this.#types.filter((type) =>
      this.#rules.every((rule, at) => !wanted[at] || this.#mayTrigger(rule, type)),
    );
    for (const hasExtraItems of [false, true]) {
      const needingExtraItems: string[] = [];
      for (const type of types) {
        const { encoding, triggers } = memoize(this.#encoded, `${hasExtraItems} ${type}`, () =>
          this.#encode(type, hasExtraItems),
        );
        const { formulas, tree } = encoding;
        const holding = formulas.all(triggers.filter((_, at) => wanted[at]));
        const failing = formulas.any(triggers.filter((_, at) => !wanted[at]));
        // With too few items, a count that is never reached can make a rule look like another.
        if (formulas.implies(holding, failing) && !(tree.isTruncated && (holding === FALSE || holding === failing)))
          continue;
        const goal = formulas.all([holding, -failing]);
        const found = new Solver(encoding, goal, accepts, effort).solve();
        if (found) return { case: found };
        if (effort.steps <= 0 || effort.refusals <= 0) return { gaveUp: true };
        if (tree.needsExtraItems) needingExtraItems.push(type);
        // An expression that always gave one answer may give the other for a value that nothing here suggests.
        const isUninverted = formulas.testsIn(goal).some(({ test }) => test.answers?.size === 1);
        effort.isUnsure ||= tree.isTruncated || tree.isStale || isUninverted;
      }
      types = needingExtraItems;
    }
    return effort.isUnsure ? { gaveUp: true } : {};
  }

  #mayTrigger(rule: Rule, type: string): boolean {
    if (this.#setting.conditions) return true;
    return (
      rule.effect !== 'disabled' && rule.types?.includes(type.toLowerCase()) !== false && !exclusionOfType(rule, type)
    );
  }

  #encode(type: string, hasExtraItems: boolean): Encoded {
    const { now, conditions } = this.#setting;
    const { environment } = this.#rules[0] as Rule;
    const hasLocation = sameText(type, RESOURCE_GROUP_TYPE) || !exclusionOfType({ mode: 'indexed', environment }, type);
    const encoding = new Encoding(
      type,
      { name: 'example', ...(hasLocation && { location: 'westeurope' }) },
      now,
      hasExtraItems,
    );
    for (let round = 1; ; round++) {
      encoding.tree.isStale = false;
      const triggers = this.#rules.map((rule, at) =>
        this.#mayTrigger(rule, type) ? encoding.triggers(rule, conditions?.[at]) : FALSE,
      );
      if (!encoding.tree.isStale || round === MAX_ENCODINGS) return { encoding, triggers };
    }
  }
}

/** Why a rule's mode keeps a type from it. A type that is not known to lack a location is taken to have one. */
export function exclusionOfType(
  { mode, environment }: Pick<Rule, 'mode' | 'environment'>,
  type: string,
): string | undefined {
  return modeExclusion(mode, new PreparedResource({ type, location: 'global' }), environment.aliases);
}

/** What is left of a search's bounds. */
interface Effort {
  steps: number;
  refusals: number;
  /** Some case could not be judged, so there may be one that was missed. */
  isUnsure: boolean;
}

/** Gives one slot after another a value, and remembers each formula that could not be satisfied. */
class Solver {
  readonly #encoding: Encoding;
  readonly #goal: Formula;
  readonly #accepts: (found: Case) => boolean;
  readonly #effort: Effort;
  readonly #values = new Map<Slot, Value>();
  readonly #impossible = new Set<Formula>([FALSE]);

  constructor(encoding: Encoding, goal: Formula, accepts: (found: Case) => boolean, effort: Effort) {
    this.#encoding = encoding;
    this.#goal = goal;
    this.#accepts = accepts;
    this.#effort = effort;
  }

  solve(formula = this.#goal): Case | undefined {
    const [{ formulas }, effort] = [this.#encoding, this.#effort];
    if (formula === TRUE) return this.#finish();
    if (this.#impossible.has(formula)) return undefined;
    const slot = formulas.nextVariable(formula);
    effort.isUnsure ||= slot === undefined;
    if (slot === undefined) return undefined;
    const { refusals } = effort;
    const tried = new Set<Formula>();
    for (const value of this.#valuesFor(slot, formula)) {
      if (effort.steps <= 0 || effort.refusals <= 0) break;
      const before = formulas.steps;
      const rest = formulas.given(formula, slot, value);
      effort.steps -= formulas.steps - before;
      this.#values.set(slot, value);
      const found = tried.has(rest) && rest !== TRUE ? undefined : this.solve(rest);
      if (found) return found;
      tried.add(rest);
    }
    this.#values.delete(slot);
    if (effort.refusals === refusals) this.#impossible.add(formula);
    return undefined;
  }

  #valuesFor(slot: Slot, formula: Formula): Value[] {
    if (slot.items.length > 0) return [1, 0, ...slot.items.map((_, at) => at + 1).slice(1), undefined];
    const tests = this.#encoding.formulas.testsIn(formula, slot);
    const hints = merged(tests.flatMap(({ test, values }) => test.hintsFor(slot, values)));
    const samples = samplesOf(hints);
    if (slot.usual === undefined) return [...samples, undefined];
    const texts = samples.filter((sample) => typeof sample !== 'object' && sample !== '').map(String);
    // Every resource has a name and an ID, and most have a location.
    return slot.key === 'location'
      ? [slot.usual, 'northeurope', 'eastus', ...texts, undefined]
      : [slot.usual, ...texts];
  }

  /** A comparison that the formula did not need may still fail the rule, so a refused case gets values for those too. */
  #finish(): Case | undefined {
    const values = new Map(this.#values);
    const first = this.#encoding.caseOf(values);
    if (this.#accepts(first)) return first;
    for (const { test } of this.#encoding.formulas.testsIn(this.#goal))
      this.#makeDecidable(test.variables, (tried) => test.holds(tried), values);
    const second = this.#encoding.caseOf(values);
    if (this.#accepts(second)) return second;
    this.#effort.refusals--;
    this.#effort.isUnsure = true;
    return undefined;
  }

  #makeDecidable(
    slots: readonly Slot[],
    holds: (values: Values) => boolean | undefined,
    values: Map<Slot, Value>,
  ): void {
    for (const slot of slots.filter((each) => !values.has(each))) {
      if (holds(values) !== undefined) return;
      const choices = this.#valuesFor(slot, this.#goal);
      const fits = choices.findIndex((value) => holds(new Map(values).set(slot, value)) !== undefined);
      values.set(slot, choices[Math.max(0, fits)]);
    }
  }
}
