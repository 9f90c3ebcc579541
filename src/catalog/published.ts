// The parts of the catalogue as others publish them: the files of Azure/azure-policy, and lists of aliases and of roles.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeText } from '../disk/decoding.js';
import { filesMatching } from '../disk/glob.js';
import { parseLenientJson } from '../disk/lenient-json.js';
import { AliasTable, type ProviderList, providerListOf } from '../model/aliases.js';
import { compareText, groupBy, uniqueBy } from '../model/collections.js';
import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import { nameOf, objectId, TENANT_SCOPE } from '../model/ids.js';
import { getPath, isJsonArray, isJsonObject, itemsIn, type Json } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { type BuiltIns, summaryOf } from '../model/policy-lookup.js';
import { type RoleDefinition, roleDefinitionOf } from '../model/roles.js';
import { newestFirst, versionOf } from '../model/versions.js';
import { entryKey } from './built-in-store.js';
import { unpacked } from './file.js';

interface PublishedFile {
  readonly path: string;
  read(): Buffer;
}

const REMEDY = 'Name the built-in-policies folder of a checkout of https://github.com/Azure/azure-policy.';

/** Reads the `built-in-policies` folder of Azure/azure-policy. */
export function readBuiltInFolder(folder: string, cloud: Cloud): BuiltIns {
  const paths = filesMatching('**/*.json', { cwd: folder, caseSensitiveMatch: false }).sort();
  const builtIns = builtInsIn(
    paths.map((path) => ({ path, read: () => readFileSync(join(folder, path)) })),
    cloud,
  );
  if (builtIns.summaries.length > 0) return builtIns;
  throw new EdictError('no-built-ins', `There are no built-ins in ${folder}.`, { remedy: REMEDY });
}

/** Reads a gzipped tar archive that holds that folder, at any depth. */
export async function builtInsInArchive(bytes: Buffer, cloud: Cloud): Promise<BuiltIns> {
  const { unpackTar } = await import('modern-tar');
  const entries = await unpackTar(unpacked(bytes), {
    strict: true,
    filter: ({ name, type }) => type === 'file' && /(^|\/)built-in-policies\/(.*\/)?[^/.][^/]*\.json$/i.test(name),
  });
  const files = entries.map(({ header, data }) => ({ path: header.name, read: () => Buffer.from(data ?? []) }));
  const builtIns = builtInsIn(
    files.sort((a, b) => compareText(a.path, b.path)),
    cloud,
  );
  if (builtIns.summaries.length === 0) throw new Error('it holds no built-in-policies folder');
  return builtIns;
}

/** Where both clouds have a name, `cloud`'s own wins. */
function builtInsIn(files: readonly PublishedFile[], cloud: Cloud): BuiltIns {
  const found = files.flatMap((file) => {
    const isPreferred = /(^|\/)Azure Government\//i.test(file.path) === (cloud === 'AzureUSGovernment');
    return policiesIn(documentIn(file), basename(file.path, '.json')).map((policy) => ({ policy, isPreferred }));
  });
  const bodies = new Map<string, Policy[]>();
  for (const [key, copies] of groupBy(found, ({ policy }) => entryKey(policy.kind, nameOf(policy.id)))) {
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
    bodies: (kind, name) => bodies.get(entryKey(kind, name)) ?? [],
  };
}

function documentIn({ path, read }: PublishedFile): Json {
  try {
    const { value, fault } = parseLenientJson(decodeText(read()));
    if (fault) throw new Error(`${fault.cause}.`);
    return value as Json;
  } catch (cause) {
    const message = `Cannot read the built-in ${path}: ${(cause as Error).message}`;
    throw new EdictError('unreadable', message, { remedy: REMEDY, cause });
  }
}

/** A file holds one body or a list of them. JSON that is no policy gives none. */
function policiesIn(document: Json, fileName: string): Policy[] {
  if (isJsonArray(document)) return document.flatMap((item) => policiesIn(item, fileName));
  const [id, written, properties] = ['id', 'name', 'properties'].map((key) => getPath(document, key));
  if (!isJsonObject(properties)) return [];
  const kind = isJsonArray(properties.policyDefinitions) ? 'set' : isJsonObject(properties.policyRule) && 'definition';
  // The body of one version has that version for its name, so the ID comes first.
  const inId = typeof id === 'string' && nameOf(id.replace(/\/versions\/[^/]+$/i, ''));
  const name = inId || (typeof written === 'string' ? written : fileName);
  return kind ? [{ kind, id: objectId(kind, TENANT_SCOPE, name), properties } as Policy] : [];
}

/** Resource Manager's list of providers with their aliases, plain or gzipped. */
export function aliasesIn(bytes: Buffer): ProviderList {
  const providers = providerListOf(listIn(bytes));
  if (new AliasTable(providers).isEmpty) throw new Error('it holds no resource provider with aliases');
  return providers;
}

/** Resource Manager's list of role definitions, or the Azure CLI's, plain or gzipped. */
export function rolesIn(bytes: Buffer): RoleDefinition[] {
  const list = listIn(bytes);
  const roles = itemsIn(getPath(list, 'value') ?? list).flatMap((body) => roleDefinitionOf(body) ?? []);
  if (roles.length === 0) throw new Error('it holds no role definition');
  return roles;
}

function listIn(bytes: Buffer): Json {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const list: Json = JSON.parse(decodeText(isGzip ? unpacked(bytes) : bytes));
  if (getPath(list, 'nextLink')) throw new Error('it is only one page of a longer list');
  return list;
}
