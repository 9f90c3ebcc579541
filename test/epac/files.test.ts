import { expect, it } from 'vitest';
import { validate } from '../../src/index.js';
import {
  assignment,
  assignmentId,
  CORP,
  definition,
  exemptions,
  guid,
  naming,
  planned,
  repository,
  SHOP,
  set,
  settings,
  ZONES,
} from './repository.js';

const LOOSE = `// Written as PowerShell allows.
{ nodeName: '/', /* "quoted": 'remark' */
  assignment: { name: 'a', displayName: 'It\\'s "ours" // really', description: "two
lines", },
  definitionEntry: { policyName: "p" },\u00a0enforcementMode: 'Default', enforcementMode: 'doNotEnforce',
  'scope': { '*': '${ZONES}' },
}`;

it.each([
  ['UTF-8', LOOSE],
  ['UTF-16', Buffer.from(`\uFEFF${LOOSE.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('loose JSON in %s is read, and keeps its line numbers', async (_, content) => {
  const files = { ...definition('p'), 'policyAssignments/a.json': content };
  const result = await planned({ files, ignore: ['duplicate-key'] });
  expect(result.body('assignment')).toMatchObject({
    displayName: 'It\'s "ours" // really',
    description: 'two\nlines',
    enforcementMode: 'DoNotEnforce',
  });
  expect((await planned({ files })).diagnostics).toMatchObject([{ severity: 'error', code: 'duplicate-key', line: 5 }]);
});

it('a key in another case is a doubt, and once that is accepted it is passed over, as by EPAC', async () => {
  const files = { ...definition('p'), ...assignment('a', { policyName: 'p' }, { EnforcementMode: 'DoNotEnforce' }) };
  expect((await planned({ files })).diagnostics).toMatchObject([
    { severity: 'error', code: 'unknown-key', remedy: expect.stringContaining('"enforcementMode"') },
  ]);
  expect((await planned({ files, ignore: ['unknown-key'] })).body('assignment').enforcementMode).toBe('Default');
});

it('a blank option is an absent one', async () => {
  const blanks = {
    enforcementMode: '',
    definitionVersion: '',
    notScopes: [],
    parameters: [],
    children: [],
    overrides: null,
  };
  const result = await planned({
    files: { ...definition('p'), ...assignment('a', { policyName: 'p', policyId: '' }, blanks) },
  });
  expect([result.findings, result.body('assignment').enforcementMode]).toEqual([[], 'Default']);
});

const tree = (node) => assignment('a', { policyName: 'p' }, node);
const child = (node) => tree({ children: [{ nodeName: 'c', ...node }] });
const global = (environment) => ({ 'global-settings.jsonc': settings(environment) });
const TWO = ['x', 'y'].map((name) => ({ policyName: 'p', assignment: naming(name) }));
const EXEMPTION = { scope: SHOP, policyAssignmentId: assignmentId(ZONES, 'a') };

it.each([
  ['a key from before version 10', global({ rootScope: ZONES }), 'retired-key'],
  ['a pattern from before version 10', global({ globalNotScopes: ['/resourceGroupPatterns/x*'] }), 'retired-key'],
  ['an unknown strategy', global({ desiredState: { strategy: 'all' } }), 'invalid-value'],
  [
    'a wildcard for a regular expression',
    global({ desiredState: { excludedScopes: ['/subscriptions/subscriptionsPattern/*x'] } }),
    'invalid-value',
  ],
  ['a resource group as the root', global({ deploymentRootScope: `${SHOP}/resourceGroups/app` }), 'invalid-value'],
  ['two environments of one name', global({ pacSelector: 'DEV' }), 'duplicate-key'],
  ['a member without a reference ID', set('s', { '': 'p' }), 'missing-key'],
  ['a node without a name', tree({ nodeName: undefined }), 'missing-key'],
  ['a branch without a scope', tree({ scope: undefined }), 'missing-key'],
  ['a scope that is not by selector', tree({ scope: [ZONES] }), 'invalid-value'],
  ['a scope that is no ID', tree({ scope: { prod: ['corp'] } }), 'invalid-scope'],
  ['a second scope', child({ scope: { prod: [CORP] } }), 'misplaced-key'],
  ['a second entry', child({ definitionEntry: { policyName: 'p' } }), 'misplaced-key'],
  ['notScopes below the scope', child({ notScopes: { prod: [CORP] } }), 'misplaced-key'],
  ["EPAC's own metadata", tree({ metadata: { pacOwnerId: 'x' } }), 'invalid-value'],
  ['an entry with two policies', assignment('a', { policyName: 'p', policySetName: 's' }), 'invalid-value'],
  ['an unknown policy', assignment('a', { policyName: 'q' }), 'unknown-policy'],
  [
    'a message for several entries',
    assignment('a', undefined, { definitionEntryList: TWO, nonComplianceMessages: [{ message: 'x' }] }),
    'invalid-value',
  ],
  ['one ID twice', tree({ scope: { prod: [ZONES], '*': [ZONES] } }), 'duplicate-id'],
  ['a missing parameter file', tree({ parameterFile: 'absent.json' }), 'unreadable'],
  ['an assignment in an excluded scope', { ...global({ globalNotScopes: [ZONES] }), ...tree({}) }, 'scope-excluded'],
  ['exemptions as a bare list', { 'policyExemptions/prod/all.json': [EXEMPTION] }, 'invalid-value'],
  ['exemptions under another key', { 'policyExemptions/prod/all.json': { Exemptions: [] } }, 'missing-key'],
  ['an exemption with two targets', exemptions({ ...EXEMPTION, policyDefinitionName: 'p' }), 'invalid-value'],
  ['an exemption with scope and scopes', exemptions({ ...EXEMPTION, scopes: [CORP] }), 'invalid-value'],
  ['an expiry that is no date', exemptions({ ...EXEMPTION, expiresOn: 'soon' }), 'invalid-date'],
])('%s is an error in its file', async (_, edit, code) => {
  const { plan, diagnostics } = await planned({ files: { ...definition('p'), ...tree({}), ...edit } });
  const file = Object.keys(edit).at(-1);
  expect(diagnostics).toContainEqual(
    expect.objectContaining({ severity: 'error', code, file, remedy: expect.any(String) }),
  );
  expect(plan).toBeUndefined();
});

it('an unknown selector is an error that suggests the nearest', async () => {
  const { diagnostics } = await (await repository()).plan({ environment: 'prd' });
  expect(diagnostics).toMatchObject([{ code: 'unknown-environment', remedy: 'Did you mean "prod"?' }]);
});

it('validate needs no tenant, and finds a fault at its line', async () => {
  const files = {
    ...definition('p', { parameters: { size: { type: 'Integer' } } }),
    ...assignment(
      'b',
      { policySetName: guid(1) },
      { parameterFile: 'b.csv', parameterSelector: 'p', notScopes: { '*': ['/subscriptions/*'] } },
    ),
    'policyAssignments/b.csv': `name,referencePath,pEffect,pParameters\n${guid(2)},,Deny,`,
    ...tree({ parameters: { size: 1 } }),
    ...exemptions(EXEMPTION, { name: 'all', scopes: ['/subscriptions/*'], policyDefinitionName: 'p' }),
  };
  const workspace = await repository({ files });
  expect((await validate(workspace.options)).diagnostics.filter(({ severity }) => severity !== 'note')).toEqual([]);
  workspace.write({
    'policyAssignments/a.jsonc': JSON.stringify(
      tree({ parameters: { size: 'big' } })['policyAssignments/a.jsonc'],
    ).replace('"size"', '\n\n"size"'),
  });
  const faults = (await validate(workspace.options)).diagnostics.filter(({ severity }) => severity === 'error');
  expect([faults, workspace.answers]).toMatchObject([[{ file: 'policyAssignments/a.jsonc', line: 3 }], []]);
});
