import { idKey, isBuiltIn, subscriptionOf } from '../../model/ids.js';
import { addressOf } from '../address.js';
import {
  type Assignment,
  type Body,
  type Enrollment,
  type Exemption,
  type Policy,
  type TreeNode,
  TYPES,
  typeOf,
} from '../bodies.js';
import { byNewest, fitsPin, versionOf } from '../versions.js';
import type { BuiltInVersions } from './built-ins.js';
import { type Consistency, indexKey, type Store } from './store.js';

/** The body that a pin selects. `exact` is false when the version is listed but only a newer body is known. */
export interface Pinned {
  readonly policy: Policy;
  readonly version: string;
  readonly exact: boolean;
}

/** The tenant as one sort of read shows it. */
export class TenantView {
  readonly #store: Store;
  readonly #builtIns: BuiltInVersions;
  readonly #consistency: Consistency;

  constructor(store: Store, builtIns: BuiltInVersions, consistency: Consistency) {
    this.#store = store;
    this.#builtIns = builtIns;
    this.#consistency = consistency;
  }

  get<T extends Body = Body>(id: string): T | undefined {
    return (this.#store.get(id, this.#consistency) ?? this.#builtIns.bodiesOf(id)[0]) as T | undefined;
  }

  list<T extends Body = Body>(index: string): T[] {
    return this.#store.list(index, this.#consistency) as T[];
  }

  all(): Body[] {
    return this.#store.all(this.#consistency);
  }

  referrers<T extends Body = Body>(target: string): T[] {
    return this.#store.referrers(target, this.#consistency) as T[];
  }

  /** The keys of a scope and of everything above it, nearest first. */
  chain(scope: string): string[] {
    const keys: string[] = [];
    for (let key = idKey(scope); key !== ''; ) {
      keys.push(key);
      const { type, parent } = addressOf(key);
      const inTree = type === TYPES.group || type === TYPES.subscription;
      key = inTree ? idKey(this.get<TreeNode>(key)?.properties.parent ?? '') : parent;
    }
    return keys;
  }

  /** Whether `scope` is `upper` or beneath it. The tenant's own scope is above everything. */
  covers(upper: string, scope: string): boolean {
    return upper === '' || this.chain(scope).includes(idKey(upper));
  }

  /** The objects of a type at a scope and above it. */
  atAndAbove<T extends Body = Body>(type: string, scope: string): T[] {
    return this.chain(scope).flatMap((key) => this.list<T>(indexKey.at(type, key)));
  }

  /** The groups and subscriptions beneath a management group, each before its own children. */
  descendants(group: string): TreeNode[] {
    return this.children(group).flatMap((child) => [child, ...this.descendants(child.id)]);
  }

  children(group: string): TreeNode[] {
    const inTree = (body: Body): boolean => typeOf(body) === TYPES.group || typeOf(body) === TYPES.subscription;
    return this.referrers<TreeNode>(group).filter(inTree);
  }

  /** The subscriptions that a scope holds or lies in. */
  subscriptionsOf(scope: string): string[] {
    const own = subscriptionOf(scope);
    return own ? [own] : this.descendants(scope).flatMap((node) => subscriptionOf(node.id) ?? []);
  }

  /** Every known body of a definition or set, newest first. */
  bodiesOf(id: string): readonly Policy[] {
    if (isBuiltIn(id)) return this.#builtIns.bodiesOf(id);
    const newest = this.get<Policy>(id);
    if (newest === undefined) return [];
    const older = this.list<Policy>(indexKey.at(`${typeOf(newest)}/versions`, id));
    return [newest, ...older.sort((a, b) => byNewest(versionOf(a), versionOf(b)))];
  }

  pinned(id: string, pin: string | undefined): Pinned | undefined {
    const bodies = this.bodiesOf(id);
    const policy = bodies.find((body) => !pin || fitsPin(versionOf(body), pin));
    if (policy) return { policy, version: versionOf(policy), exact: true };
    const [newest] = bodies;
    const version = newest?.properties.versions?.find((listed) => fitsPin(listed, pin ?? ''));
    return newest && version ? { policy: newest, version: version.toLowerCase(), exact: false } : undefined;
  }

  /** An enrollment is made to one instance of its assignment (the REST spec). */
  isEnrolled({ properties }: Enrollment): boolean {
    const assignment = this.get<Assignment>(properties.policyAssignmentId ?? '');
    return assignment !== undefined && assignment.properties.instanceId === properties.policyAssignmentInstanceId;
  }

  /** Assumed: an exemption does not apply to an assignment that was created after it was last written. */
  isAttached(exemption: Exemption): boolean {
    const assignment = this.get<Assignment>(exemption.properties.policyAssignmentId ?? '');
    if (assignment === undefined) return false;
    return !(
      Date.parse(exemption.systemData?.lastModifiedAt ?? '') < Date.parse(assignment.systemData?.createdAt ?? '')
    );
  }
}
