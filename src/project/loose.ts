// Definitions and sets in files that no project declares, as `lint` and `compare` are given them.

import { readdirSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import type { DeclaredSet, LoosePolicy } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { NO_OBJECT } from '../model/diagnostics.js';
import { objectId, parseObjectId, TENANT_SCOPE } from '../model/ids.js';
import type { Policy } from '../model/kinds/index.js';
import type { PolicySet } from '../model/kinds/set.js';
import { DOCUMENT_EXTENSIONS, extensionOf, Files } from './documents/files.js';
import type { Located } from './documents/located.js';
import { readDefinition, readSet } from './entries/policies.js';
import { apparentKindOf, isBareRule, propertiesOf } from './policy-files/classify.js';
import { type FileEntry, familiesOf, isPart, readFamily, stemOf } from './policy-files/families.js';

/** Paths, and those in diagnostics, start at `directory`. What is no policy is an error in a file that is named itself. */
export function* readLoosePolicies(
  paths: readonly string[],
  directory: string,
  diagnostics: Diagnostics,
): Generator<LoosePolicy> {
  const files = new Files(directory, diagnostics);
  const isFolder = (path: string): boolean =>
    statSync(files.absolute(path), { throwIfNoEntry: false })?.isDirectory() ?? false;
  const named = new Set(paths.filter((path) => !isFolder(path)).map((path) => files.nameOf(path)));
  const listed = paths
    .filter(isFolder)
    .flatMap((path) => files.list(path))
    .filter((file) => DOCUMENT_EXTENSIONS.includes(extensionOf(file)) && !/(^|\/)node_modules\//.test(file));
  // A file may be one of several that make up a policy.
  const stems = new Set([...named].map(stemOf));
  const beside = [...new Set([...named].map(posix.dirname))]
    .filter(isFolder)
    .flatMap((folder) => readdirSync(files.absolute(folder)).map((name) => posix.join(folder, name)))
    .filter((file) => stems.has(stemOf(file)) && isPart(file) && DOCUMENT_EXTENSIONS.includes(extensionOf(file)));
  const read = (found: FileEntry): LoosePolicy[] => {
    const kind = kindOf(found.entry);
    if (kind) return [policyOf(kind, found, diagnostics) ?? []].flat();
    const message = 'This is no definition or set, so it is left out.';
    const remedy = 'A definition has a policyRule, and a set has policyDefinitions.';
    return diagnostics[named.has(found.file) ? 'error' : 'note'](found.entry, 'unread-file', message, remedy) ?? [];
  };
  // One policy's files at a time, as the places in thousands of files would fill the memory.
  for (const family of familiesOf(new Set([...named, ...beside, ...listed])))
    yield* diagnostics.about(
      () => readFamily(family, { files, diagnostics }).flatMap(read),
      () => NO_OBJECT,
    );
}

function kindOf(entry: Located): Policy['kind'] | undefined {
  const kind = isBareRule(entry) ? 'definition' : apparentKindOf(entry);
  return kind === 'definition' || kind === 'set' ? kind : undefined;
}

function policyOf(
  kind: Policy['kind'],
  { entry, fallbackName }: FileEntry,
  diagnostics: Diagnostics,
): LoosePolicy | undefined {
  const policyType = propertiesOf(entry).at('policyType').text.toLowerCase();
  const definition = kind === 'definition' ? readDefinition(entry, diagnostics, fallbackName) : undefined;
  if (definition)
    return {
      object: {
        kind: 'definition',
        id: objectId(kind, TENANT_SCOPE, definition.name),
        properties: definition.properties,
      },
      origin: definition.origin,
      policyType,
    };
  const set = kind === 'set' ? readSet(entry, diagnostics, fallbackName) : undefined;
  return set && { object: bodyOf(set), origin: set.origin, policyType };
}

/** A member without a reference ID gets one from Azure. */
function bodyOf({ name, properties, members }: DeclaredSet): PolicySet {
  const policyDefinitions = members.map(
    ({ policy, referenceId, parameters, definitionVersion, groupNames }, index) => ({
      policyDefinitionId: parseObjectId(policy)
        ? policy
        : objectId('definition', TENANT_SCOPE, policy.split('/').at(-1) ?? ''),
      policyDefinitionReferenceId: referenceId ?? `member ${index + 1}`,
      definitionVersion,
      groupNames,
      parameters: Object.fromEntries(Object.entries(parameters).map(([key, value]) => [key, { value }])),
    }),
  );
  return { kind: 'set', id: objectId('set', TENANT_SCOPE, name), properties: { ...properties, policyDefinitions } };
}
