// Reads the `Definitions` folder of Enterprise Policy as Code (EPAC). docs/epac.md says what matches and what differs.
import { existsSync } from 'node:fs';
import type { DeclaredProject } from '../../model/declared.js';
import { DOCUMENT_EXTENSIONS, type Files } from '../documents/files.js';
import type { Located } from '../documents/located.js';
import type { Findings } from '../findings.js';
import { Assignments } from './assignments.js';
import { Documents } from './documents.js';
import { readExemptionFile } from './exemptions.js';
import { Folders } from './folders.js';
import { branchesOf } from './nodes.js';
import { ParameterFiles } from './parameter-files.js';
import { isForCloud, readEpacDefinition, readEpacSet } from './policies.js';
import { readGlobalSettings, SETTINGS_FILE, type Settings, settingsFor } from './settings.js';

export function isEpacRepository(files: Files): boolean {
  const exists = (name: string): boolean => existsSync(files.absolute(name));
  return exists(SETTINGS_FILE) && !DOCUMENT_EXTENSIONS.some((extension) => exists(`edict${extension}`));
}

export function readEpacRepository(
  selector: string | undefined,
  files: Files,
  findings: Findings,
): { project?: DeclaredProject; selectors?: readonly string[] } {
  const documents = new Documents(files, findings);
  const global = readGlobalSettings(documents);
  const settings = global && settingsFor(selector, global, documents);
  return { project: settings && projectOf(settings, documents), selectors: global?.selectors };
}

function projectOf(settings: Settings, documents: Documents): DeclaredProject {
  const folders = new Folders(settings, documents);
  const objectsIn = (names: readonly string[]): Located[] => names.flatMap((file) => documents.object(file) ?? []);
  const definitions = objectsIn(folders.declaring('definition')).flatMap(
    (file) => readEpacDefinition(file, settings, documents) ?? [],
  );
  const sets = objectsIn(folders.declaring('set')).flatMap((file) => readEpacSet(file, settings, documents) ?? []);
  const assignments = readAssignments(objectsIn(folders.declaring('assignment')), folders, settings, documents);
  const exemptions = folders.declaring('exemption').flatMap((file) => readExemptionFile(file, settings, documents));
  folders.reportUnread();
  const { environment, ownership, rules } = settings;
  return {
    ...{
      directory: documents.files.directory,
      environment,
      ownership,
      leastPrivilege: false,
      allow: [],
      ignore: [],
      inputs: [],
    },
    ...{ definitions, sets, assignments: assignments.declared, exemptions: [], tests: [] },
    epac: {
      ...rules,
      managed: folders.managed,
      slips: documents.slips,
      unselected: assignments.unselected,
      exemptions,
    },
  };
}

function readAssignments(
  trees: readonly Located[],
  folders: Folders,
  settings: Settings,
  documents: Documents,
): Assignments {
  const parameterFiles = new ParameterFiles(documents, folders.all('assignment'));
  const named = new Set(trees.flatMap((tree) => parameterFiles.namedIn(tree)));
  const assignments = new Assignments(settings, documents, parameterFiles);
  for (const tree of trees.filter((each) => !named.has(each.position.file) && isForCloud(each, settings))) {
    for (const branch of branchesOf(tree, documents)) assignments.add(branch);
  }
  return assignments;
}
