import { describe, expect, it } from 'vitest';
import { assignment } from '../epac/repository.js';
import { assignmentId } from '../support/policies.js';
import { group } from '../support/workspace.js';
import {
  codesOf,
  deployed,
  deployedByEpac,
  diagnosticFiles,
  diagnostics,
  editInPortal,
  HUB,
  HUB_ROLE,
  HUB_RULE,
  HUB_SUBSCRIPTION,
  LOGS_ROLE,
  refusing,
  roleId,
} from './tenant.js';

const ZONES = group('landing-zones');
const UNFLAGGED = diagnostics({ flagged: false });
const ROLES = [LOGS_ROLE, HUB_ROLE];

async function revokeAll(site, isMeant) {
  for (const { id, properties } of site.emulator.snapshot().grants)
    if (isMeant(properties)) await site.send('DELETE', id);
  site.rest();
}
const isAtHub = ({ scope }) => scope.toLowerCase() === HUB_RULE.toLowerCase();

describe('a role at a target without assignPermissions', () => {
  it('is missed by doctor and remediate, with its parameter, and the remedy works', async () => {
    const site = await deployed({ files: diagnosticFiles({}, UNFLAGGED) });
    await revokeAll(site, isAtHub);
    const { findings } = await site.doctor();
    expect(findings).toMatchObject(
      ROLES.map((role) => ({
        code: 'missing-target-role',
        role,
        scope: HUB_RULE,
        message: expect.stringContaining('parameter "hub"'),
      })),
    );
    expect((await site.remediate({ dryRun: true })).outcomes[0].missingRoles).toMatchObject(
      ROLES.map((role) => ({ role })),
    );
    if (findings[0].remedy.includes('`roles`'))
      site.write(diagnosticFiles({ roles: ROLES.map((role) => ({ role, scope: HUB_RULE })) }, UNFLAGGED));
    await site.deployed();
    expect(await site.doctor()).toMatchObject({ ok: true, findings: [] });
  });

  it('has a remedy that works in an EPAC repository', async () => {
    const parameters = { hub: HUB_RULE };
    const site = await deployedByEpac('logs', UNFLAGGED, { parameters });
    const remedy = expect.stringMatching(/^Add it under `additionalRoleAssignments`/);
    expect((await site.doctor()).findings).toMatchObject(
      ROLES.map((role) => ({ code: 'missing-target-role', role, remedy })),
    );
    const additionalRoleAssignments = {
      prod: ROLES.map((role) => ({ roleDefinitionId: roleId(role), scope: HUB_RULE })),
    };
    site.write(assignment('logs', { policyName: 'logs' }, { parameters, additionalRoleAssignments }));
    await site.deployed();
    expect(await site.doctor()).toMatchObject({ ok: true, findings: [] });
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 4 });
  });
});

describe.each([
  ['marked', diagnostics()],
  ['unmarked', UNFLAGGED],
])('a %s target', (_, definition) => {
  it.each([
    ['scope', isAtHub],
    ['none', () => true],
  ])('lacks no role that `grants: %s` withholds', async (grants, isWithheld) => {
    const site = await deployed({ files: diagnosticFiles({ grants }, definition) });
    await revokeAll(site, isWithheld);
    expect(await site.doctor()).toMatchObject({ ok: true, findings: [{ code: 'grant-skipped', severity: 'note' }] });
    const began = site.clock.now();
    expect(await site.remediate()).toMatchObject({ ok: false, left: 4, outcomes: [{ missingRoles: [] }] });
    expect(site.clock.now() - began).toBeLessThan(25_000);
  });

  it.each([
    ['resource', `${HUB}/authorizationRules/gone`],
    ['resource group', HUB_RULE.replace('/app/', '/gone/')],
  ])('whose %s does not exist is called missing, even where a role is inherited', async (_, hub) => {
    const roles = [{ role: HUB_ROLE, scope: HUB_SUBSCRIPTION }];
    const site = await deployed({ files: diagnosticFiles({ roles }, definition) });
    await editInPortal(site, assignmentId('logs', ZONES), (body) =>
      Object.assign(body, { parameters: { hub: { value: hub } } }),
    );
    site.rest();
    site.write(diagnosticFiles({ roles, parameters: { hub } }, definition));
    expect((await site.doctor()).findings).toMatchObject([
      { code: 'target-missing', scope: hub, remedy: expect.not.stringContaining('apply') },
    ]);
  });
});

it('`grants: scope` still needs its roles at the scope', async () => {
  const site = await deployed({ files: diagnosticFiles({ grants: 'scope' }) });
  await site.revoke(LOGS_ROLE, ZONES);
  expect((await site.doctor()).findings.map(({ code }) => code)).toEqual(['grant-skipped', 'missing-role']);
});

it("`ignore` accepts doctor's findings, but never its errors", async () => {
  const site = await deployed({ files: diagnosticFiles() });
  await site.revoke(HUB_ROLE, HUB_RULE);
  const ignore = ['missing-target-role', 'roles-unchecked'];
  expect(await site.doctor({ ignore })).toMatchObject({ ok: true, findings: [] });
  site.intercept = refusing(/roleAssignments$/i);
  expect(codesOf(await site.doctor({ ignore }))).toContain('read-failed');
});
