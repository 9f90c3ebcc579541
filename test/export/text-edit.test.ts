import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { entryAt } from '../../src/export/text-edit.js';
import { toInlineYaml } from '../../src/export/yaml.js';

describe('an edit of YAML', () => {
  it.each([
    ['replaces a block of text', 'a: |\n  x\n  y\nb: 1\n', ['a'], 'z', 'a: z\nb: 1\n'],
    ['fills a blank', 'a:\nb: 1\n', ['a'], 'z', 'a: z\nb: 1\n'],
    ['keeps a list in brackets', 'a: [x] # c\n', ['a'], ['x', 'y, z'], 'a: [x, "y, z"] # c\n'],
    ['shortens a list in the column of its key', 'a:\n- x\n- y\nb: 1\n', ['a'], ['x'], 'a:\n  [x]\nb: 1\n'],
    ['adds after a nested block', 'a:\n  b: 1 # c\n# d\n', ['e'], 2, 'a:\n  b: 1 # c\ne: 2\n# d\n'],
    ['adds to an item', '- a: 1\n- b: 2\n', ['c'], true, '- a: 1\n  c: true\n- b: 2\n'],
    ['adds to empty braces', 'a: {}', ['a', 'b'], 'no', 'a: { b: "no" }'],
    ["removes an item's first key", '- a: 1\n  b: 2\n', ['a'], undefined, '- b: 2\n'],
    ['removes the last key in braces', 'a: { b: 1, c: 2 }\n', ['a', 'c'], undefined, 'a: { b: 1 }\n'],
    ['removes a key and keeps its comment', 'a: 1 # c\nb: 2\n', ['a'], undefined, '# c\nb: 2\n'],
    ['finds a key in another case', 'Key: 1\n', ['key'], 2, 'Key: 2\n'],
    ['is refused if a comment would go', 'a:\n  - x # c\n  - y\n', ['a'], ['z'], undefined],
    ['is refused through an alias', 'a: &x { b: 1 }\nc: *x\n', ['c', 'b'], 2, undefined],
  ])('%s', (_, text, path, value, expected) => {
    expect(entryAt(text, false, 0).with(path, value)).toBe(expected);
  });
});

it.each([['1.10'], ['null'], ['a: b'], ['two\nlines'], ['*x'], ['- x'], [''], [{ 'a b': [null, 1, '\u200b'] }]])(
  '%j reads back from one line',
  (value) => {
    expect(parse(`[${toInlineYaml(value)}]`)).toEqual([value]);
  },
);
