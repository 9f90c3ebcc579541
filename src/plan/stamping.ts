import type { Desired } from '../model/desired.js';
import { idKey, objectId, scopeOf } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import { hashOf } from '../model/json.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { bodyHash, kindOf, STAMP_KEY } from '../model/kinds/index.js';
import { EPAC_OWNER_KEY, idHashOf, type Owner, type Stamp } from '../model/stamp.js';

/** What a stamp says of unfinished work. */
export type Marks = Pick<Stamp, 'twinOf' | 'staged' | 'moving'>;

export function withoutKeys(record: JsonObject | undefined, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(record ?? {}).filter(([key]) => !keys.includes(key)));
}

export function stamped<T extends PolicyObject>(
  object: T,
  desired: Desired,
  marks: Marks & Pick<Stamp, 'adopted' | 'sensitive'> = {},
): T {
  const metadata = withoutKeys(object.properties.metadata, kindOf(object.kind).auditKeys);
  const properties = { ...object.properties, metadata: { ...metadata, ...stampFor(object, desired, marks) } };
  return { ...object, properties };
}

function stampFor(
  object: PolicyObject,
  { ownership, commit }: Desired,
  { adopted, sensitive, ...marks }: Marks & Pick<Stamp, 'adopted' | 'sensitive'>,
): JsonObject {
  const { owner, environment, root, epac } = ownership;
  const stamp: Stamp = { v: 1, owner, environment, root, idHash: idHashOf(object.id), ...marks };
  const source = commit && { commit: commit.id, committedAt: commit.date };
  if (!epac) return { [STAMP_KEY]: { ...stamp, hash: bodyHash(object), ...source, adopted, sensitive } };
  // To EPAC any other key is a change, so it must be gone by the end of the run.
  const isUnfinished = Object.values(marks).some(Boolean);
  return { [EPAC_OWNER_KEY]: owner, ...(isUnfinished && { [STAMP_KEY]: stamp }) };
}

/** The same body under a temporary name. Equal inputs give equal names, so a later run picks up a leftover twin. */
export function asTwin<T extends PolicyObject>(object: T, { owner, environment, root }: Owner): T {
  const digits = hashOf([owner, environment, idKey(root), idKey(object.id), bodyHash(object)], 18);
  return { ...object, id: objectId(object.kind, scopeOf(object.id), `edict-${digits}`), systemData: undefined };
}
