import { groupBy, memoize } from '../model/collections.js';
import type { DeclaredProject, PolicyName } from '../model/declared.js';
import type { Position } from '../model/diagnostics.js';
import { idKey, isBuiltIn, isGuid, nameOf, objectId, parseObjectId, scopeOf, TENANT_SCOPE } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { isDenied, type Read, readOf } from '../model/live.js';
import { didYouMean } from '../model/nearest.js';
import type { BuiltInSummary } from '../model/policy-lookup.js';
import { isTwin } from '../model/stamp.js';
import { fitsPattern, hasWildcard } from '../model/wildcard.js';
import { someOf } from '../model/wording.js';
import type { ResolveContext } from './context.js';
import { tidyId } from './scope-names.js';
import type { Scoped, Scopes } from './scopes.js';

type OwnPolicy = Scoped<{ readonly name: string; readonly properties: { readonly displayName?: string } }>;

/** Where a policy is named, and the scope of the set or assignment that names it. */
interface PolicyUse {
  readonly scope: string;
  readonly at: Position;
  readonly pin?: string;
}

/** A place to look gives an ID, `NOT_HERE` to go on to the next, or undefined to stop. */
const NOT_HERE = Symbol('not here');
type Match = string | typeof NOT_HERE | undefined;

const ALL_BUILT_INS = { what: 'builtIns', id: '' } as const;
const MAX_NAMES_SHOWN = 10;

/** Finds policies by name: in the project, then at the root and its ancestors, then among the built-ins. */
export class PolicyNames {
  readonly #context: ResolveContext;
  readonly #scopes: Scopes;
  /** By kind, then lower-case name, then the key of the scope. */
  readonly #own: Readonly<Record<Policy['kind'], ReadonlyMap<string, ReadonlyMap<string, OwnPolicy>>>>;
  readonly #unchecked = new Map<string, Position>();
  readonly #remedies = new Map<string, string>();
  #summariesByName: ReadonlyMap<string, readonly BuiltInSummary[]> | undefined;

  constructor(context: ResolveContext, scopes: Scopes, own: Readonly<Record<Policy['kind'], readonly OwnPolicy[]>>) {
    this.#context = context;
    this.#scopes = scopes;
    this.#own = { definition: byNameAndScope(own.definition), set: byNameAndScope(own.set) };
  }

  /** The policy's ID. Offline it may be one that the lookup lacks. */
  find(name: PolicyName, use: PolicyUse): string | undefined {
    if (parseObjectId(tidyId(name.text))) return this.#byId(name, use);
    const places = this.#context.live.offline
      ? [this.#inProject, this.#amongKnownBuiltIns, this.#byOwnDisplayName]
      : [this.#inProject, this.#aboveOrBuiltIn, this.#byDisplayName, this.#byOwnDisplayName, this.#byGet];
    for (const place of places) {
      const match = place.call(this, name, use);
      if (match !== NOT_HERE) return match;
    }
    return this.#missing(name, use);
  }

  /** The IDs of the definitions that fit a pattern, from the first of the three places that has any. */
  matching(pattern: string, use: PolicyUse): string[] | undefined {
    const { live } = this.#context;
    const own = [...this.#own.definition].filter(([name]) => fitsPattern(pattern, name));
    const visible = own.flatMap(([, byScope]) => this.#scopes.nearestAbove(use.scope, byScope) ?? []);
    if (visible.length > 0) return visible.every(({ id }) => this.#ready(id)) ? visible.map(({ id }) => id) : undefined;
    const above = this.#scopes.upwardsFrom(this.#scopes.root);
    const reads = [this.#scopes.listAll('definition', above, use.at), this.#readBuiltIns(use.at)];
    if (!live.offline && !reads.every(Boolean)) return undefined;
    const inherited = this.#inherited('definition').filter((name) => fitsPattern(pattern, name));
    if (inherited.length > 0)
      return inherited.flatMap((text) => this.#storedAt(above, { kind: 'definition', text }) ?? []);
    return live.builtIns.summaries
      .filter(
        ({ kind, deprecated, displayName }) =>
          kind === 'definition' && !deprecated && fitsPattern(pattern, displayName),
      )
      .map(({ name }) => objectId('definition', TENANT_SCOPE, name));
  }

  /** The lower-case names of the built-ins that have this display name. */
  builtInsTitled(text: string, at: Position): string[] | undefined {
    if (isGuid(text) || this.isOwn(text)) return [];
    if (!this.#readBuiltIns(at) && !this.#context.live.offline) return undefined;
    return this.#summariesNamed(text).map(({ name }) => name.toLowerCase());
  }

  isOwn(name: string): boolean {
    return this.#own.definition.has(name.toLowerCase()) || this.#own.set.has(name.toLowerCase());
  }

  reportUnchecked(): void {
    const [first] = this.#unchecked.values();
    const names = [...this.#unchecked.keys()];
    const message = `Policies that are not known offline are unchecked: ${someOf(names, MAX_NAMES_SHOWN)}.`;
    const remedy = 'Run `edict plan`, or pass --built-ins DIR for built-ins.';
    if (first) this.#context.diagnostics.note(first, 'unchecked-policy', message, remedy);
  }

  #ready(id: string): string | undefined {
    return this.#context.desired.get(idKey(id))?.object.id;
  }

  #inProject({ kind, text }: PolicyName, use: PolicyUse): Match {
    const byScope = this.#own[kind].get(text.toLowerCase());
    const own = this.#scopes.nearestAbove(use.scope, byScope);
    return own ? this.#ready(own.id) : NOT_HERE;
  }

  #byOwnDisplayName({ kind, text }: PolicyName, use: PolicyUse): Match {
    const [only, ...others] = [...this.#own[kind].values()]
      .flatMap((byScope) => this.#scopes.nearestAbove(use.scope, byScope) ?? [])
      .filter(({ declared }) => sameText(declared.properties.displayName, text));
    if (only === undefined || others.length === 0) return only ? this.#ready(only.id) : NOT_HERE;
    const names = someOf([only, ...others].map(({ id }) => nameOf(id)));
    return this.#context.diagnostics.error(
      use.at,
      'ambiguous-policy',
      `"${text}" is the display name of ${names}.`,
      'Give its name.',
    );
  }

  #amongKnownBuiltIns(name: PolicyName, use: PolicyUse): Match {
    const id = objectId(name.kind, TENANT_SCOPE, name.text);
    return this.#context.findPolicy(id)?.policy.id ?? this.#byDisplayName(name, use);
  }

  #aboveOrBuiltIn(name: PolicyName, use: PolicyUse): Match {
    const above = this.#scopes.upwardsFrom(this.#scopes.root);
    const listed = this.#scopes.listAll(name.kind, above, use.at);
    const id = objectId(name.kind, TENANT_SCOPE, name.text);
    const read = { what: 'builtIn', id, pin: use.pin } as const;
    // Asked for together with the lists, to spare a round.
    if (isGuid(name.text)) this.#context.wants.ask(read);
    else if (name.text.includes(' ')) this.#context.wants.ask(ALL_BUILT_INS);
    if (!listed) return undefined;
    const stored = this.#storedAt(above, name);
    if (stored !== undefined || !isGuid(name.text)) return stored ?? NOT_HERE;
    const status = this.#context.require(read, `the built-in ${name.text}`, use.at);
    return status && (this.#context.findPolicy(id)?.policy.id ?? NOT_HERE);
  }

  #byDisplayName({ kind, text }: PolicyName, use: PolicyUse): Match {
    if (isGuid(text)) return NOT_HERE;
    if (!this.#readBuiltIns(use.at) && !this.#context.live.offline) return undefined;
    // One built-in's name is no GUID.
    const named = this.#context.findPolicy(objectId(kind, TENANT_SCOPE, text))?.policy.id;
    if (named !== undefined) return named;
    const titled = this.#summariesNamed(text).filter((summary) => summary.kind === kind);
    const [only, another] = titled;
    if (another === undefined) return only ? objectId(kind, TENANT_SCOPE, only.name) : NOT_HERE;
    const message = `${titled.length} built-ins have the display name "${text}": ${titled.map(({ name }) => name).join(', ')}.`;
    return this.#context.diagnostics.error(use.at, 'ambiguous-policy', message, 'Name the one you mean by its GUID.');
  }

  /** Lists may be stale, and the scopes below the root were not listed at all. */
  #byGet(name: PolicyName, use: PolicyUse): Match {
    if (/[<>*%&:\\?+/#]/.test(name.text)) return NOT_HERE;
    const above = this.#scopes.upwardsFrom(use.scope).filter((scope) => this.#context.live.tree.node(scope));
    const answered = above.map((scope) => {
      const id = objectId(name.kind, scope, name.text);
      const outcome = this.#context.wants.ask({ what: 'object', id });
      if (outcome?.status !== 'failed') return outcome !== undefined;
      return (isDenied(outcome) && !this.#scopes.isUnderRoot(scope)) || this.#context.readFailed(outcome, id, use.at);
    });
    return answered.every(Boolean) ? (this.#storedAt(above, name) ?? NOT_HERE) : undefined;
  }

  #byId({ kind, text }: PolicyName, use: PolicyUse): string | undefined {
    const context = this.#context;
    const id = this.#scopes.names.mapObjectId(tidyId(text));
    const actual = parseObjectId(id)?.kind;
    if (actual !== 'definition' && actual !== 'set') {
      const message = `${text} is not the ID of a ${kind}.`;
      return context.diagnostics.error(use.at, 'unknown-policy', message, `Name a policy ${kind}.`);
    }
    if (context.isDeclared(id)) return this.#ready(id);
    const known = context.findPolicy(id)?.policy;
    if (context.live.offline) return known?.id ?? this.#leaveUnchecked(id, use);
    const read = readOf(id, use.pin);
    // A principal with no right above the root is still shown what the root inherits.
    if (!isBuiltIn(id) && known && context.wants.ask(read)?.status === 'failed' && context.isOthers(known))
      return known.id;
    if (!context.require(read, id, use.at)) return undefined;
    if (known && (isBuiltIn(id) || context.isOthers(known))) return known.id;
    const state = known && !isTwin(known) ? 'is no longer in the project, so it would be deleted' : 'does not exist';
    const message = `The ${actual} ${id} ${state}.`;
    return context.diagnostics.error(use.at, 'unknown-policy', message, this.#remedy(actual, nameOf(id)));
  }

  #missing({ kind, text }: PolicyName, use: PolicyUse): string | undefined {
    const context = this.#context;
    const [elsewhere] = this.#own[kind].get(text.toLowerCase())?.values() ?? [];
    if (elsewhere?.scope === '') return undefined;
    if (elsewhere) {
      const message = `The ${kind} "${text}" is stored at ${elsewhere.scope}, which is not at or above ${use.scope}.`;
      return context.diagnostics.error(use.at, 'policy-out-of-scope', message, 'Store it higher up, with storeAt.');
    }
    const id = objectId(kind, TENANT_SCOPE, text.replaceAll('/', '-'));
    if (context.live.offline && isGuid(text)) return this.#leaveUnchecked(id, use);
    const remedy = this.#remedy(kind, text);
    if (context.live.offline) {
      const message = `The ${kind} "${text}" is not in the project. It is unchecked: it may be a built-in, or stored above the root.`;
      return context.diagnostics.warn(use.at, 'unchecked-policy', message, remedy) ?? id;
    }
    const message = `No ${kind} is named "${text}" in the project, at a scope above that can be read, or among the built-ins.`;
    return context.diagnostics.error(use.at, 'unknown-policy', message, remedy);
  }

  #remedy(kind: Policy['kind'], text: string): string {
    return memoize(this.#remedies, `${kind} ${text}`, () => {
      const { project, live } = this.#context;
      const other = kind === 'set' ? 'definition' : 'set';
      if (this.#own[other].has(text.toLowerCase()) || live.builtIns.bodies(other, text).length > 0) {
        return kind === 'set'
          ? 'It is a definition: name it with `policy:`.'
          : 'It is a set: assign it with `set:`. A set cannot hold one.';
      }
      const own = (kind === 'set' ? project.sets : project.definitions).map(({ name }) => name);
      const builtIns = live.builtIns.summaries.filter((summary) => summary.kind === kind);
      const names = [
        ...own,
        ...this.#inherited(kind),
        ...builtIns.map((each) => (isGuid(text) ? each.name : each.displayName)),
      ];
      return didYouMean(text, names, `Add it under ${kind}s/, or correct the name. \`edict search\` finds built-ins.`);
    });
  }

  #leaveUnchecked(id: string, use: PolicyUse): string {
    memoize(this.#unchecked, nameOf(id), () => use.at);
    return id;
  }

  #storedAt(scopes: readonly string[], { kind, text }: PolicyName): string | undefined {
    const stored = scopes.map((scope) => this.#context.live.objects.get(idKey(objectId(kind, scope, text))));
    return stored.find((object) => object !== undefined && this.#context.isOthers(object))?.id;
  }

  /** The names of other people's policies at the root and above it. */
  #inherited(kind: Policy['kind']): string[] {
    const { objects, tree } = this.#context.live;
    const others = [...objects.values()].filter((object) => object.kind === kind && this.#context.isOthers(object));
    return [
      ...new Set(others.filter(({ id }) => tree.contains(scopeOf(id), this.#scopes.root)).map(({ id }) => nameOf(id))),
    ];
  }

  #readBuiltIns(at: Position): boolean {
    return this.#context.require(ALL_BUILT_INS, 'the built-ins', at) !== undefined;
  }

  #summariesNamed(displayName: string): readonly BuiltInSummary[] {
    this.#summariesByName ??= groupBy(this.#context.live.builtIns.summaries, (each) => each.displayName.toLowerCase());
    return this.#summariesByName.get(displayName.toLowerCase()) ?? [];
  }
}

/** By lower-case name, then by the key of the scope. */
export function byNameAndScope<Own extends OwnPolicy>(entries: readonly Own[]): Map<string, Map<string, Own>> {
  const byName = groupBy(entries, ({ declared }) => declared.name.toLowerCase());
  return new Map(
    [...byName].map(([name, named]) => [name, new Map(named.map((entry) => [idKey(entry.scope), entry]))]),
  );
}

/** The reads of the built-ins that the files name by ID, which is known before anything of the tenant is. */
export function builtInsNamedBy({ sets, assignments }: DeclaredProject): Read[] {
  const named = [
    ...sets.flatMap(({ members }) => members),
    ...assignments.map(({ policy, properties: { definitionVersion } }) => ({ policy: policy.text, definitionVersion })),
  ];
  return named
    .filter(({ policy }) => isBuiltIn(policy) && !hasWildcard(policy))
    .map(({ policy, definitionVersion }) => readOf(policy, definitionVersion));
}
