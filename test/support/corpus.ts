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

/**
 * A suite that reads real policy files from beside the checkout. Without them its tests count as skipped. `body` runs
 * either way, to name the tests, so it must leave the reading to them and to their hooks.
 */
export function describeWithCorpus(name, body) {
  if (!hasCorpus) process.stderr.write(`Skipping "${name}": it needs the corpus of real policy files in ../shared.\n`);
  describe.runIf(hasCorpus)(name, body);
}
