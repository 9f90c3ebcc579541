import type { TenantReader } from '../azure/index.js';
import type { Catalog } from '../model/catalog.js';
import { uniqueBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import type { PolicyObject } from '../model/kinds/index.js';
import {
  catalogOf,
  type FailedRead,
  isAnswered,
  type Live,
  type Read,
  readKey,
  referenceReads,
} from '../model/live.js';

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
  const isWanted = (read: Read): boolean => (afresh && read.what === 'object') || !isAnswered(read, tenant.live);
  const readReferences = async (objects: readonly PolicyObject[]): Promise<Catalog> => {
    const reads = uniqueBy(objects.flatMap(referenceReads), readKey).filter(isWanted);
    return catalogOf(reads.length > 0 ? await tenant.read(reads) : tenant.live);
  };
  const assigning = assignments.filter(({ properties }) => properties.policyDefinitionId !== '');
  const catalog = await readReferences(assigning);
  const policies = assigning.flatMap(
    ({ properties }) => catalog(properties.policyDefinitionId, properties.definitionVersion)?.policy ?? [],
  );
  return readReferences([...new Set(policies)]);
}

/** Why a policy that the catalog lacks could not be read. Undefined if Azure says that there is none. */
export function whyUnread({ outcomes }: Live, id: string): FailedRead | undefined {
  const failure = [...outcomes].find(([key, { status }]) => status === 'failed' && key.endsWith(` ${idKey(id)}`))?.[1];
  return failure?.status === 'failed' ? failure : undefined;
}
