import { resolve } from 'node:path';
import type { Catalog } from '../catalog/catalog.js';
import { liesIn, pathBetween } from '../disk/paths.js';
import { unusedAnswers } from '../lint/answers.js';
import { lintProject, withLinterId } from '../lint/index.js';
import type { LintSetting } from '../lint/linted.js';
import { lintLoose } from '../lint/loose.js';
import type { DeclaredProject, LoosePolicy } from '../model/declared.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError, hasErrors, NO_OBJECT } from '../model/diagnostics.js';
import { rolesListedBy } from '../model/kinds/definition.js';
import { isDefinition, type PolicyObject } from '../model/kinds/index.js';
import { NO_BUILT_INS } from '../model/policy-lookup.js';
import { computeAtOnce } from '../model/work.js';
import { readProject } from '../project/index.js';
import { readLoosePolicies } from '../project/loose.js';
import { aliasesIn } from '../validate/aliases.js';
import { desiredState, validate } from '../validate/index.js';
import { type CommonOptions, guarded, halt, type Result, systemClock } from './command.js';
import { projectIfAny, resolveWithoutSignIn, takeAnswers } from './project.js';
import { catalogFor, isEmbedded, offlineAliases, targetOf } from './session.js';

export interface LintOptions extends CommonOptions {
  /** Files and folders: a part of the project, or definitions and sets that belong to none. The default is the project. */
  readonly paths?: readonly string[];
}

export interface LintResult extends Result {
  /** How many objects were checked. Absent if none could be read. */
  readonly checked?: number;
}

/** Finds mistakes and risks, and goes on past errors. It signs in only with `refresh`, to fetch the aliases. */
export function lint(given: LintOptions = {}): Promise<LintResult> {
  return guarded(given, async (diagnostics, options) => {
    const { project, target, faults } = options.paths
      ? await projectIfAny(options, diagnostics)
      : await wholeProject(options, diagnostics);
    const catalog = await catalogFor(target, options);
    const now = (options.clock ?? systemClock).now();
    const aliases =
      catalog.aliasesToCheck?.isTenants && !options.refresh
        ? catalog.aliasesToCheck
        : await offlineAliases(target, catalog, options, diagnostics);
    const setting = { aliases, roles: catalog.roles, now };
    if (project) takeAnswers(project, now, diagnostics);
    const paths = options.paths?.map((path) => resolve(path));
    const isChosen = (file: string): boolean =>
      paths?.some((path) => liesIn(resolve(target.directory, file), path)) ?? true;
    const own = project && (paths?.filter((path) => project.inputs.some((input) => liesIn(input, path))) ?? []);
    const loose = paths?.filter((path) => !own?.includes(path)) ?? [];
    const tally = new Tally(setting);
    if (project && (!paths || own?.length)) {
      const found = await lintOwn(project, faults, catalog, setting, options);
      diagnostics.add(
        found.diagnostics.filter(({ file }) => !paths || (file !== undefined && isChosen(file))).map(withLinterId),
      );
      for (const { object, origin } of found.objects) if (isChosen(origin.file)) tally.add(object);
    }
    if (loose.length > 0) {
      const policies = tally.counting(readLoosePolicies(loose, target.directory, diagnostics));
      diagnostics.add(lintLoose(policies, () => catalog.someBuiltIns ?? NO_BUILT_INS, setting).map(withLinterId));
      if (tally.checked === 0 && diagnostics.errorCount === 0) throw nothingIn(loose);
    }
    diagnostics.add(tally.unchecked);
    return { checked: tally.checked };
  });
}

async function wholeProject(options: CommonOptions, diagnostics: Diagnostics) {
  const { project, diagnostics: faults } = await readProject({ ...options, directory: options.directory ?? '.' });
  if (project) return { project, target: targetOf(project), faults };
  const remedy = 'Name the files or folders to check, as in `edict lint policies`, or a project with -C.';
  diagnostics.add(faults.map((each) => (each.code === 'no-project' ? { ...each, remedy } : each)));
  halt();
}

async function lintOwn(
  project: DeclaredProject,
  faults: readonly Diagnostic[],
  catalog: Catalog,
  setting: LintSetting,
  options: CommonOptions,
) {
  const raised = new Diagnostics();
  const { desired, live, diagnostics } = await resolveWithoutSignIn(
    project,
    catalog,
    withoutEmbeddedRequests(project, options),
    raised,
  );
  const state = desiredState(desired, live);
  raised.add([
    ...faults,
    ...diagnostics,
    ...computeAtOnce(validate(desired, live, () => setting.aliases)),
    ...lintProject(desired, state, setting),
  ]);
  // An object that could not be read may be the one that an answer is for.
  const isWhole = !hasErrors([...faults, ...diagnostics]);
  const held = [...state.objects.values(), ...live.objects.values()];
  const unused = isWhole ? unusedAnswers(project, raised.all, held, setting.now) : [];
  return { objects: desired.objects, diagnostics: [...raised.all, ...unused] };
}

/** `--verbose` asks for the notes here, and an embedded emulator's requests would bury them. */
function withoutEmbeddedRequests({ environment }: DeclaredProject, options: CommonOptions): CommonOptions {
  return isEmbedded(environment, options) ? { ...options, onEvent: undefined } : options;
}

function nothingIn(paths: readonly string[]): EdictError {
  const message = `There is no definition or set in ${paths.map((path) => pathBetween('.', path) || '.').join(', ')}.`;
  return new EdictError('unread-file', message, { remedy: 'Name JSON or YAML files that hold them, or their folder.' });
}

/** What was checked, and what could not be. A check that was not made must not pass for one that found nothing. */
class Tally {
  checked = 0;
  readonly #setting: LintSetting;
  readonly #lacking = new Set<string>();

  constructor(setting: LintSetting) {
    this.#setting = setting;
  }

  add(object: PolicyObject): void {
    this.checked++;
    if (!isDefinition(object)) return;
    if (!this.#setting.aliases && aliasesIn(object).length > 0) this.#lacking.add('aliases');
    if (!this.#setting.roles && rolesListedBy(object).length > 0) this.#lacking.add('roles');
  }

  *counting(policies: Iterable<LoosePolicy>): Generator<LoosePolicy> {
    for (const policy of policies) {
      this.add(policy.object);
      yield policy;
    }
  }

  get unchecked(): Diagnostic[] {
    const message = `No catalogue is at hand, so ${[...this.#lacking].sort().join(' and ')} are not checked.`;
    const remedy = 'Run `edict catalog update --public`.';
    return this.#lacking.size > 0
      ? [{ severity: 'note', code: 'no-catalog', message, remedy, subject: NO_OBJECT }]
      : [];
  }
}
