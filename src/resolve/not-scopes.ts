import { addTo, compareText, groupBy, memoize, uniqueBy } from '../model/collections.js';
import type { ScopeName } from '../model/declared.js';
import type { DesiredObject, ExclusionPattern } from '../model/desired.js';
import { subjectOf } from '../model/diagnostics.js';
import { endsInType, idKey, nameOf, sameId, scopeLevel, subscriptionOf } from '../model/ids.js';
import { hashOf } from '../model/json.js';
import { MAX_NOT_SCOPES } from '../model/limits.js';
import { hasWildcard } from '../model/wildcard.js';
import { someOf } from '../model/wording.js';
import { isDefined, type ResolveContext } from './context.js';
import { doubtLostExclusions } from './missing-scopes.js';
import { isGroup, tidyId } from './scope-names.js';
import type { ScopedAssignment, Scopes, UnfoundScope } from './scopes.js';

const MAX_NAMED = 10;

/** Scopes, by the key of each scope above them. */
type ByAncestor = ReadonlyMap<string, readonly string[]>;

interface Expansion {
  readonly fits: (scope: string) => boolean;
  readonly beneath: ByAncestor;
}

export interface Exclusions extends Pick<DesiredObject, 'patterns'> {
  readonly notScopes: readonly string[];
}

export function patternOf({ text }: ScopeName, matches: readonly string[], isShared: boolean): ExclusionPattern {
  return { hash: hashOf(text.toLowerCase(), 12), matches, shared: isShared || undefined };
}

/** Works out each assignment's exclusions. */
export class NotScopes {
  readonly #context: ResolveContext;
  readonly #scopes: Scopes;
  /** The copies of each entry, by the key of their scope. */
  readonly #copies = new Map<string, ReadonlyMap<string, ScopedAssignment>>();
  readonly #expansions = new Map<string, Expansion>();
  readonly #sharedLiterals: ByAncestor;
  readonly #sharedPatterns: readonly ScopeName[];
  readonly #sharedUnfound: UnfoundScope[] = [];

  constructor(context: ResolveContext, scopes: Scopes, assignments: readonly ScopedAssignment[]) {
    this.#context = context;
    this.#scopes = scopes;
    for (const [entry, copies] of groupBy(assignments, entryOf)) {
      this.#copies.set(entry, new Map(copies.map((copy) => [idKey(copy.scope), copy])));
    }
    const { notScopes } = context.project.environment;
    this.#sharedPatterns = notScopes.filter(isPattern);
    const literals = notScopes.filter((name) => !isPattern(name)).flatMap((name) => this.#sharedLiteral(name));
    this.#sharedLiterals = this.#byAncestor(literals);
  }

  of(copy: ScopedAssignment, predecessors: readonly string[]): Exclusions | undefined {
    const { notScopes } = copy.declared;
    const unfound = [...this.#sharedUnfound];
    const own = notScopes
      .filter((name) => !isPattern(name))
      .map((name) => this.#idle(copy, name) ?? this.#literal(copy, name, unfound));
    const shared = this.#sharedLiterals.get(idKey(copy.scope)) ?? [];
    const deployed = [copy.id, ...predecessors].flatMap(
      (id) => this.#context.deployed('assignment', id)?.properties.notScopes ?? [],
    );
    const patterns = [...notScopes.filter(isPattern), ...this.#sharedPatterns];
    const matched = patterns.map((pattern) => this.#matches(copy.scope, pattern, deployed));
    if (!own.every(isDefined) || !matched.every(isDefined)) return undefined;
    const literal = uniqueBy([...own.flat(), ...shared], idKey);
    const all = uniqueBy([...literal, ...matched.flat().sort(compareText)], idKey);
    const room = MAX_NOT_SCOPES - literal.length;
    const fits = all.length <= MAX_NOT_SCOPES || room < 0;
    const wanted = fits ? all : [...literal, ...this.#withinLimit(copy, all.slice(literal.length), deployed, room)];
    const idle = patterns.filter(({ text }) => this.#expansions.get(text)?.beneath.size === 0);
    doubtLostExclusions(this.#context, copy, { wanted, deployed, idle, unfound: isGroup(copy.scope) ? unfound : [] });
    const sources = patterns.map((pattern, at) =>
      patternOf(pattern, matched[at] ?? [], this.#sharedPatterns.includes(pattern)),
    );
    return { notScopes: wanted, patterns: sources.length > 0 ? sources : undefined };
  }

  #sharedLiteral(name: ScopeName): string[] {
    const scope = this.#scopes.names.findExclusion(name);
    if (scope === undefined) return [];
    if (this.#scopes.isUnderRoot(scope)) return [scope];
    if (isGroup(scope)) return this.#scopes.names.unknown(name, scope) ?? [];
    return this.#leaveOut({ name, scope }, this.#scopes.root, this.#sharedUnfound);
  }

  /**
   * Azure holds entries that are no scope, or lie beside the assignment's. They exclude nothing, so one that it holds stays,
   * and one that an export has is not sent. Undefined for any other, which is judged as a slip would be.
   */
  #idle({ id, scope: own, declared }: ScopedAssignment, { text, position }: ScopeName): string[] | undefined {
    const { tree } = this.#context.live;
    const scope = tidyId(text);
    const isExported = declared.isExport && position.file === declared.origin.file;
    const isMalformed =
      /^\/(subscriptions|providers)\//i.test(scope) && scopeLevel(scope) === undefined && !endsInType(scope);
    const isPlaced = subscriptionOf(own) !== undefined || (tree.knows(scope) && tree.knows(own));
    // A subscription that has moved away from a group is dropped from the project's own entries.
    const cannotMove = isGroup(scope) || !isGroup(own);
    const isBeside = (isExported || cannotMove) && text.includes('/') && isPlaced && !tree.contains(own, scope);
    if (!isMalformed && !isBeside) return undefined;
    const held = this.#context
      .deployed('assignment', id)
      ?.properties.notScopes?.find((each) => sameId(tidyId(each), scope));
    if (held === undefined && !isExported) return undefined;
    const cause = isMalformed ? 'is not a scope' : `does not lie beneath ${nameOf(own)}`;
    const message = `"${text}" ${cause}, and excludes nothing. It is ${held ? 'kept, as Azure holds it' : 'left out'}.`;
    this.#context.diagnostics.warn(position, 'idle-exclusion', message, 'Correct it, or remove it from notScopes.');
    return held ? [held] : [];
  }

  #literal(copy: ScopedAssignment, name: ScopeName, unfound: UnfoundScope[]): string[] | undefined {
    const { tree, offline } = this.#context.live;
    const scope = this.#scopes.names.findExclusion(name);
    if (scope === undefined) return undefined;
    if (tree.contains(copy.scope, scope)) return [scope];
    const copies = this.#copies.get(entryOf(copy)) ?? new Map<string, ScopedAssignment>();
    if (tree.lineage(scope).some((above) => copies.has(above)) || (offline && copies.size > 1)) return [];
    if (offline) return [scope];
    if (isGroup(scope)) return tree.knows(scope) ? [scope] : this.#scopes.names.unknown(name, scope);
    // A subscription can move out from under a group at any time, but an entry that is new was never right.
    const wasDeployed = (each: ScopedAssignment): boolean =>
      isGroup(each.scope) && !!this.#context.deployed('assignment', each.id);
    const hasLeft = isGroup(copy.scope) && !this.#scopes.isUnderRoot(scope);
    return hasLeft || [...copies.values()].some(wasDeployed)
      ? this.#leaveOut({ name, scope }, copy.scope, unfound)
      : [scope];
  }

  #leaveOut({ name, scope }: UnfoundScope, above: string, unfound: UnfoundScope[]): string[] {
    unfound.push({ name, scope });
    const subscription = this.#scopes.describe(subscriptionOf(scope) ?? scope);
    const message = `${subscription} is gone, or is not under ${nameOf(above)}, so the exclusion "${name.text}" is skipped.`;
    this.#context.diagnostics.warn(
      name.position,
      'scope-skipped',
      message,
      'If that is for good, remove it from notScopes.',
    );
    return [];
  }

  #isBeneath(above: string, scope: string): boolean {
    return !sameId(above, scope) && this.#context.live.tree.contains(above, scope);
  }

  #matches(above: string, pattern: ScopeName, deployed: readonly string[]): string[] | undefined {
    const level = pattern.text.includes('/') ? scopeLevel(tidyId(pattern.text)) : 'managementGroup';
    if (level === undefined || level === 'resource') {
      const remedy =
        'Use * in management groups, subscriptions or resource groups: /subscriptions/*/resourceGroups/tmp-*.';
      return this.#context.diagnostics.error(
        pattern.position,
        'invalid-scope',
        `"${pattern.text}" cannot be expanded.`,
        remedy,
      );
    }
    if (this.#context.live.offline) return [];
    const groups = { what: 'resourceGroups', id: this.#scopes.root } as const;
    if (level === 'resourceGroup' && !this.#context.require(groups, 'the resource groups', pattern.position))
      return undefined;
    const { fits, beneath } = memoize(this.#expansions, pattern.text, () => this.#expand(pattern));
    const staying = deployed.filter((scope) => fits(scope) && this.#isBeneath(above, scope) && !this.#isGone(scope));
    return [...staying, ...(beneath.get(idKey(above)) ?? [])];
  }

  #expand(pattern: ScopeName): Expansion {
    const { tree, resources } = this.#context.live;
    const fits = this.#scopes.names.matcher(pattern);
    return { fits, beneath: this.#byAncestor([...tree.nodes, ...resources.values()].map(({ id }) => id).filter(fits)) };
  }

  #byAncestor(scopes: readonly string[]): ByAncestor {
    const beneath = new Map<string, string[]>();
    for (const scope of scopes)
      for (const above of this.#context.live.tree.lineage(scope).slice(1)) addTo(beneath, above, scope);
    return beneath;
  }

  /** Resource Graph lags, so only Resource Manager's word takes an exclusion away. */
  #isGone(scope: string): boolean {
    const { live, wants } = this.#context;
    if (live.tree.node(scope) || live.resources.has(idKey(scope))) return false;
    if (!this.#scopes.isInReach(scope)) return false;
    return wants.ask({ what: 'resource', id: scope })?.status === 'absent';
  }

  #withinLimit(
    { declared, scope, id }: ScopedAssignment,
    matched: string[],
    deployed: readonly string[],
    room: number,
  ): string[] {
    const held = new Set(deployed.map(idKey));
    const ranked = matched.toSorted((a, b) => Number(held.has(idKey(b))) - Number(held.has(idKey(a))));
    const rest = ranked.slice(room);
    const message =
      `Assignment "${declared.name}" at ${nameOf(scope)} would pass Azure's limit of ${MAX_NOT_SCOPES} exclusions, ` +
      `so ${rest.length} that match a wildcard are not excluded: ${someOf(rest, MAX_NAMED)}.`;
    const remedy = 'Exclude whole subscriptions or groups, assign at lower scopes, or use exemptions.';
    this.#context.diagnostics.warn(declared.origin, 'too-many-not-scopes', message, remedy, subjectOf(id));
    return ranked.slice(0, room).sort(compareText);
  }
}

function entryOf({ declared }: ScopedAssignment): string {
  return `${declared.origin.file} ${declared.name}`;
}

function isPattern(name: ScopeName): boolean {
  return hasWildcard(name.text);
}
