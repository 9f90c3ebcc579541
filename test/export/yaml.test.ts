import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { toYaml } from '../../src/export/yaml.js';
import { parseYaml } from '../../src/project/documents/yaml.js';
import { awkwardText } from './awkward.js';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(
      { weight: 5, arbitrary: awkwardText },
      fc.maxSafeInteger(),
      fc.double({ min: 1e-30, max: 1e15, noNaN: true }),
    ),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(awkwardText, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

it('any value, under any caption, is read back from YAML as it was', () => {
  const holds = (content, guid, caption) => {
    const written = { content, guid, list: [guid] };
    const text = toYaml(written, new Map([[guid, caption]]));
    const read = parseYaml(Buffer.from(text).toString());
    expect([read.faults, JSON.stringify(read.value)]).toEqual([[], JSON.stringify(written)]);
    expect(parse(text, { version: '1.1' }).guid).toBe(guid);
  };
  fc.assert(fc.property(value, awkwardText, awkwardText, holds), { seed: 6, numRuns: 1000 });
});
