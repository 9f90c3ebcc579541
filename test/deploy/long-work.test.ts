// Long work lets timers and signals in. The clock here gains time whenever it is read, as if every stage were slow.
import { expect, it } from 'vitest';
import { compute, computeAtOnce, flatMapEach, mapEach, QUICK, visitEach } from '../../src/model/work.js';
import { filesOf } from '../support/policies.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { createWorkspace } from '../support/workspace.js';

class SlowClock extends VirtualClock {
  now() {
    this.advance(20);
    return super.now();
  }
}

const numbers = Array.from({ length: 200 }, (_, at) => at);
const policyRule = { if: { field: 'tags.owner', exists: false }, then: { effect: 'Deny' } };
const files = filesOf({
  definitions: [{ name: 'd', properties: { mode: 'All', policyRule } }],
  assignments: numbers.slice(0, 80).map((at) => ({ name: `a${at}`, policy: 'd', scopes: ['corp'] })),
});

it('gives the same result with and without pauses, and serves a timer meanwhile', async () => {
  const [clock, seen] = [new SlowClock(), []];
  const work = () => mapEach(numbers, (each) => seen.push(each) && each * 2);
  const doneWhenDue = clock.sleep(1000).then(() => seen.length);
  expect(await compute(work(), { clock })).toEqual(numbers.map((each) => each * 2));
  expect(await doneWhenDue).toBeLessThan(60);
  expect(computeAtOnce(work())).toEqual(numbers.map((each) => each * 2));
});

it.each([visitEach, mapEach, flatMapEach])('%o can pause between batches, and meets every item', (loop) => {
  const seen = [];
  const pauses = Array.from(
    loop(numbers, (each) => [seen.push(each)], QUICK),
    () => seen.length,
  );
  expect([pauses, seen]).toEqual([[QUICK, 2 * QUICK, 3 * QUICK], numbers]);
});

it('names only the stages that take long', async () => {
  const events = [];
  const work = function* () {
    yield 'Quick.';
    yield 'Slow.';
    yield* mapEach(numbers, String);
  };
  await compute(work(), { clock: new SlowClock(), onEvent: ({ message }) => events.push(message) });
  expect(events).toEqual(['Slow.']);
});

it.each([
  'Reading the files.',
  'Resolving names and scopes.',
  'Validating.',
  'Comparing the files with the tenant.',
  'Putting the steps in order.',
  'Proving that the order leaves no gap.',
  'Working out what the changes mean.',
])('an apply that is interrupted at "%s" goes no further, and writes nothing', async (stage) => {
  const workspace = await createWorkspace({ files, clock: new SlowClock() });
  const [interruption, stages] = [new AbortController(), []];
  const onEvent = ({ type, message }) => {
    if (type === 'progress') stages.push(message);
    if (message === stage) interruption.abort();
  };
  const result = await workspace.apply({ signal: interruption.signal, onEvent });
  expect(result).toMatchObject({ ok: false, status: 'interrupted', diagnostics: [{ code: 'interrupted' }] });
  expect(result.plan).toBeUndefined();
  expect(stages.at(-1)).toBe(stage);
  expect(workspace.writes).toEqual([]);
});
