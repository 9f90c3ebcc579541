// Strict JSON takes a quicker way than JSON with a comment, and must come to the same.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson } from '../../src/project/documents/json.js';

const placesIn = ({ offset, parts }) => ({
  offset,
  parts: [...(parts ?? [])].map(([key, part]) => [key, placesIn(part)]),
});

const outcomeOf = (text) => {
  const { value, faults, offsets } = parseJson(text);
  return { value, faults, offsets: placesIn(offsets()) };
};

it.each([
  ['a key that is given twice', '{"a": {"b": 1, "b": 2}}', ['duplicate-key']],
  ['the same in two spellings', '{"a": 1, "\\u0061": 2}', ['duplicate-key']],
  ['the same, where the first holds keys', '{"a": {"b": 1}, "a": 2}', ['duplicate-key']],
  ['colons and quotes in texts', '{"a:": "\\":", "b": "\\\\", "c": [":"]}', []],
  ['a number that is not exact', '[{"a": 12345678901234567890}]', ['inexact-number']],
  ['nesting past the limit', `${'['.repeat(129)}${']'.repeat(129)}`, ['too-deep']],
  ['nesting at the limit', `${'['.repeat(128)}${']'.repeat(128)}`, []],
])('reads %s', (_, text, codes) => {
  expect(parseJson(text).faults.map(({ code }) => code)).toEqual(codes);
});

it('gives the same value, faults and places with a comment at the end', () => {
  const check = (value, indent) => {
    const text = `${indent}${JSON.stringify(value, null, indent)}`;
    expect(outcomeOf(text)).toEqual(outcomeOf(`${text}\n// end`));
  };
  const awkward = fc.string({ unit: fc.constantFrom(...'aA"\\{}[],: \n\u00a0') });
  const values = fc.oneof(fc.jsonValue(), fc.dictionary(awkward, fc.array(fc.oneof(awkward, fc.jsonValue()))));
  fc.assert(fc.property(values, fc.constantFrom('', '\t', ' \n'), check), { seed: 1, numRuns: 600 });
});
