import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { replaceFile } from '../disk/replace-file.js';
import { guarded, type Result } from './outcome.js';

/** An earlier file stays as it is until the new one is whole. */
export function saveReport(path: string, pieces: Iterable<string>): Promise<Result> {
  return guarded({}, async () => {
    const existing = await lstat(path).catch(() => undefined);
    // A link or a pipe is written through, not replaced.
    if (existing && !existing.isFile()) return writeFile(path, pieces).then(() => undefined);
    await mkdir(dirname(path), { recursive: true });
    replaceFile(path, pieces);
    return undefined;
  });
}
