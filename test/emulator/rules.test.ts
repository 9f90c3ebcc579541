// What Azure refuses, and with which code.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ADD_TAG, INSIGHTS } from './policies.js';
import {
  APP,
  assignment,
  assignmentId,
  CONTRIBUTOR,
  definition,
  definitionId,
  exemption,
  exemptionId,
  grant,
  grantId,
  guid,
  HUB_SUB,
  member,
  ROOT,
  rig,
  roleId,
  SIBLING,
  SUB,
  set,
  setId,
  USER_IDENTITY,
  VAULT,
  WITH_IDENTITY,
  ZONES,
} from './rig.js';

const TEXT = { type: 'String' };
const SIZE = { type: 'String', allowedValues: ['small', 'large'], defaultValue: 'small' };
const [PLAIN, SIZED, NEEDY, TAGGING, NEW] = ['plain', 'sized', 'needy', 'tagging', 'new'].map((name) =>
  definitionId(ROOT, name),
);
const [SET, NEW_SET] = [setId(ROOT, 'set'), setId(ROOT, 'new')];
const [OF_SET, OF_SIZED, WITH_ID, NEW_ASSIGNMENT] = ['of-set', 'of-sized', 'with-id', 'new'].map((name) =>
  assignmentId(ZONES, name),
);
const [EXEMPTION, NEW_EXEMPTION] = [exemptionId(SUB, 'old'), exemptionId(SUB, 'new')];
const [GRANT, NEW_GRANT] = [grantId(SUB, guid(1)), grantId(SUB, guid(2))];
const ROLE = SUB + roleId(guid(7));
const LOW = definitionId(SIBLING, 'low');

const values = (entries) => ({
  parameters: Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, { value }])),
});
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const rule = (condition, then = { effect: 'audit' }) => ({ properties: { policyRule: { if: condition, then } } });
const role = (more = {}) => ({ properties: { roleName: 'Mine', assignableScopes: [SUB], ...more } });
const NAMED = { field: 'name', equals: 'x' };
const ONE = member(PLAIN, 'one');
const SET_BODY = set([ONE, member(SIZED, 'two', values({ size: "[parameters('size')]" }))], {
  parameters: { size: { ...TEXT, defaultValue: 'small' } },
});
const selecting = (...selectors) => ({ resourceSelectors: [{ name: 's', selectors }] });
const WEST = { kind: 'resourceLocation', in: ['westeurope'] };

const STANDING = [
  [PLAIN, definition()],
  [LOW, definition()],
  [SIZED, definition({ size: SIZE })],
  [NEEDY, definition({ text: TEXT })],
  [TAGGING, ADD_TAG],
  [SET, SET_BODY],
  [OF_SET, assignment(SET)],
  [OF_SIZED, assignment(SIZED)],
  [WITH_ID, assignment(TAGGING, {}, WITH_IDENTITY)],
  [EXEMPTION, exemption(OF_SET)],
  [ROLE, role()],
  [GRANT, grant(guid(5), ROLE)],
].map(([id, body]) => ({ id, ...body }));

// Each row is a name, an ID, a body (none for a DELETE) and the code of the answer (none if it is accepted).
const ROWS = {
  deleting: [
    ['a definition in a set', PLAIN, undefined, 'InvalidDeletePolicyDefinitionRequest'],
    ['an assigned definition', TAGGING, undefined, 'InvalidDeletePolicyDefinitionRequest'],
    ['an assigned set', SET, undefined, 'InvalidDeletePolicySetDefinitionRequest'],
    ['the latest version', `${NEEDY}/versions/1.0.0`, undefined, 'InvalidDeletePolicyDefinitionRequest'],
    ['a role that is assigned', ROLE, undefined, 'RoleDefinitionHasAssignments'],
    ['a built-in', definitionId('', 'e56962a6-4747-49cd-b67b-bf8b01975c4c'), undefined, 'InvalidScope'],
    [
      'under a missing resource group',
      exemptionId(`${SUB}/resourceGroups/gone`, 'e'),
      undefined,
      'ResourceGroupNotFound',
    ],
    ['an assignment with exemptions', OF_SET],
    ['what is not there', NEW],
  ],
  'a new definition': [
    ['without a rule', NEW, { properties: {} }, 'InvalidRequestContent'],
    ['with an unknown member', NEW, definition({ p: { ...TEXT, value: 'x' } }), 'InvalidRequestContent'],
    ['with two operators in a condition', NEW, rule({ ...NAMED, like: 'x*' }), 'InvalidPolicyRule'],
    ['with an unknown effect', NEW, rule(NAMED, { effect: 'forbid' }), 'InvalidPolicyRule'],
    ['that modifies without operations', NEW, rule(NAMED, { effect: 'modify' }), 'InvalidPolicyRule'],
    ['with a broken expression', NEW, rule({ value: "[concat('a']", equals: 'x' }), 'InvalidPolicyRule'],
    ['with an excluded function', NEW, rule({ value: '[newGuid()]', equals: 'x' }), 'InvalidPolicyRule'],
    ['with an unknown mode', NEW, definition({}, { mode: 'Some' }), 'InvalidPolicyDefinitionMode'],
    [
      'with an unused parameter',
      NEW,
      { properties: { ...rule(NAMED).properties, parameters: { p: TEXT } } },
      'UnusedPolicyParameters',
    ],
    [
      'with an undeclared parameter',
      NEW,
      rule({ field: 'name', equals: "[parameters('p')]" }),
      'InvalidPolicyParameters',
    ],
    [
      'with a default of the wrong type',
      NEW,
      definition({ p: { ...TEXT, defaultValue: 1 } }),
      'InvalidPolicyParameterType',
    ],
    ['in a resource group', definitionId(APP, 'new'), definition(), 'InvalidScope'],
    ['with a name of 65 characters', definitionId(ROOT, 'n'.repeat(65)), definition(), 'InvalidPolicyDefinitionName'],
    ['with a colon in its name', definitionId(ROOT, 'a:b'), definition(), 'InvalidPolicyDefinitionName'],
    [
      'with a display name of 129 characters',
      NEW,
      definition({}, { displayName: 'n'.repeat(129) }),
      'InvalidCreatePolicyDefinitionRequest',
    ],
    [
      'with 21 parameters',
      NEW,
      definition(Object.fromEntries(many(21, (n) => [`p${n}`, TEXT]))),
      'PolicyLimitExceeded',
    ],
    ['with 4,097 conditions', NEW, rule({ anyOf: many(4097, () => NAMED) }), 'PolicyLimitExceeded'],
    [
      'with 101 passes of a value count',
      NEW,
      rule({ count: { value: many(101, Number) }, equals: 1 }),
      'PolicyLimitExceeded',
    ],
    ['of more than 1 MiB', NEW, rule({ field: 'name', equals: 'n'.repeat(1_048_576) }), 'PolicyLimitExceeded'],
    ['with a space in its name of 64 characters', definitionId(ROOT, `a ${'n'.repeat(62)}`), definition()],
  ],
  'a new set': [
    ['without members', NEW_SET, set([]), 'InvalidCreatePolicySetDefinitionRequest'],
    ['holding a set', NEW_SET, set([member(SET, 'one')]), 'InvalidCreatePolicySetDefinitionRequest'],
    [
      'with reference IDs that differ in case',
      NEW_SET,
      set([ONE, member(PLAIN, 'ONE')]),
      'DuplicateReferencesInPolicySet',
    ],
    [
      'with one member twice and no reference IDs',
      NEW_SET,
      set([member(PLAIN), member(PLAIN)]),
      'DuplicateReferencesInPolicySet',
    ],
    ['with a missing member', NEW_SET, set([member(NEW, 'one')]), 'PolicyDefinitionNotFound'],
    ['with a member stored below it', NEW_SET, set([member(LOW, 'one')]), 'InvalidCreatePolicySetDefinitionRequest'],
    [
      'with a pin that nothing fits',
      NEW_SET,
      set([{ ...ONE, definitionVersion: '2.*.*' }]),
      'PolicyDefinitionVersionNotFound',
    ],
    ['that passes an unknown parameter', NEW_SET, set([{ ...ONE, ...values({ p: 1 }) }]), 'UndefinedPolicyParameter'],
    ['that leaves out a required parameter', NEW_SET, set([member(NEEDY, 'one')]), 'MissingPolicyParameter'],
    ['with an unused parameter', NEW_SET, set([ONE], { parameters: { p: TEXT } }), 'UnusedPolicyParameters'],
    ['with an undeclared group', NEW_SET, set([{ ...ONE, groupNames: ['g'] }]), 'InvalidPolicySetDefinitionGroups'],
    ['with 1,001 members', NEW_SET, set(many(1001, (n) => member(PLAIN, `m${n}`))), 'PolicyLimitExceeded'],
    ['with an unused group', NEW_SET, set([ONE], { policyDefinitionGroups: [{ name: 'g' }] })],
    ['with one member twice under two reference IDs', NEW_SET, set([ONE, member(PLAIN, 'two')])],
  ],
  'an update': [
    ['that drops a parameter', NEEDY, definition(), 'InvalidPolicyParameterUpdate'],
    ['that renames a parameter', NEEDY, definition({ other: TEXT }), 'InvalidPolicyParameterUpdate'],
    ['that adds a parameter without a default', PLAIN, definition({ p: TEXT }), 'InvalidPolicyParameterUpdate'],
    ['that retypes a parameter', NEEDY, definition({ text: { type: 'Array' } }), 'InvalidPolicyParameterUpdate'],
    [
      'that narrows the allowed values',
      SIZED,
      definition({ size: { ...SIZE, allowedValues: ['small'] } }),
      'InvalidPolicyParameterUpdate',
    ],
    [
      'that removes a default',
      SIZED,
      definition({ size: { ...SIZE, defaultValue: undefined } }),
      'InvalidPolicyParameterUpdate',
    ],
    [
      'that drops a parameter under a new major version',
      NEEDY,
      definition({}, { version: '2.0.0' }),
      'InvalidPolicyParameterUpdate',
    ],
    ["that drops a set's parameter", SET, set([ONE]), 'InvalidPolicySetParameterUpdate'],
    ["of an assignment's definition", OF_SIZED, assignment(PLAIN), 'InvalidPolicyDefinitionIdUpdate'],
    [
      "of an assignment's location",
      WITH_ID,
      assignment(TAGGING, {}, { ...WITH_IDENTITY, location: 'eastus' }),
      'InvalidLocationUpdate',
    ],
    ["that drops an assignment's location", WITH_ID, assignment(TAGGING), 'InvalidLocationUpdate'],
    ["of an exemption's assignment", EXEMPTION, exemption(OF_SIZED), 'InvalidPolicyAssignmentIdUpdate'],
    ['that adds a parameter with a default', PLAIN, definition({ size: SIZE })],
    [
      'that widens the allowed values',
      SIZED,
      definition({ size: { ...SIZE, allowedValues: ['small', 'large', 'huge'] } }),
    ],
    ['that gives an assignment an identity', OF_SIZED, assignment(SIZED, {}, WITH_IDENTITY)],
  ],
  'a new assignment': [
    ['of nothing', NEW_ASSIGNMENT, { properties: {} }, 'InvalidRequestContent'],
    ['of a missing definition', NEW_ASSIGNMENT, assignment(NEW), 'PolicyDefinitionNotFound'],
    ['of a missing set', NEW_ASSIGNMENT, assignment(NEW_SET), 'PolicySetDefinitionNotFound'],
    ['of a definition stored beside it', NEW_ASSIGNMENT, assignment(LOW), 'InvalidCreatePolicyAssignmentRequest'],
    ['that modifies without an identity', NEW_ASSIGNMENT, assignment(TAGGING), 'ResourceIdentityRequired'],
    [
      'with an identity and no location',
      NEW_ASSIGNMENT,
      assignment(PLAIN, {}, { ...WITH_IDENTITY, location: undefined }),
      'LocationRequired',
    ],
    [
      'with a missing user identity',
      NEW_ASSIGNMENT,
      assignment(
        PLAIN,
        {},
        {
          location: 'eastus',
          identity: { type: 'UserAssigned', userAssignedIdentities: { [`${USER_IDENTITY}2`]: {} } },
        },
      ),
      'FailedIdentityOperation',
    ],
    ['with an unknown parameter', NEW_ASSIGNMENT, assignment(PLAIN, values({ p: 1 })), 'UndefinedPolicyParameter'],
    ['without a required parameter', NEW_ASSIGNMENT, assignment(NEEDY), 'MissingPolicyParameter'],
    [
      'with a number for a string',
      NEW_ASSIGNMENT,
      assignment(NEEDY, values({ text: 1 })),
      'InvalidPolicyParameterType',
    ],
    [
      'with an allowed value in another case',
      NEW_ASSIGNMENT,
      assignment(SIZED, values({ size: 'Small' })),
      'PolicyParameterValueNotAllowed',
    ],
    [
      'with a value that a member does not allow',
      NEW_ASSIGNMENT,
      assignment(SET, values({ size: 'huge' })),
      'PolicyParameterValueNotAllowed',
    ],
    [
      'with a pinned patch',
      NEW_ASSIGNMENT,
      assignment(PLAIN, { definitionVersion: '1.0.0' }),
      'InvalidPolicyDefinitionVersion',
    ],
    [
      'with a message for an unknown member',
      NEW_ASSIGNMENT,
      assignment(SET, { nonComplianceMessages: [{ message: 'm', policyDefinitionReferenceId: 'x' }] }),
      'InvalidCreatePolicyAssignmentRequest',
    ],
    [
      'with two default messages',
      NEW_ASSIGNMENT,
      assignment(SET, { nonComplianceMessages: [{ message: 'a' }, { message: 'b' }] }),
      'InvalidCreatePolicyAssignmentRequest',
    ],
    [
      'with an override that the rule cannot serve',
      NEW_ASSIGNMENT,
      assignment(PLAIN, { overrides: [{ kind: 'policyEffect', value: 'Modify' }] }),
      'InvalidPolicyOverride',
    ],
    [
      'with a selector that has in and notIn',
      NEW_ASSIGNMENT,
      assignment(PLAIN, selecting({ ...WEST, notIn: ['eastus'] })),
      'InvalidCreatePolicyAssignmentRequest',
    ],
    [
      'with one kind of selector twice',
      NEW_ASSIGNMENT,
      assignment(PLAIN, selecting(WEST, WEST)),
      'InvalidCreatePolicyAssignmentRequest',
    ],
    [
      'that excludes a scope outside it',
      NEW_ASSIGNMENT,
      assignment(PLAIN, { notScopes: [HUB_SUB] }),
      'InvalidPolicyAssignmentNotScopes',
    ],
    [
      'that excludes 401 scopes',
      NEW_ASSIGNMENT,
      assignment(PLAIN, { notScopes: many(401, (n) => `${APP}${n}`) }),
      'PolicyLimitExceeded',
    ],
    [
      'with 25 characters in its name at a management group',
      assignmentId(ZONES, 'n'.repeat(25)),
      assignment(PLAIN),
      'InvalidPolicyAssignmentName',
    ],
    ['with 64 characters in its name at a resource', assignmentId(VAULT, 'n'.repeat(64)), assignment(PLAIN)],
    ["with a parameter's name in another case", NEW_ASSIGNMENT, assignment(SIZED, values({ SIZE: 'large' }))],
  ],
  'a new exemption': [
    ['from a missing assignment', NEW_EXEMPTION, exemption(NEW_ASSIGNMENT), 'PolicyAssignmentNotFound'],
    [
      'with members of what is no set',
      NEW_EXEMPTION,
      exemption(OF_SIZED, { policyDefinitionReferenceIds: ['one'] }),
      'InvalidPolicyDefinitionReference',
    ],
    [
      'with an unknown member',
      NEW_EXEMPTION,
      exemption(OF_SET, { policyDefinitionReferenceIds: ['x'] }),
      'InvalidPolicyDefinitionReference',
    ],
    [
      'with the list of members in the singular',
      NEW_EXEMPTION,
      exemption(OF_SET, { policyDefinitionReferenceId: ['one'] }),
      'InvalidRequestContent',
    ],
    ['outside its assignment', exemptionId(HUB_SUB, 'e'), exemption(OF_SET), 'InvalidCreatePolicyExemptionRequest'],
    [
      'that has expired',
      NEW_EXEMPTION,
      exemption(OF_SET, { expiresOn: '2020-01-01T00:00:00Z' }),
      'InvalidCreatePolicyExemptionRequest',
    ],
    ['on a missing resource', exemptionId(`${VAULT}2`, 'e'), exemption(OF_SET), 'ResourceNotFound'],
    [
      'outside its assignment, unvalidated',
      exemptionId(HUB_SUB, 'e'),
      exemption(OF_SET, { assignmentScopeValidation: 'DoNotValidate' }),
    ],
  ],
  'a role assignment or role': [
    ['that repeats another under a new name', NEW_GRANT, grant(guid(5), ROLE), 'RoleAssignmentExists'],
    ['that changes its principal', GRANT, grant(guid(6), ROLE), 'RoleAssignmentUpdateNotPermitted'],
    [
      'whose name is taken in another subscription',
      grantId(HUB_SUB, guid(1)),
      grant(guid(6)),
      'RoleAssignmentUpdateNotPermitted',
    ],
    ['whose name is no GUID', grantId(SUB, 'name'), grant(guid(6)), 'InvalidRoleAssignmentId'],
    [
      'in an unknown subscription',
      grantId(`/subscriptions/${guid(9)}`, guid(2)),
      grant(guid(6)),
      'SubscriptionNotFound',
    ],
    [
      'with 2,049 bytes of description',
      NEW_GRANT,
      grant(guid(6), CONTRIBUTOR, { description: 'n'.repeat(2049) }),
      'PolicyLimitExceeded',
    ],
    [
      'assignable at two management groups',
      ROLE,
      role({ assignableScopes: [ZONES, SIBLING] }),
      'InvalidRoleDefinition',
    ],
    ['that is sent again with a description', GRANT, grant(guid(5), ROLE, { description: 'again' })],
    ['of any role on a resource', grantId(VAULT, guid(2)), grant(guid(6), roleId(guid(8)))],
    ['on a resource that does not exist', grantId(`${VAULT}2`, guid(2)), grant(guid(6)), 'ResourceNotFound'],
    [
      'in a resource group that does not exist',
      grantId(`${SUB}/resourceGroups/none`, guid(2)),
      grant(guid(6)),
      'ResourceGroupNotFound',
    ],
  ],
};

describe.each(Object.entries(ROWS))('%s', (_group, rows) => {
  it.each(rows.map(([name, id, body, code]) => [name, code ?? 'accepted', id, body]))(
    '%s: %s',
    async (_name, outcome, id, body) => {
      const writes = [];
      const azure = await rig({ resources: STANDING, onWrite: (write) => writes.push(write) });
      expect((await azure.send(body ? 'PUT' : 'DELETE', id, body)).code ?? 'accepted').toBe(outcome);
      if (outcome !== 'accepted') expect(writes).toEqual([]);
    },
  );
});

describe('a scope', () => {
  it.each([
    ['definitions', 500, (n) => definitionId(HUB_SUB, `n${n}`), () => definition(), 'PolicyLimitExceeded'],
    ['sets', 200, (n) => setId(HUB_SUB, `n${n}`), () => set([ONE]), 'PolicyLimitExceeded'],
    ['assignments', 200, (n) => assignmentId(SUB, `n${n}`), () => assignment(PLAIN), 'PolicyLimitExceeded'],
    ['exemptions', 1000, (n) => exemptionId(APP, `n${n}`), () => exemption(OF_SET), 'PolicyLimitExceeded'],
    [
      'role assignments',
      500,
      (n) => grantId(ZONES, guid(n + 10)),
      (n) => grant(guid(n)),
      'RoleAssignmentLimitExceeded',
    ],
  ])('holds so many %s and no more: %d', async (_name, limit, idOf, bodyOf, code) => {
    const azure = await rig({ resources: [...STANDING, ...many(limit - 1, (n) => ({ id: idOf(n), ...bodyOf(n) }))] });
    const codeOf = async (n) => (await azure.send('PUT', idOf(n), bodyOf(n))).code;
    expect([await codeOf(limit), await codeOf(limit + 1), await codeOf(0)]).toEqual([undefined, code, undefined]);
  });

  it.each([
    ['CanNotDelete', undefined, 'ScopeLocked'],
    ['ReadOnly', 'ScopeLocked', 'ScopeLocked'],
  ])('under a %s lock answers a write with %s and a delete with %s', async (level, write, removal) => {
    const lock = { id: `${SUB}/providers/Microsoft.Authorization/locks/keep`, properties: { level } };
    const azure = await rig({ resources: [...STANDING, lock] });
    expect((await azure.send('PUT', exemptionId(APP, 'e'), exemption(OF_SET))).code).toBe(write);
    expect((await azure.send('DELETE', GRANT)).code).toBe(removal);
  });

  it('that is a disabled subscription can be read but not changed', async () => {
    const azure = await rig({ resources: STANDING });
    azure.emulator.setSubscriptionState(SUB, 'Disabled');
    expect((await azure.send('GET', EXEMPTION)).status).toBe(200);
    expect((await azure.send('DELETE', EXEMPTION)).code).toBe('ReadOnlyDisabledSubscription');
  });
});

it('answers a body with any part replaced by any JSON, and can still evaluate afterwards', async () => {
  const task = {
    id: `${SUB}${INSIGHTS}/remediations/r`,
    properties: { policyAssignmentId: WITH_ID, filters: { locations: ['westeurope'] } },
  };
  const vault = {
    id: VAULT,
    location: 'westeurope',
    tags: { a: 'b' },
    identity: { type: 'SystemAssigned' },
    properties: {},
  };
  const pathsIn = (value) => [
    [],
    ...(typeof value === 'object'
      ? Object.entries(value).flatMap(([key, inner]) => pathsIn(inner).map((path) => [key, ...path]))
      : []),
  ];
  const replaced = (value, [key, ...rest], part) =>
    key === undefined
      ? part
      : Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: replaced(value[key], rest, part) });
  const places = [...STANDING, task, vault].flatMap((body) => pathsIn(body).map((path) => ({ body, path })));
  const azure = await rig({ resources: STANDING });
  const answers = fc.asyncProperty(
    fc.constantFrom(...places),
    fc.jsonValue({ maxDepth: 1 }),
    async ({ body, path }, part) => {
      expect((await azure.send('PUT', body.id, replaced(body, path, part))).status).toBeLessThan(500);
      expect((await azure.send('POST', `${SUB}${INSIGHTS}/policyStates/latest/summarize`)).status).toBe(200);
    },
  );
  await fc.assert(answers, { seed: 1, numRuns: 300 });
});
