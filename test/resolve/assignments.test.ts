import { describe, expect, test } from 'vitest';
import { objectId, scopeOf } from '../../src/model/ids.js';
import { definitions, effect, group, ours, PAYMENTS, policy, ROOT, resolved } from './tenant.js';

const rule = policy({ parameters: { effect: effect('Audit', 'Deny', 'Disabled') } });
const fedBy = (name, source) => ({
  policy: name,
  referenceId: `${name}-ref`,
  parameters: { effect: `[parameters('${source}')]` },
});
const assigning = (entry) =>
  resolved({
    definitions: definitions({ a: rule, b: rule, c: rule, d: rule }),
    sets: [
      {
        name: 'all',
        parameters: { own: effect('Audit', 'Deny'), both: effect('Audit', 'Deny', 'Disabled') },
        members: [fedBy('a', 'own'), fedBy('b', 'both'), fedBy('c', 'both'), 'd'],
      },
    ],
    assignments: [{ name: 'guard', ...(!entry.policy && { set: 'all' }), ...entry }],
  });
const override = (value, ...ids) => ({
  kind: 'policyEffect',
  value,
  selectors: [{ kind: 'policyDefinitionReferenceId', in: ids }],
});
const inRegion = { kind: 'policyEffect', value: 'Deny', selectors: [{ kind: 'resourceLocation', in: ['westeurope'] }] };

describe('effects', () => {
  test.each([
    [
      'a parameter of its own, in the allowed spelling',
      { effects: { a: 'deny' } },
      { own: { value: 'Deny' } },
      undefined,
    ],
    [
      'a parameter whose members all agree',
      { effects: { b: 'Deny', 'c-ref': 'Deny' } },
      { both: { value: 'Deny' } },
      undefined,
    ],
    [
      'an override where the parameter feeds another',
      { effects: { b: 'Deny' } },
      undefined,
      [override('Deny', 'b-ref')],
    ],
    [
      "an override where the set's parameter forbids it",
      { effects: { a: 'disabled' } },
      undefined,
      [override('Disabled', 'a-ref')],
    ],
    [
      'one override for all with one effect',
      { effects: { d: 'Deny', b: 'Deny' } },
      undefined,
      [override('Deny', 'b-ref', 'd')],
    ],
    ['nothing where the effect is already so', { effects: { d: 'Audit' } }, undefined, undefined],
    [
      'an override beneath a ring of regions',
      { effects: { d: 'Disabled' }, overrides: [inRegion] },
      undefined,
      [override('Disabled', 'd'), inRegion],
    ],
    [
      'the parameter of a definition that is assigned directly',
      { policy: 'a', effects: { a: 'DENY' } },
      { effect: { value: 'Deny' } },
      undefined,
    ],
  ])('become %s', async (_, entry, parameters, overrides) => {
    const { body, findings } = await assigning(entry);
    expect(findings).toEqual([]);
    expect([body('assignment').parameters, body('assignment').overrides]).toEqual([parameters, overrides]);
  });

  test.each([
    [
      'an effect that the member forbids',
      { a: 'Modify' },
      { code: 'effect-not-allowed', remedy: 'Use one of Audit, Deny, Disabled.' },
    ],
    ['an unknown member', { 'a-reff': 'Deny' }, { code: 'unknown-member', remedy: 'Did you mean "a-ref"?' }],
  ])('%s is an error', async (_, effects, expected) => {
    expect((await assigning({ effects })).diagnostics).toMatchObject([expected]);
  });

  test('are packed fifty to an override', async () => {
    const names = Array.from({ length: 120 }, (_, index) => `rule-${index}`);
    const { body } = await resolved({
      definitions: definitions(Object.fromEntries(names.map((name) => [name, rule]))),
      sets: [{ name: 'all', members: ['rule-*'] }],
      assignments: [{ name: 'guard', set: 'all', effects: Object.fromEntries(names.map((name) => [name, 'Deny'])) }],
    });
    expect(body('assignment').overrides.map(({ selectors }) => selectors[0].in.length)).toEqual([50, 50, 20]);
  });
});

test('overrides, messages and remediation may name a member by its policy', async () => {
  const { body, desired } = await assigning({
    overrides: [override('Deny', 'a', 'B-REF')],
    nonComplianceMessages: [{ message: 'Any' }, { message: 'Only c', policyDefinitionReferenceId: 'c' }],
    remediation: { members: ['b'], maxResources: 5 },
  });
  expect(body('assignment').overrides).toEqual([override('Deny', 'a-ref', 'b-ref')]);
  expect(body('assignment').nonComplianceMessages.map((each) => each.policyDefinitionReferenceId)).toEqual([
    undefined,
    'c-ref',
  ]);
  expect(desired.objects.at(-1).remediation).toEqual({ members: ['b-ref'], maxResources: 5 });
});

describe('previously', () => {
  const [ZONES, CORP, ONLINE] = ['zones', 'corp', 'online'].map(group);
  test.each([
    ['one at the same scope', [CORP], [CORP], { [CORP]: [CORP] }],
    [
      'those beneath, each to the nearest above it',
      [PAYMENTS, ONLINE],
      [ROOT, CORP],
      { [ROOT]: [ONLINE], [CORP]: [PAYMENTS] },
    ],
    [
      'one above, split among the highest beneath it',
      [ZONES],
      [CORP, PAYMENTS, ONLINE],
      { [CORP]: [ZONES], [ONLINE]: [ZONES] },
    ],
    ['nothing beside it', [ONLINE], [CORP], {}],
    ['nothing at all', [], [CORP], {}],
  ])('finds %s', async (_, oldScopes, scopes, expected) => {
    const policyDefinitionId = objectId('definition', ROOT, 'a');
    const { desired, findings } = await resolved({
      definitions: definitions({ a: rule }),
      assignments: [{ name: 'new', policy: 'a', scopes, previously: ['OLD'] }],
      live: [
        ours('definition', ROOT, 'a', rule),
        ...oldScopes.map((scope) => ours('assignment', scope, 'old', { policyDefinitionId })),
      ],
    });
    const successors = desired.objects.filter(({ previously }) => previously);
    expect(findings).toEqual([]);
    expect(
      Object.fromEntries(successors.map(({ object, previously }) => [scopeOf(object.id), previously.map(scopeOf)])),
    ).toEqual(expected);
  });
});
