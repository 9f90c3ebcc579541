// Whether one rule is stricter or looser than another, shown by a resource that the evaluator judges differently.

import { directBinding, effectParameterOf, possibleEffects } from '../effective/binding.js';
import type { EffectiveRule } from '../effective/rules.js';
import { acts, canStandFor } from '../effective/weakening.js';
import { parametersUsedBy } from '../language/parameter-uses.js';
import { Rule } from '../language/policy/index.js';
import type { AliasTable } from '../model/aliases.js';
import { uniqueBy } from '../model/collections.js';
import {
  getIgnoringCase,
  getPath,
  isJsonObject,
  type Json,
  keyIgnoringCase,
  sameJson,
  sameText,
} from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { type Case, evaluateCase, isCoherent, outcomeOf } from './cases.js';
import { lostAction } from './lost-action.js';
import { alternativesFor, inventedValues } from './parameter-values.js';
import { CaseSearch, exclusionOfType, type Found } from './search/index.js';

export type Direction = 'stricter' | 'looser';

export type Example = {
  readonly direction: Direction;
  /** A rule test's case, without `expect`. */
  readonly case: Case & { readonly name: string; readonly parameters?: Readonly<Record<string, Json>> };
  /** An effect in lower case, or `compliant`. So is the next. */
  readonly before: string;
  readonly after: string;
  /** Where a mode keeps the resource from one of the rules, which a rule test ignores, or where one effect does less. */
  readonly note?: string;
};

export type RuleComparison = {
  /** `none-found` is no proof that the two agree. With `unknown`, there may still be an example of one direction. */
  readonly relation: Direction | 'different' | 'none-found' | 'unknown';
  /** At most one for each direction. */
  readonly examples: readonly Example[];
  /** Why the relation is `unknown`, or what differs that was not compared. */
  readonly reason?: string;
};

export interface CompareSetting {
  readonly aliases: AliasTable | undefined;
  readonly now: number;
  /** Seek only resources that one rule matches and the other does not, whatever their effects. */
  readonly ignoresEffects?: true;
}

export type ComparedRule = Pick<EffectiveRule, 'definition' | 'values' | 'unknown' | 'effect'>;

const DIRECTIONS = ['looser', 'stricter'] as const;
const MAX_VARIANTS = 24;
const GAVE_UP = 'The search reached its limit, or met cases that cannot be judged offline.';
/** They say where related resources are looked for, which a case does not tell. */
const UNSEARCHED_DETAILS = ['existenceScope', 'resourceGroupName'];
const WRITING_DETAILS = ['operations', 'deployment', 'actionNames', 'cascadeBehaviors'];

/** Two rules, each with its own values and effect. */
export function compareRules(before: ComparedRule, after: ComparedRule, setting: CompareSetting): RuleComparison {
  const rules = [before, after].map(
    ({ definition, ...bound }) => new Rule(definition.properties, { ...bound, aliases: setting.aliases }),
  ) as [Rule, Rule];
  const obstacle = rules.find((rule) => rule.obstacle)?.obstacle;
  if (obstacle) return { relation: 'unknown', examples: [], reason: obstacle.reason };
  const search = new CaseSearch(rules, setting);
  const results = DIRECTIONS.map((direction) => find(direction, rules, search, setting));
  const differs = (key: string): boolean =>
    rules.every(({ details }) => isJsonObject(details)) &&
    !sameJson(getPath(rules[0].details, key), getPath(rules[1].details, key));
  const writes =
    WRITING_DETAILS.some(differs) ||
    (rules.every(({ effect }) => effect === 'append') && !sameJson(rules[0].details, rules[1].details));
  const lesser = writes && results[0]?.example === undefined ? findLostAction(rules, search, setting.now) : [];
  const examples = [...lesser, ...results.flatMap(({ example }) => example ?? [])];
  const unsearched = UNSEARCHED_DETAILS.find(differs);
  if (examples.length < 2 && (unsearched || results.some(({ gaveUp }) => gaveUp)))
    return {
      relation: 'unknown',
      examples,
      reason: unsearched ? `The ${unsearched} differs, which is not compared.` : GAVE_UP,
    };
  return {
    relation: relationOf(examples),
    examples,
    ...(writes && lesser.length === 0 && { reason: 'What the effect does differs too, and is not compared.' }),
  };
}

/** Two definitions, with their defaults and then with other values for one parameter at a time. */
export function compareDefinitions(before: Definition, after: Definition, setting: CompareSetting): RuleComparison {
  const [usual, ...variants] = valuesToTry(before, after);
  const compareWith = (parameters: Readonly<Record<string, Json>> = {}): RuleComparison => {
    const given = Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, { value }]));
    const [old, next] = [before, after].map((definition) => ({ definition, ...directBinding(definition, given) }));
    const compared = compareRules(old as ComparedRule, next as ComparedRule, setting);
    if (Object.keys(parameters).length === 0) return compared;
    return {
      ...compared,
      examples: compared.examples.map((each) => ({ ...each, case: { ...each.case, parameters } })),
    };
  };
  const first = compareWith(usual);
  let { examples } = first;
  for (const values of first.relation === 'unknown' ? [] : variants) {
    if (examples.length === 2) break;
    examples = uniqueBy([...examples, ...compareWith(values).examples], ({ direction }) => direction);
  }
  return first.relation === 'unknown' ? first : { ...first, examples, relation: relationOf(examples) };
}

export function isLooser({ examples }: RuleComparison): boolean {
  return examples.some(({ direction }) => direction === 'looser');
}

function relationOf(examples: readonly Example[]): RuleComparison['relation'] {
  return examples.length > 1 ? 'different' : (examples[0]?.direction ?? 'none-found');
}

/** A resource on which either rule fails is no example, since that depends on the order of its conditions. */
function find(
  direction: Direction,
  rules: readonly [Rule, Rule],
  search: CaseSearch,
  { now, ignoresEffects }: CompareSetting,
): { example?: Example } & Found {
  const [strict, loose] = direction === 'looser' ? rules : [rules[1], rules[0]];
  const judge = (rule: Rule, found: Case): string =>
    exclusionOfType(rule, String(found.resource.type)) ? 'compliant' : outcomeOf(evaluateCase(rule, found, now));
  const accepts = (found: Case): boolean => {
    const lesser = judge(loose, found);
    return (
      isCoherent(found) &&
      judge(strict, found) === strict.effect &&
      lesser !== 'error' &&
      lesser !== 'unknown' &&
      isWeaker(lesser, strict.effect ?? '')
    );
  };
  const both =
    !ignoresEffects && isWeaker(loose.effect ?? '', strict.effect ?? '') ? search.find([true, true], accepts) : {};
  const one = both.case
    ? both
    : search.find(
        rules.map((rule) => rule === strict),
        accepts,
      );
  if (one.case === undefined) return { gaveUp: one.gaveUp ?? both.gaveUp };
  const [before = '', after = ''] = rules.map((rule) => judge(rule, one.case as Case));
  const note = exclusionOfType(loose, String(one.case.resource.type));
  return {
    example: {
      direction,
      case: { name: `${before} becomes ${after}`, ...one.case },
      before,
      after,
      ...(note && { note }),
    },
  };
}

function findLostAction(rules: readonly [Rule, Rule], search: CaseSearch, now: number): Example[] {
  const [{ effect = '' }, later] = rules;
  if (effect !== later.effect || !['append', 'denyaction', 'modify'].includes(effect)) return [];
  const triggers = (found: Case): boolean => rules.every((rule) => evaluateCase(rule, found, now).triggered);
  const { case: found } = search.find([true, true], triggers);
  const note = found && lostAction(...rules, found, now);
  return note
    ? [{ direction: 'looser', case: { name: `${effect} does less`, ...found }, before: effect, after: effect, note }]
    : [];
}

function isWeaker(outcome: string, effect: string): boolean {
  if (outcome === 'compliant' || outcome === 'disabled') return effect !== 'disabled';
  return acts(effect) && !canStandFor({ effect: outcome, mode: '' }, { effect, mode: '' });
}

/** Each is given to both definitions. The first has only what they cannot do without. */
function valuesToTry(before: Definition, after: Definition): Record<string, Json>[] {
  const pair = [before, after];
  const defaultOf = (name: string): Json | undefined =>
    pair
      .map(({ properties }) => getIgnoringCase(properties.parameters, name)?.defaultValue ?? undefined)
      .find((each) => each !== undefined);
  const invented = Object.entries({ ...inventedValues(before), ...inventedValues(after) });
  const usual = {
    ...Object.fromEntries(invented.map(([name, value]) => [name, defaultOf(name) ?? value])),
    ...switchedOn(pair),
  };
  const variants = pair.flatMap((definition) => {
    const { policyRule, parameters } = definition.properties;
    const tested = [
      getPath(policyRule, 'if') ?? null,
      getPath(policyRule, 'then', 'details', 'existenceCondition') ?? null,
    ];
    const names = parametersUsedBy(tested).names.flatMap(({ name }) => keyIgnoringCase(parameters, name) ?? []);
    return [...new Set(names)].flatMap((name) =>
      alternativesFor(definition, name, usual[name] ?? defaultOf(name)).map((value) => ({ ...usual, [name]: value })),
    );
  });
  return [usual, ...uniqueBy(variants, JSON.stringify).slice(0, MAX_VARIANTS)];
}

/** Rules that are both disabled by default are compared as they would be once switched on. */
function switchedOn(pair: readonly Definition[]): Record<string, Json> {
  if (!pair.every((definition) => directBinding(definition, undefined).effect === 'disabled')) return {};
  return Object.fromEntries(
    pair.flatMap((definition) => {
      const name = effectParameterOf(definition);
      const effect = possibleEffects(definition).find((each) => each !== 'disabled');
      const allowed = definition.properties.parameters?.[name ?? '']?.allowedValues;
      return name && effect ? [[name, allowed?.find((each) => sameText(String(each), effect)) ?? effect]] : [];
    }),
  );
}
