// The names that a shell offers. It reads the files alone, and says nothing of their faults.
import { isPlainName } from '../model/names.js';
import { environmentNamesIn, readProject } from '../project/index.js';

export type ProjectNames = Readonly<Record<'environments' | 'assignments' | 'policies' | 'objects', readonly string[]>>;

/** A shell's script may evaluate what it is offered, so only plain names are. */
export async function namesIn(directory: string, environment: string | undefined): Promise<ProjectNames> {
  const chosen = await readProject({ directory, environment });
  const environments = chosen.selectors ?? environmentNamesIn(directory);
  const { project } =
    chosen.project || environments.length === 0
      ? chosen
      : await readProject({ directory, environment: environments[0] });
  const { assignments = [], definitions = [], sets = [], exemptions = [], enrollments = [] } = project ?? {};
  const namesOf = (...lists: (readonly { name: string }[])[]): string[] =>
    [...new Set(lists.flat().map(({ name }) => name))].filter(isPlainName);
  return {
    environments: environments.filter(isPlainName),
    assignments: namesOf(assignments),
    policies: namesOf(definitions, sets),
    objects: namesOf(definitions, sets, assignments, exemptions, enrollments),
  };
}
