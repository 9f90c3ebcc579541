// Writing files: those that the user names for a command's output, and Edict's own.

import { chmodSync, closeSync, lstatSync, mkdirSync, openSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Options } from 'write-file-atomic';

const MAX_RENAMES = 8;

/** A reader sees the old file or the new one, never a part. With `fsync`, that holds after a power cut too. */
export function replaceFile(
  path: string,
  content: string | Buffer,
  options: Pick<Options, 'mode' | 'fsync'> = {},
): void {
  // Most commands write nothing, so it is loaded only here.
  const { sync }: typeof import('write-file-atomic') = createRequire(import.meta.url)('write-file-atomic');
  for (let attempt = 1; ; attempt++) {
    try {
      sync(path, content, { fsync: false, ...options });
      return;
    } catch (error) {
      // Windows refuses to rename over a file while a virus scanner or an editor holds it.
      const { syscall, code = '' } = error as NodeJS.ErrnoException;
      if (attempt === MAX_RENAMES || syscall !== 'rename' || !['EPERM', 'EBUSY', 'EACCES'].includes(code)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50 * attempt);
    }
  }
}

/** A plain file is replaced whole, and keeps its mode unless `mode` is given. A link or a device is written through. */
export function writeOutput(path: string, content: string | Iterable<string>, mode?: number): void {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing === undefined) mkdirSync(dirname(path), { recursive: true });
  // All the pieces together may be longer than a string can be.
  const bytes = Buffer.concat(
    Array.from(typeof content === 'string' ? [content] : content, (piece) => Buffer.from(piece)),
  );
  if (existing === undefined || (existing.isFile() && existing.nlink === 1)) {
    replaceFile(path, bytes, { mode });
    return;
  }
  const file = openSync(path, 'w', mode);
  try {
    if (mode !== undefined && statSync(path).isFile()) chmodSync(path, mode);
    writeFileSync(file, bytes);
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
