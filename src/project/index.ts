import { resolve } from 'node:path';
import type { DeclaredProject } from '../model/declared.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { Files } from './documents/files.js';
import { isEpacRepository, readEpacRepository } from './epac/index.js';
import { Findings } from './findings.js';
import { readFolders } from './folders/index.js';
import { type Choices, readSettings } from './settings.js';
import { readSource } from './sources/index.js';

export { readBuiltInFolder } from './built-in-folder.js';

export interface ReadOptions extends Choices {
  readonly directory: string;
}

export interface ReadResult {
  /** Absent only if the settings cannot be read. With errors it holds what could be read, and must not be planned. */
  readonly project?: DeclaredProject;
  /** Of an EPAC repository whose settings can be read: every `pacSelector`, even if none was chosen. */
  readonly selectors?: readonly string[];
  readonly diagnostics: Diagnostic[];
}

/** Reads a project's folder for one environment. */
export async function readProject(options: ReadOptions): Promise<ReadResult> {
  const findings = new Findings();
  const directory = resolve(options.directory);
  const files = new Files(directory, findings);
  if (isEpacRepository(files)) {
    return { ...readEpacRepository(options.environment, files, findings), diagnostics: findings.all };
  }
  const setup = readSettings(options, files, findings);
  if (setup === undefined) return { diagnostics: findings.all };
  const { settings, ownership, context } = setup;
  const sources = settings.at('sources').items();
  const parts = [
    readFolders(settings.at('storeAt'), context),
    ...sources.flatMap((source) => readSource(source, context) ?? []),
  ];
  const project: DeclaredProject = {
    directory,
    environment: context.environment,
    ownership,
    leastPrivilege: settings.value.leastPrivilege ?? false,
    allow: settings.value.allow ?? [],
    ignore: [],
    inputs: [],
    definitions: parts.flatMap((part) => part.definitions),
    sets: parts.flatMap((part) => part.sets),
    assignments: parts.flatMap((part) => part.assignments),
    exemptions: parts.flatMap((part) => part.exemptions),
    tests: parts.flatMap((part) => part.tests),
  };
  return { project, diagnostics: findings.all };
}
