import { expect, it } from 'vitest';
import { builtIn, definitionId, deploying, grantsIn, held, ROLES, ROOT, setId } from '../support/policies.js';
import { createWorkspace, TENANT } from '../support/workspace.js';
import { settings } from './repository.js';

const [FIXED, FREE, SET] = [1, 2, 3].map((number) => `b0000000-0000-4000-8000-00000000000${number}`);
const effect = {
  type: 'String',
  defaultValue: 'DeployIfNotExists',
  allowedValues: ['DeployIfNotExists', 'AuditIfNotExists'],
};
const member = (guid, referenceId, value) => ({
  policyDefinitionId: definitionId(guid, ''),
  policyDefinitionReferenceId: referenceId,
  parameters: value && { effect: { value } },
});
const set = (version, value, more) => ({
  id: setId(SET, ''),
  properties: { version, policyDefinitions: [member(FIXED, 'fixed', value), member(FREE, 'free')], ...more },
});
const resources = [
  builtIn(FIXED, '1.0.0', deploying('fixed', { effect }, [ROLES.contributor])),
  builtIn(FREE, '1.0.0', deploying('free', { effect }, [ROLES.reader])),
  set('2.0.0', 'AuditIfNotExists', { versions: ['2.0.0', '1.0.0'] }),
  { ...set('1.0.0'), id: `${setId(SET, '')}/versions/1.0.0` },
];
const raising = (selectors) => ({ overrides: [{ kind: 'policyEffect', value: 'DeployIfNotExists', selectors }] });
const naming = (referenceId) => [{ kind: 'policyDefinitionReferenceId', in: [referenceId] }];

it.each([
  ['is withheld by default', {}, {}, false],
  ['is granted with the filter off', { filterRoleAssignmentsByEffect: false }, {}, true],
  ['is granted if an override raises it', {}, raising(naming('fixed')), true],
  ['is withheld if an override raises another', {}, raising(naming('free')), false],
  ['is granted if the pinned version does not fix it', {}, { definitionVersion: '1.*.*' }, true],
])('the role of a member whose set fixes it to an audit %s', async (_, environment, node, isGranted) => {
  const assignment = {
    nodeName: '/a',
    assignment: { name: 'a', displayName: 'A', description: 'A' },
    definitionEntry: { policySetName: SET },
    scope: { prod: [ROOT] },
    ...node,
  };

  const files = { 'global-settings.jsonc': settings(environment), 'policyAssignments/a.json': assignment };
  const workspace = await createWorkspace({ files, tenant: { ...TENANT, resources } });
  await workspace.deploy({ environment: 'prod' });
  expect(grantsIn(workspace)).toEqual([
    held(ROLES.reader, ROOT),
    ...(isGranted ? [held(ROLES.contributor, ROOT)] : []),
  ]);
});
