import { expect, it } from 'vitest';
import {
  assignment,
  assignmentId,
  builtIn,
  CONTRIBUTOR,
  definition,
  exemptions,
  guid,
  policy,
  repository,
  SHOP,
  set,
  summary,
  ZONES,
} from './repository.js';

/** Set EDICT_EVERY_STOP to stop after each write in turn. */
const STRIDE = process.env.EDICT_EVERY_STOP ? 1 : 5;

const versionWith = (parameter) => {
  const parameters = { [parameter]: { type: 'String', defaultValue: 'x' } };
  return {
    ...definition('d', { roles: [CONTRIBUTOR], parameters }),
    ...set('s', { own: ['d', { [parameter]: `[parameters('${parameter}')]` }], azure: guid(1) }, { parameters }),
  };
};
const SETUP = {
  files: {
    ...versionWith('before'),
    ...assignment('a', { policySetName: 's' }),
    ...assignment('b', { policyName: guid(1) }),
    ...exemptions(
      { scope: SHOP, policyAssignmentId: assignmentId(ZONES, 'a'), policyDefinitionReferenceIds: ['own'] },
      { name: 'other', scope: SHOP, policyDefinitionName: guid(1) },
    ),
  },
  live: [builtIn(guid(1), policy({ version: '2.0.0' }))],
  lag: 20_000,
};

/** What the writes have left, without what Azure adds. */
function endState(writes) {
  const objects = [...new Map(writes.map(({ id, after }) => [id.toLowerCase(), after]))].filter(([, body]) => body);
  const describe = ([id, { properties }]) =>
    properties.principalId
      ? properties.description
      : [
          id,
          properties.enforcementMode,
          Object.keys(properties.metadata)
            .filter((key) => !/^(created|updated)/.test(key))
            .sort(),
        ].join(' ');
  return objects.map(describe).sort();
}

/** Runs the first deployment or the replacement, stops it after some writes, and runs it again. */
async function interrupted(isReplacement, count) {
  const workspace = await repository(SETUP);
  if (isReplacement) {
    await workspace.deploy();
    workspace.clock.advance(3_600_000);
    workspace.write(versionWith('after'));
  }
  const [controller, start] = [new AbortController(), workspace.writes.length];
  workspace.onWrite = () => workspace.writes.length - start >= count && controller.abort();
  const first = await workspace.apply({ signal: controller.signal });
  workspace.onWrite = undefined;
  const written = workspace.writes.length - start;
  await workspace.deploy();
  return { first, written, state: endState(workspace.writes) };
}

it.each([
  ['a first deployment', false],
  ['a replacement', true],
])("%s leaves only EPAC's marks, wherever it is stopped", { timeout: 300_000 }, async (_, isReplacement) => {
  const whole = await interrupted(isReplacement, Number.POSITIVE_INFINITY);
  expect([whole.first.status, summary(whole.first).hazards]).toEqual(['applied', []]);
  expect(whole.first.plan.steps.some(({ objectId }) => /\/edict-/.test(objectId))).toBe(isReplacement);
  expect(whole.state.filter((line) => /edict/i.test(line))).toEqual([]);
  for (let count = Math.ceil(STRIDE / 2); count < whole.written; count += STRIDE) {
    expect((await interrupted(isReplacement, count)).state, `after ${count} writes`).toEqual(whole.state);
  }
});

it("an exemption that another repository manages under the same mark survives its assignment's replacement", async () => {
  const workspace = await repository({ ...SETUP, lag: 0 });
  await workspace.deploy();
  const before = endState(workspace.writes);
  workspace.write({ ...versionWith('after'), policyExemptions: null });
  expect(summary(await workspace.deploy()).changes).toContain('replace assignment a');
  expect(endState(workspace.writes)).toEqual(before);
});
