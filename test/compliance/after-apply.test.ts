import { describe, expect, it } from 'vitest';
import { group } from '../support/workspace.js';
import {
  codesOf,
  createSite,
  diagnosticFiles,
  diagnostics,
  HUB,
  HUB_ROLE,
  HUB_RULE,
  PAYMENTS,
  SHOP,
  tagFiles,
  tagSetFiles,
  vault,
  vaults,
} from './tenant.js';

const TIMINGS = [
  ['no lag', { lag: 0 }],
  ['2 s of lag', { lag: 2000 }],
  ['5 minutes of lag', { lag: 300_000 }],
  ['scans that end before the assignment is seen', { lag: 120_000, scanDuration: 1000, graphLag: 0 }],
  ['roles that take 10 minutes', { roleDelay: 600_000 }],
  ['throttling, short pages and flapping reads', { throttle: true, pageSize: 2, flappingGets: true }],
];

describe('apply with remediate', () => {
  it.each(TIMINGS)('gives each vault its setting in one run, with %s', async (_, timing) => {
    const site = await createSite({ files: diagnosticFiles(), ...timing });
    const result = await site.apply({ remediate: true });
    expect(result).toMatchObject({ ok: true, remediation: { status: 'complete', found: 4, fixed: 4, left: 0 } });
    expect(vaults(4).map(site.hubOf)).toEqual(Array(4).fill(HUB_RULE));
    expect([...new Set(site.started().map(({ scope }) => scope))]).toEqual([group('landing-zones')]);
    expect(await site.remediate()).toMatchObject({ ok: true, status: 'complete', found: 0 });
  });

  it('tags 1,200 resources, and waits no longer than the lag calls for', async () => {
    const site = await createSite({ files: tagFiles(), resources: vaults(1200) });
    const began = site.clock.now();
    expect(await site.apply({ remediate: true })).toMatchObject({ ok: true, remediation: { fixed: 1200 } });
    expect(site.tagged()).toHaveLength(1200);
    expect(site.clock.now() - began).toBeLessThan(15_000);
  });

  it('tries a role that is not yet in force on one resource, not on all', async () => {
    const site = await createSite({ files: tagFiles(), resources: vaults(150), roleDelay: 60_000 });
    expect((await site.apply({ remediate: true })).ok).toBe(true);
    const sizes = site.started().map(({ filters }) => filters?.resourceIds?.length ?? 'all');
    expect(sizes.filter((size) => size !== 1)).toEqual(['all', 'all']);
    expect(site.tagged()).toHaveLength(150);
  });

  it.each([TIMINGS[1], TIMINGS[3]])('brings resources to a changed value, with %s', async (_, timing) => {
    const site = await createSite({ files: { ...tagFiles(), ...diagnosticFiles() }, ...timing });
    await site.apply({ remediate: true });
    site.rest();
    const hub = `${HUB}/authorizationRules/other`;
    await site.send('PUT', hub, { properties: {} });
    site.write({ ...tagFiles({ parameters: { value: 'shop' } }), ...diagnosticFiles({ parameters: { hub } }) });
    expect((await site.apply({ remediate: true })).ok).toBe(true);
    expect(site.tagged('team', 'shop')).toHaveLength(4);
    expect(vaults(4).map(site.hubOf)).toEqual(Array(4).fill(hub));
  });

  it('stops trying one at a time once the role works, even if that one then fails', async () => {
    const definition = diagnostics({ writes: "[parameters('undeclared')]" });
    const site = await createSite({
      files: diagnosticFiles({}, definition),
      resources: vaults(110),
      roleDelay: 10_000,
    });
    const { outcomes } = (await site.apply({ remediate: true })).remediation;
    expect(outcomes[0].failures.map(({ code }) => code)).toEqual(Array(110).fill('InvalidTemplate'));
    expect(site.started().length).toBeLessThan(15);
  });

  it('starts no task, and does not linger, where no resource is concerned', async () => {
    const site = await createSite({ files: diagnosticFiles(), resources: [] });
    const began = site.clock.now();
    expect(await site.apply({ remediate: true })).toMatchObject({ ok: true, remediation: { checked: 1, found: 0 } });
    expect(site.started()).toEqual([]);
    expect(site.clock.now() - began).toBeLessThan(10_000);
  });

  it('restores a revoked role, and fixes what failed for want of it', async () => {
    const site = await (await createSite({ files: diagnosticFiles() })).deployed();
    await site.revoke(HUB_ROLE, HUB_RULE);
    site.rest();
    expect(await site.apply({ remediate: true })).toMatchObject({ ok: true, remediation: { fixed: 4 } });
  });

  it('waits for a role that the files add, which no list shows yet', async () => {
    const unflagged = diagnostics({ flagged: false });
    const site = await (
      await createSite({ files: diagnosticFiles({ grants: 'scope' }, unflagged), lag: 60_000, scanDuration: 0 })
    ).deployed();
    site.write(diagnosticFiles({ grants: 'scope', roles: [{ role: HUB_ROLE, scope: HUB }] }, unflagged));
    expect(await site.apply({ remediate: true })).toMatchObject({ ok: true, remediation: { fixed: 4 } });
  });

  it.each([
    ['no role at all at the hub', diagnostics({ flagged: false }), { grants: 'scope' }],
    ['roles that do not allow the deployment', diagnostics({ roles: ['acdd72a7-3385-48ef-bd42-f606fba81ae7'] }), {}],
  ])('fails soon with %s, although the grants are fresh', async (_, definition, assignment) => {
    const site = await createSite({ files: diagnosticFiles(assignment, definition) });
    const began = site.clock.now();
    const result = await site.apply({ remediate: true });
    expect(result).toMatchObject({ ok: false, status: 'applied', remediation: { status: 'incomplete', left: 4 } });
    expect(codesOf(result)).toEqual(['remediation-incomplete']);
    expect(site.clock.now() - began).toBeLessThan(25_000);
  });
});

describe('the tasks that a plan lists', () => {
  const exemption = { name: 'old', scope: SHOP, assignment: 'tags', members: ['b'], category: 'Waiver' };
  const base = { ...tagSetFiles(['a', 'b']), ...diagnosticFiles(), 'exemptions/old.json': exemption };
  const ZONES = group('landing-zones');

  it.each([
    ['nothing for no change', {}, []],
    ['nothing for a new description', tagSetFiles(['a', 'b'], { description: 'New' }), []],
    ['nothing for a later expiry', { 'exemptions/old.json': { ...exemption, expiresOn: '2030-01-01' } }, []],
    ['only a member that is added', tagSetFiles(['a', 'b', 'c']), [['c', ZONES]]],
    ['only a member whose value changes', tagSetFiles(['a', 'b'], {}, { a: 'y' }), [['a', ZONES]]],
    [
      'a policy whose template changes',
      diagnosticFiles({}, diagnostics({ writes: HUB_RULE })),
      [['vault-logs', ZONES]],
    ],
    ['only where an exemption ends', { 'exemptions/old.json': null }, [['b', SHOP]]],
    ['nothing that is not enforced', tagSetFiles(['a', 'b', 'c'], { enforcementMode: 'DoNotEnforce' }), []],
    ['nothing under `remediation: false`', tagSetFiles(['a', 'b', 'c'], { remediation: false }), []],
    [
      'what the `remediation` key allows',
      tagSetFiles(['a', 'b', 'c', 'd'], { remediation: { members: ['a', 'd'], scopes: ['Shop'] } }),
      [['d', SHOP]],
    ],
  ])('%s', async (_, edits, expected) => {
    const site = await (await createSite({ files: base, lag: 0 })).deployed();
    site.write(edits);
    const { remediations } = await site.plan({ remediate: true });
    expect(remediations.map(({ referenceId, policy, scopes }) => [referenceId ?? policy, ...scopes])).toEqual(expected);
    expect(site.writes).toEqual([]);
  });

  it('are all that the run remediates', async () => {
    const resources = [vault(PAYMENTS, 'paying'), vault(SHOP, 'shopping')];
    const site = await (await createSite({ files: base, resources })).deployed();
    site.write({ 'exemptions/old.json': null });
    expect((await site.apply({ remediate: true })).ok).toBe(true);
    expect(site.started().map((task) => [task.policyDefinitionReferenceId, task.scope])).toEqual([['b', SHOP]]);
    expect([site.tagged('b'), site.hubOf(resources[0])]).toEqual([['shopping'], undefined]);
  });
});
