import { type EffectiveRule, effectiveRules, inputsKey } from '../effective/rules.js';
import { type Catalog, createCatalog } from '../model/catalog.js';
import { memoize } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { claimOf } from '../model/stamp.js';

/** What a reference can point at. */
export interface World {
  readonly catalog: Catalog;
  /** By `idKey`. */
  object(key: string): PolicyObject | undefined;
}

export type RulesOf = (assignment: Assignment) => readonly EffectiveRule[];

/** The tenant as it will be once the project is applied. */
export interface FutureWorld extends World {
  /** The live objects that the files do not hold and that apply leaves alone, by `idKey`. */
  readonly staying: ReadonlyMap<string, PolicyObject>;
  readonly effectiveRules: RulesOf;
}

export function futureWorld(desired: Desired, live: Live): FutureWorld {
  const wanted = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const stays = staysIn(desired, live);
  const staying = new Map([...live.objects].filter(([key, object]) => !wanted.has(key) && stays(key, object)));
  const object = (key: string) => wanted.get(key) ?? staying.get(key);
  const find = createCatalog(object, live.builtIns);
  const matches = new Map<string, ReturnType<Catalog>>();
  const catalog: Catalog = (id, pin) => memoize(matches, pin ? `${pin} ${id}` : id, () => find(id, pin));
  return { object, catalog, staying, effectiveRules: sharedRules(catalog) };
}

function staysIn({ kept, ownership }: Desired, { tree }: Live): (key: string, object: PolicyObject) => boolean {
  const [ids, scopes] = [new Set(kept.ids.map(idKey)), new Set(kept.scopes.map(idKey))];
  return (key, object) =>
    claimOf(object, ownership) !== 'ours' ||
    ids.has(key) ||
    tree.lineage(scopeOf(object.id)).some((scope) => scopes.has(scope));
}

/** One policy is often assigned alike at many scopes, and a set may have hundreds of members. */
function sharedRules(catalog: Catalog): RulesOf {
  const known = new Map<string, readonly EffectiveRule[]>();
  return (assignment) => memoize(known, inputsKey(assignment), () => effectiveRules(assignment, catalog).rules);
}
