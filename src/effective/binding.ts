// The values and the effect that reach a definition through defaults, a set and an assignment.

import { evaluateValue, type Outcome, type ParameterScope } from '../language/evaluate.js';
import { parametersUsedBy, soleParameterOf } from '../language/parameter-uses.js';
import { memoize, memoizePairs, uniqueBy } from '../model/collections.js';
import { getIgnoringCase, getPath, type Json, keyIgnoringCase } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { Member, PolicySet } from '../model/kinds/set.js';

export interface Binding {
  /** By the definition's spelling of each parameter. Those that are unknown or have no value are left out. */
  readonly values: Readonly<Record<string, Json>>;
  /** Why a parameter's value cannot be worked out. */
  readonly unknown: Readonly<Record<string, string>>;
  /** For each parameter that a member passes, the set's parameters that feed it, in the set's spelling. */
  readonly sources: Readonly<Record<string, readonly string[]>>;
  /** In lower case. Undefined where it cannot be worked out. */
  readonly effect: string | undefined;
}

/** How a member passes values to a definition, which is the same under every assignment. */
interface Wiring {
  readonly sources: Binding['sources'];
  /** Whether the binding depends on no parameter of the set. */
  readonly isFixed: boolean;
  /** By the values that the set is assigned. */
  readonly bindings: WeakMap<ParameterValues, Binding>;
}

/** Members that are wired alike share one wiring, and so their bindings. */
interface Wirings {
  readonly byMember: Map<Member, { readonly definition: Definition; readonly wiring: Wiring }>;
  readonly byContent: Map<string, Wiring>;
}

const NO_VALUES: ParameterValues = {};
const ALL_KNOWN: Binding['unknown'] = {};
const effectParameters = new WeakMap<Definition, readonly (string | undefined)[]>();
/** By a set's members and parameters, which its stamped copy shares. */
const wiringsOf = memoizePairs(
  (_members: readonly Member[], _parameters: object): Wirings => ({ byMember: new Map(), byContent: new Map() }),
);
const foldedValues = new WeakMap<Policy | ParameterValues, ReadonlyMap<string, Json | undefined>>();

/** What reaches a definition that is assigned these values. Overrides are not applied. */
export function directBinding(definition: Definition, given: ParameterValues | undefined): Binding {
  return bind(definition, given, {}, (value) => ({ known: true, value }));
}

/** What reaches a member of a set that is assigned these values. Overrides are not applied. */
export function memberBinding(
  set: PolicySet,
  member: Member,
  definition: Definition,
  given: ParameterValues | undefined,
): Binding {
  const { sources, isFixed, bindings } = wiringOf(set, member, definition);
  const key = (!isFixed && given) || NO_VALUES;
  let binding = bindings.get(key);
  if (binding === undefined) {
    binding = bind(definition, member.parameters, sources, evaluatorIn(scopeOf(set, given)));
    bindings.set(key, binding);
  }
  return binding;
}

function evaluatorIn(scope: ParameterScope): (value: Json) => Outcome {
  return (value) => evaluateValue(value, scope);
}

/** The default of each parameter, by its name in lower case. */
export function defaultsOf(policy: Policy): ReadonlyMap<string, Json | undefined> {
  return memoize(foldedValues, policy, () => {
    const declared = Object.entries(policy.properties.parameters ?? {});
    return new Map(declared.map(([name, { defaultValue }]) => [name.toLowerCase(), defaultValue]));
  });
}

/** The parameter that is the definition's whole effect, in its declared spelling. */
export function effectParameterOf(definition: Definition): string | undefined {
  return memoize(effectParameters, definition, () => {
    const name = soleParameterOf(writtenEffect(definition));
    return [name === undefined ? undefined : keyIgnoringCase(definition.properties.parameters ?? {}, name)];
  })[0];
}

/**
 * The effects that an override may choose, in lower case: the allowed values of the effect parameter, or where there
 * are none, every effect that the rule's `details` can serve.
 */
export function possibleEffects(definition: Definition): string[] {
  const name = effectParameterOf(definition);
  const allowed = name === undefined ? undefined : definition.properties.parameters?.[name]?.allowedValues;
  if (allowed?.length) return [...new Set(allowed.map((effect) => String(effect).toLowerCase()))];
  const { effect } = directBinding(definition, undefined);
  return [...new Set([...(effect === undefined ? [] : [effect]), ...effectsServedBy(definition, effect), 'disabled'])];
}

function effectsServedBy(definition: Definition, effect: string | undefined): readonly string[] {
  const details = getPath(definition.properties.policyRule, 'then', 'details');
  const has = (key: string) => getPath(details, key) !== undefined;
  if (has('deployment')) return ['deployifnotexists', 'auditifnotexists'];
  if (has('type')) return ['auditifnotexists'];
  if (has('actionNames')) return ['denyaction'];
  if (has('defaultState') || effect === 'manual') return ['manual'];
  if (has('operations')) return ['modify', 'audit', 'deny'];
  return Array.isArray(details) ? ['append', 'audit', 'deny'] : ['audit', 'deny'];
}

function writtenEffect(definition: Definition): Json | undefined {
  return getPath(definition.properties.policyRule, 'then', 'effect');
}

function scopeOf(policy: Policy, given: ParameterValues | undefined): ParameterScope {
  const defaults = defaultsOf(policy);
  const values =
    given &&
    memoize(foldedValues, given, () => {
      return new Map(Object.entries(given).map(([name, entry]) => [name.toLowerCase(), entry?.value]));
    });
  return {
    parameter: (name) => {
      const value = values?.get(name.toLowerCase());
      return value === undefined ? defaults.get(name.toLowerCase()) : value;
    },
  };
}

function wiringOf(set: PolicySet, member: Member, definition: Definition): Wiring {
  const { byMember, byContent } = wiringsOf(set.properties.policyDefinitions, set.properties.parameters ?? NO_VALUES);
  const known = byMember.get(member);
  if (known?.definition === definition) return known.wiring;
  const content = JSON.stringify([member.parameters, bindingInputsOf(definition)]);
  const wiring = memoize(byContent, content, () => wire(set, member, definition));
  byMember.set(member, { definition, wiring });
  return wiring;
}

/** All that `bind` reads of a definition. */
function bindingInputsOf(definition: Definition): unknown {
  const declared = Object.entries(definition.properties.parameters ?? {});
  return [writtenEffect(definition), declared.map(([name, { defaultValue }]) => ({ name, defaultValue }))];
}

function wire(set: PolicySet, member: Member, definition: Definition): Wiring {
  const spelling = ({ properties }: Policy, name: string) => keyIgnoringCase(properties.parameters ?? {}, name) ?? name;
  let isFixed = true;
  const sources = Object.fromEntries(
    Object.entries(member.parameters ?? {}).map(([name, entry]) => {
      const uses = parametersUsedBy(entry?.value ?? null);
      isFixed &&= uses.names.length === 0 && !uses.computed;
      const feeders = uniqueBy(uses.names, (use) => use.name.toLowerCase()).map((use) => spelling(set, use.name));
      return [spelling(definition, name), feeders];
    }),
  );
  return { sources, isFixed, bindings: new WeakMap() };
}

function bind(
  definition: Definition,
  given: ParameterValues | undefined,
  sources: Binding['sources'],
  evaluate: (value: Json) => Outcome,
): Binding {
  const known: [string, Json][] = [];
  const unknown: [string, string][] = [];
  for (const [name, { defaultValue }] of Object.entries(definition.properties.parameters ?? {})) {
    const written = getIgnoringCase(given ?? undefined, name)?.value;
    const outcome = written === undefined ? undefined : evaluate(written);
    if (outcome?.known) known.push([name, outcome.value]);
    else if (outcome) unknown.push([name, outcome.reason]);
    else if (defaultValue !== undefined) known.push([name, defaultValue]);
  }
  const values = Object.fromEntries(known);
  const outcome = evaluateValue(writtenEffect(definition) ?? null, {
    parameter: (name) => getIgnoringCase(values, name),
  });
  const effect = outcome.known && typeof outcome.value === 'string' ? outcome.value.toLowerCase() : undefined;
  return { values, unknown: unknown.length > 0 ? Object.fromEntries(unknown) : ALL_KNOWN, sources, effect };
}
