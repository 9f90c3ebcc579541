// Real tenants accept Microsoft's built-ins and libraries daily, so validation may refuse none of them.
import { expect, test } from 'vitest';
import { readBuiltInFolder } from '../../src/catalog/published.js';
import { validate } from '../../src/index.js';
import { alzProject } from '../support/alz.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { scratchFolder } from '../support/scratch.js';
import { group, SETTINGS, subscription } from '../support/workspace.js';
import { errorsIn } from '../validate/judges.js';
import { cafFiles, valuesFor } from './libraries.js';

async function check(files, outdated = []) {
  const directory = scratchFolder({ 'edict.yaml': SETTINGS, ...files });
  const result = await validate({ directory, builtIns: BUILT_INS, cacheDirectory: false });
  expect(errorsIn(result).map(({ file, message }) => `${file}: ${message}`)).toEqual([]);
  const warned = result.diagnostics.filter(({ code }) => code === 'older-major');
  expect(warned.map(({ message }) => message)).toEqual(outdated);
  return result.counts;
}

describeWithCorpus('validation refuses nothing in', () => {
  test('an assignment of each built-in, or custom sets of all of them', async () => {
    const { summaries, bodies } = readBuiltInFolder(BUILT_INS, 'AzureCloud');
    const valuesOf = ({ kind, name }) => {
      const declared = Object.entries(bodies(kind, name)[0].properties.parameters ?? {});
      return valuesFor({
        parameters: Object.fromEntries(declared.filter(([, one]) => one.defaultValue === undefined)),
      });
    };
    const assignments = summaries.map((summary, index) => ({
      name: `a${index}`,
      [summary.kind === 'set' ? 'set' : 'policy']: summary.name,
      scopes: [subscription(index % 50)],
      parameters: valuesOf(summary),
    }));
    // In a set, a value that looks like an expression is one.
    const escaped = (values) =>
      JSON.parse(
        JSON.stringify(values, (_, part) => (typeof part === 'string' && /^\[.*\]$/s.test(part) ? `[${part}` : part)),
      );
    const members = summaries
      .filter(({ kind }) => kind === 'definition')
      .map((one) => ({ policy: one.name, parameters: escaped(valuesOf(one)) }));
    const sets = Array.from({ length: 10 }, (_, index) => ({
      name: `s${index}`,
      members: members.filter((_member, at) => at % 10 === index),
    }));
    const counts = await check({ 'assignments/all.json': assignments, 'sets/all.json': sets });
    expect(counts.assignments).toBeGreaterThan(3000);
  });

  test('the landing zones library', async () => {
    expect(await check(alzProject().files)).toMatchObject({ definitions: 149, sets: 42, assignments: 123 });
  });

  test('the older Terraform library, and warns of a value that an unpinned built-in no longer allows', async () => {
    const outdated = ['Enforce-EncryptTransit', 'Enforce-TLS-SSL'].map((name) =>
      expect.stringMatching(`"${name}" .* "deny", which is not among its allowedValues`),
    );
    const { definitions, assignments } = await check(cafFiles(group('contoso')), outdated);
    expect(Math.min(definitions, assignments)).toBeGreaterThan(50);
  });
});
