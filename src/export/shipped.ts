// The files that come with the package: the sample, the schemas and the pipelines' templates.

import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { glob } from 'tinyglobby';
import { compareText } from '../model/collections.js';
import type { FileSet } from './files.js';

/** Its files lie beside src/ in a checkout, and beside dist/ once installed. */
export const PACKAGE = new URL('../../', import.meta.url);

export function shippedFile(path: string): Promise<string> {
  return readFile(new URL(path, PACKAGE), 'utf8');
}

/** Hidden files are passed over, such as the state that trying the sample leaves in it. */
export async function shippedFolder(folder: string): Promise<FileSet> {
  const names = (await glob('**', { cwd: fileURLToPath(new URL(folder, PACKAGE)) })).sort(compareText);
  return new Map(await Promise.all(names.map(async (name) => [name, await shippedFile(`${folder}/${name}`)] as const)));
}
