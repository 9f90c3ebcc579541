// What every command that has a project does first: read its files, and say all that is wrong with them.

import { existsSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import type { Catalog } from '../catalog/catalog.js';
import { canBeLeftOut } from '../deploy/faults-left-out.js';
import { resolveLive, type Session } from '../deploy/session.js';
import { headOf } from '../disk/git.js';
import { hasLapsed } from '../model/answers.js';
import { memoize } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, hasErrors } from '../model/diagnostics.js';
import type { Live } from '../model/live.js';
import { ScopeTree } from '../model/scope-tree.js';
import { Secrets } from '../model/secrets.js';
import { compute } from '../model/work.js';
import type { Selection } from '../plan/selection.js';
import { Files } from '../project/documents/files.js';
import { readProject } from '../project/index.js';
import { resolve } from '../resolve/index.js';
import { declaredBreaches } from '../validate/exemption-rules.js';
import { validate } from '../validate/index.js';
import { offlineBuiltIns } from './built-ins.js';
import { type CommonOptions, halt, systemClock, workOptionsOf } from './command.js';
import { catalogFor, isEmbedded, type Target, targetOf, withProjectSession } from './session.js';

/**
 * The project for the chosen environment. If its files have errors, so ends the command, with all that can be found.
 * A command that deploys nothing may pass over those that do not concern it.
 */
export async function loadProject(
  options: CommonOptions,
  diagnostics: Diagnostics,
  concerns: (diagnostic: Diagnostic) => boolean = () => true,
): Promise<DeclaredProject> {
  const { project, diagnostics: all } = await readProject({
    ...options,
    ...workOptionsOf(options),
    directory: options.directory ?? '.',
  });
  const found = project === undefined ? all : all.filter(concerns);
  diagnostics.add(found);
  if (project === undefined) halt();
  takeAnswers(project, (options.clock ?? systemClock).now(), diagnostics);
  if (!hasErrors(found)) return project;
  for (const diagnostic of await checkOffline(project, options)) {
    if (concerns(diagnostic)) diagnostics.push(besideUnreadFiles(diagnostic));
  }
  halt();
}

/**
 * For a command that needs no project, but takes the settings of one where there is one. Faults in its policies do not
 * matter: people look things up in order to mend them.
 */
export async function projectIfAny(
  options: CommonOptions,
  diagnostics: Diagnostics,
): Promise<{ readonly project?: DeclaredProject; readonly target: Target; readonly faults: readonly Diagnostic[] }> {
  const directory = resolvePath(options.directory ?? '.');
  const { project, diagnostics: faults } = await readProject({ ...options, directory });
  if (project) return { project, target: targetOf(project), faults };
  const isAbsent =
    faults.some(({ code }) => code === 'no-project') && options.environment === undefined && existsSync(directory);
  if (isAbsent || (options.builtIns ?? options.catalog) !== undefined)
    return { target: { name: '', cloud: 'AzureCloud', directory }, faults: [] };
  diagnostics.add(faults);
  halt();
}

/** For `plan` and `apply`. With targets, the errors in single objects and files are left for the plan to judge. */
export async function loadToDeploy(
  options: CommonOptions & Selection,
  diagnostics: Diagnostics,
): Promise<DeclaredProject> {
  const faults: Diagnostic[] = [];
  const concerns = (diagnostic: Diagnostic): boolean =>
    !(options.target && canBeLeftOut(diagnostic) && faults.push(diagnostic));
  return withCommit({ ...(await loadProject(options, diagnostics, concerns)), faults }, diagnostics);
}

/** Reads the project, and opens its environment's tenant. Faults in the files end the command before any request. */
export async function withSession<T>(
  options: CommonOptions,
  diagnostics: Diagnostics,
  work: (session: Session, project: DeclaredProject) => Promise<T>,
): Promise<T> {
  const project = await loadProject(options, diagnostics);
  return withProjectSession(options, project, diagnostics, (session) => work(session, project));
}

/** The project with the commit that it is checked out at. */
function withCommit(project: DeclaredProject, diagnostics: Diagnostics): DeclaredProject {
  const head = project.epac ? undefined : headOf(project.directory);
  if (head === undefined || 'id' in head) return { ...project, commit: head };
  const message = `git cannot say which commit the files are, so they may be older than what is deployed (${head.fault}).`;
  diagnostics.warn(undefined, 'commit-unknown', message, 'Make `git log` work in the project folder.');
  return project;
}

export function takeAnswers(
  { allow, ignore, libraries }: DeclaredProject,
  now: number,
  diagnostics: Diagnostics,
): void {
  diagnostics.knowLibraries(libraries ?? []);
  diagnostics.ignore(ignore);
  diagnostics.judgeAnswersAt(now);
  for (const { until = '', position } of [...allow, ...ignore].filter((answer) => hasLapsed(answer, now))) {
    const message = `This answer ran out on ${until.slice(0, 10)}, and no longer counts.`;
    diagnostics.note(position, 'answer-expired', message, 'Renew it, or remove it.');
  }
}

/** What seems to be absent from the project may only be in a file that could not be read. */
function besideUnreadFiles(diagnostic: Diagnostic): Diagnostic {
  if (diagnostic.severity !== 'warning' || !diagnostic.code.startsWith('unchecked-')) return diagnostic;
  return { ...diagnostic, remedy: `If its file has an error, mend that first. ${diagnostic.remedy ?? ''}`.trim() };
}

/** All that can be said of a project without signing in. */
export async function checkOffline(project: DeclaredProject, options: CommonOptions): Promise<Diagnostic[]> {
  const catalog = await catalogFor(targetOf(project), options);
  const { desired, live, diagnostics } = await resolveOffline(project, catalog, options);
  // Only a plan knows which exemptions stand already, and those may break the rules.
  const breaches = declaredBreaches(desired.objects, desired, live, (options.clock ?? systemClock).now()).map(
    (each): Diagnostic => ({
      ...each,
      severity: 'note',
      message: `${each.message} A run that would create or change it stops.`,
    }),
  );
  const faults = await compute(
    validate(desired, live, () => catalog.aliasesToCheck),
    workOptionsOf(options),
  );
  return [...diagnostics, ...faults, ...breaches];
}

export async function resolveOffline(project: DeclaredProject, catalog: Catalog, options: CommonOptions) {
  const live: Live = {
    offline: true,
    tree: new ScopeTree([{ id: project.environment.root }]),
    objects: new Map(),
    grants: new Map(),
    resources: new Map(),
    roles: new Map(),
    builtIns: await offlineBuiltIns(targetOf(project), catalog, options),
    outcomes: new Map(),
  };
  const { desired, diagnostics } = await compute(
    resolve(project, live, (options.clock ?? systemClock).now()),
    workOptionsOf(options),
  );
  return { desired, live, diagnostics };
}

/**
 * For a command that does not sign in. An emulator needs no sign-in, and so is read, as is Azure with `refresh`. There
 * the hierarchy and other people's objects take part.
 */
export function resolveWithoutSignIn(
  project: DeclaredProject,
  catalog: Catalog,
  options: CommonOptions,
  diagnostics: Diagnostics,
) {
  const asks = options.refresh || options.endpoint !== undefined || isEmbedded(project.environment, options);
  return asks
    ? withProjectSession(options, project, diagnostics, (session) => resolveLive(session, project))
    : resolveOffline(project, catalog, options);
}

/** Looks up the lines that diagnostics point at, in whatever encoding each file has, and masks them. */
export function sourceLines(
  directory = '.',
  secrets = new Secrets(),
): (file: string, line: number) => string | undefined {
  const files = new Files(resolvePath(directory), new Diagnostics());
  const lines = new Map<string, string[]>();
  return (file, line) => {
    if (secrets.hides(file)) return undefined;
    const text = memoize(lines, file, () => files.text(file)?.text.split('\n') ?? [])[line - 1];
    return text && secrets.maskText(text);
  };
}
