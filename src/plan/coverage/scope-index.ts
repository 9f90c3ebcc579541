// Where things are, over every body that any object has at any moment of a run. All strings are `idKey`s.
//
// A scope is *named* if an assignment stands there, leaves it out, or has an attachment there. Every other scope fares
// exactly as the nearest named one above it, so only named scopes are ever looked at.

import { selectorsOf } from '../../effective/selectors.js';
import { addTo, memoize } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { stableJson } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import type { Attachment } from '../../model/kinds/index.js';
import { isAssignment, isAttachment, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { Selector } from '../../model/kinds/kind.js';
import type { ScopeTree } from '../../model/scope-tree.js';

export class ScopeIndex {
  readonly tree: ScopeTree;
  /** Those of each assignment and its attachments, where it has any. Equal selectors are one object. */
  readonly selectors = new Map<string, Set<Selector>>();
  readonly #internedSelectors = new Map<string, Selector>();
  readonly #referrers = new Map<string, Set<string>>();
  readonly #assignmentsAt = new Map<string, string[]>();
  readonly #scopeOf = new Map<string, string>();
  readonly #attachments = new Map<string, Map<string, Set<string>>>();
  readonly #spellings = new Map<string, string>();
  readonly #namedBeneath = new Map<string, string[]>();
  readonly #namedBy = new Map<string, Set<string>>();
  readonly #naming = new Map<string, string[]>();
  readonly #alike = new Map<string, readonly string[]>();

  constructor(tree: ScopeTree, bodies: Iterable<PolicyObject>) {
    this.tree = tree;
    for (const body of bodies) this.#add(body);
  }

  get assignments(): string[] {
    return [...this.#scopeOf.keys()];
  }

  /** The sets and assignments that refer to a policy. */
  referrersOf(key: string): Iterable<string> {
    return this.#referrers.get(key) ?? [];
  }

  assignmentsAt(scope: string): readonly string[] {
    return this.#assignmentsAt.get(scope) ?? [];
  }

  /** The others at the scope of an assignment, and then those above it. */
  assignmentsOver(assignment: string): string[] {
    const lineage = this.tree.lineage(scopeOf(assignment));
    return lineage.flatMap((scope) => this.assignmentsAt(scope)).filter((other) => other !== assignment);
  }

  assignmentsNaming(scope: string): readonly string[] {
    return this.#naming.get(scope) ?? [];
  }

  attachmentsAlong(assignment: string, lineage: readonly string[]): string[] {
    const byScope = this.#attachments.get(assignment);
    const reaching: string[] = [];
    if (byScope === undefined) return reaching;
    for (const scope of lineage) for (const key of byScope.get(scope) ?? []) reaching.push(key);
    return reaching;
  }

  /** The scopes that an assignment names and reaches, at or below `top`. What it enforces changes only at these. */
  scopesNamedBy(assignment: string, top?: string): string[] {
    const [own, named] = [this.#scopeOf.get(assignment), this.#namedBy.get(assignment)];
    if (own === undefined || named === undefined) return [];
    const scopes =
      top === undefined ? [...named] : (this.#namedBeneath.get(top) ?? []).filter((each) => named.has(each));
    return scopes.filter((scope) => this.tree.lineage(scope).includes(own));
  }

  /** The nearest scope that an assignment names, at or above one that it reaches. */
  nearestNamedBy(assignment: string, scope: string): string {
    const named = this.#namedBy.get(assignment);
    return this.tree.lineage(scope).find((each) => named?.has(each)) ?? scope;
  }

  /** The named scopes where an assignment does as it does at `top`, which is one that it names. */
  scopesAlike(assignment: string, top: string): readonly string[] {
    const beneath = this.#namedBeneath.get(top) ?? [];
    if (beneath.length === 1 || this.#namedBy.get(assignment)?.size === 1) return beneath;
    return memoize(this.#alike, `${assignment} ${top}`, () =>
      beneath.filter((scope) => this.nearestNamedBy(assignment, scope) === top),
    );
  }

  spellingOf(scope: string): string {
    return this.#spellings.get(scope) ?? scope;
  }

  #add(body: PolicyObject): void {
    const key = idKey(body.id);
    if (isAttachment(body)) {
      const assignment = assignmentKeyOf(body);
      const byScope = memoize(this.#attachments, assignment, () => new Map());
      memoize(byScope, this.#name(scopeOf(body.id), assignment), () => new Set()).add(key);
      this.#addSelectors(body, assignment);
      return;
    }
    for (const id of referencesOf(body)) memoize(this.#referrers, idKey(id), () => new Set<string>()).add(key);
    if (!isAssignment(body)) return;
    this.#addSelectors(body, key);
    for (const excluded of body.properties.notScopes ?? []) this.#name(excluded, key);
    if (this.#scopeOf.has(key)) return;
    const scope = this.#name(scopeOf(body.id), key);
    this.#scopeOf.set(key, scope);
    addTo(this.#assignmentsAt, scope, key);
  }

  #addSelectors(body: Assignment | Attachment, assignment: string): void {
    for (const selector of selectorsOf(body)) {
      const interned = memoize(this.#internedSelectors, stableJson(selector), () => selector);
      memoize(this.selectors, assignment, () => new Set<Selector>()).add(interned);
    }
  }

  #name(spelling: string, assignment: string): string {
    const scope = idKey(spelling);
    const named = memoize(this.#namedBy, assignment, () => new Set<string>());
    if (!named.has(scope)) addTo(this.#naming, scope, assignment);
    named.add(scope);
    if (this.#spellings.has(scope)) return scope;
    this.#spellings.set(scope, spelling);
    for (const ancestor of this.tree.lineage(scope)) addTo(this.#namedBeneath, ancestor, scope);
    return scope;
  }
}
