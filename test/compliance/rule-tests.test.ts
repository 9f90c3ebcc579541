import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { test as runTests } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, SETTINGS, TENANT } from '../support/workspace.js';
import { ADD_TAG, codesOf, diagnostics, effectParameter, HUB_RULE, IS_VAULT } from './tenant.js';

const ALIAS = 'Microsoft.KeyVault/vaults/open';
const PROVIDERS = [
  {
    namespace: 'Microsoft.KeyVault',
    resourceTypes: [{ resourceType: 'vaults', aliases: [{ name: ALIAS, defaultPath: 'properties.acls.open' }] }],
  },
];
const VAULT = { type: 'Microsoft.KeyVault/vaults', name: 'kv' };
const OPEN = { ...VAULT, properties: { acls: { open: true } } };
const noNetwork = () => Promise.reject(new Error('A request was made.'));

function rule(condition, more = {}) {
  const policyRule = { if: condition, then: { effect: "[parameters('effect')]" } };
  return { properties: { policyRule, parameters: { effect: effectParameter('Deny', 'Audit') }, ...more } };
}

function filesOf(definition, ...cases) {
  const named = cases.map((each) => ({ name: 'a case', resource: VAULT, ...each }));
  return {
    'edict.yaml': SETTINGS,
    'definitions/rule.json': definition,
    'tests/rule.json': { policy: 'rule', cases: named },
  };
}

function run(files, more = () => ({})) {
  const directory = scratchFolder(files);
  return runTests({ directory, cacheDirectory: false, transport: noNetwork, ...more(directory) });
}

const FAILING = rule({ value: "[substring(field('name'), 9)]", equals: 'x' });
const BY_GROUP = rule({ value: '[resourceGroup().tags.stage]', equals: 'prod' });
const setting = (hub) => ({ properties: { eventHubAuthorizationRuleId: hub } });

describe('a rule test', () => {
  it.each([
    ['an effect, in any case', rule(IS_VAULT), { expect: 'DENY' }, 'deny', true, []],
    [
      'an effect from the parameters',
      rule(IS_VAULT),
      { parameters: { effect: 'Audit' }, expect: 'deny' },
      'audit',
      false,
      [],
    ],
    [
      'another type',
      rule(IS_VAULT),
      { resource: { type: 'Microsoft.Web/sites' }, expect: 'compliant' },
      'compliant',
      true,
      [],
    ],
    [
      'a disabled rule, as compliant',
      rule(IS_VAULT),
      { parameters: { effect: 'Disabled' }, expect: 'compliant' },
      'disabled',
      true,
      [],
    ],
    ['a modify', ADD_TAG, { expect: 'modify' }, 'modify', true, []],
    [
      'no related resource',
      diagnostics(),
      { parameters: { hub: HUB_RULE }, expect: 'deployIfNotExists' },
      'deployifnotexists',
      true,
      [],
    ],
    [
      'a related resource that will do',
      diagnostics(),
      { parameters: { hub: HUB_RULE }, related: [setting('x'), setting(HUB_RULE)], expect: 'compliant' },
      'compliant',
      true,
      [],
    ],
    [
      'a related resource of another type',
      diagnostics(),
      { parameters: { hub: HUB_RULE }, related: [{ ...setting(HUB_RULE), type: 'A.B/c' }], expect: 'compliant' },
      'deployifnotexists',
      false,
      [],
    ],
    [
      'a context',
      BY_GROUP,
      { context: { resourceGroup: { tags: { stage: 'prod' } } }, expect: 'deny' },
      'deny',
      true,
      [],
    ],
    [
      'a context that is misspelt',
      BY_GROUP,
      { context: { resourceGrp: {} }, expect: 'compliant' },
      'unknown',
      false,
      ['unknown-context'],
    ],
    ['a rule that fails', FAILING, { expect: 'compliant' }, 'error', false, []],
    ['a rule that fails, which denies', FAILING, { expect: 'deny' }, 'error', true, ['denied-by-error']],
    [
      'a mode that leaves the resource out',
      rule({ field: 'name', like: '*' }),
      { resource: { type: 'Microsoft.Resources/subscriptions/resourceGroups', name: 'g' }, expect: 'deny' },
      'deny',
      true,
      ['not-evaluated-in-azure'],
    ],
    [
      "a provider's mode",
      rule(IS_VAULT, { mode: 'Microsoft.KeyVault.Data' }),
      { expect: 'deny' },
      'deny',
      true,
      ['not-evaluated-in-azure'],
    ],
    [
      'a definition that Azure would refuse',
      rule(IS_VAULT, { parameters: { effect: effectParameter('Deny'), spare: { type: 'String' } } }),
      { expect: 'deny' },
      'deny',
      true,
      ['unused-parameter'],
    ],
    [
      'parameters that Azure would refuse',
      rule(IS_VAULT),
      { parameters: { effect: 'deny', efect: 'Audit' }, expect: 'deny' },
      'deny',
      true,
      ['value-not-allowed', 'unknown-parameter'],
    ],
  ])('with %s', async (_, definition, testCase, actual, passed, warnings) => {
    const result = await run(filesOf(definition, testCase));
    expect(result).toMatchObject({ ok: passed, passed: Number(passed), failed: Number(!passed), cases: [{ actual }] });
    expect(codesOf(result, 'warning')).toEqual(warnings);
  });

  it('that fails gives its place, and the conditions that decided it', async () => {
    const text =
      'policy: rule\ncases:\n  - name: open\n    resource: { type: Microsoft.KeyVault/vaults, name: kv }\n    expect: compliant\n';
    const { cases } = await run({
      ...filesOf(rule({ field: 'name', like: 'k*' })),
      'tests/rule.json': null,
      'tests/rule.yaml': text,
    });
    expect(cases).toMatchObject([
      { file: 'tests/rule.yaml', line: 3, reasons: ['name is "kv", so "like" "k*" is true'] },
    ]);
  });

  it('may be of a built-in, by its title', async () => {
    const cases = [
      {
        name: 'far',
        parameters: { listOfAllowedLocations: ['eastus'] },
        resource: { ...VAULT, location: 'westus' },
        expect: 'deny',
      },
    ];
    const settings = {
      ...SETTINGS,
      environments: { local: { ...SETTINGS.environments.prod, emulator: 'tenant.json' } },
    };
    const result = await run({
      'edict.yaml': settings,
      'tenant.json': TENANT,
      'tests/a.json': { policy: 'Allowed locations', cases },
    });
    expect(result).toMatchObject({ ok: true, passed: 1 });
  });

  it('is chosen by its name, policy or file', async () => {
    const files = filesOf(rule(IS_VAULT), { name: 'first', expect: 'deny' }, { name: 'second', expect: 'audit' });
    expect(await run(files, () => ({ filters: ['FIRST'] }))).toMatchObject({ ok: true, passed: 1 });
    expect(await run(files, () => ({ filters: ['./tests/'] }))).toMatchObject({ passed: 1, failed: 1 });
    expect(codesOf(await run(files, () => ({ filters: ['third'] })))).toEqual(['no-such-test']);
  });

  it('of a policy that is not there stops the run', async () => {
    const result = await run({
      ...filesOf(rule(IS_VAULT)),
      'tests/rule.json': { policy: 'rlue', cases: [{ name: 'a', resource: VAULT, expect: 'deny' }] },
    });
    expect(result).toMatchObject({
      ok: false,
      diagnostics: [{ code: 'unknown-policy', file: 'tests/rule.json', remedy: 'Did you mean "rule"?' }],
    });
    expect(result.cases).toBeUndefined();
  });

  it('is written to JUnit with its text as text', async () => {
    const directory = scratchFolder(
      filesOf(rule(IS_VAULT), { name: '<a> & "b"\u0001', expect: 'audit' }, { expect: 'deny' }),
    );
    await runTests({ directory, cacheDirectory: false, junit: join(directory, 'out', 'junit.xml') });
    const xml = readFileSync(join(directory, 'out', 'junit.xml'), 'utf8');
    expect(xml).toContain('<testsuite name="rule" tests="2" failures="1"');
    expect(xml).toContain('name="&lt;a&gt; &amp; &quot;b&quot;\\u0001"');
    expect(xml).toContain('<failure message="expected audit, got deny">type is');
  });
});

describe('aliases', () => {
  const files = filesOf(rule({ field: ALIAS, equals: true }), { resource: OPEN, expect: 'deny' });
  const withFile = (content) =>
    run({ ...files, 'aliases.json': content }, (directory) => ({ aliases: join(directory, 'aliases.json') }));

  it('are inferred if there are none, and the verdict says so', async () => {
    expect((await run(files)).cases).toMatchObject([
      { passed: false, assumptions: [expect.stringContaining('inferred')] },
    ]);
  });

  it.each([
    ["the route's answer", { value: PROVIDERS }],
    ['a list', PROVIDERS],
    ['UTF-16', Buffer.from(`\ufeff${JSON.stringify(PROVIDERS)}`, 'utf16le')],
  ])('come from a file with %s', async (_, content) => {
    expect((await withFile(content)).cases).toMatchObject([{ passed: true, assumptions: [] }]);
  });

  it.each([
    ['missing', null],
    ['no JSON', '{'],
    ['of another shape', { a: 1 }],
  ])('in a file that is %s are refused', async (_, content) => {
    expect(codesOf(await withFile(content))).toEqual(['bad-alias-file']);
  });

  it('come from the tenant, then from the cache, until that is a week old', async () => {
    const site = await createWorkspace({ files, tenant: { ...TENANT, providers: PROVIDERS } });
    const requestsFor = async (more) => {
      site.forget();
      expect((await runTests({ ...site.options, ...more })).ok).toBe(true);
      return site.answers.length;
    };
    expect([await requestsFor(), await requestsFor(), await requestsFor({ refresh: true })]).toEqual([1, 0, 1]);
    site.clock.advance(8 * 24 * 3_600_000);
    site.intercept = () => ({ status: 403, code: 'AuthorizationFailed' });
    expect(await requestsFor()).toBe(1);
  });
});

it.each([
  [
    'run beside an assignment whose variable has no value here',
    'assignments',
    { ok: true, passed: 1, diagnostics: [] },
  ],
  ['do not run beside a definition that cannot be read', 'definitions', { ok: false }],
])('rule tests %s', async (_, folder, result) => {
  const other = { [`${folder}/other.yaml`]: 'policy: rule\nparameters: { effect: "${effect}" }' };
  expect(await run({ ...filesOf(rule(IS_VAULT), { expect: 'deny' }), ...other })).toMatchObject(result);
});
