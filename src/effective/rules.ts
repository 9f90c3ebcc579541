// What an assignment comes to: each definition that it applies, with the version, values and effect that reach it.
// This is the one place where overrides are applied.

import { groupBy, memoize, uniqueBy } from '../model/collections.js';
import { idKey, isBuiltIn, nameOf } from '../model/ids.js';
import { hashOf, sameText, stableJson } from '../model/json.js';
import type { Assignment, AssignmentProperties, Override } from '../model/kinds/assignment.js';
import { isVersionOverride } from '../model/kinds/assignment.js';
import { type Definition, type DefinitionProperties, modeOf } from '../model/kinds/definition.js';
import { isDefinition, isSet } from '../model/kinds/index.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup, PolicyMatch } from '../model/policy-lookup.js';
import { originalIdOf } from '../model/stamp.js';
import { versionOf } from '../model/versions.js';
import { type Binding, directBinding, effectParameterOf, memberBinding } from './binding.js';
import { isByLocation, isByMember, selectorAccepts, slicesOf } from './selectors.js';

/** A definition in its place: as a member of a set, or alone. No assignment has given it values yet. */
export interface PlacedDefinition {
  readonly definition: Definition;
  /** Absent for a definition that is assigned directly, as are the next two. */
  readonly referenceId?: string;
  readonly set?: PolicySet;
  readonly member?: Member;
  /** The worse of the set's fit and the member's. */
  readonly fit: PolicyMatch['fit'];
  /** The pins that ask for another version of a built-in than the one at hand. */
  readonly unheldPins?: string;
}

/** One definition as one assignment applies it. Its effect is the one that overrides leave. */
export interface EffectiveRule extends Binding, Pick<PlacedDefinition, 'definition' | 'referenceId' | 'fit'> {}

export interface EffectiveRules {
  /** In the order of the set's members. */
  readonly rules: readonly EffectiveRule[];
  /** The IDs of the policies that the lookup lacks. */
  readonly missing: readonly string[];
}

const FITS: readonly PolicyMatch['fit'][] = ['exact', 'approximate', 'unavailable'];

/** In one region or, with none, wherever no override by region holds. */
export function effectiveRules(
  { properties }: Assignment,
  findPolicy: PolicyLookup,
  location?: string,
): EffectiveRules {
  const { placed, missing } = definitionsIn(properties.policyDefinitionId, pinIn(properties, location), findPolicy);
  return { rules: placed.map((each) => effectiveRule(each, properties, location)), missing };
}

/** A member appears once for each way in which overrides by region treat it. */
export function rulesAnywhere(assignment: Assignment, findPolicy: PolicyLookup): EffectiveRules {
  const all = distinctRegions(assignment.properties).map((location) =>
    effectiveRules(assignment, findPolicy, location),
  );
  if (all.length === 1) return all[0] as EffectiveRules;
  const keyOf = ({ referenceId, definition, effect }: EffectiveRule) =>
    `${referenceId} ${definition.id} ${versionOf(definition)} ${effect}`;
  return {
    rules: uniqueBy(
      all.flatMap(({ rules }) => rules),
      keyOf,
    ),
    missing: [...new Set(all.flatMap(({ missing }) => missing))],
  };
}

export function definitionsIn(
  policyId: string,
  pin: string | undefined,
  findPolicy: PolicyLookup,
): { placed: PlacedDefinition[]; missing: string[] } {
  const match = findPolicy(policyId, pin);
  if (match === undefined) return { placed: [], missing: [policyId] };
  const { policy: set } = match;
  const unheld = (id: string, fit: PolicyMatch['fit'], asked = ''): string =>
    fit !== 'exact' && isBuiltIn(id) ? asked : '';
  const ofWhole = unheld(policyId, match.fit, pin);
  if (!isSet(set))
    return { placed: [{ definition: set, fit: match.fit, unheldPins: ofWhole || undefined }], missing: [] };
  const [placed, missing] = [[] as PlacedDefinition[], new Set<string>()];
  for (const member of set.properties.policyDefinitions) {
    const { policy: definition, fit = 'exact' } = findPolicy(member.policyDefinitionId, member.definitionVersion) ?? {};
    const worse = FITS.indexOf(fit) > FITS.indexOf(match.fit) ? fit : match.fit;
    const own = unheld(member.policyDefinitionId, fit, member.definitionVersion);
    const unheldPins = (ofWhole ? `${own || versionOf(definition ?? set)} in ${ofWhole} of its set` : own) || undefined;
    if (!isDefinition(definition)) missing.add(member.policyDefinitionId);
    else
      placed.push({ definition, referenceId: member.policyDefinitionReferenceId, set, member, fit: worse, unheldPins });
  }
  return { placed, missing: [...missing] };
}

export function effectiveRule(
  { definition, referenceId, set, member, fit }: PlacedDefinition,
  { parameters, overrides }: Pick<AssignmentProperties, 'parameters' | 'overrides'>,
  location?: string,
): EffectiveRule {
  const { values, unknown, sources, effect } =
    set && member ? memberBinding(set, member, definition, parameters) : directBinding(definition, parameters);
  const override = overrides?.findLast(
    (each) => sameText(each.kind, 'policyEffect') && holds(each, referenceId, location),
  );
  return { definition, referenceId, fit, values, unknown, sources, effect: override?.value.toLowerCase() ?? effect };
}

/** The version of its policy that an assignment asks for. */
export function pinIn({ overrides, definitionVersion }: AssignmentProperties, location?: string): string | undefined {
  return (
    overrides?.findLast((each) => isVersionOverride(each) && holds(each, undefined, location))?.value ??
    definitionVersion
  );
}

function holds({ selectors }: Override, referenceId = '', location?: string): boolean {
  return (selectors ?? []).every((selector) =>
    isByLocation(selector)
      ? location !== undefined && selectorAccepts(selector, location)
      : isByMember(selector) && selectorAccepts(selector, referenceId),
  );
}

/** Equal for regions in which the same overrides hold. */
export function regionKey({ overrides = [] }: Pick<AssignmentProperties, 'overrides'>, location?: string): string {
  const selectors = overrides.flatMap((override) => override.selectors ?? []).filter(isByLocation);
  return selectors.map((each) => Number(location !== undefined && selectorAccepts(each, location))).join('');
}

/** No region, and then one for each other way in which the overrides can hold. */
export function distinctRegions(properties: Pick<AssignmentProperties, 'overrides'>): (string | undefined)[] {
  const selectors = (properties.overrides ?? []).flatMap((override) => override.selectors ?? []).filter(isByLocation);
  const locations = [undefined, ...slicesOf(selectors).map((slice) => slice.resourcelocation)];
  return [...groupBy(locations, (location) => regionKey(properties, location)).values()].map(([first]) => first);
}

/** Equal for assignments that apply the same policies with the same values and effects. */
export function inputsKey({ properties }: Assignment): string {
  const { policyDefinitionId, definitionVersion, parameters, overrides } = properties;
  return JSON.stringify([policyDefinitionId, definitionVersion, parameters, overrides]);
}

// Two uses of a rule can be "the same" in three ways: as the same rule, with the same values, or with the same content.

/** Says which rule a definition is. It goes by its ID, a twin by its original's, and a renamed one also by its text. */
export class RuleIdentities {
  readonly #departingTexts: ReadonlySet<string>;
  readonly #known = new WeakMap<Definition, readonly string[]>();

  /** `departing` are the definitions that a run deletes. Another with the same text is that rule under a new name. */
  constructor(departing: readonly Definition[] = []) {
    this.#departingTexts = new Set(departing.map(ruleTextOf));
  }

  /** Two definitions are the same rule if they share one of these. */
  of(definition: Definition): readonly string[] {
    return memoize(this.#known, definition, () => {
      const [id, text] = [idKey(originalIdOf(definition)), this.#departingTexts.size > 0 ? ruleTextOf(definition) : ''];
      return this.#departingTexts.has(text) ? [id, text] : [id];
    });
  }

  areSame(a: EffectiveRule, b: EffectiveRule): boolean {
    return this.of(a.definition).some((identity) => this.of(b.definition).includes(identity));
  }
}

const ruleTexts = new WeakMap<object, string>();

/** A hash of a definition's `policyRule`. */
export function ruleTextOf({ properties }: { readonly properties: Pick<DefinitionProperties, 'policyRule'> }): string {
  return memoize(ruleTexts, properties.policyRule, () => hashOf(properties.policyRule));
}

/** Many members of a set may share their values. */
const valuesKeys = new WeakMap<object, { readonly effect: string | undefined; readonly key: string }>();

/** Equal for two uses of a rule with the same values, their effects aside. */
export function valuesKeyOf({ definition, values }: Pick<EffectiveRule, 'definition' | 'values'>): string {
  const effect = effectParameterOf(definition);
  const known = valuesKeys.get(values);
  if (known && known.effect === effect) return known.key;
  const others = Object.entries(values).filter(([name]) => name !== effect);
  const key = stableJson(Object.fromEntries(others.map(([name, value]) => [name.toLowerCase(), value])));
  valuesKeys.set(values, { effect, key });
  return key;
}

/** Equal for two uses that match the same resources, whatever their definitions are called. */
export function contentKeyOf(rule: Pick<EffectiveRule, 'definition' | 'values'>): string {
  return hashOf([modeOf(rule.definition), ruleTextOf(rule.definition), valuesKeyOf(rule)]);
}

/** What users know a definition by: the name of a built-in is a GUID. */
export function labelOf(definition: Definition): string {
  const { displayName, policyType } = definition.properties;
  return ((policyType === 'BuiltIn' || policyType === 'Static') && displayName) || nameOf(originalIdOf(definition));
}
