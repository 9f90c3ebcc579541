import { expect, test, vi } from 'vitest';
import { describeCase } from './describe.js';
import { CHANGES, generateCase } from './generator/case.js';
import { shrink } from './shrink.js';
import { simulate } from './simulate.js';

// Shrinking a failure runs its case some dozens of times.
vi.setConfig({ testTimeout: 900_000 });

// Each case is a first deployment and five transitions.
test.each([1, 11, 21, 31])('the guarantees hold in the ten cases from seed %i', async (from) => {
  const { tally, failures } = await simulate({ from, cases: 10, stopsAt: () => true });
  if (failures.length > 0) expect.fail(describeCase(await shrink(failures[0])));
  expect(tally.count('Totals', 'transitions')).toBeGreaterThan(40);
  expect(tally.count('Totals', 'kills')).toBeGreaterThan(10);
  expect(tally.count('Transitions that', 'crossed a bridge')).toBeGreaterThan(5);
  expect(tally.count('Writes refused, by cause', 'lag')).toBeGreaterThan(0);
});

test("the replacement of an assignment that is off, killed twice, keeps someone's exemption attached", async () => {
  const { tally, failures } = await simulate({ from: 200_044, cases: 1 });
  expect(failures.flatMap(({ breaches }) => breaches)).toEqual([]);
  expect(tally.count('Totals', 'kills')).toBeGreaterThan(1);
});

test('each kind of change comes up at least ten times in 300 cases', () => {
  const cases = Array.from({ length: 300 }, (_, seed) => generateCase(seed));
  const kinds = cases.flatMap(({ transitions }) =>
    transitions.flatMap(({ changes }) => changes.map(({ kind }) => kind)),
  );
  const isRare = (kind) => kinds.filter((one) => one === kind).length < 10;
  expect(Object.keys(CHANGES).filter(isRare)).toEqual([]);
});
