import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jsonSchemas } from '../../scripts/json-schemas.js';
import { RULE } from './reading.js';

const shipped = (name) =>
  JSON.parse(readFileSync(new URL(`../../schemas/${name}.schema.json`, import.meta.url), 'utf8'));

test.each(Object.entries(jsonSchemas()))('%s.schema.json is what scripts/write-schemas.ts writes', (name, schema) => {
  expect(shipped(name)).toEqual(schema);
});

test.each([
  [
    'edict',
    {
      owner: 'o',
      environments: { a: { root: 'r' } },
      sources: [{ alz: 'x', patches: [{ assignment: 'a', remove: true }] }],
    },
  ],
  ['set', { members: ['a', { policy: 'b' }], shared: 'effect' }],
  [
    'assignment',
    {
      policy: 'p',
      scopes: '${ring}',
      enforcementMode: '${mode}',
      environments: { a: false, b: { description: null } },
    },
  ],
  ['exemption', { scope: 's', assignment: 'a', category: 'Waiver' }],
  ['test', { policy: 'p', cases: [{ name: 'c', resource: {}, expect: 'deny' }] }],
])('the %s schema accepts a sound file and refuses an unknown key', (name, file) => {
  const schema = z.fromJSONSchema(shipped(name));
  expect(schema.safeParse({ $schema: 'x', ...file }).error).toBeUndefined();
  expect(schema.safeParse({ ...file, unknown: 1 }).success).toBe(false);
});

test('the definition schema wants a rule, in either form', () => {
  const schema = z.fromJSONSchema(shipped('definition'));
  const files = [{ properties: { policyRule: RULE } }, [{ policyRule: RULE }], { properties: {} }];
  expect(files.map((file) => schema.safeParse(file).success)).toEqual([true, true, false]);
});
