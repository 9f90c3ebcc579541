import { type Application, applicationsOf, inputsKey } from '../language/applications.js';
import { type Catalog, createCatalog } from '../model/catalog.js';
import { remember } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Live } from '../model/live.js';
import type { Assignment, PolicyObject } from '../model/objects.js';
import { claimOf } from '../model/stamp.js';

/** What a reference can point at. */
export interface World {
  readonly catalog: Catalog;
  /** By `idKey`. */
  object(key: string): PolicyObject | undefined;
}

export type ApplicationsOf = (assignment: Assignment) => readonly Application[];

/** The tenant as it will be once the project is applied. */
export interface FutureWorld extends World {
  /** The live objects that the files do not hold and that apply leaves alone, by `idKey`. */
  readonly staying: ReadonlyMap<string, PolicyObject>;
  readonly applicationsOf: ApplicationsOf;
}

export function futureWorld(desired: Desired, live: Live): FutureWorld {
  const wanted = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const stays = staysIn(desired, live);
  const staying = new Map([...live.objects].filter(([key, object]) => !wanted.has(key) && stays(key, object)));
  const object = (key: string) => wanted.get(key) ?? staying.get(key);
  const find = createCatalog(object, live.builtIns);
  const matches = new Map<string, ReturnType<Catalog>>();
  const catalog: Catalog = (id, pin) => remember(matches, pin ? `${pin} ${id}` : id, () => find(id, pin));
  return { object, catalog, staying, applicationsOf: sharedApplications(catalog) };
}

function staysIn({ kept, ownership }: Desired, { tree }: Live): (key: string, object: PolicyObject) => boolean {
  const [ids, scopes] = [new Set(kept.ids.map(idKey)), new Set(kept.scopes.map(idKey))];
  return (key, object) =>
    claimOf(object, ownership) !== 'ours' ||
    ids.has(key) ||
    tree.lineage(scopeOf(object.id)).some((scope) => scopes.has(scope));
}

/** One policy is often assigned alike at many scopes, and a set may have hundreds of members. */
function sharedApplications(catalog: Catalog): ApplicationsOf {
  const known = new Map<string, readonly Application[]>();
  return (assignment) => remember(known, inputsKey(assignment), () => applicationsOf(assignment, catalog).applications);
}
