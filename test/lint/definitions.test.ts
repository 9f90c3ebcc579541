import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { lint } from '../../src/index.js';
import { CODES } from '../../src/model/codes.js';
import { KEYED, NSG, PORTS, READER, STORAGE, STORAGE_ROLE, TLS } from '../catalog/published.js';
import { edict } from '../support/command.js';
import { ALZ_LIBRARY, BUILT_INS, corpusPath, describeWithCorpus } from '../support/corpus.js';
import { errorsOf, ROLES } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import {
  acting,
  deploying,
  described,
  findingsOf,
  IS_STORAGE,
  lintFiles,
  modifying,
  OLD_TLS,
  testing,
} from './definitions.js';

const withEffect = (effect) => {
  const definition = testing(OLD_TLS);
  return { ...definition, parameters: { effect: { ...definition.parameters.effect, ...effect } } };
};
const ofGroups = (condition) => acting(['Deny'], { allOf: [{ field: 'type', equals: NSG }, condition] });
const named = (operator, operand) => ({ field: 'name', [operator]: operand });
const CLAIM = "[tryGet(requestContext().identity, 'appid')]";

describe('a definition', () => {
  it.each([
    ['that tests a property', testing(OLD_TLS)],
    ['that modifies', modifying()],
    ['that deploys', deploying()],
    [
      'that counts items',
      ofGroups({ count: { field: `${NSG}/securityRules[*]`, where: { field: PORTS, equals: '22' } }, greater: 0 }),
    ],
    ['that asks for a tag where there are tags', acting(['Deny'], { field: "tags['owner']", exists: false })],
    [
      'that guards a substring',
      testing({ value: "[if(greater(length(field('name')), 4), substring(field('name'), 2, 3), '')]", equals: 'dev' }),
    ],
  ])('%s has no finding', async (_, definition) => {
    expect(await lintFiles({ 'a.json': definition })).toMatchObject({ checked: 1, diagnostics: [] });
  });

  const nesting = (languageVersion, declaration = { type: 'string', defaultValue: 'a' }) => {
    const definition = deploying();
    const { properties } = definition.policyRule.then.details.deployment;
    const template = {
      languageVersion,
      definitions: { optional: { type: 'string', nullable: true } },
      parameters: { own: declaration },
      resources: [{ ...properties.template.resources[0], scope: undefined, comments: "[parameters('own')]" }],
    };
    const nested = { type: 'Microsoft.Resources/deployments', apiVersion: '2022-09-01', name: 'inner' };
    const resources = [{ ...nested, properties: { mode: 'incremental', template } }];
    properties.template = { ...properties.template, languageVersion, resources };
    return definition;
  };

  it.each([
    ['has its own names under language version 2.0', nesting('2.0'), []],
    ['has those of the template around it otherwise', nesting(undefined), ['error deployment-fails']],
    ['needs a value for a required parameter', nesting('2.0', { type: 'string' }), ['error deployment-fails']],
    ['needs none where the type that it names is nullable', nesting('2.0', { $ref: '#/definitions/optional' }), []],
  ])('with a nested template that %s', async (_, definition, expected) => {
    expect(findingsOf(await lintFiles({ 'a.json': definition }))).toEqual(expected);
  });

  it.each([
    ['error all-parameter-references-must-resolve', testing(named('equals', "[parameters('none')]"))],
    [
      'warning blocking-effect-on-role-assignments',
      { ...acting(['Deny'], { field: 'type', equals: 'Microsoft.Authorization/roleAssignments' }), mode: 'All' },
    ],
    ['note broad-type-matching-operator', acting(['Deny'], { field: 'type', like: 'Microsoft.Storage/*' })],
    ['note deeply-nested-field-alias', testing({ field: `${STORAGE}/far`, exists: true })],
    [
      'error effect-allowed-values-should-not-mix-incompatible-effects',
      withEffect({ allowedValues: ['Audit', 'Manual', 'Disabled'] }),
    ],
    ['warning effect-parameter-missing-allowed-values', withEffect({ allowedValues: undefined })],
    ['note effect-parameter-missing-default-value', withEffect({ defaultValue: undefined })],
    ['note hard-coded-policy-enforcement-effect', { policyRule: { if: IS_STORAGE, then: { effect: 'deny' } } }],
    ['note like-notlike-without-wildcards', testing(named('like', 'st'))],
    ['note match-without-wildcards', testing(named('matchInsensitively', 'st'))],
    ['note nested-same-type-quantifiers-should-be-flattened', testing({ allOf: [OLD_TLS, named('equals', 'a')] })],
    ['note parameter-missing-description', withEffect({ metadata: { displayName: 'A' } })],
    ['note parameter-missing-display-name', withEffect({ metadata: { description: 'A', displayName: ' ' } })],
    ['note policy-rule-references-multiple-resource-types', acting(['Deny'], { field: 'type', in: [STORAGE, NSG] })],
    ['note request-context-identity-is-enforcement-only', testing({ value: CLAIM, exists: true })],
    ['note risky-effect-parameter-default-value', withEffect({ defaultValue: 'Deny' })],
    ['note simplify-multiple-equals-to-in', testing({ anyOf: [named('equals', 'a'), named('equals', 'b')] })],
    ['note simplify-multiple-notequals-to-notin', testing(named('notEquals', 'a'), named('notEquals', 'b'))],
    ['note tryget-use-with-null-coercing-operator', testing({ value: "[tryGet(field('tags'), 'a')]", equals: 'b' })],
    ['note type-condition-first-in-allof', acting(['Deny'], { allOf: [OLD_TLS, IS_STORAGE] })],
    [
      'note request-context-identity-is-enforcement-only, warning unguarded-request-context-identity-access',
      testing({ value: '[requestContext().identity.appid]', equals: 'a' }),
    ],
    ['error unguarded-tryget-operator-value', testing(named('equals', "[tryGet(field('tags'), 'a')]"))],
    ['note unnecessary-quantifier-wrapper', testing()],
    [
      'warning fails-on-short-text',
      testing({ value: "[if(greater(length(field('name')), 2), substring(field('name'), 0, 8), '')]", equals: 'a' }),
    ],
    ['warning deployment-fails', deploying({ name: "[concatt('a')]" })],
    ['warning star-in-match', testing(named('match', 'st*'))],
    ['warning fails-on-short-text', testing({ value: "[split(field('name'), '-')[1]]", equals: 'dev' })],
    ['warning tag-rule-on-all-types', { ...acting(['Deny'], { field: "tags['owner']", exists: false }), mode: 'All' }],
    ['warning matches-empty-array', ofGroups({ field: PORTS, equals: '22' })],
    [
      'note policy-rule-references-multiple-resource-types, warning alias-of-another-type',
      ofGroups({ anyOf: [{ field: TLS, equals: 'a' }, named('equals', 'a')] }),
    ],
    ['warning never-matches', testing(named('equals', 'a'), named('in', ['b', 'c']))],
    ['warning unknown-alias', testing({ field: `${STORAGE}/minimumTlsVerison`, equals: 'a' })],
    ['warning unknown-type', acting(['Deny'], { field: 'type', equals: 'Microsoft.Storage/storageAcounts' })],
    [
      'warning mode-excludes-types',
      acting(['Deny'], { field: 'type', equals: 'Microsoft.Resources/subscriptions/resourceGroups' }),
    ],
    [
      'warning built-in-mode',
      {
        ...acting(['Audit'], { field: 'type', equals: 'Microsoft.KeyVault.Data/vaults/keys' }),
        mode: 'Microsoft.KeyVault.Data',
      },
    ],
    ['error invalid-details', acting(['Deny'], IS_STORAGE, { existenceCondition: named('equals', 'a') })],
    [
      'error invalid-operand',
      acting(['Deny'], named('like', "[parameters('p')]"), undefined, { p: described({ type: 'Array' }) }),
    ],
    ['warning alias-not-modifiable', modifying({ field: KEYED })],
    ['warning role-lacks-action', modifying({ role: READER })],
    ['warning role-lacks-action', deploying({ role: READER })],
    ['note role-too-broad', deploying({ role: ROLES.contributor })],
    ['warning unlisted-role', deploying({ role: STORAGE_ROLE.replace(/b$/, 'c') })],
    ['warning remediation-never-complies', modifying({ value: 'TLS1_0' })],
    ['warning remediation-never-complies', deploying({ properties: { workspaceId: 'other' } })],
    ['warning remediation-never-complies', deploying({ type: STORAGE })],
    ['error deployment-fails', deploying({ passed: 'account' })],
    ['error deployment-fails', deploying({ used: 'nmae' })],
    ['warning deployment-deletes', deploying({ mode: 'Complete' })],
  ])('%s (%#)', async (expected, definition) => {
    const result = await lintFiles({ 'a.json': definition });
    expect(findingsOf(result).join(', ')).toBe(expected);
    expect(result.ok).toBe(!expected.includes('error'));
    for (const { file, line, remedy } of result.diagnostics)
      expect([file, line > 0, remedy !== '']).toEqual(['a.json', true, true]);
  });
});

describe('loose files', () => {
  it('are checked past one that cannot be read', async () => {
    const result = await lintFiles({ 'a.json': '{ "policyRule": ', 'b.yaml': testing(named('match', 'st*')) });
    expect(findingsOf(result)).toEqual(['error syntax', 'warning star-in-match']);
  });

  it('that hold no policy do not pass for clean', async () => {
    expect(findingsOf(await lintFiles({ 'a.txt': 'Notes' }))).toEqual(['error unread-file']);
  });

  it('say what was not checked without a catalogue', async () => {
    const { diagnostics } = await lintFiles({ 'a.json': modifying() }, { cacheDirectory: false });
    expect(diagnostics).toMatchObject([{ code: 'no-catalog', message: expect.stringContaining('aliases and roles') }]);
  });

  it('fail on a warning only with --strict, show notes only with --verbose, and have a place in SARIF', async () => {
    const cwd = scratchFolder({ 'my rules/a.json': testing(named('match', 'st*'), named('like', 'st')) });
    const run = (...flags) => edict(['lint', 'my rules', ...flags], { cwd });
    const [plain, strict, sarif] = await Promise.all([run(), run('--strict', '--verbose'), run('--format', 'sarif')]);
    const showsNote = ({ stderr }) => stderr.includes('like-notlike-without-wildcards');
    expect([plain.code, showsNote(plain), strict.code, showsNote(strict)]).toEqual([0, false, 1, true]);
    expect(JSON.parse(sarif.stdout).runs[0].results).toContainEqual(
      expect.objectContaining({
        ruleId: 'star-in-match',
        level: 'warning',
        locations: [
          {
            physicalLocation: {
              artifactLocation: expect.objectContaining({ uri: 'my%20rules/a.json' }),
              region: expect.objectContaining({ startLine: expect.any(Number) }),
            },
          },
        ],
      }),
    );
  });
});

it('the manual gives each code a reason and a fix', () => {
  const manual = readFileSync(new URL('../../docs/lint.md', import.meta.url), 'utf8');
  const entry = (code) => new RegExp(`^\\| \`${code}\` \\|[^|]+\\|[^|]{20,}\\|[^|]{10,}\\|$`, 'm');
  expect(CODES.lint.filter((code) => !entry(code).test(manual))).toEqual([]);
});

describeWithCorpus('published policies', () => {
  it('have no error, but for built-ins that offer both Audit and AuditIfNotExists', async () => {
    const [aliases, roles] = ['aliases', 'roles'].map((name) => corpusPath('catalog', `${name}.json.gz`));
    const result = await lint({
      directory: scratchFolder(),
      paths: [BUILT_INS, ALZ_LIBRARY],
      aliases,
      roles,
      cacheDirectory: false,
    });
    expect(result.checked).toBeGreaterThan(5000);
    expect(
      errorsOf(result).map(({ message }) => /"Audit".*"AuditIfNotExists", which cannot share/.test(message)),
    ).toEqual(Array(4).fill(true));
  });
});
