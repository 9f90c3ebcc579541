import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Whether a `.gitmodules` above a folder names it, and git has put nothing there. It needs no git to tell. */
export function isUnfetchedSubmodule(folder: string): boolean {
  if (existsSync(join(folder, '.git'))) return false;
  for (let above = dirname(folder), below = folder; above !== below; [above, below] = [dirname(above), above]) {
    const file = join(above, '.gitmodules');
    const paths = existsSync(file) ? readFileSync(file, 'utf8').matchAll(/^\s*path\s*=\s*"?(.*?)\/?"?\s*$/gim) : [];
    if ([...paths].some(([, path = '']) => join(above, path) === folder)) return true;
  }
  return false;
}
