import { expect, test, vi } from 'vitest';
import { describeCase } from './describe.js';
import { CHANGES, generateCase } from './generator/case.js';
import { emptyProject } from './generator/project.js';
import { runCase } from './running/run-case.js';
import { shrink } from './shrink.js';
import { simulate } from './simulate.js';
import { Tally } from './tally.js';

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

test.each([0, 0.2, 0.4, 0.6, 0.8])(
  "the replacement of an assignment that is off, killed twice at %f, keeps someone's exemption attached",
  async (at) => {
    const projectWith = (parameters) => ({
      ...emptyProject(),
      definitions: [{ name: 'd1', home: 'org', marker: 'rule1', roles: [], effect: 'Deny', parameters }],
      assignments: [
        { name: 'a1', scopes: ['corp'], target: 'd1', off: true, values: {}, overrides: [], notScopes: [], roles: [] },
      ],
    });
    const [first, project] = [projectWith({ tier: { sort: 'text', default: 'gold' } }), projectWith({})];
    const killed = { project, kill: { at, afterEffect: true } };
    const transitions = [
      { number: 0, events: [], runs: [{ project: first }] },
      { number: 1, events: ['foreign exemption'], runs: [killed, killed, { project }] },
    ].map((transition) => ({ ...transition, changes: [], ending: 'same' }));
    const tally = new Tally();
    expect((await runCase({ seed: 1, weather: ['lag'], transitions }, tally)).breaches).toEqual([]);
    expect(tally.count('Totals', 'kills')).toBe(2);
  },
);

test('each kind of change comes up at least ten times in 1,000 cases', () => {
  const cases = Array.from({ length: 1000 }, (_, seed) => generateCase(seed));
  const kinds = cases.flatMap(({ transitions }) =>
    transitions.flatMap(({ changes }) => changes.map(({ kind }) => kind)),
  );
  const isRare = (kind) => kinds.filter((one) => one === kind).length < 10;
  expect(Object.keys(CHANGES).filter(isRare)).toEqual([]);
});
