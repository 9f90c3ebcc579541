import { RuleIdentities } from '../effective/rules.js';
import { type ObjectLookup, TenantState, TrialState } from '../effective/state.js';
import { memoize } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, nameOf } from '../model/ids.js';
import { asInstanceOf } from '../model/kinds/assignment.js';
import { type Grant, grantKey } from '../model/kinds/grant.js';
import { isAssignment, isDefinition, keysReferredToBy, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { stampOf } from '../model/stamp.js';
import { referenceFaults, replacementReasons } from '../validate/index.js';
import { Comparisons } from './comparisons.js';
import { RuleIndex } from './coverage/rule-index.js';
import type { ScopeIndex } from './coverage/scope-index.js';
import { Leftovers } from './recover.js';
import { changesSubstance, keptScopeTest, type Transition, type Transitions } from './transitions.js';

/** The tenant before and after the run, and the transitions between. */
export class PlanContext {
  readonly desired: Desired;
  readonly live: Live;
  readonly now: number;
  readonly transitions: Transitions;
  readonly before: TenantState;
  readonly rules: RuleIndex;
  readonly comparisons: Comparisons;
  readonly leftovers: Leftovers;
  /** The live grants, by `grantKey`. */
  readonly held: ReadonlyMap<string, Grant>;
  readonly isKeptScope: (scope: string) => boolean;
  readonly #touched = new Map<string, boolean>();
  #after: TenantState | undefined;

  constructor(input: Pick<PlanContext, 'desired' | 'live' | 'now'> & Partial<PlanContext>, transitions: Transitions) {
    const { desired, live } = input;
    const going = (): PolicyObject[] =>
      [...transitions.values()].filter(({ action }) => action === 'delete').flatMap(({ live }) => live ?? []);
    this.desired = desired;
    this.live = live;
    this.now = input.now;
    this.transitions = transitions;
    this.before = input.before ?? new TenantState(live);
    this.rules = input.rules ?? new RuleIndex(new RuleIdentities(going().filter(isDefinition)));
    this.comparisons = input.comparisons ?? new Comparisons(input.now);
    this.leftovers = input.leftovers ?? new Leftovers(going());
    this.held =
      input.held ??
      new Map([...live.grants.values()].map((grant) => [grantKey(grant.scope, grant.principalId, grant.role), grant]));
    this.isKeptScope = keptScopeTest(desired, live);
  }

  /** Once every change has been made. */
  get after(): TenantState {
    // An enrollment that stays as it is may yet be written again, and so come to be in force.
    const changes = (): Transition[] =>
      [...this.transitions.values()].filter((each) => each.action !== 'none' || each.kind === 'enrollment');
    this.#after ??= this.before.with(changes().map((each) => [each.key, finalBodyOf(each)]));
    return this.#after;
  }

  with(transitions: Transitions): PlanContext {
    return new PlanContext(this, transitions);
  }

  /** The same, as if these live objects did not exist. */
  without(objects: readonly PolicyObject[]): PlanContext {
    if (objects.length === 0) return this;
    const before = this.before.with(objects.map(({ id }) => [idKey(id), undefined]));
    return new PlanContext({ ...this, before, live: { ...this.live, objects: before.objects } }, this.transitions);
  }

  /** A state to try steps on, from the start of the run. */
  trial(start: ObjectLookup = this.before): TrialState {
    return new TrialState(start, this.live.builtIns);
  }

  /** Whether an assignment has or had a sensitive value. What is derived from one cannot be masked, so it is not shown. */
  holdsSecret(key: string): boolean {
    const live = this.before.get(key);
    return Boolean(this.transitions.get(key)?.entry?.sensitive?.length || (live && stampOf(live)?.sensitive?.length));
  }

  /** Whether an object changes in substance, or anything that it refers to does. */
  isTouched(key: string): boolean {
    return (
      this.#touched.get(key) ??
      memoize(this.#touched, key, () => {
        const transition = this.transitions.get(key);
        if (transition && changesSubstance(transition)) return true;
        const object = this.after.get(key);
        return object !== undefined && referencesOf(object).some((id) => this.isTouched(idKey(id)));
      })
    );
  }
}

function finalBodyOf({ type, action, live, desired }: Transition): PolicyObject | undefined {
  if (type === 'twin') return undefined;
  return action === 'update' && isAssignment(live) && isAssignment(desired) ? asInstanceOf(live, desired) : desired;
}

/** Why Azure, in this state, would refuse to store a body, or with none, to delete the object. */
export function refusalOf(
  state: ObjectLookup,
  key: string,
  body: PolicyObject | undefined,
  scopes: ScopeIndex,
): string | undefined {
  if (body) {
    const current = state.get(key);
    return (current && replacementReasons(current, body)[0]) ?? referenceFaults(body, state)[0]?.message;
  }
  for (const each of scopes.referrersOf(key)) {
    const user = state.get(each);
    if (user && keysReferredToBy(user).has(key)) return `it is still used by the ${user.kind} ${nameOf(user.id)}`;
  }
  return undefined;
}
