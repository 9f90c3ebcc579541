import type { DeclaredProject } from '../../model/declared.js';
import type { Context } from '../context.js';
import { extensionOf } from '../documents/files.js';
import type { Located } from '../documents/located.js';
import { declareAssignment } from '../entries/assignment.js';
import { readDefinition } from '../entries/definition.js';
import { readExemption } from '../entries/exemption.js';
import { exemptionRows } from '../entries/exemption-table.js';
import { draftAssignments } from '../entries/placement.js';
import { readRuleTests } from '../entries/rule-tests.js';
import { readSet } from '../entries/set.js';
import type { Findings } from '../findings.js';
import { type Folder, listFolder } from './listing.js';
import { DEFINITION_LAYOUT, entriesOf, type FileEntry, readPolicyFiles, SET_LAYOUT } from './policy-files.js';
import { storedScopes } from './store-at.js';

export type Declarations = Pick<DeclaredProject, Folder>;

/** Keys that tell which folder an object in Azure's form belongs in. */
const HOMES: Readonly<Record<string, Folder>> = {
  policyRule: 'definitions',
  policyDefinitions: 'sets',
  policyDefinitionId: 'assignments',
  policyAssignmentId: 'exemptions',
};
const DEFINITION_KEYS = ['name', 'properties', 'policyRule', 'displayName', 'mode', 'parameters', 'if', 'value'];

/** Reads the project's own five folders. */
export function readFolders(storeAt: Located, context: Context): Declarations {
  const { findings } = context;
  const scopes = storedScopes(storeAt, context);
  const read = <T>(folder: Folder, one: (found: FileEntry) => T | T[] | undefined): T[] =>
    entriesIn(folder, context).flatMap((found) => (isAtHome(found.entry, folder, findings) ? (one(found) ?? []) : []));
  const stored = <T>(policy: T | undefined, file: string) => policy && { ...policy, scope: scopes.get(file) };
  return {
    definitions: read('definitions', ({ entry, fallbackName, file }) =>
      stored(readDefinition(entry, fallbackName, findings), file),
    ),
    sets: read('sets', ({ entry, fallbackName, file }) => stored(readSet(entry, fallbackName, findings), file)),
    assignments: read('assignments', ({ entry, fallbackName }) =>
      draftAssignments(entry, fallbackName, context).flatMap((draft) => declareAssignment(draft, context) ?? []),
    ),
    exemptions: read('exemptions', ({ entry, fallbackName }) => readExemption(entry, fallbackName, context)),
    tests: read('tests', ({ entry }) => readRuleTests(entry, findings)),
  };
}

function entriesIn(folder: Folder, context: Context): FileEntry[] {
  const { files, findings } = context;
  const listed = listFolder(folder, context);
  if (folder === 'definitions') return readPolicyFiles(listed, DEFINITION_LAYOUT, context);
  if (folder === 'sets') return readPolicyFiles(listed, SET_LAYOUT, context);
  return listed.flatMap((file) => {
    if (extensionOf(file) !== '.csv') return entriesOf(file, files.document(file));
    const source = files.text(file);
    return source ? exemptionRows(source, findings).map((entry) => ({ entry, file })) : [];
  });
}

function isAtHome(entry: Located, folder: Folder, findings: Findings): boolean {
  const body = entry.has('properties') ? entry.at('properties') : entry;
  const homes = Object.entries(HOMES).flatMap(([key, home]) => (body.has(key) ? [home] : []));
  if (homes.length > 0 && !homes.includes(folder)) {
    findings.error(entry, 'wrong-folder', `This belongs in ${homes[0]}/, not in ${folder}/.`, 'Move it there.');
    return false;
  }
  if (entry.has('resources') && entry.has('contentVersion')) {
    findings.error(
      entry,
      'wrong-folder',
      'This is a deployment template.',
      `Move it out of ${folder}/, and list it in edict.yaml: sources: [{ template: FILE }].`,
    );
    return false;
  }
  // Published collections keep sample data among their definitions.
  if (folder !== 'definitions' || entry.fields().length < 2 || DEFINITION_KEYS.some((key) => entry.has(key)))
    return true;
  findings.warn(
    entry,
    'unread-file',
    'This is not a policy definition, so it is left out.',
    'Move it out of definitions/.',
  );
  return false;
}
