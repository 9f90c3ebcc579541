import { resolve } from 'node:path';
import { OverBudget } from '../model/budget.js';
import type { DeclaredProject } from '../model/declared.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, positionOf } from '../model/diagnostics.js';
import { Files } from './documents/files.js';
import { isEpacRepository, readEpacRepository } from './epac/index.js';
import { FOLDERS, readFolders } from './folders/index.js';
import { type ProjectChoices, readSettings } from './settings.js';
import { readSource } from './sources/index.js';

export { readBuiltInFolder } from './built-in-folder.js';

interface ReadOptions extends ProjectChoices {
  readonly directory: string;
}

interface ReadResult {
  /** Absent only if the settings cannot be read. With errors it holds what could be read, and must not be planned. */
  readonly project?: DeclaredProject;
  /** Of an EPAC repository whose settings can be read: every `pacSelector`, even if none was chosen. */
  readonly selectors?: readonly string[];
  readonly diagnostics: Diagnostic[];
}

/** Reads a project's folder for one environment. */
export async function readProject(options: ReadOptions): Promise<ReadResult> {
  const diagnostics = new Diagnostics();
  const files = new Files(resolve(options.directory), diagnostics);
  try {
    const read = isEpacRepository(files)
      ? readEpacRepository(options, files, diagnostics)
      : { project: readNative(options, files, diagnostics) };
    const project = read.project && { ...read.project, blanks: files.blanks, secrets: options.secrets };
    return { ...read, project, diagnostics: diagnostics.all };
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    const { code, message, remedy, position } = error;
    diagnostics.push({ severity: 'error', code, message, remedy, ...(position && positionOf(position)) });
    return { diagnostics: diagnostics.all };
  }
}

function readNative(choices: ProjectChoices, files: Files, diagnostics: Diagnostics): DeclaredProject | undefined {
  const setup = readSettings(choices, files, diagnostics);
  if (setup === undefined) return undefined;

  const { settings, context, ...ofSettings } = setup;
  const sources = settings.at('sources').items();
  const parts = [
    readFolders(settings.at('storeAt'), context),
    ...sources.flatMap((source) => readSource(source, context) ?? []),
  ];
  // A file that was not read may be the one that uses a variable.
  const own = settings.at('environments').at(context.environment.name).at('variables');
  if (diagnostics.errorCount === 0) context.variables.reportUnused(settings.at('variables'), own);
  const environments = settings.at('environments').fields();
  const named = environments.flatMap(([, entry]) =>
    ['emulator', 'builtIns'].flatMap((key) => entry.at(key).text || []),
  );
  const { emulator = [], builtIns = [] } = context.environment;
  return {
    directory: files.directory,
    environment: context.environment,
    ...ofSettings,
    inputs: [
      ...files.seen,
      ...[...FOLDERS.filter((folder) => folder !== 'tests'), ...named].map((path) => files.absolute(path)),
      emulator,
      builtIns,
      environments.map(([name]) => files.absolute(`.edict/${name}`)),
    ].flat(),
    leastPrivilege: settings.value.leastPrivilege ?? false,
    definitions: parts.flatMap((part) => part.definitions),
    sets: parts.flatMap((part) => part.sets),
    assignments: parts.flatMap((part) => part.assignments),
    exemptions: parts.flatMap((part) => part.exemptions),
    enrollments: parts.flatMap((part) => part.enrollments),
    tests: parts.flatMap((part) => part.tests),
  };
}
