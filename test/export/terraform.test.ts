import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { group, subscription } from '../support/workspace.js';
import {
  adopt,
  assignment,
  CONTRIBUTOR,
  definition,
  exemption,
  grant,
  guid,
  INHERIT_TAG,
  importFrom,
  problemsOf,
  systemIdentity,
  tenantWith,
} from './taking-over.js';

const [root, corp] = ['contoso', 'corp'].map(group);
const [one, two, foreign] = ['one', 'two', 'foreign'].map((name) => definition(root, name));
const tags = assignment(
  corp,
  'tags',
  INHERIT_TAG,
  { parameters: { tagName: { value: 'owner' } } },
  systemIdentity(guid(1)),
);
const onForeign = assignment(corp, 'on-foreign', foreign.id);
const waiver = exemption(subscription(2), 'waiver', tags.id);
const [tagsRole, peoplesRole] = [
  grant(corp, guid(100), guid(1), CONTRIBUTOR),
  grant(corp, guid(101), guid(2), CONTRIBUTOR),
];
const LIVE = [one, two, foreign, tags, onForeign, waiver, tagsRole, peoplesRole];

const resource = (address, id, values = {}) => ({
  address,
  mode: address.startsWith('data.') ? 'data' : 'managed',
  type: /az(urerm|api)_\w+/.exec(address)[0],
  values: { id, ...values },
});
const stateOf = (resources, child_modules) => ({
  format_version: '1.0',
  values: { root_module: { resources, child_modules } },
});

const STATE = stateOf(
  [
    resource('azurerm_management_group_policy_assignment.tags', tags.id.toLowerCase()),
    resource('azurerm_role_assignment.tags[0]', tagsRole.id),
    resource('azurerm_role_assignment.people', peoplesRole.id),
    resource(
      'azurerm_management_group_policy_remediation.tags',
      `${corp}/providers/Microsoft.PolicyInsights/remediations/tags`,
      {
        policy_assignment_id: tags.id,
      },
    ),
    resource('azurerm_resource_group.app', `${subscription(2)}/resourceGroups/app`),
    resource('data.azurerm_policy_definition.foreign', foreign.id),
    resource('azapi_update_resource.foreign', foreign.id),
  ],
  [
    { resources: [resource('module.policy["a.b[0]"].azurerm_policy_definition.this', one.id)] },
    {
      resources: [resource('module.policy["say \\"]\\""].azurerm_policy_definition.this', two.id)],
      child_modules: [
        {
          resources: [
            resource('module.policy["c"].module.uses[0].azapi_resource.all["x"]', onForeign.id),
            resource(
              'module.policy["c"].module.uses[0].azapi_resource.all["y"]',
              `${waiver.id}?api-version=2022-07-01-preview`,
            ),
          ],
        },
      ],
    },
  ],
);

async function importState(content, options = {}) {
  const workspace = await tenantWith(LIVE);
  const terraform = join(scratchFolder({ 'state.json': content }), 'state.json');
  return { workspace, project: await importFrom(workspace, { terraform, ...options }) };
}

const removedBy = (project) =>
  [
    ...project
      .text('removed.tf')
      .matchAll(/^removed \{\n {2}from = (.*)\n\n {2}lifecycle \{\n {4}destroy = false\n {2}\}\n\}$/gm),
  ].map(([, from]) => from);

describe('import from a Terraform state', () => {
  it.each([
    ['a state', STATE],
    ['a plan', { format_version: '1.2', prior_state: STATE }],
    ["PowerShell's UTF-16", Buffer.from(`\ufeff${JSON.stringify(STATE)}`, 'utf16le')],
  ])('takes only the policy of %s, and has Terraform forget it with its roles', async (_, content) => {
    const { workspace, project } = await importState(content);
    expect(removedBy(project)).toEqual([
      'azurerm_management_group_policy_assignment.tags',
      'azurerm_role_assignment.tags',
      'azurerm_management_group_policy_remediation.tags',
      'module.policy.azurerm_policy_definition.this',
      'module.policy.module.uses.azapi_resource.all',
    ]);
    await adopt(workspace, project);
    expect(
      workspace.writes
        .filter(({ id }) => !id.includes('/roleAssignments/'))
        .map(({ id }) => id.split('/').at(-1))
        .sort(),
    ).toEqual(['on-foreign', 'one', 'tags', 'two', 'waiver']);
  });

  it('gives commands where a block also makes something that stays', async () => {
    const state = stateOf([
      resource('azapi_resource.all["it\'s"]', one.id),
      resource('azapi_resource.all["group"]', `${subscription(2)}/resourceGroups/app`),
    ]);
    const { project } = await importState(state);
    expect(removedBy(project)).toEqual([]);
    expect(project.text('removed.tf')).toContain(String.raw`terraform state rm 'azapi_resource.all["it'\''s"]'`);
    expect(problemsOf(project.result).map(({ code }) => code)).toEqual(['terraform-shared-block']);
  });

  const inModules = (...resources) => stateOf([], [{ resources }]);
  const commandsIn = (project) =>
    [...project.text('removed.tf').matchAll(/^# {3}terraform state rm '(.*)'$/gm)].map(([, address]) => address);
  const POLICY = 'module.alz.azapi_resource.policy_definitions["contoso/one"]';

  it.each([
    ['a management group', resource('module.alz.azapi_resource.management_groups["contoso"]', root)],
    ['a group in a module of its own', resource('module.alz.module.groups.azurerm_management_group.this', root)],
    ["another provider's resource", { address: 'module.alz.azuread_group.x', mode: 'managed', type: 'azuread_group' }],
    ['a change to what it does not own', resource('module.alz.azapi_update_resource.settings', foreign.id)],
  ])('never has a module deleted that also holds %s', async (_, staying) => {
    const { project } = await importState(inModules(resource(POLICY, one.id), staying));
    expect([removedBy(project), commandsIn(project)]).toEqual([[], [POLICY]]);
    expect(project.text('removed.tf')).toMatch(/Keep module\.alz:[\s\S]*archetype with no policy/);
    expect(project.text('removed.tf')).not.toMatch(/Delete|destroys nothing\./);
    expect(problemsOf(project.result).map(({ code }) => code)).toEqual(['terraform-shared-block']);
  });

  it('judges a module by all its instances and the modules around it, and names only those that can go', async () => {
    const inner = 'module.zones["a"].module.policy.azurerm_policy_definition.this';
    const { project } = await importState(
      inModules(
        resource(inner, one.id),
        resource('module.zones["b"].azurerm_management_group.this', corp),
        resource('module.zones_policy.azurerm_policy_definition.this', two.id),
        { ...resource('module.zones_policy.data.azurerm_management_group.root', root), mode: 'data' },
      ),
    );
    expect(commandsIn(project)).toEqual([inner]);
    expect(removedBy(project)).toEqual(['module.zones_policy.azurerm_policy_definition.this']);
    expect(project.text('removed.tf').match(/^# - .*/gm)).toEqual(['# - module.zones_policy']);
  });

  it('leaves to Terraform what lies outside the root, and lists what Azure no longer has', async () => {
    const state = stateOf([
      resource('azurerm_policy_definition.one', one.id),
      resource('azurerm_management_group_policy_assignment.gone', `${tags.id}-gone`),
    ]);
    const { project } = await importState(state, { root: 'corp' });
    expect(removedBy(project)).toEqual(['azurerm_management_group_policy_assignment.gone']);
    expect(project.result.leftOut.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('outside the root'),
      expect.stringContaining('no longer has'),
    ]);
  });

  it.each([
    ['text', 'password = hunter2'],
    ['a raw state file', { version: 4, resources: [] }],
    ['a newer format', { ...STATE, format_version: '2.0' }],
    ['an address that would break out of its block', stateOf([resource('azurerm_policy_definition.x\n}', one.id)])],
    ['a state without policy', { format_version: '1.0' }],
  ])('refuses %s before any request', async (_, content) => {
    const { workspace, project } = await importState(content);
    expect(project.result.diagnostics).toMatchObject([
      { code: 'invalid-terraform-state', message: expect.not.stringContaining('hunter2') },
    ]);
    expect([workspace.answers, existsSync(project.directory)]).toEqual([[], false]);
  });
});
