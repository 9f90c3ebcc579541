import type { DeclaredProject } from '../model/declared.js';
import { type Diagnostic, hasErrors } from '../model/diagnostics.js';
import { readProject } from '../project/index.js';
import { validate } from '../validate/index.js';
import type { CommonOptions } from './options.js';
import { halt } from './outcome.js';
import { type OfflineOptions, resolveOffline } from './resolution.js';

/** The project for the chosen environment. If its files have errors, so ends the command, with all that can be found. */
export async function loadProject(
  options: CommonOptions & OfflineOptions,
  diagnostics: Diagnostic[],
): Promise<DeclaredProject> {
  const { project, diagnostics: found } = await readProject({ ...options, directory: options.directory ?? '.' });
  for (const diagnostic of found) diagnostics.push(diagnostic);
  if (project === undefined) halt();
  if (!hasErrors(found)) return project;
  for (const diagnostic of await checkOffline(project, options)) diagnostics.push(diagnostic);
  halt();
}

/** All that can be said of a project without signing in. */
export async function checkOffline(
  project: DeclaredProject,
  options: CommonOptions & OfflineOptions,
): Promise<Diagnostic[]> {
  const { desired, live, diagnostics } = await resolveOffline(project, options);
  return [...diagnostics, ...validate(desired, live)];
}
