import { resolve } from 'node:path';
import { remember } from '../model/collections.js';
import { Files } from '../project/documents/files.js';
import { Findings } from '../project/findings.js';

/** Looks up the lines that diagnostics point at, in whatever encoding each file has. */
export function sourceLines(directory = '.'): (file: string, line: number) => string | undefined {
  const files = new Files(resolve(directory), new Findings());
  const lines = new Map<string, string[]>();
  return (file, line) => remember(lines, file, () => files.text(file)?.text.split(/\r\n|\r|\n/) ?? [])[line - 1];
}
