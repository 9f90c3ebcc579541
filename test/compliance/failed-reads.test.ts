import { describe, expect, it } from 'vitest';
import { report } from '../../src/index.js';
import { Secrets } from '../../src/model/secrets.js';
import { renderDoctor, renderRemediation } from '../../src/report/compliance/commands.js';
import { NO_COLOR, reportAs, shown } from '../report/scenes.js';
import { assignmentId, definitionId, exemptionId } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { group, SETTINGS, TENANT } from '../support/workspace.js';
import {
  codesOf,
  createSite,
  deployed,
  diagnosticFiles,
  HUB,
  refusing,
  SHOP,
  tagFiles,
  tenantWith,
  vaults,
} from './tenant.js';

const HOUR = 3_600_000;
const TAGS = assignmentId('tags', group('landing-zones'));
const inShop = (rest) => new RegExp(`^${SHOP}/${rest}`, 'i');
const waiver = (more = {}) => ({
  'exemptions/e.json': { name: 'e', scope: SHOP, assignment: 'tags', category: 'Waiver', ...more },
});

describe('doctor', () => {
  it.each([
    ['role assignments', /roleAssignments/i, 403],
    ['role assignments, for a fault in Azure', /roleAssignments$/i, 500],
    ['the role assignments at a target', /send\/providers\/.*roleAssignments/i, 403],
    ['a target', /authorizationRules\/send$/i, 403],
    ['Resource Graph', /ResourceGraph/i, 403],
    ["a subscription's exemptions", inShop('.*policyExemptions$'), 403],
    ['a policy', /policyDefinitions/i, 403],
  ])('fails if it cannot read %s, with a project or without', async (_, pattern, status) => {
    const site = await deployed({ files: diagnosticFiles() });
    site.intercept = refusing(pattern, status);
    for (const options of [{}, { directory: scratchFolder(), root: 'contoso' }]) {
      const result = await site.doctor(options);
      expect(result).toMatchObject({ ok: false, checked: 1, findings: [] });
      expect(renderDoctor(result, 'text', NO_COLOR)).not.toContain('no findings');
    }
  });

  it('fails on a fault in the files that only the tenant shows', async () => {
    const site = await deployed({ files: tagFiles() });
    site.write(tagFiles({ scopes: ['landing-zone'] }));
    const result = await site.doctor({ ignore: ['unknown-region'] });
    expect([result.ok, codesOf(result), result.checked]).toEqual([false, ['unknown-scope'], 1]);
  });

  it('does not fail for want of a right above the root', async () => {
    const site = await deployed({ files: tagFiles() });
    site.intercept = refusing(/managementGroups\/contoso(\/|$)/i);
    const result = await site.doctor({ directory: scratchFolder(), root: 'landing-zones' });
    expect([result.ok, codesOf(result, 'warning')]).toEqual([true, ['unchecked-policy']]);
  });
});

it.each(['disabled', 'excluded'])('no command fails on a subscription that is %s', async (state) => {
  const subscriptions = TENANT.subscriptions.map((each) =>
    state === 'disabled' && each.displayName === 'Shop' ? { ...each, state: 'Disabled' } : each,
  );
  const prod = { ...SETTINGS.environments.prod, ...(state === 'excluded' && { excludeScopes: ['Shop'] }) };
  const files = {
    ...tagFiles({ remediation: { scopes: ['corp', 'Shop'] } }),
    'edict.yaml': { ...SETTINGS, environments: { prod } },
  };
  const site = await deployed({ files, tenant: tenantWith(vaults(4), { subscriptions }) });
  site.intercept = refusing(inShop(''));
  for (const result of [await site.doctor(), await report(site.options), await site.remediate()])
    expect([result.ok, codesOf(result)]).toEqual([true, []]);
});

describe('remediate', () => {
  it.each([
    ['Resource Graph', /ResourceGraph/i, {}],
    ['the assignment', /policyAssignments\/tags$/i, {}],
    ['its definition', /policyDefinitions\/add-tag$/i, {}],
    ['its exemption', /policyExemptions\/e$/i, {}],
    ['role assignments', /roleAssignments/i, { dryRun: true }],
    ['compliance', /queryResults/i, { dryRun: true }],
    ['the aliases', /^\/providers$/i, { dryRun: true }],
    ['the regions', /locations$/i, { locations: ['westeurope'] }],
    ['a scope that it is given', /resourceGroups\/app$/i, { scopes: [`${SHOP}/resourceGroups/app`] }],
    ['the running tasks', /remediations$/i, { wait: false }],
  ])('fails if it cannot read %s', async (_, pattern, options) => {
    const site = await deployed({ files: { ...tagFiles(), ...waiver() } });
    site.intercept = refusing(pattern);
    const result = await site.remediate(options);
    expect([result.ok, codesOf(result).length > 0]).toEqual([false, true]);
    expect(renderRemediation(result, 'text', NO_COLOR)).not.toMatch(/nothing (is left )?to fix/i);
  });

  it('does not trust a scan that it cannot check', async () => {
    const site = await deployed({ files: tagFiles(), lag: 600_000, scanDuration: 1000, graphLag: 0 });
    await site.remediate();
    site.rest();
    site.write(tagFiles({ parameters: { value: 'new' } }));
    await site.apply();
    site.intercept = ({ body }) =>
      /^resources/.test(body?.query) ? { status: 403, code: 'AuthorizationFailed' } : undefined;
    const result = await site.remediate();
    expect([result.ok, result.status, codesOf(result)]).toEqual([false, 'incomplete', ['read-failed']]);
  });

  it("honours a new exemption on someone else's assignment, and fails if it cannot look for one", async () => {
    const site = await deployed({ files: tagFiles() });
    site.emulator.catchUpCompliance();
    const properties = { policyAssignmentId: TAGS, exemptionCategory: 'Waiver' };
    await site.send('PUT', exemptionId('theirs', SHOP), { properties });
    site.clock.advance(5000);
    const options = {
      directory: scratchFolder({ 'edict.yaml': { ...SETTINGS, owner: 'other' } }),
      assignments: [TAGS],
      scan: false,
    };
    site.intercept = refusing(inShop('.*policyExemptions$'));
    expect(codesOf(await site.remediate(options))).toEqual(['read-failed']);
    site.intercept = undefined;
    expect([(await site.remediate(options)).ok, site.tagged()]).toEqual([true, ['kv0', 'kv2']]);
  });
});

describe('plan with impact', () => {
  it.each([
    ['the resources', ({ body }) => /^resources/.test(body?.query), undefined],
    ['related resources', ({ id }) => /diagnosticSettings$/i.test(id), { incomplete: true, totals: { unknown: 4 } }],
    ['the aliases', ({ id }) => id === '/providers', { incomplete: true }],
  ])('fails if it cannot read %s, and still shows the plan', async (_, isRefused, impact) => {
    const intercept = (request) => (isRefused(request) ? { status: 403, code: 'AuthorizationFailed' } : undefined);
    const result = await (await createSite({ files: diagnosticFiles(), intercept })).plan({ impact: true });
    expect(result).toMatchObject({ ok: false, impact });
    expect(codesOf(result)).toHaveLength(1);
    expect(shown(result)).toContain('create assignment logs');
    expect(shown(result)).not.toContain('none is affected');
  });

  it('takes a type with no such list for one that only Azure can judge', async () => {
    const intercept = ({ id }) =>
      /diagnosticSettings$/i.test(id) ? { status: 400, code: 'ResourceTypeNotSupported' } : undefined;
    const result = await (await createSite({ files: diagnosticFiles(), intercept })).plan({ impact: true });
    expect(result).toMatchObject({ ok: true, impact: { totals: { unknown: 4 } } });
  });
});

describe("with this machine's clock 8 hours fast", () => {
  const fast = ({ clock }) => ({
    clock: { now: () => clock.now() + 8 * HOUR, sleep: (...args) => clock.sleep(...args) },
  });
  const ending = (site) => waiver({ expiresOn: new Date(site.clock.now() + 3 * HOUR).toISOString() });

  it('an exemption with 3 hours left is honoured by remediate, doctor and impact', async () => {
    const site = await deployed({ files: tagFiles(), lag: 600_000, scanDuration: 1000, graphLag: 0 });
    site.write(ending(site));
    await site.apply();
    expect([(await site.remediate(fast(site))).ok, site.tagged()]).toEqual([true, ['kv0', 'kv2']]);
    site.rest();
    expect((await site.doctor(fast(site))).findings.map(({ code }) => code)).toEqual(['exemption-expiring']);
    site.write(tagFiles({ parameters: { value: 'new' } }));
    expect((await site.plan({ ...fast(site), impact: true })).impact.totals.remediated).toBe(2);
  });

  it.each([
    ['a new role is waited for', { roleDelay: 600_000 }],
    ['a scan that predates the change is not believed', { lag: 120_000, scanDuration: 1000, graphLag: 0 }],
  ])('%s', async (_, timing) => {
    const site = await createSite({ files: tagFiles(), ...timing });
    expect(await site.apply({ ...fast(site), remediate: true })).toMatchObject({ ok: true, remediation: { fixed: 4 } });
  });
});

it('report and doctor mask the older live value of a sensitive parameter', async () => {
  const [older, newer] = ['older-secret', 'newer-secret'].map((name) => `${HUB}/authorizationRules/${name}`);
  const site = await deployed({ files: diagnosticFiles() });
  const id = assignmentId('logs', group('landing-zones'));
  const body = await site.send('GET', id);
  const properties = {
    ...body.properties,
    policyDefinitionId: definitionId('vault-logs'),
    parameters: { hub: { value: older } },
  };
  await site.send('PUT', id, { ...body, properties });
  site.rest();
  site.write(diagnosticFiles({ parameters: { hub: newer } }));
  const options = () => {
    const secrets = new Secrets();
    secrets.add(newer);
    return { ...site.options, secrets };
  };
  const [reported, examined] = [await report(options()), await site.doctor(options())];
  expect(reported.report.assignments[0].parameters).toEqual({ hub: '(sensitive)' });
  expect(examined.findings).toMatchObject([{ code: 'target-missing', scope: '(sensitive)' }]);
  const outputs = ['json', 'html', 'csv', 'markdown'].map((format) => reportAs(reported, format));
  expect([...outputs, JSON.stringify(examined)].join()).not.toMatch(/er-secret/);
});
