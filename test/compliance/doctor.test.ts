import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { group } from '../support/workspace.js';
import {
  codesOf,
  createSite,
  diagnosticFiles,
  diagnostics,
  effectParameter,
  HUB_ROLE,
  HUB_RULE,
  HUB_SUBSCRIPTION,
  LOGS_ROLE,
  PAYMENTS,
  roleId,
  SHOP,
  tagFiles,
  tagSetFiles,
} from './tenant.js';

const AUTHORIZATION = '/providers/Microsoft.Authorization';
const [ROOT, ZONES] = [group('contoso'), group('landing-zones')];
const PRINCIPAL = '22222222-2222-4222-8222-222222222222';
const OWNER = '8e3af657-a8ff-443c-a75c-2fe8c4bcb635';
const DEFINITION = `${ROOT}${AUTHORIZATION}/policyDefinitions/vault-logs`;
const THEIRS = `${ZONES}${AUTHORIZATION}/policyAssignments/theirs`;
const BUILT_IN = `${AUTHORIZATION}/policyDefinitions/33333333-3333-4333-8333-333333333333`;
const AUDIT = { if: { field: 'location', in: "[parameters('places')]" }, then: { effect: "[parameters('effect')]" } };
const PLACES = {
  effect: effectParameter('Audit'),
  places: { type: 'Array', defaultValue: [], metadata: { strongType: 'location' } },
};

const wrapped = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
const definition = (body = diagnostics()) => ({ id: DEFINITION, ...body });
const builtIn = (more) => ({
  id: BUILT_IN,
  properties: { policyType: 'BuiltIn', policyRule: AUDIT, parameters: PLACES, ...more },
});
const auditing = (more = {}) => ({ id: THEIRS, properties: { policyDefinitionId: BUILT_IN, ...more } });

function assignment(values = {}, more = {}) {
  const properties = { policyDefinitionId: DEFINITION, parameters: wrapped({ hub: HUB_RULE, ...values }) };
  return {
    id: THEIRS,
    location: 'westeurope',
    identity: { type: 'SystemAssigned', principalId: PRINCIPAL },
    properties,
    ...more,
  };
}

let grants = 0;
function grant(role, scope, more = {}) {
  const name = `44444444-4444-4444-8444-${String(++grants).padStart(12, '0')}`;
  return {
    id: `${scope}${AUTHORIZATION}/roleAssignments/${name}`,
    properties: { roleDefinitionId: roleId(role), principalId: PRINCIPAL, ...more },
  };
}

const bothRoles = (...scopes) => scopes.flatMap((scope) => [grant(LOGS_ROLE, scope), grant(HUB_ROLE, scope)]);
const HEALTHY = [definition(), assignment(), ...bothRoles(ZONES, HUB_RULE)];

function exemption(more) {
  return {
    id: `${SHOP}${AUTHORIZATION}/policyExemptions/old`,
    properties: { policyAssignmentId: THEIRS, exemptionCategory: 'Waiver', ...more },
  };
}

/** With no project. */
async function examine(resources, more = {}) {
  const site = await createSite({ resources });
  const result = await site.doctor({ directory: scratchFolder(), root: 'contoso', ...more });
  expect(site.writes).toEqual([]);
  return result;
}

describe("doctor, on someone else's assignment and with no project", () => {
  const GONE = `${ZONES}${AUTHORIZATION}/policyAssignments/gone`;
  const IDENTITY = `${PAYMENTS}/resourceGroups/app/providers/Microsoft.ManagedIdentity/userAssignedIdentities/gone`;
  const orphan = (description) =>
    grant(LOGS_ROLE, HUB_SUBSCRIPTION, { principalId: '55555555-5555-4555-8555-555555555555', description });

  it.each([
    ['every role in its place', HEALTHY, []],
    ['roles inherited from above', [definition(), assignment(), ...bothRoles(ROOT)], []],
    ['Owner in their place', [definition(), assignment(), grant(OWNER, ROOT)], []],
    ['no identity', [definition(), assignment({}, { identity: undefined })], ['no-identity']],
    ['no roles, where it only audits', [definition(), assignment({ effect: 'AuditIfNotExists' })], []],
    [
      'a user-assigned identity that was deleted',
      [
        definition(),
        assignment(
          {},
          { identity: { type: 'UserAssigned', userAssignedIdentities: { [IDENTITY]: { principalId: PRINCIPAL } } } },
        ),
      ],
      ['identity-gone'],
    ],
    [
      'a role held only further down',
      [definition(), assignment(), grant(HUB_ROLE, ZONES), grant(LOGS_ROLE, SHOP), ...bothRoles(HUB_RULE)],
      ['missing-role'],
    ],
    [
      "a role held by another's identity",
      [
        definition(),
        assignment(),
        grant(HUB_ROLE, ROOT),
        grant(LOGS_ROLE, ZONES),
        grant(LOGS_ROLE, HUB_RULE, { principalId: OWNER }),
      ],
      ['missing-target-role'],
    ],
    [
      'an assignPermissions parameter that holds no ID',
      [definition(), assignment({ hub: 'logs' }), ...bothRoles(ZONES)],
      ['grant-scope-unknown'],
    ],
    [
      'an ID outside the scope with no grant',
      [definition(diagnostics({ flagged: false })), assignment(), ...bothRoles(ZONES)],
      ['missing-target-role', 'missing-target-role'],
    ],
    [
      'a resource group outside the scope with no grant',
      [
        definition(diagnostics({ flagged: false })),
        assignment({ hub: `${HUB_SUBSCRIPTION}/resourceGroups/app` }),
        ...bothRoles(ZONES),
      ],
      ['no-grant-at-target'],
    ],
    [
      'an ID outside the scope with an inherited grant',
      [definition(diagnostics({ flagged: false })), assignment(), ...bothRoles(ZONES), ...bothRoles(group('platform'))],
      [],
    ],
    ['a policy that lists no role', [definition(diagnostics({ roles: [] })), assignment()], ['no-roles']],
    ['a policy that is gone', [assignment()], ['policy-missing']],
    ['a disabled effect', [definition(), assignment({ effect: 'Disabled' })], ['disabled-effect']],
    [
      'an ID where a location belongs',
      [builtIn(), auditing({ parameters: wrapped({ places: [HUB_RULE] }) })],
      ['strong-type-mismatch'],
    ],
    ['a deprecated built-in', [builtIn({ metadata: { deprecated: true } }), auditing()], ['deprecated-policy']],
    [
      'an outdated built-in',
      [builtIn({ version: '2.0.0', versions: ['2.0.0', '1.0.0'] }), auditing({ definitionVersion: '1.*.*' })],
      ['outdated-built-in'],
    ],
    [
      'an exemption that has expired',
      [...HEALTHY, exemption({ expiresOn: '2026-12-31T00:00:00Z' })],
      ['exemption-expired'],
    ],
    [
      'an exemption that expires soon',
      [...HEALTHY, exemption({ expiresOn: '2027-01-20T00:00:00Z' })],
      ['exemption-expiring'],
    ],
    ['an exemption that has long to run', [...HEALTHY, exemption({ expiresOn: '2027-03-01T00:00:00Z' })], []],
    [
      'an exemption whose assignment is gone',
      [...HEALTHY, exemption({ policyAssignmentId: GONE })],
      ['exemption-dangling'],
    ],
    [
      'an exemption whose member is gone',
      [...HEALTHY, exemption({ policyDefinitionReferenceIds: ['old'] })],
      ['exemption-dangling'],
    ],
    [
      'a role of ours whose assignment is gone',
      [...HEALTHY, orphan(`edict:v1 a/b ${ROOT} ${GONE}`)],
      ['orphaned-role'],
    ],
    [
      "a role of EPAC's whose assignment was recreated",
      [...HEALTHY, orphan(`Policy Assignment '${THEIRS}': Role Assignment required by Policy`)],
      ['orphaned-role'],
    ],
    ['a role that says nothing of policy', [...HEALTHY, orphan('For the pipeline')], []],
  ])('%s', async (_, resources, codes) => {
    const result = await examine(resources);
    expect(result.diagnostics).toEqual([]);
    expect(result.findings.map(({ code }) => code)).toEqual(codes);
    expect(result.ok).toBe(codes.length === 0);
    for (const { remedy } of result.findings) expect(remedy).not.toBe('');
  });

  it('gives a command that grants the role', async () => {
    const { findings } = await examine([definition(), assignment(), grant(HUB_ROLE, ROOT), grant(LOGS_ROLE, ZONES)]);
    expect(findings[0].remedy).toContain(
      `--assignee-object-id ${PRINCIPAL} --assignee-principal-type ServicePrincipal --role ${LOGS_ROLE} --scope ${HUB_RULE}`,
    );
  });

  it('finds an assignment in a resource group, and one above the root if it is named', async () => {
    const low = assignment(
      {},
      { id: `${SHOP}/resourceGroups/app${AUTHORIZATION}/policyAssignments/low`, identity: undefined },
    );
    const resources = [definition(), assignment({}, { identity: undefined }), low];
    const faulty = async (more) =>
      (await examine(resources, { root: SHOP, ...more })).findings.map(({ objectId }) => objectId.toLowerCase());
    expect(await faulty()).toEqual([low.id.toLowerCase()]);
    expect(await faulty({ assignments: ['theirs'] })).toEqual([THEIRS.toLowerCase()]);
  });

  it.each([
    ['a name that is a slip', { assignments: ['thiers'] }, 'unknown-assignment', 'theirs'],
    ['a root that is not there', { root: 'nowhere' }, 'root-not-found', 'root'],
    ['neither root nor project', { root: undefined }, 'no-project', '--root'],
    ['both root and environment', { environment: 'prod' }, 'invalid-option', '--root'],
  ])('refuses %s', async (_, options, code, hint) => {
    expect(await examine(HEALTHY, options)).toMatchObject({
      ok: false,
      diagnostics: [{ code, remedy: expect.stringContaining(hint) }],
    });
  });
});

describe('doctor, on a project', () => {
  it('finds nothing straight after an apply, and the role and scope straight after a revocation', async () => {
    const site = await createSite({ files: diagnosticFiles() });
    await site.apply();
    expect(await site.doctor()).toMatchObject({ ok: true, checked: 1, findings: [] });
    site.rest();
    await site.revoke(HUB_ROLE, HUB_RULE);
    expect(await site.doctor({ assignments: ['logs'] })).toMatchObject({
      ok: false,
      findings: [
        {
          code: 'missing-target-role',
          roleName: 'Azure Event Hubs Data Owner',
          scope: HUB_RULE,
          policies: ['vault-logs'],
          remedy: expect.stringContaining('edict apply'),
        },
      ],
    });
  });

  it('does not send the reader to apply for a role that the files no longer ask for', async () => {
    const site = await (await createSite({ files: diagnosticFiles() })).deployed();
    await site.revoke(HUB_ROLE, HUB_RULE);
    site.write(diagnosticFiles({}, diagnostics({ roles: [LOGS_ROLE] })));
    expect((await site.doctor()).findings).toMatchObject([{ remedy: expect.stringMatching(/^Add it under `roles`/) }]);
  });

  it('counts the roles that the files add', async () => {
    const site = await (
      await createSite({ files: tagFiles({ roles: [{ role: HUB_ROLE, scope: 'Management' }] }) })
    ).deployed();
    await site.revoke(HUB_ROLE, HUB_SUBSCRIPTION);
    expect((await site.doctor()).findings).toMatchObject([
      { code: 'missing-role', role: HUB_ROLE, scope: HUB_SUBSCRIPTION },
    ]);
  });

  it('finds the roles of an assignment that was deleted by hand', async () => {
    const site = await (await createSite({ files: diagnosticFiles() })).deployed();
    await site.send('DELETE', `${ZONES}${AUTHORIZATION}/policyAssignments/logs`);
    site.rest();
    const result = await site.doctor();
    expect([result.findings.map(({ code }) => code), codesOf(result, 'note')]).toEqual([
      Array(4).fill('orphaned-role'),
      ['not-deployed'],
    ]);
  });

  it.each([
    ['some members', ['a'], true, 'note'],
    ['every member', ['a', 'b'], false, 'finding'],
  ])('with %s disabled', async (_, names, ok, severity) => {
    const effects = Object.fromEntries(names.map((name) => [name, 'Disabled']));
    const site = await (await createSite({ files: tagSetFiles(['a', 'b'], { effects }) })).deployed();
    expect(await site.doctor()).toMatchObject({ ok, findings: [{ code: 'disabled-effect', severity }] });
  });

  it.each([
    ['grants', /roleAssignments$/, 'error', 'read-failed'],
    ['assignments', new RegExp(`^${SHOP}.*policyAssignments$`), 'error', 'read-failed'],
  ])('says so if it may not read %s, and takes nothing to be missing', async (_, pattern, severity, code) => {
    const site = await (await createSite({ files: diagnosticFiles() })).deployed();
    site.intercept = ({ id }) => (pattern.test(id) ? { status: 403, code: 'AuthorizationFailed' } : undefined);
    const result = await site.doctor();
    expect(result.findings).toEqual([]);
    expect(codesOf(result, severity)).toContain(code);
  });
});
