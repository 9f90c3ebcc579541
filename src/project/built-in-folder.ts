import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { decodeText } from '../disk/decoding.js';
import type { BuiltIns } from '../model/catalog.js';
import { summaryOf } from '../model/catalog.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import { nameOf, objectId, TENANT_SCOPE } from '../model/ids.js';
import { getPath, isJsonObject, type Json } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { newestFirst, versionOf } from '../model/versions.js';

const REMEDY = 'Name the built-in-policies folder of a checkout of https://github.com/Azure/azure-policy.';

/** Reads the `built-in-policies` folder of Azure/azure-policy. Where both clouds have a name, `cloud`'s own wins. */
export async function readBuiltInFolder(folder: string, cloud: Cloud): Promise<BuiltIns> {
  const paths = (await glob('**/*.json', { cwd: folder, caseSensitiveMatch: false })).sort();
  const found = paths.flatMap((path) => {
    const policy = readPolicy(join(folder, path));
    const isPreferred = /(^|\/)Azure Government\//i.test(path) === (cloud === 'AzureUSGovernment');
    return policy ? [{ policy, isPreferred }] : [];
  });
  if (found.length === 0)
    throw new EdictError('no-built-ins', `There are no built-ins in ${folder}.`, { remedy: REMEDY });
  const bodies = new Map<string, Policy[]>();
  for (const [key, copies] of groupBy(found, ({ policy }) => keyOf(policy.kind, nameOf(policy.id)))) {
    const preferred = copies.filter(({ isPreferred }) => isPreferred);
    const versions = uniqueBy(
      (preferred.length > 0 ? preferred : copies).map(({ policy }) => policy),
      versionOf,
    );
    bodies.set(
      key,
      versions.sort((a, b) => newestFirst(versionOf(a), versionOf(b))),
    );
  }
  return {
    summaries: [...bodies.values()].flatMap((versions) => versions.slice(0, 1).map(summaryOf)),
    bodies: (kind, name) => bodies.get(keyOf(kind, name)) ?? [],
  };
}

function keyOf(kind: Policy['kind'], name: string): string {
  return `${kind} ${name.toLowerCase()}`;
}

/** Undefined for JSON that is no policy. */
function readPolicy(path: string): Policy | undefined {
  let document: Json;
  try {
    document = JSON.parse(decodeText(readFileSync(path)));
  } catch (cause) {
    throw new EdictError('unreadable', `Cannot read the built-in ${path}: ${(cause as Error).message}`, {
      remedy: REMEDY,
      cause,
    });
  }
  const [name, properties] = [getPath(document, 'name'), getPath(document, 'properties')];
  if (typeof name !== 'string' || !isJsonObject(properties)) return undefined;
  const kind = properties.policyDefinitions ? 'set' : properties.policyRule && 'definition';
  return kind ? ({ kind, id: objectId(kind, TENANT_SCOPE, name), properties } as Policy) : undefined;
}
