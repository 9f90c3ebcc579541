import { resolve } from 'node:path';
import { memoize } from '../model/collections.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { Secrets } from '../model/secrets.js';
import { Files } from '../project/documents/files.js';

/** Looks up the lines that diagnostics point at, in whatever encoding each file has, and masks them. */
export function sourceLines(
  directory = '.',
  secrets = new Secrets(),
): (file: string, line: number) => string | undefined {
  const files = new Files(resolve(directory), new Diagnostics());
  const lines = new Map<string, string[]>();
  return (file, line) => {
    if (secrets.hides(file)) return undefined;
    const text = memoize(lines, file, () => files.text(file)?.text.split('\n') ?? [])[line - 1];
    return text && secrets.maskText(text);
  };
}
