// The rules that depend on what the tenant already holds.
import { describe, expect, test } from 'vitest';
import { validate } from '../../src/index.js';
import { replacementReasons } from '../../src/validate/index.js';
import { writeFiles } from '../support/scratch.js';
import {
  assignment,
  CONTRIBUTOR,
  declaring,
  definition,
  doing,
  exemption,
  idOf,
  MODIFY,
  member,
  PAYMENTS,
  ROOT,
  range,
  SYSTEM,
  set,
  TENANT,
  use,
  wrap,
} from './bodies.js';
import { errorsIn, firstRefusal, workspaceOf } from './judges.js';

describe('an update needs a replacement exactly where the emulator refuses it', () => {
  const TEXT = { type: 'String' };
  const choice = (...allowedValues) => declaring({ p: { ...TEXT, allowedValues } });
  const passing = (name) => set({ parameters: { [name]: TEXT }, policyDefinitions: [member({}, { p: use(name) })] });
  const others = [
    definition({ name: 'other' }),
    assignment({ name: 'other', policyDefinitionId: idOf('definition', 'other') }),
  ];
  const plain = [definition(), ...others];
  test.each([
    ['a dropped parameter', /"p" is dropped/, declaring({ p: TEXT }), definition()],
    ['a renamed one', /"p" is renamed to "q"/, declaring({ p: TEXT }), declaring({ q: TEXT })],
    ['a name in another case', undefined, declaring({ p: TEXT }), declaring({ P: TEXT })],
    ['a new one without a default', /added without a default/, definition(), declaring({ p: TEXT })],
    ['a new one with a default', undefined, definition(), declaring({ p: { ...TEXT, defaultValue: '' } })],
    ['another type', /changes type/, declaring({ p: TEXT }), declaring({ p: { type: 'Array' } })],
    ['a lost default', /loses its default/, declaring({ p: { ...TEXT, defaultValue: '' } }), declaring({ p: TEXT })],
    ['more allowed values', undefined, choice('a'), choice('b', 'a')],
    ['no list any more', undefined, choice('a'), choice()],
    ['fewer allowed values', /fewer values/, choice('a', 'b'), choice('a')],
    ['a first list', /fewer values/, choice(), choice('a')],
    ['another rule', undefined, definition(), doing({ effect: 'deny' })],
    ["a set's renamed parameter", /renamed/, declaring({ p: TEXT }), passing('a'), passing('b')],
    [
      'another policy',
      /policy changes/,
      ...plain,
      assignment(),
      assignment({ policyDefinitionId: idOf('definition', 'other') }),
    ],
    [
      'another location',
      /location changes/,
      ...plain,
      assignment(SYSTEM),
      assignment({ ...SYSTEM, location: 'eastus' }),
    ],
    [
      'a respelled location',
      undefined,
      ...plain,
      assignment(SYSTEM),
      assignment({ ...SYSTEM, location: 'West Europe' }),
    ],
    ['a first identity', undefined, ...plain, assignment(), assignment(SYSTEM)],
    [
      "an exemption's other assignment",
      /assignment changes/,
      ...plain,
      assignment(),
      exemption(),
      exemption({ policyAssignmentId: idOf('assignment', 'other') }),
    ],
  ])('%s', async (_, reason, ...bodies) => {
    expect(replacementReasons(...bodies.slice(-2))).toEqual(reason ? [expect.stringMatching(reason)] : []);
    expect((await firstRefusal(bodies))?.body).toBe(reason && bodies.at(-1));
  });
});

describe("other people's objects count towards a limit", () => {
  const guid = (index) => `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;
  const grants = (count, scope) =>
    range(count, (index) => ({
      id: `${scope}/providers/Microsoft.Authorization/roleAssignments/${guid(index)}`,
      properties: { principalId: guid(index), roleDefinitionId: CONTRIBUTOR },
    }));
  const assignments = (count) =>
    range(count, (index) => assignment({ name: `a${index}` })).map(({ id, properties }) => ({ id, properties }));
  test.each([
    ['assignments at a scope', 'too-many-at-scope', 200, assignments, [definition(), assignment()]],
    ['grants at a group', 'too-many-grants', 500, (count) => grants(count, ROOT), [doing(MODIFY), assignment()]],
    [
      'grants in a subscription',
      'too-many-grants',
      4000,
      (count) => grants(count, PAYMENTS),
      [doing(MODIFY), assignment({ scope: PAYMENTS })],
    ],
  ])('%s', async (_, code, most, make, bodies) => {
    const holding = (count) => workspaceOf(bodies, { tenant: { ...TENANT, resources: make(count) } });
    const full = await holding(most);
    expect(errorsIn(await full.apply())).toMatchObject([
      { code, message: expect.stringContaining(`${most} of them not from these files`) },
    ]);
    expect(full.writes).toEqual([]);
    await (await holding(most - 1)).deploy();
  });

  test('a tenant holds 2,500 sets', async () => {
    const sets = range(2501, (index) => set({ name: `s${index}`, scope: `/subscriptions/${guid(index % 13)}` }));
    const { options } = await workspaceOf([definition(), ...sets]);
    expect(errorsIn(await validate(options))).toMatchObject([{ code: 'too-many-sets' }]);
  });
});

test('a role that is no GUID is refused where it would be granted', async () => {
  const named = doing({ ...MODIFY, details: { ...MODIFY.details, roleDefinitionIds: ['Contributor'] } });
  const { options } = await workspaceOf([named, assignment()]);
  expect(errorsIn(await validate(options))).toMatchObject([
    { code: 'invalid-role', file: 'assignments/all/list.json' },
  ]);
});

describe('a pin to a built-in', () => {
  const NAME = '0a0a0a0a-0000-4000-8000-000000000001';
  const { properties } = declaring(
    { p: { type: 'String', defaultValue: '' } },
    { version: '2.1.0', versions: ['2.1.0', '2.0.0', '1.0.0'] },
  );
  const pinned = (definitionVersion, more) =>
    assignment({ policyDefinitionId: idOf('definition', NAME, ''), definitionVersion, ...more });
  const GONE = { parameters: wrap({ gone: 1 }) };
  test.each([
    ['the newest major', pinned('2.*.*'), []],
    ['an older minor', pinned('2.0.*'), ['warning outdated-built-in']],
    [
      'an older major in a set',
      set({
        policyDefinitions: [member({ policyDefinitionId: idOf('definition', NAME, ''), definitionVersion: '1.*.*' })],
      }),
      ['warning outdated-built-in'],
    ],
    ['a parameter that the pinned body lacks', pinned('2.*.*', GONE), ['error unknown-parameter']],
    [
      'one that an unreadable body may have',
      pinned('1.*.*', GONE),
      ['warning unknown-parameter', 'warning outdated-built-in'],
    ],
    ['no such version', pinned('3.*.*'), ['error version-unavailable']],
    [
      'an override with an older version',
      pinned('2.*.*', { overrides: [{ kind: 'definitionVersion', value: '1.*.*' }] }),
      ['error older-version-override'],
    ],
  ])('%s', async (_, body, expected) => {
    const { options, directory } = await workspaceOf([body]);
    writeFiles(directory, { 'built-ins/one.json': { name: NAME, properties } });
    const { diagnostics } = await validate({ ...options, builtIns: `${directory}/built-ins` });
    expect(diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual(expected);
  });
});

describe('a version that an override selects in one region', () => {
  const NAME = '0a0a0a0a-0000-4000-8000-000000000002';
  const versions = ['2.0.0', '1.0.0'];
  const TEXT = { type: 'String', defaultValue: 'a' };
  const overrides = [
    { kind: 'definitionVersion', value: '2.*.*', selectors: [{ kind: 'resourceLocation', in: ['uksouth'] }] },
  ];
  const GIVEN = { parameters: wrap({ p: 'b' }) };
  test.each([
    ['takes the same values', declaring({ p: TEXT }), GIVEN, []],
    [
      'lists roles, and so needs an identity',
      doing(MODIFY),
      { identity: { type: 'None' } },
      ['error identity-required'],
    ],
    ['requires another parameter', declaring({ q: { type: 'String' } }), {}, ['error missing-parameter']],
    ['allows fewer values', declaring({ p: { ...TEXT, allowedValues: ['a'] } }), GIVEN, ['error value-not-allowed']],
    ['has dropped a parameter', definition(), GIVEN, ['warning unknown-parameter']],
  ])('%s', async (_, newer, more, expected) => {
    const policyDefinitionId = idOf('definition', NAME, '');
    const { options, directory } = await workspaceOf([
      assignment({ policyDefinitionId, definitionVersion: '1.*.*', overrides, ...more }),
    ]);
    const files = [newer, declaring({ p: TEXT })].map(({ properties }, index) => [
      `built-ins/${index}.json`,
      { name: NAME, properties: { ...properties, version: versions[index], versions } },
    ]);
    writeFiles(directory, Object.fromEntries(files));
    const { diagnostics } = await validate({ ...options, builtIns: `${directory}/built-ins` });
    expect(diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual([
      ...expected,
      'warning outdated-built-in',
    ]);
  });
});
