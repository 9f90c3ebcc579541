// Reads `edict.yaml`: the environments, and the variables that they need.

import { existsSync } from 'node:fs';
import type { z } from 'zod';
import type { DeclaredProject, Environment } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { managementGroupScope, nameOf, scopeLevel, subscriptionScope } from '../model/ids.js';
import { isJsonObject, type Json, keyIgnoringCase, sameText } from '../model/json.js';
import { nearest, suggest } from '../model/nearest.js';
import { Secrets } from '../model/secrets.js';
import { readAnswers } from './answers.js';
import type { ReaderContext } from './context.js';
import { DOCUMENT_EXTENSIONS, type Files } from './documents/files.js';
import { type Field, type Located, startOf } from './documents/located.js';
import { reportBlanks } from './entries/blanks.js';
import { scopeNames } from './entries/scope-names.js';
import { readExemptionRules } from './exemption-rules.js';
import { FileReaders } from './file-readers.js';
import { conform } from './shapes/conform.js';
import {
  environmentSettings,
  FORMAT_VERSION,
  MAX_STAMPED_NAME_CHARACTERS,
  projectSettings,
} from './shapes/settings.js';
import { type GivenValues, readVariableFile, Variables } from './variables.js';

export interface ProjectChoices {
  readonly environment?: string;
  /** These win over `variableFiles`, of which later ones win, and those over the settings. */
  readonly variables?: Readonly<Record<string, Json>>;
  readonly variableFiles?: readonly string[];
  /** Learns the values that are sensitive. */
  readonly secrets?: Secrets;
}

type ProjectSettings = Located<z.infer<typeof projectSettings>>;

interface ChosenSettings extends Pick<DeclaredProject, 'ownership' | 'allow' | 'ignore' | 'exemptionRules'> {
  readonly settings: ProjectSettings;
  readonly context: ReaderContext;
}

/** The keys that say where an environment deploys, and as whom. */
const DESTINATION = ['root', 'cloud', 'tenantId', 'emulator', 'builtIns', 'catalog', 'groupNames', 'variables'];

/** The settings with only those keys of the chosen environment. The others keep their names, under a dummy root. */
function destinationIn(document: Located, chosen: string | undefined): Located {
  const environments = document.at('environments');
  const wanted = chosen ?? defaultAmong(environments.fields().map(([name]) => name));
  const entries = environments
    .fields()
    .map(
      ([name, entry]): Field => [
        name,
        sameText(name, wanted) ? entry.only(...DESTINATION) : entry.holding({ root: 'unread' }),
      ],
    );
  return document.withFields([
    ...document.only('version', 'owner', 'variables', 'sensitive', 'catalog').fields(),
    ['environments', environments.withFields(entries)],
  ]);
}

/** Reads `edict.yaml` and chooses the environment. With `destination`, a fault in any other key is not seen. */
export function readSettings(
  choices: ProjectChoices,
  files: Files,
  diagnostics: Diagnostics,
  part: 'all' | 'destination' = 'all',
): ChosenSettings | undefined {
  const { secrets = new Secrets() } = choices;
  const whole = findDocument(files, diagnostics, secrets);
  if (whole === undefined) return undefined;
  const document = part === 'all' ? whole : destinationIn(whole, choices.environment);
  const before = diagnostics.errorCount;
  const given = givenVariables(choices, files, diagnostics, secrets);
  const hasValues = diagnostics.errorCount === before;
  noteSensitive(document, given, diagnostics, secrets);
  if (!isKnownVersion(document, diagnostics)) return undefined;
  const settings = conform(document, projectSettings, 'short', diagnostics);
  const environments = document.at('environments');
  for (const [name, entry] of environments.fields()) checkEnvironment(name, entry, diagnostics);
  const name = settings && chooseEnvironment(environments, choices.environment, diagnostics);
  // Going on without a variable file would report every one of its variables as missing.
  if (settings === undefined || name === undefined || !hasValues) return undefined;

  const chosen = environments.at(name);
  const declared = new Map([...settings.at('variables').fields(), ...chosen.at('variables').fields()]);
  const variables = new Variables(declared, given, diagnostics, files.budget);
  variables.noteUsesIn(environments);
  for (const secret of settings.at('sensitive').items()) secrets.add(variables.valueIfSet(secret.text));
  const filled = variables.fill(chosen.without('variables'));
  const entry = filled && conform(filled, environmentSettings, 'short', diagnostics);
  const environment = entry && environmentOf(name, entry, settings.value.catalog, files, diagnostics);
  const answers = readAnswers([settings, ...(entry ? [entry] : [])], diagnostics);
  if (entry === undefined || environment === undefined) return undefined;

  const { owner } = settings.value;
  const environmentNames = Object.keys(settings.value.environments);
  const readers = new FileReaders(document, files);
  const context = {
    files,
    readers,
    diagnostics,
    variables,
    budget: files.budget,
    secrets,
    environment,
    environmentNames,
  };
  reportBlanks(document, false, context);
  const ownership = { owner, environment: name, root: environment.root, adoptFrom: entry.value.adoptFrom ?? [] };
  return { settings, ownership, context, ...answers, exemptionRules: readExemptionRules([settings, entry]) };
}

function givenVariables(
  choices: ProjectChoices,
  files: Files,
  diagnostics: Diagnostics,
  secrets: Secrets,
): GivenValues {
  const fromFiles = (choices.variableFiles ?? []).flatMap((path) =>
    readVariableFile(path, choices.variables ?? {}, files, diagnostics, secrets),
  );
  return { fromFiles: new Map(fromFiles), fromFlags: new Map(Object.entries(choices.variables ?? {})) };
}

/** Every value that a sensitive variable has anywhere, since a line that is quoted may hold one that is not in use. */
function noteSensitive(document: Located, given: GivenValues, diagnostics: Diagnostics, secrets: Secrets): void {
  const environments = document.at('environments').fields();
  const holders = [document, ...environments.map(([, entry]) => entry)];
  const declared = holders.flatMap((holder) => holder.at('variables').fields());
  const values = [
    ...declared.map(([name, { value }]) => [name, value] as const),
    ...given.fromFiles,
    ...given.fromFlags,
  ];
  const listed = document.at('sensitive').items();
  for (const entry of listed) {
    const own = values.filter(([name]) => sameText(name, entry.text));
    secrets.add(own.map(([, value]) => value));
    const unlisted = values.map(([name]) => name).filter((name) => !listed.some(({ text }) => sameText(text, name)));
    const meant = own.length === 0 ? nearest(entry.text, unlisted) : undefined;
    if (meant === undefined) continue;
    secrets.add(values.filter(([name]) => name === meant).map(([, value]) => value));
    const message = `There is no variable "${entry.text}" to mask.`;
    diagnostics.error(entry, 'undefined-variable', message, `Did you mean "${meant}"?`);
  }
}

export function findDocument(files: Files, diagnostics: Diagnostics, secrets: Secrets): Located | undefined {
  const names = DOCUMENT_EXTENSIONS.map((extension) => `edict${extension}`);
  const [file, other] = names.filter((name) => existsSync(files.absolute(name)));
  if (file === undefined) {
    const remedy = 'Run "edict init" to start a project, or name its folder with -C.';
    const message = `There is no edict.yaml in ${files.directory}.`;
    return diagnostics.error(startOf('edict.yaml'), 'no-project', message, remedy);
  }
  if (other) return diagnostics.error(startOf(other), 'two-settings', `Both ${file} and ${other} exist.`, 'Keep one.');
  const before = diagnostics.errorCount;
  const source = files.text(file);
  const document = source && files.parse(source);
  // Until the list can be read, there is no telling which lines hold a secret.
  if (/sensit/i.test(source?.text ?? '') && !document?.has('sensitive')) secrets.hideFile(file);
  return document ?? (diagnostics.errorCount === before ? startOf(file).holding({}) : undefined);
}

function isKnownVersion(document: Located, diagnostics: Diagnostics): boolean {
  const version = document.at('version');
  if (!(Number(version.text) > FORMAT_VERSION)) return true;
  const message = `The project is in format ${version.text}, and this release of Edict reads format ${FORMAT_VERSION}.`;
  diagnostics.error(version, 'newer-format', message, 'Upgrade Edict.');
  return false;
}

function checkEnvironment(name: string, entry: Located, diagnostics: Diagnostics): void {
  conform(entry, environmentSettings, 'unused', diagnostics);
  if (/^[^\s/\\.][^\s/\\]*$/.test(name) && name.length <= MAX_STAMPED_NAME_CHARACTERS) return;
  const remedy = `Use a name of up to ${MAX_STAMPED_NAME_CHARACTERS} characters, without spaces, slashes or a leading dot.`;
  diagnostics.error(entry, 'invalid-value', `An environment cannot be named "${name}".`, remedy);
}

export function chooseEnvironment(
  environments: Located,
  wanted: string | undefined,
  diagnostics: Diagnostics,
): string | undefined {
  const all = isJsonObject(environments.value) ? environments.value : {};
  const names = Object.keys(all);
  if (names.length === 0) {
    const message = 'The project has no environment.';
    return diagnostics.error(environments, 'missing-key', message, 'Add one, with its "root".');
  }
  const name = keyIgnoringCase(all, wanted ?? defaultAmong(names));
  if (name !== undefined) return name;
  if (wanted !== undefined) {
    const message = `There is no environment "${wanted}".`;
    return diagnostics.error(environments, 'unknown-environment', message, suggest(wanted, names));
  }
  const remedy = `Choose one with --env: ${names.join(', ')}.`;
  return diagnostics.error(environments, 'no-environment', 'The project has several environments.', remedy);
}

/** The environment that is meant when none is named. */
function defaultAmong([only, ...others]: readonly string[]): string {
  return only !== undefined && others.length === 0 ? only : 'local';
}

function environmentOf(
  name: string,
  entry: Located<z.infer<typeof environmentSettings>>,
  sharedCatalog: string | undefined,
  files: Files,
  diagnostics: Diagnostics,
): Environment | undefined {
  const { root: written, cloud = 'AzureCloud', emulator, builtIns, metadata = {}, ...given } = entry.value;
  const { location, tenantId, groupNames, lock, catalog = sharedCatalog } = given;
  const root = rootScope(written);
  if (root === undefined) {
    return diagnostics.error(entry.at('root'), 'invalid-value', `"${written}" cannot be a root.`, ROOT_FORMS);
  }
  return {
    name,
    origin: entry.origin(),
    root,
    cloud,
    location,
    tenantId,
    groupNames,
    lock,
    emulator: emulator && files.absolute(emulator),
    builtIns: builtIns && files.absolute(builtIns),
    catalog: catalog && files.absolute(catalog),
    notScopes: scopeNames(entry.at('notScopes')),
    excludeScopes: scopeNames(entry.at('excludeScopes')),
    metadata,
  };
}

export const ROOT_FORMS = "Give a management group's name, or the full ID of a management group or subscription.";

export function rootScope(written: string): string | undefined {
  const text = written.trim().replace(/\/$/, '');
  if (/^[\w().-]+$/.test(text)) return managementGroupScope(text);
  const level = scopeLevel(text);
  if (level === 'managementGroup') return managementGroupScope(nameOf(text));
  return level === 'subscription' ? subscriptionScope(nameOf(text)) : undefined;
}
