import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { entryAt } from '../../src/export/text-edit.js';
import { toInlineYaml } from '../../src/export/yaml.js';
import { Random } from '../simulation/random.js';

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
    ['appends to a list', 'a:\n  - x # c\nb: 1\n', ['a', 1], 'z', 'a:\n  - x # c\n  - z\nb: 1\n'],
    ['removes an item', 'a:\n  - x # c\n  - b: 1\n    c: 2\n  - z\n', ['a', 1], undefined, 'a:\n  - x # c\n  - z\n'],
    ['adds below what is commented out', 'a:\n  b: 1\n\n  # c: 2\n', ['d'], 3, 'a:\n  b: 1\n\n  # c: 2\nd: 3\n'],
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

it.each([
  ['YAML', false],
  ['JSON', true],
])('random edits of %s change that value and no other', (_, isJson) => {
  for (let seed = 1; seed <= 400; seed++) {
    const random = new Random(seed);
    const draw = (depth) => {
      const parts = () => Array.from({ length: random.between(0, 3) }, () => draw(depth - 1));
      if (depth > 0 && random.chance(0.4)) return Object.fromEntries(parts().map((part, at) => [`k${at}`, part]));
      return depth > 0 && random.chance(0.4)
        ? parts()
        : random.pick([1, true, 'x', 'no', 'a: b', '# c', 'two\nlines\n', '', '[x]']);
    };
    const before = { k0: draw(3), k1: draw(3) };
    const [expected, path] = [structuredClone(before), []];
    let [holder, step] = [expected, random.pick(['k0', 'k1', 'k2'])];
    while (typeof holder[step] === 'object' && Object.keys(holder[step]).length > 0 && random.chance(0.7)) {
      path.push(step);
      holder = holder[step];
      step = Array.isArray(holder) ? random.between(0, holder.length) : random.pick([...Object.keys(holder), 'new']);
    }
    const value = step in holder && random.chance(0.3) ? undefined : draw(2);
    if (value === undefined && Array.isArray(holder)) holder.splice(step, 1);
    else if (value === undefined) delete holder[step];
    else holder[step] = value;
    const style = { indentSeq: random.chance(0.5), collectionStyle: random.pick(['any', 'flow']) };
    const text = isJson ? JSON.stringify(before, null, random.pick([0, 2, '\t'])) : stringify(before, style);
    const edited = entryAt(text, isJson, 0).with([...path, step], value);
    expect((isJson ? JSON.parse : parse)(edited), `${seed}\n${text}\n${edited}`).toEqual(expected);
  }
});
