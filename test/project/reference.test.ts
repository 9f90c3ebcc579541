import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { jsonSchemas } from '../../scripts/json-schemas.js';
import { test as testRules } from '../../src/index.js';
import { MAX_VALUES } from '../../src/model/budget.js';
import { MAX_ALIASED_VALUES, MAX_DEPTH, MAX_FILE_BYTES } from '../../src/project/documents/source-text.js';
import { patch, shortExemption, shortSet } from '../../src/project/shapes/entries.js';
import { environmentSettings, projectSettings } from '../../src/project/shapes/settings.js';
import { SOURCE_KINDS } from '../../src/project/sources/index.js';
import { createWorkspace } from '../support/workspace.js';

const page = ['project-format', 'sources']
  .map((name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8').replaceAll('\r', ''))
  .join('\n');

test("the reference's examples make a project that deploys and passes its test", async () => {
  const files = [...page.matchAll(/^```\w+\n# (\S+)\n(.*?)^```/gms)].map(([, path, text]) => [path, text]);
  const workspace = await createWorkspace({ files: Object.fromEntries(files) });
  await workspace.deploy({ environment: 'prod', strict: true });
  const { definitions, sets, assignments, exemptions, enrollments } = workspace.emulator.snapshot();
  expect([definitions, sets, assignments, exemptions, enrollments].map((all) => all.length)).toEqual([1, 1, 3, 2, 1]);
  expect(await testRules({ directory: workspace.directory, environment: 'dev' })).toMatchObject({
    ok: true,
    passed: 1,
  });
});

test('it has an example of each source, and each fits the schema', () => {
  const sources = [...page.matchAll(/^```yaml\n(sources:.*?)^```/gms)].flatMap(([, text]) => parse(text).sources);
  expect(sources.map((source) => Object.keys(source)[0]).sort()).toEqual(SOURCE_KINDS.map(({ key }) => key));
  const settings = { owner: 'o', environments: { a: { root: 'r' } }, sources };
  expect(z.fromJSONSchema(jsonSchemas().edict).safeParse(settings).error).toBeUndefined();
});

test('it names every key, and states the limits in force', () => {
  const shapes = [
    projectSettings,
    environmentSettings,
    shortSet,
    patch,
    shortExemption,
    ...SOURCE_KINDS.map(({ shape }) => shape),
  ];
  const keys = shapes.flatMap(({ shape }) => Object.keys(shape));
  const firstCells = page.match(/^\| [^|]+/gm).join();
  expect(keys.filter((key) => !firstCells.includes(`\`${key}\``))).toEqual([]);
  const limits = [
    `${MAX_FILE_BYTES / 2 ** 20} MB`,
    `${MAX_DEPTH} levels`,
    MAX_ALIASED_VALUES.toLocaleString('en-US'),
    MAX_VALUES.toLocaleString('en-US'),
  ];
  for (const limit of limits) expect(page).toContain(`| ${limit} |`);
});
