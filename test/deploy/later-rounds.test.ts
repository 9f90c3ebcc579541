import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { hashOf } from '../../src/model/json.js';
import {
  appIn,
  assignmentId,
  codesOf,
  denying,
  deploying,
  exemptionId,
  filesOf,
  nameOf,
  summary,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';

const project = ({ description, more = [], assignments = [] } = {}) =>
  filesOf({
    definitions: [denying('d'), ...more],
    assignments: [{ name: 'a', policy: 'd', description }, ...assignments],
  });

/** The files now edit `a`. Just before that write, another pipeline deploys `theirs`, and someone deletes `a`. */
async function overtaken(theirs) {
  const workspace = await createWorkspace({ files: project() });
  await workspace.deploy();
  workspace.rest();
  workspace.write(project({ description: 'New' }));
  let hasMeddled = false;
  const meddle = async () => {
    hasMeddled = true;
    const directory = scratchFolder({ 'edict.yaml': SETTINGS, ...project(theirs) });
    expect((await workspace.apply({ directory, cacheDirectory: false })).status).toBe('applied');
    await workspace.send('DELETE', assignmentId('a'));
    workspace.rest();
  };
  const transport = async (request) => {
    if (request.method === 'PUT' && !hasMeddled) await meddle();
    return workspace.emulator.fetch(request);
  };
  const deleted = () => workspace.answers.filter(({ method }) => method === 'DELETE').map(({ id }) => nameOf(id));
  return { workspace, deleted, apply: (options) => workspace.applyUnreviewed({ transport, ...options }) };
}

describe('a run that has to plan again', () => {
  const EXTRA = { more: [denying('extra')] };
  const [FIRST, LATER] = [['update assignment a'], ['delete definition extra']];
  const recording = (answer) => {
    const asked = [];
    return { asked, confirm: ({ plan }) => asked.push(summary(plan)) && answer(plan) };
  };

  it('does not delete what the reviewer never saw, if `confirm` refuses deletions', async () => {
    const { apply, deleted } = await overtaken(EXTRA);
    const { asked, confirm } = recording(({ changes }) => changes.every(({ action }) => action !== 'delete'));
    const result = await apply({ confirm });
    expect([asked, result.status, codesOf(result), deleted()]).toEqual([[FIRST, LATER], 'failed', ['plan-stale'], []]);
    expect([summary(result.plan), result.plans.map(summary)]).toEqual([LATER, [FIRST]]);
  });

  it('goes on if `confirm` agrees again, and returns both plans', async () => {
    const { apply, deleted } = await overtaken(EXTRA);
    const { asked, confirm } = recording(() => true);
    const result = await apply({ confirm });
    expect([asked, result.status, deleted()]).toEqual([[FIRST, LATER], 'applied', ['extra']]);
    expect([summary(result.plan), result.plans.map(summary)]).toEqual([FIRST, [FIRST, LATER]]);
  });

  it('does not ask again if it finds nothing more', async () => {
    const { apply } = await overtaken({});
    const { asked, confirm } = recording(() => true);
    const result = await apply({ confirm });
    expect([asked, result.status, result.plans.length]).toEqual([[FIRST], 'applied', 2]);
  });

  it('stops a saved plan that would go further', async () => {
    const { workspace, apply, deleted } = await overtaken(EXTRA);
    const planFile = join(scratchFolder(), 'prod.plan');
    await workspace.plan({ out: planFile });
    const result = await apply({ planFile });
    expect([result.status, codesOf(result), deleted()]).toEqual(['failed', ['plan-stale'], []]);
  });

  it('goes on where nobody reviews', async () => {
    const { apply, deleted } = await overtaken(EXTRA);
    expect([(await apply()).status, deleted()]).toEqual(['applied', ['extra']]);
  });

  it('still stops at a hazard where nobody reviews', async () => {
    const { apply, deleted } = await overtaken({ ...EXTRA, assignments: [{ name: 'b', policy: 'extra' }] });
    const result = await apply();
    expect([result.status, codesOf(result), deleted()]).toEqual(['failed', ['hazard'], []]);
  });
});

describe('a replacement that meets an exemption made since the review', () => {
  const files = (policy) => filesOf({ definitions: [deploying(policy)], assignments: [{ name: 'a', policy }] });

  it.each([
    ['is confirmed only once', false],
    ['is finished by its saved plan', true],
  ])('%s', async (_name, isSaved) => {
    const workspace = await createWorkspace({ files: files('old') });
    await workspace.deploy();
    workspace.rest();
    workspace.write(files('new'));
    const planFile = isSaved ? join(scratchFolder(), 'prod.plan') : undefined;
    await workspace.plan({ out: planFile });
    const properties = { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' };
    let asked = 0;
    const confirm = async () => {
      await workspace.send('PUT', exemptionId('theirs', appIn(2)), { properties });
      workspace.rest();
      return ++asked === 1;
    };
    const result = await workspace.applyUnreviewed({ planFile, confirm });
    expect([result.status, codesOf(result), asked, result.plans.length]).toEqual(['applied', [], 1, 2]);
  });
});

describe('a plan that weakens', () => {
  async function weakening() {
    const workspace = await createWorkspace({ files: project() });
    await workspace.deploy();
    workspace.rest();
    workspace.write(filesOf({ definitions: [denying('d')] }));
    return workspace;
  }

  it.each([
    ['is refused with no review', {}, 'refused'],
    ['is refused if it is only shown', { confirm: () => true, unattended: true }, 'refused'],
    ['is answered by `confirm`', { confirm: () => true }, 'applied'],
    ['is answered by `allow`', { allow: ['weaken'] }, 'applied'],
  ])('%s', async (_name, options, status) => {
    expect((await (await weakening()).applyUnreviewed(options)).status).toBe(status);
  });

  it.each([
    ['is answered by a saved plan that showed it', [assignmentId('a')], ['applied']],
    ['is answered by a saved plan from before weakenings were recorded', undefined, ['applied']],
    ['makes a saved plan stale that did not show it', [], ['refused', 'plan-stale']],
  ])('%s', async (_name, weakened, expected) => {
    const workspace = await weakening();
    const planFile = join(scratchFolder(), 'prod.plan');
    await workspace.plan({ out: planFile });
    const file = JSON.parse(readFileSync(planFile, 'utf8'));
    expect(file.content.expectations.weakened).toEqual([assignmentId('a')]);
    const content = JSON.parse(
      JSON.stringify({ ...file.content, expectations: { ...file.content.expectations, weakened } }),
    );
    writeFileSync(planFile, JSON.stringify({ ...file, hash: hashOf(content), content }));
    const result = await workspace.applyUnreviewed({ planFile });
    expect([result.status, ...codesOf(result)]).toEqual(expected);
  });
});
