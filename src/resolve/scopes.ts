import { memoize } from '../model/collections.js';
import type { Declaration, DeclaredAssignment, DeclaredAttachment, ScopeName } from '../model/declared.js';
import { exemptionsOf, type Position } from '../model/diagnostics.js';
import { idKey, nameOf, objectId, type PolicyKind, sameId, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { isAttachment } from '../model/kinds/index.js';
import { isDenied, type ReadOutcome } from '../model/live.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { hasWildcard } from '../model/wildcard.js';
import { flatMapEach, type Work } from '../model/work.js';
import type { ResolveContext } from './context.js';
import { isGroup, ScopeNames } from './scope-names.js';

/** A declaration and its ID. One that is not `writable` is left out, and its live object stays. */
export interface Scoped<Declaration> {
  readonly declared: Declaration;
  readonly id: string;
  readonly scope: string;
  readonly writable: boolean;
}

/** An entry with several scopes gives one of these for each. */
export type ScopedAssignment = Scoped<DeclaredAssignment>;
export type ScopedAttachment = Scoped<DeclaredAttachment>;

/** An exclusion as it is written, and the scope that it would be. */
export interface UnfoundScope {
  readonly name: ScopeName;
  readonly scope: string;
}

const GONE_CODES =
  /^(Subscription|ResourceGroup|ParentResource|Resource)NotFound$|DisabledSubscription$|^DisallowedOperation$/i;

/** Decides where objects may be written. */
export class Scopes {
  readonly names: ScopeNames;
  readonly root: string;
  /** The scopes that the files name and that take no writes, by `idKey`. */
  readonly skipped = new Map<string, { readonly scope: string; readonly at: Position; readonly ids: string[] }>();
  /** The subscriptions in `excludeScopes` that the tree lacks. */
  readonly unfoundExclusions: UnfoundScope[] = [];
  /** Those in `excludeScopes`, which the tree cannot vouch for. */
  readonly excludedResourceGroups: UnfoundScope[] = [];
  readonly #context: ResolveContext;
  readonly #tree: ScopeTree;
  readonly #excluded = new Set<string>();
  readonly #excludedPatterns: ((scope: string) => boolean)[] = [];
  readonly #occupied: ReadonlySet<string>;
  readonly #writable = new Map<string, boolean>();

  constructor(context: ResolveContext) {
    this.#context = context;
    this.#tree = context.live.tree;
    this.root = context.project.environment.root;
    this.names = new ScopeNames(context);
    this.#occupied = new Set([...context.live.objects.keys()].map(scopeOf));
    for (const name of context.project.environment.excludeScopes) this.#exclude(name);
  }

  /** Gives each declaration its ID, and asks for the list that shows its live copy. */
  withIds<Declared extends Declaration>(kind: PolicyKind, declarations: readonly Declared[]): Work<Scoped<Declared>[]> {
    return flatMapEach(declarations, (declared) => {
      const names = [declared.name, ...(kind === 'exemption' ? (exemptionsOf(declared.name).names ?? []) : [])];
      const found = this.#context.diagnostics.about(
        () => (declared.scope ? this.names.find(declared.scope) : this.root),
        () => ({ kind, names, undeclared: true }),
      );
      if (found === undefined) return [{ declared, id: '', scope: '', writable: false }];
      const scope = this.#tree.node(found)?.id ?? found;
      const id = objectId(kind, scope, declared.name);
      if (!this.#context.declare(kind, id, declared.origin)) return [];
      const name = declared.scope ?? { text: scope, position: declared.origin };
      const writable = memoize(this.#writable, `${kind} ${scope}`, () => this.#isWritable(kind, scope, name));
      if (!writable) {
        this.#context.keepLive(id);
        (this.skipped.get(idKey(scope)) ?? this.skipped.get(idKey(subscriptionOf(scope) ?? '')))?.ids.push(id);
      }
      return [{ declared, id, scope, writable }];
    });
  }

  /** The excluded scope that holds this one, if any. */
  exclusionOf(scope: string): string | undefined {
    if (this.#excluded.size + this.#excludedPatterns.length === 0) return undefined;
    const isExcluded = (key: string): boolean =>
      this.#excluded.has(key) || this.#excludedPatterns.some((fits) => fits(key));
    return this.#tree.lineage(scope).findLast(isExcluded);
  }

  isDisabled(scope: string): boolean {
    return this.#tree.node(subscriptionOf(scope) ?? scope)?.disabled === true;
  }

  /** Whether a run may act on a scope, as far as the tree shows. */
  isInReach(scope: string): boolean {
    return this.isUnderRoot(scope) && !this.isDisabled(scope) && this.exclusionOf(scope) === undefined;
  }

  isUnderRoot(scope: string): boolean {
    return this.mayContain(this.root, scope);
  }

  /** Whether `scope` is at or below `ancestor` or, offline, could be. */
  mayContain(ancestor: string, scope: string): boolean {
    if (this.#tree.contains(ancestor, scope)) return true;
    return this.#context.live.offline && isGroup(ancestor) && !sameId(scope, this.root);
  }

  /** The candidate nearest at or above a scope, given candidates by the key of their own. */
  nearestAbove<Candidate>(
    scope: string,
    candidates: ReadonlyMap<string, Candidate> | undefined,
  ): Candidate | undefined {
    if (candidates === undefined) return undefined;
    const key = this.#tree.lineage(scope).find((above) => candidates.has(above));
    if (key !== undefined || !this.#context.live.offline) return candidates.get(key ?? '');
    for (const [above, candidate] of candidates) if (this.mayContain(above, scope)) return candidate;
    return undefined;
  }

  /** The scopes from this one up to the highest known group, nearest first. */
  upwardsFrom(scope: string): string[] {
    return this.#tree
      .lineage(scope)
      .filter((key) => key !== '')
      .map((key) => this.#tree.node(key)?.id ?? key);
  }

  /** Lists a kind at each of these scopes. Having no right above the root is no fault: those scopes are `denied`. */
  listAll(kind: PolicyKind, scopes: readonly string[], at: Position): { denied: string[] } | undefined {
    const denied: string[] = [];
    const answered = scopes.map((id) => {
      const outcome = this.#context.wants.ask({ what: 'list', kind, id });
      if (outcome?.status !== 'failed') return outcome !== undefined;
      const isFault = this.isUnderRoot(id) || !isDenied(outcome);
      if (isFault) return this.#context.readFailed(outcome, `the ${kind}s at ${id}`, at);
      return denied.push(id) > 0;
    });
    return answered.every(Boolean) ? { denied } : undefined;
  }

  describe(scope: string): string {
    const displayName = this.#tree.node(scope)?.displayName;
    if (isGroup(scope)) return `Management group ${nameOf(scope)}`;
    if (scopeLevel(scope) !== 'subscription') return scope;
    return `Subscription ${nameOf(scope)}${displayName ? ` (${displayName})` : ''}`;
  }

  #skip(scope: string, at: Position): false {
    this.#context.keep('scopes', scope);
    memoize(this.skipped, idKey(scope), () => ({ scope, at, ids: [] }));
    return false;
  }

  #exclude(name: ScopeName): void {
    if (hasWildcard(name.text)) {
      const fits = this.names.matcher(name);
      this.#excludedPatterns.push(fits);
      const subscription = subscriptionOf(name.text);
      const isJudged = subscription && !hasWildcard(subscription) && !this.#context.live.offline;
      if (isJudged && !this.#tree.knows(subscription)) this.unfoundExclusions.push({ name, scope: subscription });
      for (const node of this.#tree.nodes) if (fits(node.id)) this.#context.keep('scopes', node.id);
      return;
    }
    const scope = this.names.find(name);
    if (scope === undefined) return;
    if (!this.#context.live.offline && !this.#tree.knows(scope)) {
      if (isGroup(scope)) this.names.unknown(name, scope);
      else this.unfoundExclusions.push({ name, scope });
    } else if (scopeLevel(scope) === 'resourceGroup') this.excludedResourceGroups.push({ name, scope });
    this.#excluded.add(idKey(scope));
    this.#context.keep('scopes', scope);
  }

  #isWritable(kind: PolicyKind, scope: string, name: ScopeName): boolean {
    const exclusion = this.exclusionOf(scope);
    if (exclusion !== undefined) {
      const message = `${this.describe(exclusion)} is in excludeScopes, so nothing is written there.`;
      this.#context.diagnostics.note(name.position, 'scope-excluded', message);
      return this.#context.keep('scopes', exclusion) ?? false;
    }
    if (!this.isUnderRoot(scope)) return this.#refuseOutside(scope, name);
    if (this.isDisabled(scope)) return this.#skip(subscriptionOf(scope) ?? scope, name.position);
    return this.#context.live.offline || this.#exists(kind, scope, name.position);
  }

  #refuseOutside(scope: string, name: ScopeName): false {
    const subscription = subscriptionOf(scope);
    if (subscription !== undefined && isGroup(this.root)) return this.#skip(subscription, name.position);
    if (subscription === undefined && !this.#context.live.offline && !this.#tree.knows(scope)) {
      return this.names.unknown(name, scope) ?? false;
    }
    const message = `${this.describe(scope)} is outside the root, ${this.root}. Only role grants are written there.`;
    return (
      this.#context.diagnostics.error(name.position, 'outside-root', message, 'Name a scope at or below the root.') ??
      false
    );
  }

  #exists(kind: PolicyKind, scope: string, at: Position): boolean {
    const listed: readonly PolicyKind[] = isAttachment({ kind }) ? [kind, 'assignment'] : [kind];
    const lists = listed.map((each) => this.#context.wants.ask({ what: 'list', kind: each, id: scope }));
    if (!lists.every((outcome) => this.#accept(outcome, `the policy objects at ${scope}`, scope, at))) return false;
    // An object that is listed there proves the scope, which spares a request for each on every later plan.
    if (this.#tree.node(scope) || this.#occupied.has(idKey(scope))) return true;
    if (!this.#context.conventions.checksResourceScopes && scopeLevel(scope) === 'resource') return true;
    return this.#accept(this.#context.wants.ask({ what: 'resource', id: scope }), scope, scope, at);
  }

  #accept(outcome: ReadOutcome | undefined, what: string, scope: string, at: Position): boolean {
    if (outcome === undefined || outcome.status === 'found') return outcome !== undefined;
    if (outcome.status === 'failed' && !GONE_CODES.test(outcome.code)) {
      return this.#context.readFailed(outcome, what, at) ?? false;
    }
    if (!isGroup(scope)) return this.#skip(scope, at);
    return this.names.unknown({ text: scope, position: at }, scope) ?? false;
  }
}
