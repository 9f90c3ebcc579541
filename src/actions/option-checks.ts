import { dirname, resolve } from 'node:path';
import { inputAt } from '../disk/output-file.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { isPlainName } from '../model/names.js';
import { ROOT_FORMS, rootScope } from '../project/settings.js';
import { MAX_STAMPED_NAME_CHARACTERS } from '../project/shapes/settings.js';
import { halt } from './command.js';

/** Refuses names that would not do in a stamp. */
export function checkNames(names: Readonly<Record<string, string | undefined>>, diagnostics: Diagnostics): void {
  for (const [what, name] of Object.entries(names)) {
    if (name === undefined || (isPlainName(name) && name.length <= MAX_STAMPED_NAME_CHARACTERS)) continue;
    const remedy = `Use up to ${MAX_STAMPED_NAME_CHARACTERS} letters, digits, hyphens and dots.`;
    const message = `The ${what} cannot be "${name}".`;
    diagnostics.error(undefined, 'invalid-option', message, remedy);
  }
}

export function checkedRoot(written: string | undefined, diagnostics: Diagnostics): string {
  const root = rootScope(written ?? '');
  if (root !== undefined) return root;

  const message = written === undefined ? 'No root is given.' : `"${written}" cannot be a root.`;
  diagnostics.error(undefined, 'invalid-option', message, ROOT_FORMS);
  halt();
}

/** Throws if writing `path` would overwrite what the command reads, or add a file that the next would read. */
export function refuseInput(path: string, inputs: readonly (string | undefined)[]): void {
  const input = inputAt(
    path,
    inputs.filter((each) => each !== undefined),
  );
  const isSettings =
    /(^|[\\/])edict\.(jsonc?|ya?ml)$/i.test(path) &&
    inputs.some((each) => each && dirname(each) === dirname(resolve(path)));
  // A template's modules are read by `bicep`, so they are known only by their ending.
  const isBicep = /\.bicep(param)?$/i.test(path);
  if (input === undefined && !isSettings && !isBicep) return;
  const message = `${path} is, or lies among, the files that Edict reads${input ? ` (${input})` : ''}, so it is not written.`;
  throw new EdictError('output-is-input', message, { remedy: 'Name a file somewhere else.' });
}

const MAX_REASON_CHARACTERS = 512;
/** Ten years. */
const LONGEST_TERM = 3653 * 86_400_000;

/** How long an exemption lasts, and why. */
export function checkTerm(
  { for: milliseconds, reason }: { readonly for?: number; readonly reason?: string },
  diagnostics: Diagnostics,
): void {
  if (!(Number(milliseconds) >= 1000 && Number(milliseconds) <= LONGEST_TERM))
    diagnostics.error(
      undefined,
      'invalid-option',
      'It must last between a second and ten years.',
      'Give a time such as --for 2h.',
    );
  if (!reason?.trim() || reason.length > MAX_REASON_CHARACTERS)
    diagnostics.error(
      undefined,
      'invalid-option',
      `It needs a reason of up to ${MAX_REASON_CHARACTERS} characters.`,
      'Give one with --reason.',
    );
}
