import { existsSync } from 'node:fs';
import type { z } from 'zod';
import { Budget } from '../model/budget.js';
import type { Environment } from '../model/declared.js';
import { managementGroupScope, nameOf, scopeLevel, subscriptionScope } from '../model/ids.js';
import { isJsonObject, type Json, keyIgnoringCase } from '../model/json.js';
import { Secrets } from '../model/secrets.js';
import type { Ownership } from '../model/stamp.js';
import type { Context } from './context.js';
import { DOCUMENT_EXTENSIONS, type Files } from './documents/files.js';
import { type Located, startOf } from './documents/located.js';
import { scopeNames } from './entries/scope-names.js';
import type { Findings } from './findings.js';
import { conform } from './shapes/conform.js';
import { environmentSettings, FORMAT_VERSION, projectSettings } from './shapes/settings.js';
import { suggest } from './suggest.js';
import { readVariableFile, Variables } from './variables.js';

export interface Choices {
  readonly environment?: string;
  /** These win over `variableFiles`, of which later ones win, and those over the settings. */
  readonly variables?: Readonly<Record<string, Json>>;
  readonly variableFiles?: readonly string[];
  /** Learns the values that are sensitive. */
  readonly secrets?: Secrets;
}

export type ProjectSettings = Located<z.infer<typeof projectSettings>>;

export interface Setup {
  readonly settings: ProjectSettings;
  readonly ownership: Ownership;
  readonly context: Context;
}

/** Reads `edict.yaml` and chooses the environment. */
export function readSettings(choices: Choices, files: Files, findings: Findings): Setup | undefined {
  const document = findDocument(files, findings);
  if (document === undefined || !isKnownVersion(document, findings)) return undefined;
  const settings = conform(document, projectSettings, 'short', findings);
  const environments = document.at('environments');
  for (const [name, entry] of environments.fields()) checkEnvironment(name, entry, findings);
  const name = settings && chooseEnvironment(environments, choices.environment, findings);
  if (settings === undefined || name === undefined) return undefined;
  checkStandingAnswers(settings, findings);

  const chosen = environments.at(name);
  const declared = new Map([...settings.at('variables').fields(), ...chosen.at('variables').fields()]);
  const before = findings.errorCount;
  const fromFiles = (choices.variableFiles ?? []).flatMap((path) => readVariableFile(path, files, findings));
  // Going on would report every one of the file's variables as missing.
  if (findings.errorCount > before) return undefined;
  const variables = new Variables(
    declared,
    new Map([...fromFiles, ...Object.entries(choices.variables ?? {})]),
    findings,
  );
  const filled = variables.fill(chosen.without('variables'));
  const entry = filled && conform(filled, environmentSettings, 'short', findings);
  const environment = entry && environmentOf(name, entry, files, findings);
  if (entry === undefined || environment === undefined) return undefined;
  const { owner } = settings.value;
  return {
    settings,
    ownership: { owner, environment: name, root: environment.root, adoptFrom: entry.value.adoptFrom ?? [] },
    context: {
      files,
      findings,
      variables,
      budget: new Budget(),
      secrets: choices.secrets ?? new Secrets(),
      environment,
      environmentNames: Object.keys(settings.value.environments),
    },
  };
}

function findDocument(files: Files, findings: Findings): Located | undefined {
  const names = DOCUMENT_EXTENSIONS.map((extension) => `edict${extension}`);
  const [file, other] = names.filter((name) => existsSync(files.absolute(name)));
  if (file === undefined) {
    const remedy = 'Run "edict init" to start a project, or name its folder with -C.';
    return findings.error(startOf('edict.yaml'), 'no-project', `There is no edict.yaml in ${files.directory}.`, remedy);
  }
  if (other) return findings.error(startOf(other), 'two-settings', `Both ${file} and ${other} exist.`, 'Keep one.');
  const before = findings.errorCount;
  const document = files.document(file);
  return document ?? (findings.errorCount === before ? startOf(file).holding({}) : undefined);
}

function isKnownVersion(document: Located, findings: Findings): boolean {
  const version = document.at('version');
  if (!(Number(version.text) > FORMAT_VERSION)) return true;
  const message = `The project is in format ${version.text}, and this release of Edict reads format ${FORMAT_VERSION}.`;
  findings.error(version, 'newer-format', message, 'Upgrade Edict.');
  return false;
}

function checkEnvironment(name: string, entry: Located, findings: Findings): void {
  conform(entry, environmentSettings, 'unused', findings);
  if (/^[^\s/\\.][^\s/\\]*$/.test(name)) return;
  const remedy = 'Use a name without spaces, slashes or a leading dot.';
  findings.error(entry, 'invalid-value', `An environment cannot be named "${name}".`, remedy);
}

export function chooseEnvironment(
  environments: Located,
  wanted: string | undefined,
  findings: Findings,
): string | undefined {
  const all = isJsonObject(environments.value) ? environments.value : {};
  const names = Object.keys(all);
  if (names.length === 0) {
    return findings.error(environments, 'missing-key', 'The project has no environment.', 'Add one, with its "root".');
  }
  const name = wanted === undefined && names.length === 1 ? names[0] : keyIgnoringCase(all, wanted ?? 'local');
  if (name !== undefined) return name;
  if (wanted !== undefined) {
    return findings.error(
      environments,
      'unknown-environment',
      `There is no environment "${wanted}".`,
      suggest(wanted, names),
    );
  }
  const remedy = `Choose one with --env: ${names.join(', ')}.`;
  return findings.error(environments, 'no-environment', 'The project has several environments.', remedy);
}

function checkStandingAnswers(settings: ProjectSettings, findings: Findings): void {
  for (const [index, { hazard, role, ...objects }] of (settings.value.allow ?? []).entries()) {
    const at = settings.at('allow').at(index);
    if (Object.keys(objects).length !== 1) {
      const remedy = `Give one of definition, set, assignment and exemption, or pass --allow ${hazard} for one run.`;
      findings.error(at, 'invalid-value', 'A standing answer must name exactly one object.', remedy);
    } else if (role !== undefined && hazard !== 'privileged-role') {
      findings.error(at.at('role'), 'invalid-value', '"role" belongs only with privileged-role.', 'Remove it.');
    }
  }
}

function environmentOf(
  name: string,
  entry: Located<z.infer<typeof environmentSettings>>,
  files: Files,
  findings: Findings,
): Environment | undefined {
  const {
    root: written,
    cloud = 'AzureCloud',
    emulator,
    builtIns,
    metadata = {},
    location,
    tenantId,
    groupNames,
    lock,
  } = entry.value;
  const root = rootScope(written);
  if (root === undefined) {
    return findings.error(entry.at('root'), 'invalid-value', `"${written}" cannot be a root.`, ROOT_FORMS);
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
