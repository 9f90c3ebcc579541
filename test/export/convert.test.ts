import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { convert } from '../../src/index.js';
import { deployedByEpac, ORACLE_CASES, oracle } from '../epac/oracle.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, subscription, TENANT } from '../support/workspace.js';
import {
  assignment,
  definition,
  exemption,
  INHERIT_TAG,
  problemsOf,
  projectAt,
  tenantWith,
  withoutMarks,
} from './taking-over.js';

const EPAC_MARKS = ['deployedBy', 'epacMetadata'];
const READER = '/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7';

async function converted(workspace, more = {}) {
  const target = join(scratchFolder(), 'native');
  return { ...projectAt(target), result: await convert({ ...workspace.options, target, ...more }) };
}

const environment = (pacSelector, root, more = {}) => ({
  pacSelector,
  cloud: 'AzureCloud',
  tenantId: TENANT.tenantId,
  deploymentRootScope: group(root),
  managedIdentityLocation: 'westeurope',
  desiredState: { strategy: 'ownedOnly', keepDfcSecurityAssignments: true },
  ...more,
});

const repository = (environments, more = {}) => ({
  'global-settings.jsonc': { pacOwnerId: 'team/one', pacEnvironments: environments },
  'policyDefinitions/storage.json': { name: 'storage', ...definition('', 'storage', { displayName: 'Storage' }) },
  'policyAssignments/storage.json': {
    nodeName: '/',
    assignment: { name: 'storage', displayName: 'Storage' },
    definitionEntry: { policyName: 'storage' },
    scope: Object.fromEntries(environments.map((each) => [each.pacSelector, [each.deploymentRootScope]])),
    ...more,
  },
});

describe('convert', () => {
  it('writes nothing while a doubt would be lost in the new files', async () => {
    const files = repository([environment('prod', 'landing-zones')], { EnforcementMode: 'DoNotEnforce' });
    const { directory, result } = await converted(await createWorkspace({ files }));
    expect(result).toMatchObject({ ok: false, diagnostics: [{ severity: 'error', code: 'unknown-key' }] });
    expect(existsSync(directory)).toBe(false);
  });

  it('makes one project of all environments, each of which is adopted unchanged', async () => {
    const files = {
      ...repository([environment('dev', 'platform'), environment('prod', 'landing-zones')]),
      'policyAssignments/tags.json': {
        nodeName: '/',
        assignment: { name: 'tags', displayName: 'Tags' },
        definitionEntry: { policyId: INHERIT_TAG },
        parameters: { tagName: '${owner}' },
        scope: { dev: [subscription(1)], prod: [group('corp'), group('online')] },
        additionalRoleAssignments: { prod: [{ roleDefinitionId: READER, scope: subscription(1) }] },
      },
      'policyExemptions/prod/app.json': {
        exemptions: [
          {
            ...{ name: 'app', displayName: 'App', exemptionCategory: 'Waiver', policyDefinitionName: 'storage' },
            scope: `${subscription(2)}/resourceGroups/app`,
          },
        ],
      },
    };
    const workspace = await createWorkspace({ files });
    for (const environment of ['dev', 'prod']) await workspace.deploy({ environment });
    workspace.rest();
    const before = withoutMarks(workspace.emulator, EPAC_MARKS);

    const { directory, result, read } = await converted(workspace);
    expect(problemsOf(result)).toEqual([]);
    expect(workspace.writes).toEqual([]);
    expect(read('assignments/storage.yaml')).toEqual({ name: 'storage', displayName: 'Storage', policy: 'storage' });
    expect(read('assignments/tags.yaml').environments).toEqual({
      dev: { scopes: [subscription(1)] },
      prod: { scopes: ['corp', 'online'], roles: [{ role: 'Reader', scope: subscription(1) }] },
    });
    expect(read('exemptions/storage.yaml')).toMatchObject([{ assignment: 'storage', environments: { dev: false } }]);
    for (const environment of ['dev', 'prod']) await workspace.deploy({ directory, environment, allow: ['adopt'] });
    expect(withoutMarks(workspace.emulator, EPAC_MARKS)).toEqual(before);
    expect(JSON.stringify(workspace.emulator.snapshot())).not.toMatch(/pacOwnerId|epacMetadata/);
  });

  it('keeps wildcard exclusions, so that a later resource group is excluded too', async () => {
    const scratch = (number, name) => ({
      id: `${subscription(number)}/resourceGroups/${name}`,
      location: 'westeurope',
    });
    const globalNotScopes = ['/subscriptions/*/resourceGroups/tmp-*', group('platform')];
    const notScopes = { '*': ['/subscriptions/*/resourceGroups/lab-*', '/subscriptions/subscriptionsPattern/Sho*'] };
    const files = repository([environment('prod', 'contoso', { globalNotScopes })], { notScopes });
    const workspace = await tenantWith([scratch(2, 'tmp-1'), scratch(2, 'lab-1')], { files });
    await workspace.deploy();
    const { directory, result, read } = await converted(workspace);
    expect(problemsOf(result)).toMatchObject([{ code: 'pattern-expanded', message: expect.stringContaining('Sho*') }]);
    expect(read('edict.yaml').environments.prod.notScopes).toEqual(globalNotScopes);
    expect(read('assignments/storage.yaml').notScopes).toEqual([notScopes['*'][0], subscription(3)]);

    for (const { id, location } of [scratch(2, 'tmp-2'), scratch(2, 'lab-2')])
      await workspace.send('PUT', id, { location });
    await workspace.deploy({ directory, allow: ['adopt'] });
    const [{ properties }] = workspace.emulator.snapshot().assignments;
    expect(properties.notScopes.filter((scope) => /(tmp|lab)-\d$/.test(scope))).toHaveLength(4);
  });

  it("R16: a team's exemption in an excluded subscription outlives strategy full, before and after", async () => {
    const desiredState = { strategy: 'full', keepDfcSecurityAssignments: true, excludeSubscriptions: true };
    const files = {
      ...repository([environment('prod', 'contoso', { desiredState })]),
      'policyExemptions/prod/none.json': { exemptions: [] },
    };
    const workspace = await createWorkspace({ files });
    await workspace.deploy();
    const { id, properties } = exemption(subscription(2), 'theirs', assignment(group('contoso'), 'storage').id);
    await workspace.send('PUT', id, { properties });
    const theirs = workspace.emulator.get(id);
    workspace.rest();
    expect((await workspace.plan()).plan.changes).toEqual([]);
    await workspace.deploy({ directory: (await converted(workspace)).directory, allow: ['adopt'] });
    expect(workspace.emulator.get(id)).toEqual(theirs);
  });

  it('says once that an environment was never deployed', async () => {
    const { result } = await converted(await createWorkspace({ files: repository([environment('prod', 'contoso')]) }));
    expect(problemsOf(result).map(({ code }) => code)).toEqual(['not-deployed']);
  });

  it.each([
    ['a native project', {}, {}, 'not-epac'],
    [
      'an unknown selector',
      repository([environment('prod', 'contoso')]),
      { environment: 'prd' },
      'unknown-environment',
    ],
    [
      'a policy that does not exist',
      repository([environment('prod', 'contoso')], { definitionEntry: { policyName: 'nope' } }),
      {},
      'unknown-policy',
    ],
    ['settings that do not parse', { 'global-settings.jsonc': '{' }, {}, 'syntax'],
  ])('writes nothing from %s', async (_, files, options, code) => {
    const { directory, result } = await converted(await createWorkspace({ files }), options);
    expect([result.ok, problemsOf(result).map((each) => each.code)]).toEqual([false, [code]]);
    expect(existsSync(directory)).toBe(false);
  });
});

describeWithCorpus('converting the repositories that EPAC itself has deployed', () => {
  it.each(ORACLE_CASES)(
    '%s changes nothing but marks, and only adds roles',
    async (name) => {
      const repository = oracle(name);
      const workspace = await createWorkspace({ tenant: deployedByEpac(repository), builtIns: BUILT_INS });
      const before = withoutMarks(workspace.emulator, EPAC_MARKS);
      const { directory, result } = await converted(workspace, {
        directory: repository.directory,
        environment: 'tenant',
      });
      expect(result.ok).toBe(true);
      expect(result.diagnostics.filter(({ code }) => ['more-than-stamps', 'not-deployed'].includes(code))).toEqual([]);
      await workspace.deploy({ directory, allow: ['adopt', 'privileged-role'] });
      const after = Object.entries(withoutMarks(workspace.emulator, EPAC_MARKS));
      expect(Object.fromEntries(after.filter(([id]) => id in before || !id.includes('/roleAssignments/')))).toEqual(
        before,
      );
    },
    400_000,
  );
});
