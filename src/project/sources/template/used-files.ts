// The files that a template draws on, found from its text alone.

import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import type { Files } from '../../documents/files.js';

const BICEP_PATH = /(?:^\s*module\s+\w+\s+|\bfrom\s+|\bload\w+\(\s*)'([^':$]+)'/gm;
const LINKED_PATH = /['"]([^'":\n[]+\.json)['"]/gi;

/** Its modules, linked templates and loaded files. */
export function filesUsedBy(template: string, files: Files): string[] {
  const text = files.peek(template).replace(/^\s*\/\/.*/gm, '');
  const pattern = /\.bicep$/i.test(template) ? BICEP_PATH : /"templateLink"/i.test(text) ? LINKED_PATH : undefined;
  const paths = pattern
    ? [...text.matchAll(pattern)].map(([, path = '']) => posix.join(posix.dirname(template), path))
    : [];
  return [...new Set(paths)].filter((file) => file !== template && existsSync(files.absolute(file)));
}

/** The templates, with all that they use at any depth. */
export function withUsedFiles(templates: Iterable<string>, usedBy: (file: string) => readonly string[]): Set<string> {
  const all = new Set(templates);
  for (const file of all) for (const used of usedBy(file)) all.add(used);
  return all;
}
