import { createCatalog } from '../model/catalog.js';
import { groupBy, memoize } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import { type Exemption, isExpired } from '../model/kinds/exemption.js';
import { type Grant, grantKey } from '../model/kinds/grant.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { referenceFaults } from '../validate/index.js';
import { Profiles } from './coverage/profiles.js';
import { changesSubstance, keptScopeTest, type Transitions } from './transitions.js';

/** A state of the tenant: the object at each `idKey`. */
export type View = (key: string) => PolicyObject | undefined;

/** The tenant before and after the run, and the transitions between. */
export class Situation {
  readonly desired: Desired;
  readonly live: Live;
  readonly now: number;
  readonly transitions: Transitions;
  readonly profiles: Profiles;
  /** The live grants, by `grantKey`. */
  readonly held: ReadonlyMap<string, Grant>;
  readonly isKeptScope: (scope: string) => boolean;
  readonly before: View = (key) => this.live.objects.get(key);
  readonly after: View = (key) => {
    const transition = this.transitions.get(key);
    if (transition === undefined) return this.before(key);
    return transition.twin ? undefined : transition.desired;
  };
  readonly #touched = new Map<string, boolean>();
  #exemptionsAfter: Map<string, Exemption[]> | undefined;

  constructor(
    input: Pick<Situation, 'desired' | 'live' | 'now'> & Partial<Pick<Situation, 'profiles' | 'held'>>,
    transitions: Transitions,
  ) {
    this.desired = input.desired;
    this.live = input.live;
    this.now = input.now;
    this.transitions = transitions;
    this.profiles = input.profiles ?? new Profiles(input.live, transitions);
    this.held =
      input.held ??
      new Map(
        [...input.live.grants.values()].map((grant) => [grantKey(grant.scope, grant.principalId, grant.role), grant]),
      );
    this.isKeptScope = keptScopeTest(input.desired, input.live);
  }

  with(transitions: Transitions): Situation {
    return new Situation(this, transitions);
  }

  /** The same, as if these live objects did not exist. */
  without(objects: readonly PolicyObject[]): Situation {
    if (objects.length === 0) return this;
    const remaining = new Map(this.live.objects);
    for (const { id } of objects) remaining.delete(idKey(id));
    return new Situation({ ...this, live: { ...this.live, objects: remaining } }, this.transitions);
  }

  /** What Azure would hold against a body, given what it refers to in a view. */
  faultsOf(body: PolicyObject, view: View): string[] {
    const world = { catalog: createCatalog(view, this.live.builtIns), get: view };
    return referenceFaults(body, world).map((fault) => fault.message);
  }

  /** The unexpired exemptions that an assignment has at exactly one scope once the run is over. Both are keys. */
  exemptionsAfter(assignment: string, scope: string): readonly Exemption[] {
    this.#exemptionsAfter ??= groupBy(
      [...new Set([...this.live.objects.keys(), ...this.transitions.keys()])]
        .map(this.after)
        .filter((object) => object?.kind === 'exemption')
        .filter((exemption) => !isExpired(exemption, this.now)),
      ({ id, properties }) => `${idKey(properties.policyAssignmentId)} ${idKey(scopeOf(id))}`,
    );
    return this.#exemptionsAfter.get(`${assignment} ${scope}`) ?? [];
  }

  /** Whether an object changes in substance, or anything that it refers to does. */
  isTouched(key: string): boolean {
    return memoize(this.#touched, key, () => {
      const transition = this.transitions.get(key);
      if (transition && changesSubstance(transition)) return true;
      const object = this.after(key);
      return object !== undefined && referencesOf(object).some((id) => this.isTouched(idKey(id)));
    });
  }
}
