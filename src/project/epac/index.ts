// Reads the `Definitions` folder of Enterprise Policy as Code (EPAC). docs/epac.md says what matches and what differs.

import { existsSync } from 'node:fs';
import type {
  Declaration,
  DeclaredAssignment,
  DeclaredAttachment,
  DeclaredProject,
  EpacExemption,
  EpacSibling,
} from '../../model/declared.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import { exemptionsOf, undeclared } from '../../model/diagnostics.js';
import { COLLECTIONS, objectId, POLICY_KINDS, type PolicyKind } from '../../model/ids.js';
import { ATTACHMENT_KINDS } from '../../model/kinds/attachment.js';
import type { Policy } from '../../model/kinds/index.js';
import { DOCUMENT_EXTENSIONS, Files } from '../documents/files.js';
import { type Located, startOf } from '../documents/located.js';
import { type ProjectChoices, rootScope } from '../settings.js';
import { EpacAssignments } from './assignments.js';
import { EpacDocuments } from './documents.js';
import { readEnrollmentFile } from './enrollments.js';
import { readExemptionFile } from './exemptions.js';
import { EpacFolders } from './folders.js';
import { branchesOf } from './nodes.js';
import { ParameterFiles } from './parameters.js';
import { isForCloud, readEpacDefinition, readEpacSet } from './policies.js';
import { type EpacSettings, type GlobalSettings, readGlobalSettings, SETTINGS_FILE, settingsFor } from './settings.js';

export function isEpacRepository(files: Files): boolean {
  const exists = (name: string): boolean => existsSync(files.absolute(name));
  return exists(SETTINGS_FILE) && !DOCUMENT_EXTENSIONS.some((extension) => exists(`edict${extension}`));
}

export function readEpacRepository(
  choices: ProjectChoices,
  files: Files,
  diagnostics: Diagnostics,
): { project?: DeclaredProject; selectors?: readonly string[] } {
  const documents = new EpacDocuments(files, diagnostics);
  const global = readGlobalSettings(documents);
  const settings = global && settingsFor(choices.environment, global, documents);
  for (const name of Object.keys(choices.variables ?? {})) {
    const message = `The variable "${name}" is given a value, and an EPAC repository has no variables.`;
    diagnostics.warn(startOf(SETTINGS_FILE), 'unused-variable', message, 'Leave it out.');
  }
  return { project: settings && projectOf(settings, global, documents), selectors: global?.selectors };
}

export function readEpacEnvironment(
  { environment }: ProjectChoices,
  files: Files,
  diagnostics: Diagnostics,
): EpacSettings | undefined {
  const documents = new EpacDocuments(files, diagnostics);
  const global = readGlobalSettings(documents);
  return global && settingsFor(environment, global, documents);
}

function projectOf(settings: EpacSettings, global: GlobalSettings, documents: EpacDocuments): DeclaredProject {
  const { files } = documents;
  const folders = new EpacFolders(settings, documents);
  const readEach = <T extends { readonly name: string }>(
    kind: PolicyKind,
    read: (file: Located, ...rest: [EpacSettings, EpacDocuments]) => T | undefined,
  ) =>
    folders.declaring(kind).flatMap((file) =>
      documents.diagnostics.about(
        () => [documents.object(file) ?? []].flat().flatMap((document) => read(document, settings, documents) ?? []),
        (declared) => ({ kind, names: declared.map(({ name }) => name) }),
      ),
    );
  const definitions = readEach('definition', readEpacDefinition);
  const sets = readEach('set', readEpacSet);
  const assignments = readAssignments(folders, settings, documents);
  const exemptions = readExemptions(folders, settings, documents);
  const enrollments = readEnrollments(folders, settings.ownership.owner, documents);
  for (const kind of ATTACHMENT_KINDS) folders.reportUnread(kind);

  const { environment, ownership, rules, allow, ignore } = settings;
  const siblings = siblingsOf(settings, global, files.directory, { definition: definitions, set: sets });
  const inputs = [...files.seen, ...POLICY_KINDS.map((kind) => files.absolute(COLLECTIONS[kind]))];
  return {
    directory: files.directory,
    inputs,
    environment,
    ownership,
    leastPrivilege: false,
    allow,
    ignore,
    definitions,
    sets,
    assignments,
    exemptions: [],
    enrollments,
    tests: [],
    epac: { ...rules, managed: folders.managed, siblings, exemptions },
  };
}

function readAssignments(folders: EpacFolders, settings: EpacSettings, documents: EpacDocuments): DeclaredAssignment[] {
  const { diagnostics } = documents;
  const parameterFiles = new ParameterFiles(documents, folders.all('assignment'));
  const assignments = new EpacAssignments(settings, documents, parameterFiles);
  const readAll = (): void => {
    const trees = folders.declaring('assignment').flatMap((file) => documents.object(file) ?? []);
    const named = new Set(trees.flatMap((tree) => parameterFiles.namedIn(tree)));
    for (const tree of trees.filter((each) => !named.has(each.position.file) && isForCloud(each, settings))) {
      for (const branch of branchesOf(tree, documents)) assignments.add(branch);
    }
  };
  // A key that is repeated in a tree may have hidden a whole branch.
  diagnostics.about(readAll, (_, { file }) => {
    const names = assignments.declared.flatMap(({ name, origin }) => (origin.file === file ? name : []));
    return { kind: 'assignment', names: [...new Set(names)], undeclared: true };
  });
  return assignments.declared;
}

function readExemptions(folders: EpacFolders, settings: EpacSettings, documents: EpacDocuments): EpacExemption[] {
  return folders.declaring('exemption').flatMap((file) =>
    documents.diagnostics.about(
      () => readExemptionFile(file, settings, documents),
      (entries) => ({
        ...undeclared('exemption'),
        names: entries.flatMap(({ name }) => exemptionsOf(name).names ?? []),
      }),
    ),
  );
}

function readEnrollments(folders: EpacFolders, owner: string, documents: EpacDocuments): DeclaredAttachment[] {
  return folders.declaring('enrollment').flatMap((file) =>
    documents.diagnostics.about(
      () => readEnrollmentFile(file, owner, documents),
      (entries) => ({ ...undeclared('enrollment'), names: entries.map(({ name }) => name) }),
    ),
  );
}

/** Their faults are not this environment's, and so are not reported. Every environment has the same policies. */
function siblingsOf(
  own: EpacSettings,
  global: GlobalSettings,
  directory: string,
  policies: Readonly<Record<Policy['kind'], readonly { readonly name: string }[]>>,
): EpacSibling[] {
  const tenantOf = (selector: string): string => {
    const entry = global.environments.at(selector);
    return (entry.at('managedTenantId').text || entry.at('tenantId').text).toLowerCase();
  };
  const { name } = own.environment;
  const selectors = global.selectors.filter((each) => each !== name && tenantOf(each) === tenantOf(name));
  return selectors.flatMap((selector): EpacSibling[] => {
    const diagnostics = new Diagnostics();
    const documents = new EpacDocuments(new Files(directory, diagnostics), diagnostics);
    const root = rootScope(global.environments.at(selector).at('deploymentRootScope').text);
    const settings = settingsFor(selector, global, documents);
    if (root === undefined) return [];
    if (settings === undefined) return [{ selector, root, ids: [], exemptions: [], isPartial: true }];
    const folders = new EpacFolders(settings, documents);
    const assignments = readAssignments(folders, settings, documents);
    const exemptions = readExemptions(folders, settings, documents);
    const idsOf = (kind: PolicyKind, entries: readonly Declaration[]): string[] =>
      entries.map((each) => objectId(kind, each.scope?.text.replace(/\/$/, '') ?? root, each.name));
    const ids = [
      ...(['definition', 'set'] as const).flatMap((kind) =>
        policies[kind].map((each) => objectId(kind, root, each.name)),
      ),
      ...idsOf('assignment', assignments),
      ...idsOf('enrollment', readEnrollments(folders, settings.ownership.owner, documents)),
    ];
    return [{ selector, root, ids, exemptions, isPartial: diagnostics.errorCount > 0 }];
  });
}
