// The policy objects of a tenant at one moment: before a run, after it, or in between.

import { groupBy, memoize } from '../model/collections.js';
import { idKey, scopeKeyOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { type Enrollment, isInForce } from '../model/kinds/enrollment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import {
  type Attachment,
  isAssignment,
  isAttachment,
  isEnrollment,
  isExemption,
  isPolicy,
  type PolicyObject,
} from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { type BuiltIns, createPolicyLookup, type PolicyLookup, type PolicyMatch } from '../model/policy-lookup.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { type EffectiveRules, effectiveRules, inputsKey, regionKey } from './rules.js';

/** What a reference can point at. */
export interface ObjectLookup {
  get(key: string): PolicyObject | undefined;
  /** It is another function whenever a definition or set has changed, so it can key what follows from them. */
  readonly findPolicy: PolicyLookup;
}

/** What is needed here of one of a plan's steps. */
interface PlannedStep {
  readonly action: string;
  readonly objectId?: string;
  readonly body?: PolicyObject;
}

type Tenant = Pick<Live, 'objects' | 'tree' | 'builtIns'>;

/** Never changes. All keys are `idKey`s. */
export class TenantState implements ObjectLookup {
  readonly objects: ReadonlyMap<string, PolicyObject>;
  readonly tree: ScopeTree;
  readonly builtIns: BuiltIns;
  readonly findPolicy: PolicyLookup;
  readonly #rules = new Map<string, EffectiveRules>();
  #attachments: ReadonlyMap<string, ReadonlyMap<string, readonly Attachment[]>> | undefined;

  constructor({ objects, tree, builtIns }: Tenant) {
    this.objects = objects;
    this.tree = tree;
    this.builtIns = builtIns;
    const [find, found] = [
      createPolicyLookup((key) => objects.get(key), builtIns),
      new Map<string, PolicyMatch | undefined>(),
    ];
    this.findPolicy = (id, pin) => memoize(found, pin ? `${pin} ${id}` : id, () => find(id, pin));
  }

  get(key: string): PolicyObject | undefined {
    return this.objects.get(key);
  }

  assignment(key: string): Assignment | undefined {
    const object = this.objects.get(key);
    return isAssignment(object) ? object : undefined;
  }

  get assignments(): Assignment[] {
    return [...this.objects.values()].filter(isAssignment);
  }

  get exemptions(): Exemption[] {
    return [...this.objects.values()].filter(isExemption);
  }

  /** Those in force: their assignment exists, has the mode Enroll, and is the instance that they were made to. */
  get enrollments(): Enrollment[] {
    return [...this.objects.values()]
      .filter(isEnrollment)
      .filter((each) => isInForce(each, this.assignment(assignmentKeyOf(each))));
  }

  /** A write with no body deletes. */
  with(writes: Iterable<readonly [string, PolicyObject | undefined]>): TenantState {
    const objects = new Map(this.objects);
    for (const [key, body] of writes) {
      if (body) objects.set(key, body);
      else objects.delete(key);
    }
    return new TenantState({ ...this, objects });
  }

  /** Once a plan's steps have run. */
  after(steps: readonly PlannedStep[]): TenantState {
    const onObjects = steps.filter(({ action }) => action === 'write' || action === 'delete');
    return this.with(onObjects.map(({ objectId = '', body }) => [idKey(objectId), body]));
  }

  /** One policy is often assigned alike at many scopes, and a set may have hundreds of members, so this is shared. */
  rulesOf(assignment: Assignment, location?: string): EffectiveRules {
    const key = `${regionKey(assignment.properties, location)} ${inputsKey(assignment)}`;
    return memoize(this.#rules, key, () => effectiveRules(assignment, this.findPolicy, location));
  }

  /** The exemptions from an assignment at or above a scope, expired ones too. */
  exemptionsOver(assignment: string, scope: string): Exemption[] {
    return this.#attachmentsOver(assignment, scope).filter(isExemption);
  }

  /** The enrollments in an assignment that are in force at or above a scope. */
  enrollmentsOver(assignment: Assignment, scope: string): Enrollment[] {
    return this.#attachmentsOver(idKey(assignment.id), scope)
      .filter(isEnrollment)
      .filter((each) => isInForce(each, assignment));
  }

  #attachmentsOver(assignment: string, scope: string): Attachment[] {
    const byScope = (attachments: Attachment[]) => groupBy(attachments, ({ id }) => scopeKeyOf(id));
    this.#attachments ??= new Map(
      [...groupBy([...this.objects.values()].filter(isAttachment), assignmentKeyOf)].map(([key, own]) => [
        key,
        byScope(own),
      ]),
    );
    const own = this.#attachments.get(assignment);
    return own ? this.tree.lineage(scope).flatMap((key) => own.get(key) ?? []) : [];
  }
}

/** A state that writes are tried on. */
export class TrialState implements ObjectLookup {
  findPolicy: PolicyLookup;
  readonly #base: ObjectLookup;
  readonly #builtIns: BuiltIns;
  /** Null for what has been deleted. */
  readonly #written = new Map<string, PolicyObject | null>();

  constructor(base: ObjectLookup, builtIns: BuiltIns) {
    this.#base = base;
    this.#builtIns = builtIns;
    this.findPolicy = base.findPolicy;
  }

  get(key: string): PolicyObject | undefined {
    const written = this.#written.get(key);
    return written === undefined ? this.#base.get(key) : (written ?? undefined);
  }

  /** Stores a body, or with none deletes the object. */
  set(key: string, body: PolicyObject | undefined): void {
    if (isPolicy(body ?? this.get(key))) this.findPolicy = createPolicyLookup((each) => this.get(each), this.#builtIns);
    this.#written.set(key, body ?? null);
  }
}
