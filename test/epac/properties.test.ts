import fc from 'fast-check';
import { expect, it } from 'vitest';
import { patternTest } from '../../src/resolve/epac/scopes.js';
import {
  assignment,
  CONTRIBUTOR,
  CORP,
  csv,
  definition,
  effect,
  exemptions,
  ONLINE,
  PAYMENTS,
  repository,
  SHOP,
  set,
  summary,
  ZONES,
} from './repository.js';

const SEED = 20261225;

it('a pattern matches what the regular expression for it does', () => {
  const tokens = { a: 'a', B: 'b', '/': '/', '.': '\\.', '*': '.*', '?': '.', '[a-b]': '[a-b]', '[c/]': '[c/]' };
  const patterns = fc.array(fc.constantFrom(...Object.keys(tokens)), { maxLength: 6 });
  const texts = fc.string({ unit: fc.constantFrom(...'aAbc/.'), maxLength: 6 });
  const agrees = (pattern, text) =>
    patternTest(pattern.join(''))(text) ===
    new RegExp(`^${pattern.map((token) => tokens[token]).join('')}$`, 'i').test(text);
  fc.assert(fc.property(patterns, texts, agrees), { seed: SEED, numRuns: 5000 });
});

const versions = fc.record({
  parameter: fc.constantFrom('one', 'two'),
  members: fc.subarray(['p', 'd'], { minLength: 1 }),
  tableEffect: fc.constantFrom('Audit', 'Deny'),
  scopes: fc.subarray([ZONES, CORP, ONLINE]),
  direct: fc.constantFrom('p', 'd'),
  location: fc.constantFrom('westeurope', 'eastus'),
  notScopes: fc.subarray([SHOP, '/subscriptions/*/resourceGroups/a*']),
  exempted: fc.subarray([PAYMENTS, SHOP], { minLength: 1 }),
  target: fc.constantFrom('p', 'd'),
});

function filesOf({ parameter, members, tableEffect, scopes, direct, location, notScopes, exempted, target }) {
  const parameters = { [parameter]: { type: 'String', defaultValue: 'x' } };
  const node = { managedIdentityLocations: { '*': location }, notScopes: { '*': notScopes } };
  return {
    ...definition('p', { parameters: { ...parameters, effect: effect('Audit', 'Deny') } }),
    ...definition('d', { parameters, roles: [CONTRIBUTOR] }),
    ...set('s', Object.fromEntries(members.map((name) => [`${name}1`, name]))),
    ...assignment(
      'bundle',
      { policySetName: 's' },
      { ...node, scope: { prod: scopes }, parameterFile: 't.csv', parameterSelector: 'x' },
    ),
    ...assignment('direct', { policyName: direct }, node),
    'policyAssignments/t.csv': csv(['name', 'referencePath', 'xEffect', 'xParameters'], ['p', '', tableEffect, '']),
    ...exemptions({ scopes: exempted, policyDefinitionName: target }),
  };
}

it('any repository is reached from any other in one run, under lag', { timeout: 600_000 }, async () => {
  const idsIn = ({ emulator }) => {
    const { grants, ...objects } = emulator.snapshot();
    const ids = Object.values(objects).flatMap((bodies) => bodies.map(({ id }) => id.toLowerCase()));
    return [...ids, ...grants.map(({ properties }) => properties.description)].sort();
  };
  const reaches = async (before, after) => {
    const [changed, fresh] = [
      await repository({ files: filesOf(before), lag: 5000 }),
      await repository({ files: filesOf(after) }),
    ];
    await changed.deploy();
    changed.write(filesOf(after));
    expect(summary(await changed.deploy({ allow: ['mass-delete'] })).findings).not.toContain(
      'warning epac-unapplied-edit',
    );
    await fresh.apply();
    expect(idsIn(changed)).toEqual(idsIn(fresh));
  };
  const numRuns = Number(process.env.EDICT_EPAC_RUNS ?? 6);
  await fc.assert(fc.asyncProperty(versions, versions, reaches), { seed: SEED, numRuns, endOnFailure: true });
});
