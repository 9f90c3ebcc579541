// What the emulator adds to, takes from and re-spells in what it is sent, and what its lists reach.
import { describe, expect, it } from 'vitest';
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
  member,
  ROOT,
  rig,
  SUB,
  set,
  setId,
  TENANT_ID,
  USER_IDENTITY,
  VAULT,
  WITH_IDENTITY,
  ZONES,
} from './rig.js';

const [DEFINITION, ASSIGNMENT] = [definitionId(ROOT, 'd'), assignmentId(ZONES, 'a')];
const withDefinition = (options) => rig({ resources: [{ id: DEFINITION, ...definition() }], ...options });
const collection = (idOf, scope, filter) => idOf(scope, '').slice(0, -1) + (filter ? `?$filter=${filter}` : '');

describe('a stored object', () => {
  it('gains defaults and audit keys, keeps its creation, and loses what an update leaves out', async () => {
    const azure = await rig();
    const created = await azure.put(DEFINITION, definition({}, { description: 'old', metadata: { version: '2.0.0' } }));
    expect(created.id).toBe(DEFINITION);
    expect(created.properties).toMatchObject({
      policyType: 'Custom',
      mode: 'Indexed',
      version: '1.0.0',
      versions: ['1.0.0'],
    });
    expect(created.properties.metadata).toMatchObject({ createdOn: '2027-01-01T00:00:00.0000000Z', updatedOn: null });
    const { status, body } = await azure.send('PUT', DEFINITION.toUpperCase(), definition());
    expect([status, body.name, body.properties.description]).toEqual([201, 'd', undefined]);
    expect(body.properties.metadata).toMatchObject({
      createdOn: created.properties.metadata.createdOn,
      updatedOn: body.systemData.lastModifiedAt,
    });
    expect(Date.parse(body.systemData.lastModifiedAt)).toBeGreaterThan(Date.parse(body.systemData.createdAt));
  });

  it('has keys and fixed values in their canonical case, but its rule as sent', async () => {
    const policyRule = { IF: { Field: 'name', Equals: "[parameters('p')]" }, Then: { Effect: 'AUDIT' } };
    const sent = { Properties: { MODE: 'all', displayName: null, parameters: { p: { Type: 'string' } }, policyRule } };
    const { properties } = await (await rig()).put(DEFINITION, sent);
    expect(properties).toMatchObject({ mode: 'All', parameters: { p: { type: 'string' } }, policyRule });
    expect(properties).not.toHaveProperty('displayName');
  });

  it("that is a set gains its members' pins and reference IDs, the same each time", async () => {
    const azure = await withDefinition();
    const membersOf = async (name) =>
      (await azure.put(setId(ROOT, name), set([member(DEFINITION, '')]))).properties.policyDefinitions;
    const members = await membersOf('s');
    expect(members).toMatchObject([
      { definitionVersion: '1.*.*', policyDefinitionReferenceId: expect.stringMatching(/^\d{1,20}$/) },
    ]);
    expect(await membersOf('t')).toEqual(members);
  });

  it('that is an assignment keeps its principal until it is deleted, and leaves its grants and exemptions', async () => {
    const azure = await withDefinition();
    const first = await azure.put(
      ASSIGNMENT,
      assignment(DEFINITION, {}, { ...WITH_IDENTITY, location: 'West Europe' }),
    );
    expect(first).toMatchObject({
      location: 'westeurope',
      identity: { tenantId: TENANT_ID },
      properties: { enforcementMode: 'Default', scope: ZONES },
    });
    const updated = await azure.put(ASSIGNMENT, assignment(DEFINITION, {}, { location: 'westeurope' }));
    expect([updated.identity, updated.properties.instanceId]).toEqual([first.identity, first.properties.instanceId]);
    await azure.put(grantId(SUB, guid(1)), grant(first.identity.principalId));
    await azure.put(exemptionId(SUB, 'e'), exemption(ASSIGNMENT));
    await azure.remove(ASSIGNMENT);
    const second = await azure.put(ASSIGNMENT, assignment(DEFINITION, {}, WITH_IDENTITY));
    expect(second.identity.principalId).not.toBe(first.identity.principalId);
    expect(azure.emulator.snapshot()).toMatchObject({ grants: [{ name: guid(1) }], exemptions: [{ attached: false }] });
  });

  it('that is an assignment takes the principal of a user identity, and keeps a location without one', async () => {
    const azure = await withDefinition();
    expect((await azure.put(ASSIGNMENT, assignment(DEFINITION, {}, { location: 'eastus' }))).location).toBe('eastus');
    const identity = { type: 'UserAssigned', userAssignedIdentities: { [USER_IDENTITY]: {} } };
    const { body } = await azure.send('PATCH', ASSIGNMENT, { identity, location: 'eastus' });
    const { principalId, clientId } = (await azure.get(USER_IDENTITY)).properties;
    expect(Object.values(body.identity.userAssignedIdentities)).toEqual([{ principalId, clientId }]);
  });

  it.each([
    [SUB, SUB + CONTRIBUTOR],
    [ZONES, CONTRIBUTOR],
  ])('that is a role assignment at %s names its role %s', async (scope, roleDefinitionId) => {
    const stored = await (await rig()).put(grantId(scope, guid(1)), grant(guid(2)));
    expect(stored.properties).toMatchObject({ scope, roleDefinitionId, description: null });
  });

  it('goes with the resource that it is on', async () => {
    const azure = await withDefinition();
    await azure.put(ASSIGNMENT, assignment(DEFINITION));
    expect(
      (await azure.put(exemptionId(VAULT, 'e'), exemption(ASSIGNMENT, { metadata: { a: 1 } }))).properties.metadata,
    ).toEqual({ a: 1 });
    await azure.remove(VAULT);
    expect(azure.emulator.snapshot().exemptions).toEqual([]);
  });

  it('that is a built-in is pinned to its latest major, and keeps its older versions', async () => {
    const azure = await rig();
    const id = definitionId('', guid(1));
    for (const version of ['1.2.0', '2.1.0']) azure.emulator.publishBuiltIn({ id, ...definition({}, { version }) });
    expect((await azure.put(ASSIGNMENT, assignment(id))).properties.definitionVersion).toBe('2.*.*');
    await azure.put(ASSIGNMENT, assignment(id, { definitionVersion: '1.*.*' }));
    const { properties } = await azure.get(`${ASSIGNMENT}?$expand=LatestDefinitionVersion,EffectiveDefinitionVersion`);
    expect(properties).toMatchObject({ latestDefinitionVersion: '2.1.0', effectiveDefinitionVersion: '1.2.0' });
    expect(await azure.names(`${id}/versions`)).toEqual(['1.2.0', '2.1.0']);
  });
});

describe('a list', () => {
  const SCOPES = { root: ROOT, zones: ZONES, sub: SUB, app: APP };
  const resources = Object.entries(SCOPES).flatMap(([name, scope]) => [
    { id: assignmentId(scope, name), ...assignment(definitionId(ROOT, 'root')) },
    {
      id: exemptionId(scope, name),
      ...exemption(assignmentId(ROOT, 'root'), name === 'sub' ? { expiresOn: '2020-01-01' } : {}),
    },
    { id: grantId(scope, name), ...grant(guid(name === 'zones' ? 1 : 2)) },
    ...(scope === APP ? [] : [{ id: definitionId(scope, name), ...definition() }]),
  ]);

  it.each([
    ['definitions at a group', definitionId, ZONES, "policyType eq 'Custom'", 'root zones'],
    ['definitions exactly at a subscription', definitionId, SUB, 'atExactScope()', 'sub'],
    ['assignments at a subscription', assignmentId, SUB, '', 'app root sub zones'],
    ['assignments at and above a subscription', assignmentId, SUB, 'atScope()', 'root sub zones'],
    ['assignments at and above a group', assignmentId, ZONES, 'atScope()', 'root zones'],
    ['assignments exactly at a resource group', assignmentId, APP, 'atExactScope()', 'app'],
    ['exemptions that have not expired', exemptionId, SUB, 'excludeExpired()', 'app root zones'],
    ['role assignments at a subscription', grantId, SUB, '', 'app root sub zones'],
    ['role assignments of a principal', grantId, ZONES, `principalId eq '${guid(2)}'`, 'app root sub'],
  ])('of %s', async (_name, idOf, scope, filter, names) => {
    const azure = await rig({ resources, pageSize: 1 });
    expect((await azure.names(collection(idOf, scope, filter))).join(' ')).toBe(names);
  });

  it.each([
    ['no filter at a group', collection(assignmentId, ZONES), 'FilterNotFound'],
    ['an unknown filter', collection(definitionId, SUB, 'atScope()'), 'UnsupportedFilterValue'],
    ['a missing group', collection(definitionId, `${ROOT}2`), 'ManagementGroupNotFound'],
    ['a bad $top', `${collection(definitionId, SUB)}?$top=0`, 'InvalidQueryParameterValue'],
  ])('is refused for %s', async (_name, path, code) => {
    expect((await (await rig()).send('GET', path)).code).toBe(code);
  });

  it('has pages of 500, and hides nothing when an item on an earlier page goes', async () => {
    const exemptions = Array.from({ length: 501 }, (_, n) => ({
      id: exemptionId(SUB, `e${1000 + n}`),
      ...exemption(ASSIGNMENT),
    }));
    const azure = await rig({ resources: exemptions });
    const { value, nextLink } = await azure.get(collection(exemptionId, SUB));
    await azure.remove(value[0].id);
    expect([value.length, await azure.names(nextLink)]).toEqual([500, ['e1500']]);
  });

  it("of a group's subscriptions holds those directly in it", async () => {
    const azure = await rig();
    expect((await azure.list(`${ZONES}/subscriptions`)).map(({ id }) => id)).toContain(SUB);
    expect((await azure.list(`${ROOT}/subscriptions`)).map(({ id }) => id)).not.toContain(SUB);
  });

  it('of descendants holds groups and subscriptions with their parents', async () => {
    const rows = await (await rig({ pageSize: 2 })).list(`${ROOT}/descendants`);
    expect(rows).toHaveLength(5);
    expect(rows.find(({ id }) => id === SUB).properties).toMatchObject({
      displayName: 'Payments',
      parent: { id: ZONES },
    });
  });
});

describe('a request', () => {
  const headers = { authorization: 'Bearer any' };
  it.each([
    ['without a token', `${SUB}?api-version=2022-12-01`, {}, 'AuthenticationFailed'],
    ['without an API version', SUB, { headers }, 'MissingApiVersionParameter'],
    [
      'with broken JSON',
      `${DEFINITION}?api-version=2025-03-01`,
      { headers, method: 'PUT', body: '{' },
      'InvalidRequestContent',
    ],
    [
      'that would go round the rules',
      `${DEFINITION}?api-version=2025-03-01`,
      { headers, method: 'PATCH', body: '{}' },
      'MethodNotAllowed',
    ],
    ['with a doubled slash', `/${SUB}?api-version=2022-12-01`, { headers }, undefined],
  ])('%s', async (_name, path, init, code) => {
    const { emulator } = await withDefinition();
    const response = await emulator.fetch(new Request(`http://127.0.0.1${path}`, init));
    expect((await response.json()).error?.code).toBe(code);
  });
});
