// What a definition or set applies, before any assignment gives it values. Equal seats are one object, and so are equal
// lineups: a write that changes nothing for the guarantees is seen to at once, however many assignments it reaches.
import { type Binding, defaultsOf, directBinding, memberBinding } from '../../effective/binding.js';
import { parametersUsedBy } from '../../language/parameter-uses.js';
import { type BuiltIns, createCatalog } from '../../model/catalog.js';
import { memoize } from '../../model/collections.js';
import { idKey, nameOf } from '../../model/ids.js';
import { getPath, hashOf } from '../../model/json.js';
import { type Definition, rolesListedBy } from '../../model/kinds/definition.js';
import type { ParameterValues } from '../../model/kinds/kind.js';
import type { Member, PolicySet } from '../../model/kinds/set.js';
import { stampOf } from '../../model/stamp.js';
import type { View } from '../situation.js';

/** A definition, as the guarantees see it. A twin passes for its original. */
export interface Rule {
  readonly name: string;
  /** What users know it by: the name of a built-in is a GUID. */
  readonly label: string;
  /** The rule's ID, and for a renamed rule also the hash of its body. */
  readonly identities: readonly string[];
  readonly roles: readonly string[];
}

/** A rule in its place: as a member of a set, or alone. */
export interface Seat {
  readonly id: number;
  readonly rule: Rule;
  readonly referenceId: string | undefined;
  /** In lower case; empty for a directly assigned definition. */
  readonly referenceKey: string;
  readonly bind: (given: ParameterValues | undefined) => Binding;
}

export type Lineup = readonly Seat[];

const EMPTY: Lineup = [];

export class Lineups {
  readonly #builtIns: BuiltIns;
  readonly #renamedBodies: ReadonlySet<string>;
  readonly #rules = new WeakMap<Definition, Rule>();
  /** By set, or for a definition that stands alone by the definition itself; then by member and definition. */
  readonly #placed = new WeakMap<PolicySet | Definition, Map<Member | undefined, Map<Definition, Seat>>>();
  readonly #seats = new Map<string, Seat>();
  readonly #lineups = new Map<string, Lineup>();

  /** `departing` are the definitions that the run deletes. Another with the same body is that rule under a new name. */
  constructor(builtIns: BuiltIns, departing: readonly Definition[]) {
    this.#builtIns = builtIns;
    this.#renamedBodies = new Set(departing.map((definition) => hashOf(definition.properties.policyRule)));
  }

  of(policyId: string, pin: string | undefined, view: View): Lineup {
    const catalog = createCatalog(view, this.#builtIns);
    const policy = catalog(policyId, pin)?.policy;
    if (policy === undefined) return EMPTY;
    const seats: Seat[] = policy.kind === 'definition' ? [this.#seatOf(policy)] : [];
    if (policy.kind === 'set') {
      for (const member of policy.properties.policyDefinitions) {
        const definition = catalog(member.policyDefinitionId, member.definitionVersion)?.policy;
        if (definition?.kind === 'definition') seats.push(this.#seatOf(definition, { set: policy, member }));
      }
    }
    return memoize(this.#lineups, seats.map(({ id }) => id).join(), () => seats);
  }

  ruleOf(definition: Definition): Rule {
    return memoize(this.#rules, definition, () => {
      const { displayName, policyType, policyRule } = definition.properties;
      const id = stampOf(definition)?.twinOf ?? definition.id;
      const body = this.#renamedBodies.size > 0 ? hashOf(policyRule) : '';
      const name = nameOf(id);
      return {
        name,
        label: policyType === 'BuiltIn' || policyType === 'Static' ? (displayName ?? name) : name,
        identities: this.#renamedBodies.has(body) ? [idKey(id), body] : [idKey(id)],
        roles: rolesListedBy(definition),
      };
    });
  }

  #seatOf(definition: Definition, place?: { readonly set: PolicySet; readonly member: Member }): Seat {
    const byMember = memoize(this.#placed, place?.set ?? definition, () => new Map());
    const byDefinition: Map<Definition, Seat> = memoize(byMember, place?.member, () => new Map());
    return memoize(byDefinition, definition, () => {
      const rule = this.ruleOf(definition);
      const referenceId = place?.member.policyDefinitionReferenceId;
      const passed = place && passedBy(place.set, place.member);
      return memoize(this.#seats, JSON.stringify([rule, takenBy(definition), referenceId, passed]), () => ({
        id: this.#seats.size,
        rule,
        referenceId,
        referenceKey: referenceId?.toLowerCase() ?? '',
        bind: (given) =>
          place ? memberBinding(place.set, place.member, definition, given) : directBinding(definition, given),
      }));
    });
  }
}

/** All of a definition that decides its values and its effect. */
function takenBy({ properties: { parameters, policyRule } }: Definition): unknown {
  const defaults = Object.entries(parameters ?? {}).map(([name, { defaultValue }]) => ({ name, defaultValue }));
  return [defaults, getPath(policyRule, 'then', 'effect')];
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
