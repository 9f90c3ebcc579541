// Where things are, over every body that any object has at any moment of a run. All strings are `idKey`s.
//
// A scope is *named* if an assignment stands there, leaves it out, or has an attachment there. Every other scope fares
// exactly as the nearest named one above it, so only named scopes are ever looked at.

import { selectorsOf } from '../../effective/selectors.js';
import { addTo, memoize, newMap } from '../../model/collections.js';
import { idKey, scopeKeyOf, scopeOf } from '../../model/ids.js';
import { stableJson } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import type { Attachment } from '../../model/kinds/index.js';
import { isAssignment, isAttachment, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { Selector } from '../../model/kinds/kind.js';
import type { ScopeTree } from '../../model/scope-tree.js';

/** A scope that one assignment names. */
export interface NamedScope {
  readonly scope: string;
  /** The attachments on the assignment that stand here. */
  attachments: readonly string[];
  /** The nearest above it that the assignment names. */
  above: NamedScope | undefined;
  /** Whether it lies at or below the assignment's own. */
  isReached: boolean;
}

const NONE: readonly string[] = [];

export class ScopeIndex {
  readonly tree: ScopeTree;
  /** Those of each assignment and its attachments, where it has any. Equal selectors are one object. */
  readonly selectors = new Map<string, Set<Selector>>();
  readonly #internedSelectors = new Map<string, Selector>();
  readonly #referrers = new Map<string, Set<string>>();
  readonly #assignmentsAt = new Map<string, string[]>();
  readonly #scopeOf = new Map<string, string>();
  readonly #spellings = new Map<string, string>();
  readonly #namedBeneath = new Map<string, string[]>();
  readonly #namedBy = new Map<string, Map<string, NamedScope>>();
  readonly #naming = new Map<string, string[]>();
  readonly #alike = new Map<string, readonly string[]>();

  constructor(tree: ScopeTree, bodies: Iterable<PolicyObject>) {
    this.tree = tree;
    for (const body of bodies) this.#add(body);
    for (const [assignment, named] of this.#namedBy) this.#link(named, this.#scopeOf.get(assignment));
  }

  get assignments(): string[] {
    return [...this.#scopeOf.keys()];
  }

  /** The sets and assignments that refer to a policy. */
  referrersOf(key: string): Iterable<string> {
    return this.#referrers.get(key) ?? NONE;
  }

  assignmentsAt(scope: string): readonly string[] {
    return this.#assignmentsAt.get(scope) ?? NONE;
  }

  /** The first of the others that passes a test: at the scope of an assignment, or else above it. */
  findAssignmentOver(assignment: string, passes: (other: string) => boolean): string | undefined {
    for (const scope of this.tree.lineage(scopeKeyOf(assignment)))
      for (const other of this.assignmentsAt(scope)) if (other !== assignment && passes(other)) return other;
    return undefined;
  }

  assignmentsNaming(scope: string): readonly string[] {
    return this.#naming.get(scope) ?? [];
  }

  /** The scopes that an assignment names and reaches, at or below `top`. What it enforces changes only at these. */
  scopesNamedBy(assignment: string, top?: string): string[] {
    const named = this.#namedBy.get(assignment);
    const scopes: string[] = [];
    if (named === undefined) return scopes;
    for (const scope of top === undefined ? named.keys() : (this.#namedBeneath.get(top) ?? NONE))
      if (named.get(scope)?.isReached) scopes.push(scope);
    return scopes;
  }

  /** The nearest scope that an assignment names, at or above one that it reaches. */
  nearestNamedBy(assignment: string, scope: string): string {
    return this.namedOver(assignment, scope)?.scope ?? scope;
  }

  /** The same, with its attachments and those above. */
  namedOver(assignment: string, scope: string): NamedScope | undefined {
    const named = this.#namedBy.get(assignment);
    return named && (named.get(scope) ?? nearestIn(named, this.tree.lineage(scope), 0));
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
      const named = this.#namedBy.get(assignment)?.get(scopeKeyOf(key)) ?? this.#name(scopeOf(body.id), assignment);
      if (!named.attachments.includes(key)) named.attachments = named.attachments.concat(key);
      this.#addSelectors(body, assignment);
      return;
    }
    for (const id of referencesOf(body)) memoize(this.#referrers, idKey(id), () => new Set<string>()).add(key);
    if (!isAssignment(body)) return;
    this.#addSelectors(body, key);
    for (const excluded of body.properties.notScopes ?? []) this.#name(excluded, key);
    if (this.#scopeOf.has(key)) return;
    const { scope } = this.#name(scopeOf(body.id), key);
    this.#scopeOf.set(key, scope);
    addTo(this.#assignmentsAt, scope, key);
  }

  #addSelectors(body: Assignment | Attachment, assignment: string): void {
    for (const selector of selectorsOf(body)) {
      const interned = memoize(this.#internedSelectors, stableJson(selector), () => selector);
      memoize(this.selectors, assignment, () => new Set<Selector>()).add(interned);
    }
  }

  #name(spelling: string, assignment: string): NamedScope {
    const scope = idKey(spelling);
    return memoize(memoize(this.#namedBy, assignment, newMap<string, NamedScope>), scope, () => {
      addTo(this.#naming, scope, assignment);
      if (!this.#spellings.has(scope)) {
        this.#spellings.set(scope, spelling);
        for (const ancestor of this.tree.lineage(scope)) addTo(this.#namedBeneath, ancestor, scope);
      }
      return { scope, attachments: NONE, above: undefined, isReached: false };
    });
  }

  /** `own` is the scope of the assignment, if that ever exists. */
  #link(named: ReadonlyMap<string, NamedScope>, own: string | undefined): void {
    for (const each of named.values()) {
      const lineage = this.tree.lineage(each.scope);
      each.above = nearestIn(named, lineage, 1);
      each.isReached = own !== undefined && lineage.includes(own);
    }
  }
}

function nearestIn(
  named: ReadonlyMap<string, NamedScope>,
  lineage: readonly string[],
  from: number,
): NamedScope | undefined {
  for (let at = from; at < lineage.length; at++) {
    const found = named.get(lineage[at] as string);
    if (found) return found;
  }
  return undefined;
}
