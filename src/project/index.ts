import { resolve } from 'node:path';
import { OverBudget } from '../model/budget.js';
import type { DeclaredProject } from '../model/declared.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, positionOf } from '../model/diagnostics.js';
import { Secrets } from '../model/secrets.js';
import { compute, flatMapEach, type Work, type WorkOptions } from '../model/work.js';
import { Files } from './documents/files.js';
import type { Field } from './documents/located.js';
import { isEpacRepository, readEpacEnvironment, readEpacRepository } from './epac/index.js';
import { FOLDERS, readFolders } from './folders/index.js';
import { findDocument, type ProjectChoices, readSettings, rootScope } from './settings.js';
import { readSource } from './sources/index.js';

export interface ReadOptions extends ProjectChoices, WorkOptions {
  readonly directory: string;
  /** Edits to try out, by the file's name. */
  readonly unsaved?: ReadonlyMap<string, Buffer>;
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
  const files = new Files(resolve(options.directory), diagnostics, options.unsaved);
  try {
    const read = isEpacRepository(files)
      ? readEpacRepository(options, files, diagnostics)
      : { project: await compute(readNative(options, files, diagnostics), options) };
    const project = read.project && {
      ...read.project,
      blanks: files.blanks,
      libraries: files.libraries,
      secrets: options.secrets,
    };
    return { ...read, project, diagnostics: diagnostics.all };
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    const { code, message, remedy, position } = error;
    diagnostics.push({ severity: 'error', code, message, remedy, ...(position && positionOf(position)) });
    return { diagnostics: diagnostics.all };
  }
}

/** A project that declares nothing, for a command that must work however broken the rest of the files are. */
export async function readEnvironment(
  options: ReadOptions,
  diagnostics: Diagnostics,
): Promise<DeclaredProject | undefined> {
  const found = new Diagnostics();
  const files = new Files(resolve(options.directory), found);
  const settings = isEpacRepository(files)
    ? readEpacEnvironment(options, files, found)
    : readSettings(options, files, found, 'destination');
  if (settings === undefined) return void diagnostics.add(found.all);
  const { environment } = 'context' in settings ? settings.context : settings;
  const nothing = {
    definitions: [],
    sets: [],
    assignments: [],
    exemptions: [],
    enrollments: [],
    tests: [],
    allow: [],
    ignore: [],
  };
  return {
    directory: files.directory,
    inputs: [],
    environment,
    ownership: settings.ownership,
    leastPrivilege: false,
    ...nothing,
  };
}

/** Of a native project, whether or not any of them can be read. */
export function environmentNamesIn(directory: string): string[] {
  const diagnostics = new Diagnostics();
  const document = findDocument(new Files(resolve(directory), diagnostics), diagnostics, new Secrets());
  return (
    document
      ?.at('environments')
      .fields()
      .map(([name]) => name) ?? []
  );
}

function otherRootsOf(environments: readonly Field[], own: string): Map<string, string> {
  const emulator = environments.find(([name]) => name === own)?.[1].at('emulator').text;
  return new Map(
    environments.flatMap(([name, entry]) => {
      const root = rootScope(entry.at('root').text);
      return root && name !== own && entry.at('emulator').text === emulator ? [[name, root] as const] : [];
    }),
  );
}

function* readNative(
  choices: ProjectChoices,
  files: Files,
  diagnostics: Diagnostics,
): Work<DeclaredProject | undefined> {
  yield 'Reading the files.';
  const setup = readSettings(choices, files, diagnostics);
  if (setup === undefined) return undefined;

  const { settings, context, ...ofSettings } = setup;
  const sources = settings.at('sources').items();
  const parts = [
    yield* readFolders(settings.at('storeAt'), context),
    ...(yield* flatMapEach(sources, (source) => [readSource(source, context) ?? []].flat())),
  ];
  // A file that was not read may be the one that uses a variable.
  const own = settings.at('environments').at(context.environment.name).at('variables');
  if (diagnostics.errorCount === 0) context.variables.reportUnused(settings.at('variables'), own);
  const environments = settings.at('environments').fields();
  const named = environments.flatMap(([, entry]) =>
    ['emulator', 'builtIns'].flatMap((key) => entry.at(key).text || []),
  );
  const { emulator = [], builtIns = [], catalog = [] } = context.environment;
  return {
    directory: files.directory,
    environment: context.environment,
    environmentNames: context.environmentNames,
    otherRoots: otherRootsOf(environments, context.environment.name),
    ...ofSettings,
    inputs: [
      ...files.seen,
      ...[...FOLDERS.filter((folder) => folder !== 'tests'), ...named].map((path) => files.absolute(path)),
      emulator,
      builtIns,
      catalog,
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
