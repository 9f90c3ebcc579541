import { isVersionRefusal } from '../model/api-versions.js';
import { Budget, VALUES_PER_OBJECT } from '../model/budget.js';
import { addTo, compareText, memoize } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import type { DesiredObject, Kept } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import type { Origin, Position } from '../model/diagnostics.js';
import { idKey, nameOf, type PolicyKind } from '../model/ids.js';
import { type JsonObject, sameJson } from '../model/json.js';
import { isAssignment, isPolicy, type ObjectOf, type Policy, type PolicyObject } from '../model/kinds/index.js';
import type { Described } from '../model/kinds/kind.js';
import { type FailedRead, isDenied, type Live, type Read, Wants } from '../model/live.js';
import { createPolicyLookup, type PolicyLookup } from '../model/policy-lookup.js';
import { claimOf, isTwin, stampOf } from '../model/stamp.js';

/** Where the formats of a project differ in the stages that they share. */
export interface Conventions {
  /** Whether our mark on a live object makes it this project's. */
  manages(object: PolicyObject): boolean;
  /** A policy that the files do not pin is given a pin. Otherwise it keeps the one that is deployed, if any. */
  readonly pinsByDefault: boolean;
  /** A resource that is named as a scope is read, to see that it exists. */
  readonly checksResourceScopes: boolean;
}

export const NATIVE_CONVENTIONS: Conventions = { manages: () => true, pinsByDefault: true, checksResourceScopes: true };

const lastPolicies = new WeakMap<DeclaredProject, Map<string, Policy>>();

/**
 * What one round of resolving has found so far. Throughout this layer, a function that gives undefined in place of
 * its result has already said why, or waits for a read, or depends on something that did: its caller adds nothing.
 */
export class ResolveContext {
  readonly project: DeclaredProject;
  readonly live: Live;
  readonly now: number;
  readonly wants: Wants;
  readonly conventions: Conventions;
  readonly diagnostics = new Diagnostics();
  /** By `idKey`. */
  readonly desired = new Map<string, DesiredObject>();
  /** Policies as they will be once the project is applied. */
  readonly findPolicy: PolicyLookup;
  /** Our live objects, twins included. */
  readonly ours: readonly PolicyObject[];
  /** Offline: the keys of the sets that may take further parameters from members that are not known. */
  readonly partlyKnown = new Set<string>();
  /** Patterns and exemptions by policy multiply objects only once the tenant is known. */
  readonly #budget = new Budget();
  readonly #declared = new Map<string, Origin>();
  readonly #twins = new Map<string, PolicyObject[]>();
  readonly #kept = {
    ids: new Map<string, string>(),
    scopes: new Map<string, string>(),
    grantsOf: new Map<string, string>(),
  };

  #granted: ReadonlySet<string> | undefined;

  constructor(project: DeclaredProject, live: Live, now: number, conventions = NATIVE_CONVENTIONS) {
    this.conventions = conventions;
    this.project = project;
    this.live = live;
    this.now = now;
    this.wants = new Wants(live);
    this.findPolicy = createPolicyLookup(
      (key) => this.desired.get(key)?.object ?? live.objects.get(key),
      live.builtIns,
    );
    this.ours = [...live.objects.values()].filter((object) => this.isOurs(object));
    for (const object of this.ours) {
      const original = stampOf(object)?.twinOf;
      if (original !== undefined) addTo(this.#twins, idKey(original), object);
    }
  }

  get kept(): Kept {
    const { ids, scopes, grantsOf } = this.#kept;
    const sorted = (kept: Map<string, string>): string[] => [...kept.values()].sort(compareText);
    return { ids: sorted(ids), scopes: sorted(scopes), grantsOf: sorted(grantsOf) };
  }

  /** The outcome of a read that the project depends on. A failure is an error. */
  require(read: Read, what: string, at: Position | undefined): 'found' | 'absent' | undefined {
    const outcome = this.wants.ask(read);
    return outcome?.status === 'failed' ? this.readFailed(outcome, what, at) : outcome?.status;
  }

  readFailed(outcome: FailedRead, what: string, at: Position | undefined): undefined {
    const remedy = remedyFor(outcome);
    const message = `Could not read ${what}: ${outcome.code}: ${outcome.message}`;
    return this.diagnostics.error(at, 'read-failed', message, remedy);
  }

  keep(what: keyof Kept, id: string): undefined {
    memoize(this.#kept[what], idKey(id), () => id);
    return undefined;
  }

  /** Leaves the live object with this ID, if there is one, as it is. */
  keepLive(id: string): undefined {
    const object = this.live.objects.get(idKey(id));
    if (isAssignment(object)) this.keep('grantsOf', id);
    return object && this.keep('ids', id);
  }

  /** A grant goes with the resource that it is made at, so it proves that resource. */
  holdsGrants(scope: string): boolean {
    this.#granted ??= new Set([...this.live.grants.values()].map((grant) => idKey(grant.scope)));
    return this.#granted.has(idKey(scope));
  }

  isKept(id: string): boolean {
    return this.#kept.ids.has(idKey(id));
  }

  /** Reserves an ID for one declaration. False if another has it. */
  declare(kind: PolicyKind, id: string, origin: Origin): boolean {
    const first = this.#declared.get(idKey(id));
    if (first === undefined) this.#declared.set(idKey(id), origin);
    else {
      const places = `${first.file}:${first.line} and ${origin.file}:${origin.line}`;
      const message = `The ${kind} "${nameOf(id)}" is declared twice with the ID ${id}: in ${places}.`;
      this.diagnostics.error(origin, 'duplicate-id', message, 'Rename or remove one of them.');
    }
    return first === undefined;
  }

  isDeclared(id: string): boolean {
    return this.#declared.has(idKey(id));
  }

  add(desired: DesiredObject): void {
    const { origin } = desired;
    const object = isPolicy(desired.object) ? this.#asInLastRound(desired.object) : desired.object;
    this.#budget.spend(VALUES_PER_OBJECT, () => `the ${object.kind} "${nameOf(object.id)}"`, origin);
    const sensitive = this.project.secrets?.parametersOf(object) ?? [];
    this.desired.set(
      idKey(object.id),
      sensitive.length > 0 ? { ...desired, object, sensitive } : { ...desired, object },
    );
  }

  /** What follows from a policy is remembered by its object, so one that has not changed stays the same object. */
  #asInLastRound(policy: Policy): Policy {
    const known = memoize(lastPolicies, this.project, () => new Map<string, Policy>());
    const last = known.get(policy.id);
    if (last && sameJson(last.properties as JsonObject, policy.properties as JsonObject)) return last;
    known.set(policy.id, policy);
    return policy;
  }

  /** An object's properties with the environment's metadata beneath its own. */
  withMetadata<Properties extends Described>(properties: Properties): Properties {
    const shared = Object.entries(this.project.environment.metadata).filter(([, value]) => value !== null);
    if (shared.length === 0) return properties;
    const metadata: JsonObject = { ...Object.fromEntries(shared), ...properties.metadata };
    return { ...properties, metadata };
  }

  isOurs(object: PolicyObject): boolean {
    return claimOf(object, this.project.ownership) === 'ours' && this.conventions.manages(object);
  }

  /** Whether a live object that the files do not declare may be referred to: it is someone else's, and no twin. */
  isOthers(object: PolicyObject): boolean {
    return !isTwin(object) && !this.isOurs(object) && !this.isDeclared(object.id);
  }

  /** The live object with this ID or, in the middle of its replacement, its newest twin. */
  deployed<K extends PolicyKind>(kind: K, id: string): ObjectOf<K> | undefined {
    const key = idKey(id);
    const object = this.live.objects.get(key) ?? this.#twins.get(key)?.toSorted(newestWrittenFirst)[0];
    return object?.kind === kind ? (object as ObjectOf<K>) : undefined;
  }

  /** The ID that a live reference stands for: a twin's original, or else itself. */
  originalOf(id: string): string {
    const object = this.live.objects.get(idKey(id));
    return (object && stampOf(object)?.twinOf) ?? id;
  }
}

function remedyFor(outcome: FailedRead): string {
  if (isVersionRefusal(outcome.code))
    return 'This cloud does not have that kind of object. Leave it out of this environment.';
  return isDenied(outcome) ? 'Give this principal the right to read it.' : 'Run the command again.';
}

function newestWrittenFirst(a: PolicyObject, b: PolicyObject): number {
  return compareText(b.systemData?.createdAt ?? '', a.systemData?.createdAt ?? '') || compareText(a.id, b.id);
}

export function isDefined<Value>(value: Value | undefined): value is Value {
  return value !== undefined;
}
