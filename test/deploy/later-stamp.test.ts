import { describe, expect, it } from 'vitest';
import {
  appIn,
  assignmentId,
  codesOf,
  definitionId,
  denying,
  exemptionId,
  filesOf,
  nameOf,
  ROOT,
} from '../support/policies.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';

const later = (owner) => ({ edict: { v: 2, owner, environment: 'prod', root: ROOT } });

async function tenantWith(owner, files) {
  const workspace = await createWorkspace({ files });
  await workspace.send('PUT', definitionId('d'), denying('d', {}, { metadata: later(owner), description: 'Newer' }));
  workspace.rest();
  return workspace;
}

describe('a stamp of a later release', () => {
  it.each([
    ['an apply that would change its object', 'apply', [denying('d')]],
    ['an apply that would delete its object', 'apply', [denying('other')]],
    ['destroy', 'destroy', []],
  ])('stops %s', async (_name, command, definitions) => {
    const workspace = await tenantWith('tests', filesOf({ definitions }));
    const result = await workspace[command]({ allow: ['adopt', 'drift'] });
    expect([result.status, workspace.writes]).toEqual(['refused', []]);
    expect(result.diagnostics.find(({ code }) => code === 'stamp-version').remedy).toContain('Upgrade Edict');
  });

  it("is no obstacle on someone else's object", async () => {
    const workspace = await tenantWith('others', filesOf({ definitions: [denying('other')] }));
    await workspace.deploy();
    expect(workspace.writes.map(({ id }) => nameOf(id))).toEqual(['other']);
  });

  it('is not taken for unstamped, even if `adoptFrom` names its owner', async () => {
    const settings = { ...SETTINGS, environments: { prod: { root: 'contoso', adoptFrom: ['others/prod'] } } };
    const workspace = await tenantWith('others', {
      'edict.yaml': settings,
      ...filesOf({ definitions: [denying('d')] }),
    });
    expect(codesOf(await workspace.apply({ allow: ['adopt'] }))).toEqual(['owned-by-another']);
    expect(workspace.writes).toEqual([]);
  });

  it('keeps an exemption from being moved to a renamed assignment', async () => {
    const files = (assignment) =>
      filesOf({ definitions: [denying('d')], assignments: [{ policy: 'd', ...assignment }] });
    const workspace = await createWorkspace({ files: files({ name: 'a' }) });
    await workspace.deploy();
    const properties = {
      policyAssignmentId: assignmentId('a'),
      exemptionCategory: 'Waiver',
      metadata: later('others'),
    };
    await workspace.send('PUT', exemptionId('e', appIn(2)), { properties });
    workspace.rest();
    workspace.write(files({ name: 'b', previously: ['a'] }));
    expect([codesOf(await workspace.apply()), workspace.writes]).toEqual([['stamp-version'], []]);
  });
});
