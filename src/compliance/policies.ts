import type { TenantReader } from '../azure/index.js';
import { type Catalog, createCatalog } from '../model/catalog.js';
import { uniqueBy } from '../model/collections.js';
import { idKey, isBuiltIn } from '../model/ids.js';
import { type Live, type Read, readKey } from '../model/live.js';
import type { Assignment, Exemption, PolicyObject } from '../model/objects.js';

interface Reference {
  readonly policyDefinitionId: string;
  readonly definitionVersion?: string;
}

export function catalogOf({ objects, builtIns }: Live): Catalog {
  return createCatalog((key) => objects.get(key), builtIns);
}

export function assignmentsAmong(objects: Iterable<PolicyObject>): Assignment[] {
  return [...objects].filter((object) => object.kind === 'assignment');
}

export function exemptionsAmong(objects: Iterable<PolicyObject>): Exemption[] {
  return [...objects].filter((object) => object.kind === 'exemption');
}

/** Reads whatever these assignments assign, members included. With `afresh`, even what has been read before. */
export async function readPolicies(
  tenant: TenantReader,
  assignments: readonly Assignment[],
  { afresh = false } = {},
): Promise<Catalog> {
  const read = async (references: readonly Reference[]): Promise<Catalog> => {
    const { objects, outcomes } = tenant.live;
    const isWanted = (each: Read): boolean =>
      (afresh && each.what === 'object') || !(objects.has(idKey(each.id)) || outcomes.has(readKey(each)));
    const reads = uniqueBy(references.map(readOf), readKey).filter(isWanted);
    return catalogOf(reads.length > 0 ? await tenant.read(reads) : tenant.live);
  };
  const assigned = assignments.map(({ properties }) => properties).filter((each) => each.policyDefinitionId !== '');
  const catalog = await read(assigned);
  const policies = new Set(assigned.map((each) => catalog(each.policyDefinitionId, each.definitionVersion)?.policy));
  return read([...policies].flatMap((policy) => (policy?.kind === 'set' ? policy.properties.policyDefinitions : [])));
}

/** Why a policy that the catalog lacks could not be read. Undefined if Azure says that there is none. */
export function whyUnread({ outcomes }: Live, id: string): string | undefined {
  const failure = [...outcomes].find(([key, { status }]) => status === 'failed' && key.endsWith(` ${idKey(id)}`))?.[1];
  return failure?.status === 'failed' ? `${failure.code}: ${failure.message}` : undefined;
}

function readOf({ policyDefinitionId: id, definitionVersion }: Reference): Read {
  return isBuiltIn(id) ? { what: 'builtIn', id, pin: definitionVersion || undefined } : { what: 'object', id };
}
