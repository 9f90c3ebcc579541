// Damages a sound project at random. Whatever is left either is refused before any write, or deploys and stays quiet.
import { expect, test } from 'vitest';
import { seeded } from '../language/random-resources.js';
import {
  APP,
  CORP,
  doing,
  EFFECT,
  exemption,
  IS_VAULT,
  idOf,
  MODIFY,
  member,
  ONLINE,
  SYSTEM,
  set,
  setAssignment,
  testing,
  use,
  wrap,
} from './bodies.js';
import { errorsIn, workspaceOf } from './judges.js';

const RUNS = Number(process.env.EDICT_AGREEMENT_RUNS ?? 60);
const DESCRIBED = { displayName: 'Name', description: 'Text', metadata: { category: 'Tests' } };
const RINGS = [{ name: 'ring', selectors: [{ kind: 'resourceLocation', in: ['westeurope'] }] }];
const PORTS = 'Microsoft.KeyVault/vaults/ports[*]';
const SOUND = [
  testing(IS_VAULT, {
    ...DESCRIBED,
    version: '1.0.0',
    parameters: {
      effect: EFFECT,
      ports: { type: 'Array', allowedValues: [22, 80], metadata: { displayName: 'Ports' } },
    },
    policyRule: {
      if: {
        allOf: [
          { not: { field: 'tags.a', exists: true } },
          { count: { field: PORTS, where: { field: PORTS, in: use('ports') } }, greater: 0 },
        ],
      },
      then: { effect: use('effect') },
    },
  }),
  doing(MODIFY, { name: 'tagger' }),
  set({
    ...DESCRIBED,
    parameters: { chosen: EFFECT },
    policyDefinitionGroups: [{ name: 'network', displayName: 'Network' }],
    policyDefinitions: [
      member({ groupNames: ['network'], definitionVersion: '1.*.*' }, { effect: use('chosen'), ports: [22] }),
      member({ policyDefinitionId: idOf('definition', 'tagger'), policyDefinitionReferenceId: 'second' }),
    ],
  }),
  setAssignment({
    ...DESCRIBED,
    ...SYSTEM,
    enforcementMode: 'Default',
    definitionVersion: '1.*.*',
    parameters: wrap({ chosen: 'Deny' }),
    notScopes: [ONLINE],
    nonComplianceMessages: [{ message: 'No' }, { message: 'Never', policyDefinitionReferenceId: 'first' }],
    overrides: [
      { kind: 'policyEffect', value: 'Audit', selectors: [{ kind: 'policyDefinitionReferenceId', in: ['first'] }] },
    ],
    resourceSelectors: RINGS,
  }),
  exemption({
    ...DESCRIBED,
    policyDefinitionReferenceIds: ['first'],
    expiresOn: '2099-01-01T00:00:00Z',
    resourceSelectors: RINGS,
  }),
];
const JUNK = [
  undefined,
  null,
  '',
  ' ',
  'x',
  '[x]',
  '[[x]',
  0,
  1.5,
  true,
  [],
  [null],
  [''],
  {},
  [{}],
  'x'.repeat(1100),
  APP,
  CORP,
  use('effect'),
];

function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [
    [holder, key],
    ...(value && typeof value === 'object' ? placesIn(value) : []),
  ]);
}

/** Changes one part of the bodies, and says which. */
function damage(bodies, { pick }) {
  const places = bodies.flatMap((body) => [[body, 'identity'], [body, 'location'], ...placesIn(body.properties)]);
  const [holder, key] = pick(places);
  const old = holder[key];
  const replace = (value) => {
    holder[key] = structuredClone(value);
  };
  const rename = (name) => {
    delete holder[key];
    holder[name] = old;
  };
  pick([
    () => replace(pick(JUNK)),
    () => replace(pick(JUNK)),
    () => replace(Reflect.get(...pick(places))),
    () =>
      replace(
        typeof old === 'string' ? old.toUpperCase() : Array.isArray(old) ? [...old, ...old] : { ...old, stray: 1 },
      ),
    () => rename(key.toUpperCase()),
    () => Reflect.set(holder, key.toUpperCase(), old),
  ])();
  return `${key} in ${JSON.stringify(holder).slice(0, 300)}`;
}

test('the sound project deploys', async () => {
  const { diagnostics } = await (await workspaceOf(SOUND)).deploy();
  expect(diagnostics).toEqual([]);
});

test('a damaged one is refused with a place, or deploys', { timeout: 0 }, async () => {
  const dice = seeded(2026);
  const [surprises, statuses] = [[], new Set()];
  for (let run = 0; run < RUNS; run++) {
    const bodies = JSON.parse(JSON.stringify(SOUND));
    const change = damage(bodies, dice);
    const workspace = await workspaceOf(bodies);
    const result = await workspace.apply();
    statuses.add(result.ok);
    const errors = errorsIn(result);
    const isSound = result.ok
      ? (await workspace.plan()).plan?.changes.length === 0
      : workspace.writes.length === 0 && errors.length > 0 && errors.every(({ file, line }) => file && line);
    if (!isSound || workspace.refusals().length > 0)
      surprises.push(`${change}: ${result.status} ${errors[0]?.message} ${workspace.refusals()[0]?.message}`);
  }
  expect(surprises).toEqual([]);
  expect(statuses.size).toBe(2);
});
