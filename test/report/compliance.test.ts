import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { PAYMENTS, SHOP } from '../compliance/tenant.js';
import { codesOf, errorsOf, filesOf, nameOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { AUDITED, audited, VAULTS } from './audited.js';
import { NO_COLOR, reportAs } from './scenes.js';

const failuresIn = ({ report }) =>
  report.resources.flatMap(({ id, nonCompliant }) =>
    nonCompliant.map(
      (at) => `${nameOf(id)} ${report.members[at].referenceId ?? nameOf(report.members[at].assignmentId)}`,
    ),
  );
const FAILURES = ['logs trial', 'bare cost', 'bare owner', 'costless cost', 'ownerless owner'];
const isStateQuery = ({ id, body }) => /ResourceGraph/i.test(id) && /policystates/.test(body?.query ?? '');

describe('compliance in a report', () => {
  it('is counted by member, control, assignment and scope, each resource once', async () => {
    const result = await (await audited({ pageSize: 2 })).report();
    const { compliance, members, controls, coverage } = result.report;
    expect(failuresIn(result).sort()).toEqual(FAILURES.toSorted());
    expect(compliance).toEqual({ nonCompliant: 4, compliant: 2, other: 0, exempt: 0 });
    expect(members.find(({ referenceId }) => referenceId === 'owner').compliance).toMatchObject({
      nonCompliant: 2,
      compliant: 2,
      exempt: 1,
    });
    expect(controls.map(({ name, compliance }) => [name, compliance?.nonCompliant])).toEqual([
      ['AM-1', 3],
      ['FI-2', 2],
      ['XX-9', undefined],
    ]);
    const baselineAt = (scope) =>
      coverage.find((each) => each.scope.toLowerCase() === scope.toLowerCase()).standings[0].compliance;
    expect([PAYMENTS, SHOP, `${SHOP}/resourceGroups/old`].map((scope) => baselineAt(scope).nonCompliant)).toEqual([
      2, 1, 0,
    ]);
  });

  it('comes from Resource Graph alone where that has every subscription', async () => {
    const { workspace, report } = await audited();
    await report();
    expect(workspace.answers.filter(({ id }) => /policyStates/i.test(id))).toEqual([]);
  });

  it('comes from each subscription where Resource Graph refuses the query, and is an error if that fails too', async () => {
    const { workspace, report } = await audited();
    workspace.intercept = (request) => (isStateQuery(request) ? { status: 400, code: 'BadRequest' } : undefined);
    expect(failuresIn(await report()).sort()).toEqual(FAILURES.toSorted());
    expect(workspace.answers.filter(({ id }) => /policyStates/i.test(id))).toHaveLength(3);
    workspace.intercept = (request) =>
      isStateQuery(request)
        ? { status: 400, code: 'BadRequest' }
        : /policyStates/i.test(request.id)
          ? { status: 403, code: 'AuthorizationFailed' }
          : undefined;
    const result = await report();
    expect([...new Set(codesOf(result))]).toEqual(['read-failed']);
    expect(reportAs(result, 'text')).toContain('Incomplete');
  });

  it('keeps to the scope that is asked for', async () => {
    const { report } = await audited();
    expect(failuresIn(await report({ scope: 'Shop/app' }))).toEqual(['ownerless owner']);
  });

  it.each(['text', 'markdown'])('names resources, reasons and the policy behind a role, as %s', async (format) => {
    const text = reportAs(await (await audited()).report(), format);
    expect(text).toMatch(/Payments\/app\/bare.*\n.*Vaults need .*, in baseline at landing-zones\n.*Vaults need /);
    expect(text).toMatch(/3 of 5.*AM-1: Know your assets.*Baseline/);
    expect(text).toMatch(/migration.*1 resource group.*expires 2027-01-20.*SEC-12.*Until the shop has moved/);
    expect(text).toMatch(/forever.*1 subscription.*never expires.*has no end date/);
    expect(text).toContain('Owner at online, needed by "Add the team"');
  });

  it('is in the CSV by policy, or with --resources by resource', async () => {
    const result = await (await audited()).report();
    const rowsOf = (style) => parse(reportAs(result, 'csv', style), { bom: true, columns: true });
    const owner = (scopeName) => rowsOf().find((row) => row.scopeName === scopeName && row.policy === 'owner');
    expect(owner('Payments')).toMatchObject({ nonCompliant: '2', policyNonCompliant: '1', controls: 'AM-1' });
    expect(owner('Shop/old')).toMatchObject({
      exemptionTickets: 'SEC-12',
      exemptionReasons: 'Until the shop has moved',
    });
    const failing = rowsOf({ ...NO_COLOR, resources: true }).map(
      (row) => `${nameOf(row.resource)} ${row.referenceId || 'trial'}`,
    );
    expect(failing.sort()).toEqual(FAILURES.toSorted());
  });
});

describe('a report since an earlier one', () => {
  async function saved(rewrite = (text) => text, options = {}) {
    const scene = await audited();
    const since = join(scratchFolder(), 'report.json');
    writeFileSync(since, rewrite(reportAs(await scene.report(options), 'json')));
    return { ...scene, since };
  }
  const edited = (edit) => (text) => JSON.stringify(edit(JSON.parse(text)));

  it.each([
    ['as it was written', undefined],
    ['as PowerShell redirects it', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['with a byte-order mark', (text) => `\ufeff${text}`],
  ])('finds nothing where nothing has changed, %s', async (_, rewrite) => {
    const { report, since } = await saved(rewrite);
    expect((await report({ since })).since).toMatchObject({ changes: [], results: [] });
    expect((await report({ since, scope: 'Shop' })).since).toMatchObject({ changes: [], results: [] });
  });

  it('says what has changed in assignments, rules, exemptions and resources', async () => {
    const { workspace, report, since } = await saved();
    const [owner, ...definitions] = AUDITED.definitions;
    const policyRule = {
      ...owner.properties.policyRule,
      if: { allOf: [...owner.properties.policyRule.if.allOf, { field: 'name', notEquals: 'x' }] },
    };
    workspace.write(
      filesOf({
        ...AUDITED,
        definitions: [{ ...owner, properties: { ...owner.properties, policyRule } }, ...definitions],
        assignments: AUDITED.assignments.slice(0, 2).map((each) => ({ ...each, enforcementMode: 'DoNotEnforce' })),
        exemptions: AUDITED.exemptions.slice(1),
      }),
    );
    await workspace.deploy();
    await workspace.send('PUT', VAULTS.costless.id, VAULTS.good);
    await workspace.send('DELETE', VAULTS.bare.id);
    workspace.rest();
    const text = reportAs(await report({ since }), 'text');
    for (const part of [
      '- assignment team at online (1 subscription) was removed',
      '~ enforcing: true → false',
      '~ policies.owner.rule: ',
      '- exemption migration at Shop/old was removed',
      'Vaults need an owner: exempt → non-compliant for 1 resource',
      'Vaults need a cost centre: non-compliant → compliant for 1 resource',
      'Vaults need an owner: non-compliant → no result for 1 resource',
    ])
      expect(text).toContain(part);
    expect(text).not.toContain('trial');
  });

  it("compares what it can with the first release's, which has no resources", async () => {
    const without = (object, ...keys) =>
      Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
    const { report, since } = await saved(
      edited(({ report: { generatedAt, coverage, assignments, exemptions }, ...rest }) => ({
        ...rest,
        report: {
          ...{ generatedAt, coverage },
          assignments: assignments.map((each) => ({
            ...each,
            policies: each.policies.map((policy) => without(policy, 'ruleHash', 'types')),
          })),
          exemptions: exemptions.map((each) => without(each, 'metadata', 'subscriptions', 'ticket')),
        },
      })),
    );
    const result = await report({ since });
    expect(result.since.changes).toEqual([]);
    expect(reportAs(result, 'text')).toContain('holds no resources, so they are not compared');
  });

  it.each([
    ['is cut short', (text) => text.slice(0, 500), /cut short/],
    ['is empty', () => '', /not JSON/],
    ['is a plan', edited((file) => ({ ...file, command: 'plan' })), /no report/],
    ['failed', edited((file) => ({ ...file, ok: false })), /failed/],
    ['is of a later format', edited((file) => ({ ...file, formatVersion: 2 })), /format 2/],
    ['has lost its members', edited((file) => ({ ...file, report: { ...file.report, members: [] } })), /damaged/],
    ['is of another tenant', edited((file) => ({ ...file, environment: { tenantId: 'other' } })), /tenant other/],
    ['is of a narrower scope', undefined, /is of Shop/, { scope: 'Shop' }],
  ])('refuses one that %s', async (_, rewrite, message, options = undefined) => {
    const { report, since } = await saved(rewrite, options);
    expect(errorsOf(await report({ since }))).toMatchObject([
      { message: expect.stringMatching(message), remedy: expect.any(String) },
    ]);
  });

  it('compares nothing if a read fails, as all that it lacks would seem to have gone', async () => {
    const { workspace, report, since } = await saved();
    workspace.intercept = ({ id }) =>
      /0003\/.*policyExemptions$/i.test(id) ? { status: 403, code: 'AuthorizationFailed' } : undefined;
    expect(await report({ since })).toMatchObject({ ok: false, since: undefined });
  });
});
