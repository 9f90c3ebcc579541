// Files that the user names for a command to write.
import { chmodSync, closeSync, lstatSync, mkdirSync, openSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { replaceFile } from './replace-file.js';

/** A link or a device is written through. A plain file is replaced whole, and keeps its mode unless `mode` is given. */
export function writeOutput(path: string, pieces: Iterable<string>, mode?: number): void {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing === undefined || (existing.isFile() && existing.nlink === 1)) {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, pieces, { mode: mode ?? (existing && existing.mode & 0o777) });
    return;
  }
  const file = openSync(path, 'w', mode);
  try {
    if (mode !== undefined && statSync(path).isFile()) chmodSync(path, mode);
    for (const piece of pieces) writeFileSync(file, piece);
  } finally {
    closeSync(file);
  }
}

/** The input that a path is, through any link, or the folder of inputs that it lies in. */
export function inputAt(path: string, inputs: readonly string[]): string | undefined {
  const [target, stats] = [realPathOf(resolve(path)), statSync(path, { throwIfNoEntry: false })];
  return inputs.find((input) => {
    const other = statSync(input, { throwIfNoEntry: false });
    if (other?.isFile()) return other.ino === stats?.ino && other.dev === stats.dev;
    return other?.isDirectory() !== false && target.startsWith(realPathOf(resolve(input)) + sep);
  });
}

/** Of a path that need not exist. */
function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
