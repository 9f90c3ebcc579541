import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe } from 'vitest';

const shared = fileURLToPath(new URL('../../../shared', import.meta.url));

export const hasCorpus = existsSync(join(shared, 'corpus'));
export const corpusPath = (...parts) => join(shared, 'corpus', ...parts);
export const expectedPath = (...parts) => join(shared, 'expected', ...parts);
export const BUILT_INS = corpusPath('azure-policy', 'built-in-policies');
export const ALZ_LIBRARY = corpusPath('alz-library', 'platform', 'alz');

/** A suite that reads real policy files from beside the checkout. Its body runs only where they are present. */
export function describeWithCorpus(name, body) {
  if (hasCorpus) {
    describe(name, body);
    return;
  }
  process.stderr.write(`Skipping "${name}": it needs the corpus of real policy files in ../shared.\n`);
  describe.skip(name, () => {});
}
