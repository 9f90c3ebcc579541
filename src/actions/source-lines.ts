import { resolve } from 'node:path';
import { remember } from '../model/collections.js';
import { Secrets } from '../model/secrets.js';
import { Files } from '../project/documents/files.js';
import { Findings } from '../project/findings.js';

/** Looks up the lines that diagnostics point at, in whatever encoding each file has, and masks them. */
export function sourceLines(
  directory = '.',
  secrets = new Secrets(),
): (file: string, line: number) => string | undefined {
  const files = new Files(resolve(directory), new Findings());
  const lines = new Map<string, string[]>();
  return (file, line) => {
    if (secrets.hides(file)) return undefined;
    const text = remember(lines, file, () => files.text(file)?.text.split('\n') ?? [])[line - 1];
    return text && secrets.maskText(text);
  };
}
