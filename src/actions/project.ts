import { hasLapsed } from '../model/answers.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, hasErrors } from '../model/diagnostics.js';
import { readProject } from '../project/index.js';
import { validate } from '../validate/index.js';
import type { CommonOptions } from './options.js';
import { halt } from './outcome.js';
import { type OfflineOptions, resolveOffline } from './resolution.js';
import { systemClock } from './system-clock.js';

/**
 * The project for the chosen environment. If its files have errors, so ends the command, with all that can be found.
 * A command that deploys nothing may pass over those that do not concern it.
 */
export async function loadProject(
  options: CommonOptions & OfflineOptions,
  diagnostics: Diagnostics,
  concerns: (diagnostic: Diagnostic) => boolean = () => true,
): Promise<DeclaredProject> {
  const { project, diagnostics: all } = await readProject({ ...options, directory: options.directory ?? '.' });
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

function takeAnswers({ allow, ignore }: DeclaredProject, now: number, diagnostics: Diagnostics): void {
  diagnostics.ignore(ignore);
  diagnostics.judgeAnswersAt(now);
  for (const { until = '', position } of [...allow, ...ignore].filter((answer) => hasLapsed(answer, now))) {
    const message = `This answer ran out on ${until.slice(0, 10)}, and no longer counts.`;
    diagnostics.push({
      severity: 'note',
      code: 'answer-expired',
      message,
      remedy: 'Renew it, or remove it.',
      ...position,
    });
  }
}

/** What seems to be absent from the project may only be in a file that could not be read. */
function besideUnreadFiles(diagnostic: Diagnostic): Diagnostic {
  if (diagnostic.severity !== 'warning' || !diagnostic.code.startsWith('unchecked-')) return diagnostic;
  return { ...diagnostic, remedy: `If its file has an error, mend that first. ${diagnostic.remedy ?? ''}`.trim() };
}

/** All that can be said of a project without signing in. */
export async function checkOffline(
  project: DeclaredProject,
  options: CommonOptions & OfflineOptions,
): Promise<Diagnostic[]> {
  const { desired, live, diagnostics } = await resolveOffline(project, options);
  return [...diagnostics, ...validate(desired, live)];
}
