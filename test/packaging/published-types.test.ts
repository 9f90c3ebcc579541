import { expect, it } from 'vitest';
import { publishedTypes } from './published-types.js';

const types = publishedTypes();

it('every type that the library takes or gives can be imported', () => {
  expect(types.map(({ name }) => name)).toEqual(expect.arrayContaining(['Change', 'Hazard']));
  expect(types.filter(({ isExported }) => !isExported).map(({ name }) => name)).toEqual([]);
});

it('no option that is only for tests is published', () => {
  const { members } = types.find(({ name }) => name === 'CommonOptions');
  expect(members).toContain('signal');
  expect(members.filter((name) => /^(clock|random|transport|cacheDirectory|secrets|withBodies)$/.test(name))).toEqual(
    [],
  );
});
