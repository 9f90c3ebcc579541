import { addTo, memoize } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { ScopeTree } from '../../model/scope-tree.js';

/** Where things are, over every body that any object has at any moment of the run. All strings are keys. */
export class Atlas {
  readonly tree: ScopeTree;
  readonly #referrers = new Map<string, Set<string>>();
  readonly #assignmentsAt = new Map<string, string[]>();
  readonly #scopes = new Map<string, string>();
  readonly #exemptions = new Map<string, Map<string, Set<string>>>();
  readonly #spellings = new Map<string, string>();
  readonly #pointsBeneath = new Map<string, string[]>();
  readonly #ownPoints = new Map<string, Set<string>>();
  readonly #governed = new Map<string, Map<string, readonly string[]>>();
  readonly #namers = new Map<string, string[]>();

  constructor(tree: ScopeTree, bodies: Iterable<PolicyObject>) {
    this.tree = tree;
    for (const body of bodies) this.#add(body);
  }

  get assignments(): string[] {
    return [...this.#scopes.keys()];
  }

  referrersOf(key: string): Iterable<string> {
    return this.#referrers.get(key) ?? [];
  }

  scopeOfAssignment(key: string): string | undefined {
    return this.#scopes.get(key);
  }

  assignmentsAt(scope: string): readonly string[] {
    return this.#assignmentsAt.get(scope) ?? [];
  }

  exemptionsAlong(assignment: string, lineage: readonly string[]): string[] {
    const byScope = this.#exemptions.get(assignment);
    const reaching: string[] = [];
    if (byScope === undefined) return reaching;
    for (const scope of lineage) for (const key of byScope.get(scope) ?? []) reaching.push(key);
    return reaching;
  }

  /** The scopes that some object names. Every other scope fares exactly as the nearest of these above it. */
  pointsAtOrBelow(scope: string): readonly string[] {
    return this.#pointsBeneath.get(scope) ?? [];
  }

  /** The scopes that an assignment or its exemptions name. Its own standing changes only at these. */
  ownPointsOf(assignment: string): ReadonlySet<string> {
    return this.#ownPoints.get(assignment) ?? new Set();
  }

  /** The nearest of an assignment's own points at or above a point that it reaches. It stands alike at both. */
  ownPointOver(assignment: string, point: string): string {
    const own = this.ownPointsOf(assignment);
    return this.tree.lineage(point).find((scope) => own.has(scope)) ?? point;
  }

  /** The points whose `ownPointOver` is `own`. */
  pointsGovernedBy(assignment: string, own: string): readonly string[] {
    const beneath = this.pointsAtOrBelow(own);
    if (beneath.length === 1 || this.ownPointsOf(assignment).size === 1) return beneath;
    const byOwn = memoize(this.#governed, assignment, () => new Map<string, readonly string[]>());
    return memoize(byOwn, own, () => beneath.filter((point) => this.ownPointOver(assignment, point) === own));
  }

  /** The assignments that have a point among their own. */
  assignmentsNaming(point: string): readonly string[] {
    return this.#namers.get(point) ?? [];
  }

  spellingOf(point: string): string {
    return this.#spellings.get(point) ?? point;
  }

  #add(body: PolicyObject): void {
    const key = idKey(body.id);
    if (body.kind === 'exemption') {
      const assignment = idKey(body.properties.policyAssignmentId);
      const byScope = memoize(this.#exemptions, assignment, () => new Map());
      memoize(byScope, this.#point(scopeOf(body.id), assignment), () => new Set()).add(key);
      return;
    }
    for (const id of referencesOf(body)) memoize(this.#referrers, idKey(id), () => new Set<string>()).add(key);
    if (body.kind !== 'assignment') return;
    for (const excluded of body.properties.notScopes ?? []) this.#point(excluded, key);
    if (this.#scopes.has(key)) return;
    const scope = this.#point(scopeOf(body.id), key);
    this.#scopes.set(key, scope);
    addTo(this.#assignmentsAt, scope, key);
  }

  #point(scope: string, assignment: string): string {
    const point = idKey(scope);
    const own = memoize(this.#ownPoints, assignment, () => new Set<string>());
    if (!own.has(point)) addTo(this.#namers, point, assignment);
    own.add(point);
    if (this.#spellings.has(point)) return point;
    this.#spellings.set(point, scope);
    for (const ancestor of this.tree.lineage(point)) addTo(this.#pointsBeneath, ancestor, point);
    return point;
  }
}
