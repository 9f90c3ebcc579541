// What assignments apply, interned. It gives the answers of effective/rules.ts, but equal answers are one object, so
// a write that changes nothing is seen to at once, and the rest is worked out once for thousands of assignments.

import { defaultsOf } from '../../effective/binding.js';
import type { EffectiveRule, PlacedDefinition } from '../../effective/rules.js';
import {
  definitionsIn,
  distinctRegions,
  effectiveRule,
  labelOf,
  pinIn,
  type RuleIdentities,
  regionKey,
  ruleTextOf,
  valuesKeyOf,
} from '../../effective/rules.js';
import { selectorsOf } from '../../effective/selectors.js';
import type { ObjectLookup } from '../../effective/state.js';
import { parametersUsedBy } from '../../language/parameter-uses.js';
import { addTo, memoize, memoizePairs, newMap } from '../../model/collections.js';
import { idKey, isBuiltIn, nameOf } from '../../model/ids.js';
import { type Json, sameJson, stableJson } from '../../model/json.js';
import type { Assignment, AssignmentProperties } from '../../model/kinds/assignment.js';
import { type Definition, modeOf, rolesListedBy } from '../../model/kinds/definition.js';
import { type Policy, substanceOf } from '../../model/kinds/index.js';
import type { Member, PolicySet } from '../../model/kinds/set.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { originalIdOf } from '../../model/stamp.js';
import { versionOf } from '../../model/versions.js';

/** A definition in its place, before any assignment gives it values. */
interface IndexedDefinition {
  readonly id: number;
  /** One of the placed definitions that fare alike. */
  readonly placed: PlacedDefinition;
  readonly identities: readonly string[];
  readonly referenceKey: string;
  readonly label: string;
  readonly mode: string;
}

/** What a definition or set holds. */
export interface Members {
  readonly id: number;
  readonly list: readonly IndexedDefinition[];
  /** Where in the list each rule is, by its identities. */
  readonly positions: ReadonlyMap<string, readonly number[]>;
}

/** An `EffectiveRule`, with what the planner compares it by. */
export class IndexedRule {
  readonly identities: readonly string[];
  readonly referenceId: string | undefined;
  /** In lower case; empty for a directly assigned definition. */
  readonly referenceKey: string;
  readonly label: string;
  readonly mode: string;
  readonly values: Readonly<Record<string, Json>>;
  readonly effect: string;
  /** One of the definitions that fare alike. */
  readonly definition: Definition;
  readonly unknown: EffectiveRule['unknown'];
  readonly unheldPins: string | undefined;
  #valuesKey: string | undefined;
  #settings: string | undefined;

  constructor(
    { definition, referenceId, values, unknown, effect = 'unknown' }: EffectiveRule,
    { identities, placed, referenceKey, label, mode }: IndexedDefinition,
  ) {
    this.unheldPins = placed.unheldPins;
    this.identities = identities;
    this.referenceId = referenceId;
    this.referenceKey = referenceKey;
    this.label = label;
    this.mode = mode;
    this.values = values;
    this.effect = effect;
    this.unknown = unknown;
    this.definition = definition;
  }

  get name(): string {
    return nameOf(originalIdOf(this.definition));
  }

  get roles(): readonly string[] {
    return rolesListedBy(this.definition);
  }

  get valuesKey(): string {
    this.#valuesKey ??= valuesKeyOf({ definition: this.definition, values: this.values });
    return this.#valuesKey;
  }

  /** The effect and the values. They tell apart uses of one rule, such as two required tags. */
  get settings(): string {
    this.#settings ??= `${this.effect} ${this.valuesKey}`;
    return this.#settings;
  }

  hasSettingsOf(other: IndexedRule): boolean {
    return this.effect === other.effect && this.valuesKey === other.valuesKey;
  }

  isSameRuleAs(other: IndexedRule): boolean {
    for (const identity of this.identities) if (other.identities.includes(identity)) return true;
    return false;
  }
}

/** What an assignment applies, wherever it applies. */
export interface AppliedPolicy {
  readonly properties: Pick<AssignmentProperties, 'overrides' | 'resourceSelectors'>;
  /** Equal for assignments that divide resources alike, by their selectors and their overrides' regions. */
  readonly selection: string;
  /** One for each of `distinctRegions`. */
  readonly regions: readonly RegionRules[];
  /** Where no override by region holds. */
  readonly rules: readonly IndexedRule[];
  /** In all regions. */
  readonly everywhere: readonly IndexedRule[];
}

export interface RegionRules {
  /** Its `regionKey`. */
  readonly key: string;
  readonly members: Members;
  /** One for each member. */
  readonly rules: readonly IndexedRule[];
}

export const NOTHING_APPLIED: AppliedPolicy = { properties: {}, selection: '', regions: [], rules: [], everywhere: [] };

/** What an assignment brings to whichever policy it names. Assignments that bring the same share one. */
interface Inputs {
  readonly properties: AssignmentProperties;
  readonly selection: string;
  readonly locations: readonly (string | undefined)[];
  /** By the IDs of the members in each region. */
  readonly applied: Map<string, AppliedPolicy>;
  /** The last of those. The next is likely to keep most of its rules. */
  latest: AppliedPolicy;
}

type ByPin = Map<string | undefined, Members>;

export class RuleIndex {
  readonly identities: RuleIdentities;
  readonly #placed = new WeakMap<Member | Definition, Map<Policy, Map<Definition, IndexedDefinition>>>();
  readonly #numbers = new WeakMap<Definition, number>();
  readonly #contents = new Map<string, number>();
  readonly #definitions = new Map<string, IndexedDefinition>();
  readonly #members = new Map<string, Members>();
  readonly #membersIn = new WeakMap<PolicyLookup, Map<string, ByPin>>();
  readonly #inputs = new Map<string, Inputs>();
  readonly #inputsOf = new WeakMap<Assignment, Inputs>();
  readonly #appliedIn = new WeakMap<PolicyLookup, Map<Assignment, AppliedPolicy>>();

  constructor(identities: RuleIdentities) {
    this.identities = identities;
  }

  appliedBy(assignment: Assignment, { findPolicy }: ObjectLookup): AppliedPolicy {
    const known = memoize(this.#appliedIn, findPolicy, newMap<Assignment, AppliedPolicy>);
    return known.get(assignment) ?? this.#apply(assignment, findPolicy, known);
  }

  #apply(assignment: Assignment, findPolicy: PolicyLookup, known: Map<Assignment, AppliedPolicy>): AppliedPolicy {
    const inputs = this.#inputsFor(assignment);
    const { properties } = assignment;
    const members = inputs.locations.map((location) =>
      this.membersOf(properties.policyDefinitionId, pinIn(properties, location), findPolicy),
    );
    const applied = memoize(inputs.applied, members.map(({ id }) => id).join(), () => {
      inputs.latest = apply(inputs, members);
      return inputs.latest;
    });
    known.set(assignment, applied);
    return applied;
  }

  membersOf(policyId: string, pin: string | undefined, findPolicy: PolicyLookup): Members {
    const byPolicy = memoize(this.#membersIn, findPolicy, newMap<string, ByPin>);
    return memoize(memoize(byPolicy, idKey(policyId), newMap<string | undefined, Members>), pin, () => {
      const list = definitionsIn(policyId, pin, findPolicy).placed.map((placed) => this.#indexed(placed));
      return memoize(this.#members, list.map(({ id }) => id).join(), () => {
        const positions = new Map<string, number[]>();
        for (const [at, { identities }] of list.entries()) for (const each of identities) addTo(positions, each, at);
        return { id: this.#members.size, list, positions };
      });
    });
  }

  #indexed(placed: PlacedDefinition): IndexedDefinition {
    const { definition, set, member, referenceId } = placed;
    const bySet = memoize(this.#placed, member ?? definition, newMap<Policy, Map<Definition, IndexedDefinition>>);
    const byDefinition = memoize(bySet, set ?? definition, newMap<Definition, IndexedDefinition>);
    // The same bodies stand in for every version that is not at hand.
    return memoize(placed.unheldPins ? new Map() : byDefinition, definition, (): IndexedDefinition => {
      const identities = this.identities.of(definition);
      const passed = JSON.stringify([referenceId, placed.unheldPins, set && member && passedBy(set, member)]);
      const key = `${this.#numberOf(definition)} ${passed}`;
      return memoize(this.#definitions, key, () => ({
        id: this.#definitions.size,
        placed,
        identities,
        referenceKey: referenceId?.toLowerCase() ?? '',
        label: labelOf(definition),
        mode: modeOf(definition),
      }));
    });
  }

  /** Equal for definitions that fare alike. */
  #numberOf(definition: Definition): number {
    return memoize(this.#numbers, definition, () => {
      const content = JSON.stringify([this.identities.of(definition), takenBy(definition)]);
      return memoize(this.#contents, content, () => this.#contents.size);
    });
  }

  #inputsFor(assignment: Assignment): Inputs {
    return memoize(this.#inputsOf, assignment, () => {
      const { properties } = assignment;
      const { parameters, overrides, resourceSelectors } = substanceOf(assignment);
      return memoize(this.#inputs, stableJson({ parameters, overrides, resourceSelectors }), () => ({
        properties,
        selection: stableJson([resourceSelectors ?? [], selectorsOf(assignment)]),
        locations: distinctRegions(properties),
        applied: new Map(),
        latest: NOTHING_APPLIED,
      }));
    });
  }
}

function apply(
  { properties, selection, locations, latest }: Inputs,
  membersByRegion: readonly Members[],
): AppliedPolicy {
  const regions = locations.map((location, region): RegionRules => {
    const [members, earlier] = [membersByRegion[region] as Members, latest.regions[region]];
    const rules = members.list.map(
      (each, at) =>
        (earlier?.members.list[at] === each && earlier.rules[at]) ||
        new IndexedRule(effectiveRule(each.placed, properties, location), each),
    );
    return { key: regionKey(properties, location), members, rules };
  });
  const rules = regions[0]?.rules ?? [];
  return {
    properties,
    selection,
    regions,
    rules,
    everywhere: regions.length > 1 ? regions.flatMap((each) => each.rules) : rules,
  };
}

/** The rules of either that the other does not apply just so. */
export const differingRules = memoizePairs((a: AppliedPolicy, b: AppliedPolicy): readonly IndexedRule[] => {
  if (a.selection !== b.selection) return [...a.everywhere, ...b.everywhere];
  return a.regions.flatMap(({ rules }, at) => {
    const others = b.regions[at]?.rules ?? [];
    return [...unmatched(rules, others), ...unmatched(others, rules)];
  });
});

function unmatched(rules: readonly IndexedRule[], others: readonly IndexedRule[]): IndexedRule[] {
  const matchOf = matcherAmong(others);
  return rules.filter((rule, at) => {
    const match = matchOf(rule, at);
    return match !== rule && !(match && sameJson(match.identities, rule.identities) && match.hasSettingsOf(rule));
  });
}

/** Finds the rule with the same reference ID. Mostly it has the same position too. */
export function matcherAmong(
  others: readonly IndexedRule[],
): (rule: IndexedRule, at: number) => IndexedRule | undefined {
  let byReference: ReadonlyMap<string, IndexedRule> | undefined;
  return ({ referenceKey }, at) => {
    if (others[at]?.referenceKey === referenceKey) return others[at];
    byReference ??= new Map(others.map((rule) => [rule.referenceKey, rule]));
    return byReference.get(referenceKey);
  };
}

/** All of a definition that decides what it is called, what it matches, its values and its effect. */
function takenBy(definition: Definition): unknown {
  const { parameters } = definition.properties;
  const defaults = Object.entries(parameters ?? {}).map(([name, { defaultValue }]) => ({ name, defaultValue }));
  return [
    labelOf(definition),
    modeOf(definition),
    rolesListedBy(definition),
    defaults,
    // Hashing the rules of hundreds of built-ins would take longer than the rest of a plan.
    isBuiltIn(definition.id) ? versionOf(definition) : ruleTextOf(definition),
  ];
}

/** All of a set that decides what one member is given. */
function passedBy(set: PolicySet, { parameters }: Member): unknown {
  const defaults = defaultsOf(set);
  const uses = Object.values(parameters ?? {}).map((entry) => parametersUsedBy(entry?.value ?? null));
  const names = uses.some(({ computed }) => computed)
    ? [...defaults.keys()]
    : uses.flatMap((use) => use.names.map(({ name }) => name.toLowerCase()));
  return [parameters, names.map((name) => ({ name, defaultValue: defaults.get(name) }))];
}
