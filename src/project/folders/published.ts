// The community's layout, in which a policy is a folder with `azurepolicy.json`, and examples and templates beside that.

import { posix } from 'node:path';
import type { Files } from '../documents/files.js';
import { stemOf } from '../policy-files/families.js';

const PUBLISHED_NAME = /^azurepolicy(set)?$/i;

/** Leaves out the other files of such folders, unless they mention a rule or members. */
export function withoutExamples(all: readonly string[], bodyKey: string, files: Files): string[] {
  const isPublished = (file: string): boolean => PUBLISHED_NAME.test(posix.basename(stemOf(file)));
  const folders = new Set(
    all
      .filter(isPublished)
      .map(posix.dirname)
      .filter((folder) => folder.includes('/')),
  );
  const mayBePolicy = (text: string): boolean =>
    text.trim() === '' || new RegExp(`\\b(${bodyKey}|members)\\b`, 'i').test(text);
  const kept = all.filter(
    (file) =>
      isPublished(file) || !liesIn(file, folders) || mayBePolicy(files.peek(file)) || /\.rules\.\w+$/i.test(file),
  );
  const stems = new Set(kept.map(stemOf));
  return all.filter((file) => stems.has(stemOf(file)));
}

function liesIn(path: string, folders: ReadonlySet<string>): boolean {
  const parent = posix.dirname(path);
  return parent !== path && (folders.has(parent) || liesIn(parent, folders));
}
