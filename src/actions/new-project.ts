// Writes a native project, then plans it, so that the user hears at once of anything that it would change.

import { resolve } from 'node:path';
import { planProject } from '../deploy/plan-project.js';
import { pathBetween } from '../disk/paths.js';
import { countsOf, type ExportedEnvironment } from '../export/environment.js';
import { type FileSet, writeNewFiles } from '../export/files.js';
import { beyondStamps } from '../export/first-plan.js';
import { projectFiles } from '../export/project.js';
import { toolingFiles, withSchemaLines } from '../export/tooling.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { hasErrors } from '../model/diagnostics.js';
import type { Counts } from '../model/kinds/index.js';
import { readProject } from '../project/index.js';
import { type CommonOptions, guarded } from './command.js';
import { targetOf, withConnection } from './session.js';

export interface NewProject {
  /** From the project's folder. */
  readonly files: readonly string[];
  /** The objects that each environment holds. */
  readonly environments: Readonly<Record<string, Counts>>;
}

interface ProjectContent {
  readonly directory: string;
  readonly owner: string;
  readonly exportedEnvironments: readonly ExportedEnvironment[];
  /** Written with the project, or not at all. */
  readonly companions?: FileSet;
  /** The metadata keys that are the marks of the former owner. */
  readonly marks: readonly string[];
}

export async function writeProject(
  content: ProjectContent,
  options: CommonOptions,
  diagnostics: Diagnostics,
): Promise<NewProject> {
  const { directory, owner, exportedEnvironments, companions = [] } = content;
  const files = new Map([
    ...withSchemaLines(projectFiles(owner, exportedEnvironments)),
    ...(await toolingFiles()),
    ...companions,
  ]);
  await writeNewFiles(directory, files);
  for (const { name } of exportedEnvironments) {
    options.onEvent?.({ type: 'progress', message: `Planning the new project's environment ${name}` });
    const trial = await guarded({ signal: options.signal }, (found) => tryPlan(content, name, options, found));
    for (const diagnostic of trial.diagnostics) {
      const file = diagnostic.file && pathBetween(options.directory ?? '.', resolve(directory, diagnostic.file));
      diagnostics.push({ ...diagnostic, ...(file && { file }) });
    }
  }
  const environments = Object.fromEntries(exportedEnvironments.map((exported) => [exported.name, countsOf(exported)]));
  return { files: [...files.keys()], environments };
}

async function tryPlan(
  { directory, marks }: ProjectContent,
  environment: string,
  options: CommonOptions,
  found: Diagnostics,
): Promise<undefined> {
  const { project, diagnostics } = await readProject({ directory, environment });
  if (project === undefined || hasErrors(diagnostics)) return void found.push(...diagnostics);
  const planning = await withConnection(targetOf(project), options, (connection) =>
    planProject(connection, project, {}),
  );
  // A doubt will stop the first apply, so the user hears of it now.
  found.add(planning.diagnostics.filter(({ severity, kind }) => severity === 'error' || kind === 'doubt'));
  found.push(...beyondStamps(planning, marks));
}
