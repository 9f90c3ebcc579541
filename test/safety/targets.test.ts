// An identity gets its roles wherever its policy reaches.
import { describe, expect, it } from 'vitest';
import { renderPlan } from '../../src/report/plan/index.js';
import {
  appIn,
  deploying,
  filesOf,
  grantsIn,
  held,
  ROLES,
  roleId,
  summary,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, group, SETTINGS } from '../support/workspace.js';
import { expectStop, warningsOf } from './estate.js';

const TEXT = { target: { type: 'String' } };
const VALUE = "[parameters('target')]";
const [AT_SCOPE, AT_TARGET] = [group('corp'), workspaceIn(1)].map((scope) => held(ROLES.logAnalytics, scope));

function passing(value = VALUE, parameters = TEXT) {
  const definition = deploying('d', parameters);
  definition.properties.policyRule.then.details.deployment.properties.parameters = { to: { value } };
  return definition;
}

function modifying() {
  const definition = deploying('d', TEXT);
  const operations = [{ operation: 'addOrReplace', field: 'tags.workspace', value: VALUE }];
  definition.properties.policyRule.then = {
    effect: 'modify',
    details: { roleDefinitionIds: [roleId(ROLES.logAnalytics)], operations },
  };
  return definition;
}

const project = (definition, target, more = {}) =>
  filesOf({
    definitions: [definition],
    assignments: [{ name: 'a', policy: 'd', scopes: ['corp'], parameters: { target }, ...more }],
  });

describe('G10: a parameter without assignPermissions', () => {
  it.each([
    ['is a target when it reaches the deployment', passing(), workspaceIn(1), [AT_SCOPE, AT_TARGET], []],
    [
      'also through an expression',
      passing("[toLower(parameters('target'))]"),
      workspaceIn(1),
      [AT_SCOPE, AT_TARGET],
      [],
    ],
    ['is a target when modify writes it', modifying(), workspaceIn(1), [AT_SCOPE, AT_TARGET], []],
    ['is none when only the condition uses it', deploying('d', TEXT), workspaceIn(1), [AT_SCOPE], []],
    ["is none inside the assignment's scope", passing(), workspaceIn(2), [AT_SCOPE], []],
    ['is none for a whole resource group', passing(), appIn(1), [AT_SCOPE], ['no-grant-at-target']],
    ['is left out until it exists', passing(), `${workspaceIn(1)}2`, [AT_SCOPE], ['target-missing']],
  ])('%s', async (_, definition, target, grants, warnings) => {
    const workspace = await createWorkspace({ files: project(definition, target) });
    expect(warningsOf(await workspace.deploy())).toEqual(warnings);
    expect(grantsIn(workspace)).toEqual(grants.toSorted());
  });

  it('is followed through a set, and the plan says why', async () => {
    const set = {
      name: 's',
      parameters: { logs: TEXT.target },
      members: [{ policy: 'd', parameters: { target: "[parameters('logs')]" } }],
    };
    const assignment = { name: 'a', set: 's', scopes: ['corp'], parameters: { logs: workspaceIn(1) } };
    const workspace = await createWorkspace({
      files: filesOf({ definitions: [passing()], sets: [set], assignments: [assignment] }),
    });
    expect(renderPlan(await workspace.deploy(), 'text', {})).toContain('needed by d, whose target points there');
    expect(grantsIn(workspace)).toEqual([AT_SCOPE, AT_TARGET].sort());
  });

  it.each([
    ['is a doubt', {}, undefined],
    ['is answered by roles', { roles: [{ role: ROLES.logAnalytics, scope: workspaceIn(1) }] }, [AT_SCOPE, AT_TARGET]],
    ['is answered by grants', { grants: 'scope' }, [AT_SCOPE]],
  ])('outside the root %s', async (_, more, grants) => {
    const settings = { ...SETTINGS, environments: { prod: { root: 'landing-zones', location: 'westeurope' } } };
    const workspace = await createWorkspace({
      files: { 'edict.yaml': settings, ...project(passing(), workspaceIn(1), more) },
    });
    if (grants === undefined) await expectStop(workspace, 'target-outside-root');
    else expect(warningsOf(await workspace.deploy())).toEqual([]);
    expect(grantsIn(workspace)).toEqual(grants?.toSorted() ?? []);
  });
});

it('grants narrows an identity to its own scope, or to no roles', async () => {
  const granting = (grants) => project(passing(VALUE, { target: TARGET }), workspaceIn(1), { grants });
  const workspace = await createWorkspace({ files: granting('all') });
  await workspace.deploy();
  for (const [grants, left] of [
    ['scope', [AT_SCOPE]],
    ['none', []],
  ]) {
    workspace.write(granting(grants));
    expect(summary((await workspace.deploy()).plan)).toEqual(['delete grant Log Analytics Contributor']);
    expect(grantsIn(workspace)).toEqual(left);
  }
  expect(workspace.emulator.snapshot().assignments[0].identity.type).toBe('SystemAssigned');
});
