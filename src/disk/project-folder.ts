import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export const SETTINGS_FILES = ['edict.yaml', 'edict.yml', 'edict.json', 'edict.jsonc', 'global-settings.jsonc'];

/** The project that a folder lies inside, unless it is one itself. The search ends at the top of a git repository. */
export function projectAbove(start: string): string | undefined {
  const holds = (folder: string, names: readonly string[]): boolean =>
    names.some((name) => existsSync(join(folder, name)));
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    if (holds(folder, SETTINGS_FILES)) return folder === resolve(start) ? undefined : folder;
    if (holds(folder, ['.git']) || dirname(folder) === folder) return undefined;
  }
}
