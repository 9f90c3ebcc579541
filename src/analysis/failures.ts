// The parts of a rule that fail on given values, whatever the resource.

import type { Binding } from '../effective/binding.js';
import { attempt, parameterHost } from '../language/evaluate.js';
import { type Expression, isExpression, parseExpression, UnknownValue } from '../language/expression.js';
import { describeType } from '../language/functions/arguments.js';
import { type Host, interpret, interpretValue, nameArgument } from '../language/interpreter.js';
import { expressionsInRule, parametersUsedBy } from '../language/parameter-uses.js';
import { OPERATORS } from '../language/policy/operators.js';
import type { Comparison, Condition } from '../language/policy/syntax.js';
import { groupBy, memoize } from '../model/collections.js';
import { getIgnoringCase, isJsonArray, type Json, type JsonObject, sameText } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { conditionAt, EXISTENCE, type ParsedSite, parsedSites } from './outline.js';

export interface Failure {
  /** From the rule. */
  readonly path: string;
  readonly reason: string;
  /** The parameters that were read on the way to it. */
  readonly parameters: readonly string[];
  /** Some other condition decides whether it is reached, so it may never be. */
  readonly isGuarded: boolean;
}

/** Syntax and unknown functions have checks of their own. */
const REPORTED_ELSEWHERE = /There is no function|cannot be used in a policy/;
const MAX_PASSES = 100;
const CONDITION = /^(if|then\.details\.existenceCondition)\b/i;
const parameterized = new WeakMap<Definition, boolean>();
const fallibleParts = new WeakMap<JsonObject, FallibleParts>();

/** Whether a parameter does more than choose the effect. */
export function usesValues(definition: Definition): boolean {
  return memoize(parameterized, definition, () =>
    expressionsInRule(definition.properties.policyRule).some(({ path }) => !sameText(path, 'then.effect')),
  );
}

export function failuresOf(definition: Definition, { values }: Pick<Binding, 'values'>): Failure[] {
  const parts = falliblePartsOf(definition.properties.policyRule);
  return parts.conditions.length + parts.expressions.length > 0 ? new FailureFinder(values).in(parts) : [];
}

/** The parts of a rule in which a value can cause a failure. Most rules only hand their values on, and have none. */
interface FallibleParts {
  readonly conditions: readonly Condition[];
  /** Those outside the conditions. */
  readonly expressions: readonly ParsedSite[];
}

function falliblePartsOf(policyRule: JsonObject): FallibleParts {
  return memoize(fallibleParts, policyRule, () => {
    const sites = groupBy(expressionsInRule(policyRule), ({ path }) => CONDITION.exec(path)?.[0].toLowerCase());
    return {
      conditions: ['if', EXISTENCE].flatMap(
        (path) => (sites.has(path.toLowerCase()) && conditionAt(policyRule, path)) || [],
      ),
      expressions: parsedSites(sites.get(undefined) ?? []).filter(({ expression }) => !isLookup(expression)),
    };
  });
}

/** `parameters('a')` or `field('a')`, which has a value or is unknown. */
function isLookup(node: Expression): boolean {
  if (node.type !== 'call' || (node.name !== 'parameters' && node.name !== 'field')) return false;
  const [name] = node.args;
  return node.args.length === 1 && name?.type === 'literal' && typeof name.value === 'string';
}

class FailureFinder {
  readonly #failures = new Map<string, Failure>();
  readonly #host: Host;
  #read = new Set<string>();
  /** The value counts around this place, the innermost last. */
  readonly #passes: { readonly name: string; readonly item: Json | undefined; readonly from: readonly string[] }[] = [];

  constructor(values: Binding['values']) {
    const parameters = parameterHost({
      parameter: (name) => {
        this.#read.add(name);
        return getIgnoringCase(values, name) ?? undefined;
      },
    });
    this.#host = (call, host) => {
      if (call.name !== 'current') return parameters(call, host);
      const name = call.args.length === 0 ? undefined : nameArgument(call, host);
      const pass = this.#passes.findLast((each) => name === undefined || sameText(name, each.name));
      if (pass?.item === undefined) throw new UnknownValue('It is an item of the resource.');
      for (const each of pass.from) this.#read.add(each);
      return pass.item;
    };
  }

  in({ conditions, expressions }: FallibleParts): Failure[] {
    for (const each of conditions) this.#condition(each, false);
    for (const { path, expression } of expressions) this.#expression(expression, path, false);
    return [...this.#failures.values()];
  }

  /** Gives its outcome, where the values alone decide that. */
  #condition(condition: Condition, isGuarded: boolean): boolean | undefined {
    if (condition.kind === 'comparison') return this.#comparison(condition, isGuarded);
    if (condition.kind === 'not') {
      const outcome = this.#condition(condition.part, isGuarded);
      return outcome === undefined ? undefined : !outcome;
    }
    const decisive = condition.kind === 'anyOf';
    const outcomes: (boolean | undefined)[] = [];
    for (const part of condition.parts) outcomes.push(this.#condition(part, isGuarded || outcomes.includes(decisive)));
    return outcomes.includes(decisive) ? decisive : outcomes.includes(undefined) ? undefined : !decisive;
  }

  #comparison({ source, operator, operand, path }: Comparison, isGuarded: boolean): boolean | undefined {
    if (source.kind === 'field' && isWrittenOut(source.written) && isWrittenOut(operand)) return undefined;
    const subject = this.#value(source.written, path, isGuarded);
    if (source.kind === 'count' && source.over === 'value' && subject !== undefined && !isJsonArray(subject))
      this.#fail(path, `A value count takes an array, not ${describeType(subject)}.`, isGuarded);
    if (source.kind === 'count' && source.where) {
      const from = parametersUsedBy(source.written).names.map(({ name }) => name);
      for (const item of source.over === 'value' && isJsonArray(subject) ? subject.slice(0, MAX_PASSES) : [undefined]) {
        this.#passes.push({ name: source.over === 'value' ? source.name : '', item, from });
        this.#condition(source.where, isGuarded);
        this.#passes.pop();
      }
    }
    const wanted = this.#value(operand, `${path}.${operator}`, isGuarded);
    // An operand that is written out has its own check.
    if (wanted === undefined || (source.kind !== 'value' && this.#read.size === 0)) return undefined;
    const isOrdered = /^(less|greater)/i.test(operator) && (typeof wanted === 'object' || typeof wanted === 'boolean');
    const tested = isOrdered ? 0 : source.kind === 'value' ? subject : undefined;
    const outcome = attempt(() => {
      const test = OPERATORS.get(operator.toLowerCase())?.(wanted);
      return tested === undefined ? undefined : test?.(tested);
    });
    if (outcome.known) return outcome.value;
    for (const { name } of parametersUsedBy(source.written).names) this.#read.add(name);
    if (this.#read.size > 0) this.#fail(`${path}.${operator}`, outcome.reason, isGuarded);
    return undefined;
  }

  #value(written: Json, path: string, isGuarded: boolean): Json | undefined {
    this.#read = new Set();
    if (typeof written !== 'string' && typeof written !== 'object') return written;
    if (typeof written === 'string' && isExpression(written)) {
      const parsed = attempt(() => parseExpression(written));
      return parsed.known ? this.#expression(parsed.value, path, isGuarded) : undefined;
    }
    const outcome = attempt(() => interpretValue(written, this.#host));
    if (outcome.known) return outcome.value;
    for (const part of Object.values(written ?? {})) this.#value(part ?? null, path, isGuarded);
    return undefined;
  }

  /** Gives its value, if that is known. Where the whole depends on the resource, some of its parts may not. */
  #expression(node: Expression, path: string, isGuarded: boolean): Json | undefined {
    this.#read = new Set();
    const outcome = attempt(() => interpret(node, this.#host));
    if (outcome.known) return outcome.value;
    if (outcome.failed) this.#fail(path, outcome.reason, isGuarded);
    else
      for (const [part, isSkippable] of this.#partsOf(node))
        if (part.type !== 'literal' && !isLookup(part)) this.#expression(part, path, isGuarded || isSkippable);
    return undefined;
  }

  /** Those that may be evaluated, each with whether an earlier argument decides if it is. */
  #partsOf(node: Expression): (readonly [Expression, boolean])[] {
    if (node.type === 'literal') return [];
    if (node.type === 'member')
      return [
        [node.target, false],
        [node.key, false],
      ];
    const [first] = node.args;
    const choice = node.name === 'if' && first ? attempt(() => interpret(first, this.#host)) : undefined;
    if (choice?.known) return [[node.args[choice.value ? 1 : 2] as Expression, false]];
    return node.args.map((part, at) => [part, at > 0 && ['if', 'and', 'or'].includes(node.name)]);
  }

  #fail(path: string, reason: string, isGuarded: boolean): void {
    if (!REPORTED_ELSEWHERE.test(reason))
      memoize(this.#failures, path, () => ({ path, reason, parameters: [...this.#read], isGuarded }));
  }
}

function isWrittenOut(value: Json): boolean {
  if (isJsonArray(value)) return value.every((item) => typeof item === 'string' && !isExpression(item));
  return typeof value === 'string' ? !isExpression(value) : typeof value !== 'object';
}
