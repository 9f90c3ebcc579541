import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { outputsWith } from './awkward.js';

/** These hold the user's own keys. */
const FREE_FORM = ['parameters', 'builtInTitles', 'before', 'files', 'live'];

function fieldsIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) return value.flatMap(fieldsIn);
  const isFree = (key) => FREE_FORM.includes(key) || (key === 'after' && 'path' in value);
  return Object.entries(value).flatMap(([key, inner]) => [key, ...(isFree(key) ? [] : fieldsIn(inner))]);
}

it('docs/json.md names every field that the commands print', async () => {
  const manual = readFileSync(new URL('../../docs/json.md', import.meta.url), 'utf8');
  const outputs = (await outputsWith('text')).json.map((output) => JSON.parse(output));
  expect(new Set(outputs.map(({ formatVersion, command }) => `${command} ${formatVersion}`))).toEqual(
    new Set(['plan 1', 'apply 1', 'report 1', 'search 1']),
  );
  expect([...new Set(fieldsIn(outputs))].filter((field) => !manual.includes(`\`${field}\``))).toEqual([]);
});
