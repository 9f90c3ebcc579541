// `effects` gives members their effect: through a parameter where that touches no other member, else by override.

import { effectParameterOf, possibleEffects } from '../effective/binding.js';
import { type EffectiveRule, effectiveRules, inputsKey } from '../effective/rules.js';
import { BY_MEMBER, isRegional } from '../effective/selectors.js';
import { compareText, groupBy, memoize } from '../model/collections.js';
import type { DeclaredEffect } from '../model/declared.js';
import { nameOf } from '../model/ids.js';
import { getIgnoringCase, isJsonArray, type Json, sameText } from '../model/json.js';
import type { Assignment, AssignmentProperties, Override } from '../model/kinds/assignment.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import { effectName } from '../model/kinds/definition.js';
import { isDefinition, isSet, type Policy } from '../model/kinds/index.js';
import { MAX_SELECTOR_VALUES } from '../model/limits.js';
import { isDefined, type ResolveContext } from './context.js';
import { EffectGroups } from './effect-groups.js';
import type { Lookups } from './lookups.js';
import { isPassThrough } from './set-parameters.js';

/** By reference ID. A directly assigned definition has the empty one. */
type ChosenEffects = ReadonlyMap<string, DeclaredEffect>;

/** What `effects` decides of an assignment. */
type EffectSettings = Pick<AssignmentProperties, 'parameters' | 'overrides'>;

export class Effects {
  readonly #lookups: Lookups;
  /** An entry with many scopes has one shape for all. */
  readonly #shapes = new Map<string, { readonly shape: EffectSettings | undefined }>();

  constructor(lookups: Lookups) {
    this.#lookups = lookups;
  }

  applyTo(assignment: Assignment, effects: readonly DeclaredEffect[]): Assignment | undefined {
    if (effects.length === 0) return assignment;
    const key = inputsKey(assignment) + JSON.stringify(effects.map(({ member, effect }) => [member, effect]));
    const { shape } = memoize(this.#shapes, key, () => ({ shape: this.#shapeOf(assignment, effects) }));
    return shape && { ...assignment, properties: { ...assignment.properties, ...shape } };
  }

  #shapeOf(assignment: Assignment, effects: readonly DeclaredEffect[]): EffectSettings | undefined {
    const { context } = this.#lookups;
    const { findPolicy } = context;
    const { policyDefinitionId, definitionVersion, parameters = {}, overrides = [] } = assignment.properties;
    const policy = findPolicy(policyDefinitionId, definitionVersion)?.policy;
    if (policy === undefined) return {};
    const { rules } = effectiveRules(assignment, findPolicy);
    const groups = new EffectGroups(policy, rules);
    const general = effects.filter(({ member }) => groups.isGroup(member));
    const reached = general.map((choice) =>
      groups.membersOf(choice, context.diagnostics)?.map((id) => [id, choice] as const),
    );
    const single = choicesOf(
      this.#lookups,
      assignment,
      effects.filter((choice) => !general.includes(choice)),
    );
    if (!single || !areAllowed(context, rules, single) || !reached.every(isDefined)) return undefined;
    // A later pattern or control wins over an earlier one, and a member's own name over any.
    const choices = new Map([...reached.flat(), ...single]);
    const chosen = parameterValues(policy, rules, choices);
    const untouched = Object.entries(parameters).filter(([name]) => !chosen.some(([other]) => sameText(name, other)));
    const values = [...untouched, ...chosen.map(([name, value]) => [name, { value }] as const)];
    const shape = chosen.length > 0 ? { parameters: Object.fromEntries(values) } : {};
    const shaped = { ...assignment, properties: { ...assignment.properties, ...shape } };
    const added = packOverrides(effectiveRules(shaped, findPolicy).rules, choices);
    // The last override wins: `effects` prevails over the general ones, and a ring of regions over `effects`.
    const place = overrides.findLastIndex((override) => !isRegional(override)) + 1;
    return added.length === 0 ? shape : { ...shape, overrides: overrides.toSpliced(place, 0, ...added) };
  }
}

function choicesOf(
  { context, members }: Lookups,
  assignment: Assignment,
  effects: readonly DeclaredEffect[],
): ChosenEffects | undefined {
  const { policyDefinitionId, definitionVersion } = assignment.properties;
  const isDirect = isDefinition(context.findPolicy(policyDefinitionId, definitionVersion)?.policy);
  const targets = effects.map((choice) => {
    const ids = members.partsOf(assignment, [choice.member], choice.position);
    if (!isDirect || !ids?.length) return ids && (isDirect ? [''] : ids).map((id) => ({ id, choice }));
    const message = `"${choice.member}" is not a member: this assignment is of the one definition "${nameOf(policyDefinitionId)}".`;
    return context.diagnostics.error(choice.position, 'unknown-member', message, 'Give the effect under that name.');
  });
  if (!targets.every(isDefined)) return undefined;
  const choices = [...groupBy(targets.flat(), ({ id }) => id)].map(([id, named]) => {
    // A reference ID singles out one member of a policy that is listed twice.
    const exact = named.filter(({ choice }) => sameText(choice.member, id));
    const [first, ...others] = (exact.length > 0 ? exact : named).map(({ choice }) => choice);
    const clash = others.find(({ effect }) => !sameText(effect, first?.effect));
    if (!clash) return first && ([id, first] as const);
    const message = `"${clash.member}" is given the effect ${clash.effect} here, and ${first?.effect} as "${first?.member}".`;
    return context.diagnostics.error(clash.position, 'conflicting-effects', message, 'Keep one of them.');
  });
  return choices.every(isDefined) ? new Map(choices) : undefined;
}

function areAllowed(context: ResolveContext, rules: readonly EffectiveRule[], choices: ChosenEffects): boolean {
  const verdicts = rules.map(({ referenceId = '', definition, fit }) => {
    const choice = choices.get(referenceId);
    if (choice === undefined || fit !== 'exact') return true;
    const possible = possibleEffects(definition);
    if (possible.includes(choice.effect.toLowerCase())) return true;
    const message = `"${choice.member}" does not allow the effect "${choice.effect}".`;
    const remedy = `Use one of ${possible.map(effectName).join(', ')}.`;
    return context.diagnostics.error(choice.position, 'effect-not-allowed', message, remedy);
  });
  return verdicts.every(Boolean);
}

/** The parameters that feed nothing but the effects of members that all want the same one. */
function parameterValues(policy: Policy, rules: readonly EffectiveRule[], choices: ChosenEffects): [string, string][] {
  const members = isSet(policy) ? policy.properties.policyDefinitions : [];
  const passed = new Map(members.map((member) => [member.policyDefinitionReferenceId, member.parameters]));
  const feeds = rules.flatMap(({ referenceId, definition, sources }) => {
    const effectName = effectParameterOf(definition);
    const outlet = {
      wanted: choices.get(referenceId ?? '')?.effect,
      declaration: getIgnoringCase(definition.properties.parameters, effectName ?? ''),
    };
    if (referenceId === undefined) return effectName === undefined ? [] : [{ ...outlet, source: effectName }];
    return Object.entries(sources).flatMap(([name, feeders]) =>
      feeders.map((source) => {
        const isPlain =
          name === effectName && isPassThrough(getIgnoringCase(passed.get(referenceId), name)?.value, source);
        return { ...outlet, source, wanted: isPlain ? outlet.wanted : undefined };
      }),
    );
  });
  return [...groupBy(feeds, ({ source }) => source)].flatMap(([source, fed]): [string, string][] => {
    const effect = fed[0]?.wanted;
    const own = getIgnoringCase(policy.properties.parameters, source);
    if (effect === undefined || !own || !fed.every(({ wanted }) => sameText(wanted, effect))) return [];
    const value = commonSpelling(effect, [own, ...fed.map(({ declaration }) => declaration)]);
    return value === undefined ? [] : [[source, value]];
  });
}

/** Allowed values are matched with their case, at every level. */
function commonSpelling(
  effect: string,
  declarations: readonly (ParameterDeclaration | undefined)[],
): string | undefined {
  const lists = declarations
    .map((declaration) => declaration?.allowedValues)
    .filter((list) => isJsonArray(list) && list.length > 0);
  const [first] = lists;
  if (first === undefined) return effectName(effect);
  return spellingOf(
    effect,
    first.filter((value) => lists.every((list) => list?.includes(value))),
  );
}

function spellingOf(effect: string, allowed: readonly Json[]): string | undefined {
  return allowed.find((value): value is string => typeof value === 'string' && sameText(value, effect));
}

/** Overrides for the members whose effect is not yet the one chosen, in as few as Azure's limit on a selector allows. */
function packOverrides(rules: readonly EffectiveRule[], choices: ChosenEffects): Override[] {
  const unmet = rules.flatMap(({ referenceId = '', definition, effect }) => {
    const wanted = choices.get(referenceId)?.effect;
    if (wanted === undefined || sameText(wanted, effect)) return [];
    const declaration = getIgnoringCase(definition.properties.parameters, effectParameterOf(definition) ?? '');
    return [{ referenceId, value: commonSpelling(wanted, [declaration]) ?? wanted }];
  });
  const byValue = [...groupBy(unmet, ({ value }) => value)].sort(([a], [b]) => compareText(a, b));
  return byValue.flatMap(([value, group]): Override[] => {
    const ids = group.map(({ referenceId }) => referenceId).sort(compareText);
    return ids[0] === '' ? [{ kind: 'policyEffect', value }] : overridesTo(value, ids);
  });
}

/** The overrides that give these members one effect. */
export function overridesTo(value: string, ids: readonly string[]): Override[] {
  return Array.from({ length: Math.ceil(ids.length / MAX_SELECTOR_VALUES) }, (_, run) => ({
    kind: 'policyEffect',
    value,
    selectors: [{ kind: BY_MEMBER, in: ids.slice(run * MAX_SELECTOR_VALUES, (run + 1) * MAX_SELECTOR_VALUES) }],
  }));
}
