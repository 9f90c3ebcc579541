// Finds the files of the project's folders. A missing file means a deletion, so nothing is passed over in silence
// unless it is plainly not ours.
import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { sameText } from '../../model/json.js';
import { nearest } from '../../model/nearest.js';
import { someOf } from '../../model/wording.js';
import type { ReaderContext } from '../context.js';
import { DOCUMENT_EXTENSIONS, extensionOf } from '../documents/files.js';
import { startOf } from '../documents/located.js';

export type Folder = 'definitions' | 'sets' | 'assignments' | 'exemptions' | 'enrollments' | 'tests';

const OTHER_NAMES: Readonly<Record<Folder, readonly string[]>> = {
  definitions: ['policyDefinitions'],
  sets: ['set', 'policySetDefinitions', 'initiatives', 'policySets'],
  assignments: ['policyAssignments'],
  exemptions: ['policyExemptions', 'exceptions'],
  enrollments: ['policyEnrollments', 'enrolments'],
  tests: [],
};
const NOT_OURS =
  /\.(md|png|jpe?g|gif|svg|pdf|ps1|sh|rego)$|^(readme|licen[cs]e|notice|(code)?owners)(\.(txt|rst|adoc))?$|^(thumbs\.db|desktop\.ini)$|^~\$/i;
/** Not what macOS, an editor or a linter leaves in a folder. */
const HIDDEN_DOCUMENT = /\/\.(?![_#~]|[^/]*(lint|rc|config|prettier|ps-rule))[^/]+\.(jsonc?|ya?ml|csv)$/i;
const LOOKS_LIKE_OURS = /\.(json|jsonc|ya?ml|csv)\s*(\.txt|\.)?$|\.(tsv|jsonnet)$/i;

/** The files to read in one of the project's folders, whose name may be in any case. */
export function listFolder(folder: Folder, context: ReaderContext): string[] {
  const { files, diagnostics, readers } = context;
  let names: string[];
  try {
    names = readdirSync(files.directory);
  } catch (error) {
    const message = `Cannot list the project's folder: ${(error as Error).message}.`;
    return diagnostics.error(startOf('.'), 'unreadable', message, 'Check its permissions.') ?? [];
  }
  const present = names.filter((name) => sameText(name, folder));
  // Tests deploy nothing, and a repository may well have a `test` folder of its own.
  if (folder !== 'tests')
    reportMisnamed(
      folder,
      names.filter((name) => !readers.reachesInto(name)),
      present.length > 0,
      context,
    );
  const all = present.flatMap((name) => files.list(name)).filter((file) => !readers.isOfSource(file));
  if (folder !== 'tests' && all.length > 0 && present.some((name) => readers.holdsFolderSource(name))) {
    const message = `A source reads a part of ${folder}/. The rest is read too, as the project's own: ${someOf(all)}.`;
    diagnostics.warn(
      startOf(all[0] ?? ''),
      'shared-folder',
      message,
      'List what is not wanted under that source\'s "exclude".',
    );
  }
  // The tests of a repository that a source reads are not rule tests.
  if (folder === 'tests' && readers.hasSources && !all.some((file) => /\bcases\b["']?\s*:/.test(files.peek(file))))
    return [];
  for (const file of present.flatMap((name) => files.hiddenIn(name)).filter((each) => HIDDEN_DOCUMENT.test(each))) {
    const remedy = `Take the dot from the start of its name, or move it out of ${folder}/.`;
    diagnostics.warn(startOf(file), 'unread-file', 'A hidden file is not read.', remedy);
  }
  return all.filter((file) => isReadable(file, folder, all, context));
}

export function isPlainlyNoPolicy(file: string): boolean {
  return NOT_OURS.test(posix.basename(file)) && !/\.(jsonc?|ya?ml|csv)\.md$/i.test(file);
}

function reportMisnamed(
  folder: Folder,
  names: readonly string[],
  isPresent: boolean,
  { diagnostics }: ReaderContext,
): void {
  for (const name of names.filter((each) => !sameText(each, folder))) {
    const isFile = [...DOCUMENT_EXTENSIONS, '.csv'].includes(extensionOf(name));
    const stem = (isFile ? posix.parse(name).name : name).replace(/[_-]/g, '');
    // Too many words are close to one as short as "sets", and "environments" is close to "enrollments".
    const isNear = folder !== 'sets' && nearest(stem, [folder, 'environments']) === folder;
    if (name.startsWith('.') || !(isNear || OTHER_NAMES[folder].some((other) => sameText(other, stem)))) continue;
    if (!isPresent) {
      const remedy = `${isFile ? 'Move it into' : 'Rename it to'} ${folder}/. If it is something else, add ${folder}/ with a README.md in it.`;
      const message = `There is no ${folder}/ folder, and "${name}" is not read.`;
      diagnostics.error(startOf(name), 'misnamed-folder', message, remedy);
    } else if (isNear) {
      const remedy = `Move what it declares into ${folder}/, or give it a name that is less alike.`;
      diagnostics.warn(startOf(name), 'unread-file', `"${name}" lies beside ${folder}/, and is not read.`, remedy);
    }
  }
}

function isReadable(
  file: string,
  folder: Folder,
  all: readonly string[],
  { files, diagnostics }: ReaderContext,
): boolean {
  const extension = extensionOf(file);
  const takesTables = folder === 'exemptions' || folder === 'enrollments';
  if (DOCUMENT_EXTENSIONS.includes(extension) || (extension === '.csv' && takesTables)) return true;
  const { base, dir, name } = posix.parse(file);
  if (isPlainlyNoPolicy(file)) return false;
  // A table of effects is read by the assignment that names it.
  if (extension === '.csv' && folder === 'assignments' && /effect/i.test(files.text(file)?.text ?? '')) return false;
  const isWorkbook = /^\.(xlsx?|ods)$/.test(extension);
  if (isWorkbook && all.includes(`${dir}/${name}.csv`)) return false;
  const isNear = extension.length > 3 && nearest(extension, [...DOCUMENT_EXTENSIONS, '.csv']) !== undefined;
  const report = isNear || isWorkbook || LOOKS_LIKE_OURS.test(base) ? 'error' : 'warn';
  const endings = `.json, .jsonc, .yaml or .yml${takesTables ? ', or save it as .csv' : ''}`;
  const remedy = `End its name in ${endings}, or move it out of ${folder}/.`;
  diagnostics[report](startOf(file), 'unread-file', 'Edict does not read this kind of file here.', remedy);
  return false;
}
