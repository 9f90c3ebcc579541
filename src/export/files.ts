import { lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { EdictError } from '../model/diagnostics.js';
import type { Json } from '../model/json.js';

/** Text by path. A path has forward slashes and starts at the project's folder. */
export type FileSet = ReadonlyMap<string, string>;

/** The same, where some are not text. */
export type NewFiles = ReadonlyMap<string, string | Uint8Array>;

export function toJson(value: Json): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function exists(path: string): Promise<boolean> {
  return lstat(path).then(
    () => true,
    () => false,
  );
}

/** A fresh clone of an empty repository counts as empty. */
export async function requireEmptyFolder(directory: string): Promise<void> {
  const held = (await exists(directory)) ? (await readdir(directory)).filter((name) => name !== '.git') : [];
  if (held.length === 0) return;
  throw new EdictError('folder-not-empty', `${directory} already holds files, such as ${held[0]}.`, {
    remedy: 'Name a new or empty folder.',
  });
}

/** Writes all of the files or none, and never over one that exists. Gives the files and folders that it made. */
export async function writeNewFiles(directory: string, files: NewFiles): Promise<string[]> {
  const made: string[] = [];
  try {
    for (const [name, content] of files) {
      const path = resolve(directory, name);
      const folder = await mkdir(dirname(path), { recursive: true });
      if (folder !== undefined) made.push(folder);
      await writeFile(path, '', { flag: 'wx' });
      made.push(path);
      await writeFile(path, content);
    }
    return made;
  } catch (error) {
    for (const path of made.reverse()) await rm(path, { recursive: true, force: true });
    throw error;
  }
}
