import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { AzureError, connect } from '../../src/azure/index.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { A, group, guid, refusal, scripted, serve, subscription } from './scripted.js';

const ID = `${group('contoso')}${A}/policyDefinitions/one`;
const definition = { kind: 'definition', id: ID, properties: { policyRule: { if: {}, then: {} } } };
const stored = () => Response.json({ id: ID, properties: definition.properties });
const echo = ({ url, text }) => Response.json({ id: decodeURIComponent(url.pathname), ...JSON.parse(text) });
const LIST = { path: `${A}/policyDefinitions`, api: { version: '2025-03-01' } };

describe('what is sent', () => {
  it('encodes names, and sends compact JSON', async () => {
    const { azure, seen } = await scripted(echo);
    const id = `${group('contoso')}${A}/policyDefinitions/50% ü?#`;
    expect((await azure.put({ ...definition, id })).id).toBe(id);
    expect(seen[0].url.pathname).toMatch(/\/50%25%20%C3%BC%3F%23$/);
    expect(seen[0].text).toBe('{"properties":{"policyRule":{"if":{},"then":{}}}}');
  });

  it('refuses a name that would address the parent', async () => {
    const { azure, seen } = await scripted(stored);
    await expect(azure.delete(`${subscription(1)}${A}/policyAssignments/..`)).rejects.toMatchObject({ code: 'bad-id' });
    expect(seen).toEqual([]);
  });

  it('names the type of a principal, and gives roles and principals back in lower case', async () => {
    const { azure, seen } = await scripted(echo);
    const scope = `${subscription(1)}/resourceGroups/app`;
    const grant = {
      kind: 'grant',
      id: `${scope}${A}/roleAssignments/${guid(2)}`,
      scope,
      role: 'AB',
      principalId: 'CD',
    };
    expect(await azure.put(grant)).toEqual({ ...grant, role: 'ab', principalId: 'cd' });
    expect(JSON.parse(seen[0].text).properties).toEqual({
      roleDefinitionId: `${subscription(1)}${A}/roleDefinitions/AB`,
      principalId: 'CD',
      principalType: 'ServicePrincipal',
    });
  });

  it('leaves out what Azure fills in on an identity', async () => {
    const { azure, seen } = await scripted(echo);
    const identity = { type: 'UserAssigned', principalId: 'a', userAssignedIdentities: { '/x': { principalId: 'b' } } };
    const id = `${subscription(1)}${A}/policyAssignments/one`;
    await azure.put({
      kind: 'assignment',
      id,
      identity,
      location: 'westeurope',
      properties: { policyDefinitionId: ID },
    });
    expect(JSON.parse(seen[0].text)).toEqual({
      identity: { type: 'UserAssigned', userAssignedIdentities: { '/x': {} } },
      location: 'westeurope',
      properties: { policyDefinitionId: ID },
    });
  });
});

describe('what is received', () => {
  it('drops the nulls of typed members, corrects their case, and keeps all else', async () => {
    const id = `${subscription(1)}${A}/policyAssignments/one`;
    const properties = `{"DisplayName":"One","description":null,"notScopes":null,"enforcementmode":"donotenforce",
      "policyDefinitionID":"${ID}","parameters":{"__proto__":{"Value":null},"Effect":{"value":{"Keep":null}}},
      "metadata":{"updatedBy":null},"overrides":[{"Kind":"policyEffect","value":"Deny","selectors":null}],"Novel":null}`;
    const text = `{"id":"${id}","name":"one","location":null,"identity":{"type":"systemassigned"},"properties":${properties}}`;
    const { azure } = await scripted(() => new Response(text));
    expect(JSON.stringify(await azure.get(id))).toBe(
      `{"kind":"assignment","id":"${id}","properties":{"policyDefinitionId":"${ID}","displayName":"One",` +
        '"enforcementMode":"DoNotEnforce","parameters":{"__proto__":{"value":null},"Effect":{"value":{"Keep":null}}},' +
        '"metadata":{"updatedBy":null},"overrides":[{"kind":"policyEffect","value":"Deny"}],"Novel":null},' +
        '"identity":{"type":"SystemAssigned"}}',
    );
  });

  it("keeps Azure's code, message and request ID, and does not retry a refusal", async () => {
    const { azure, seen } = await scripted(() => refusal(400, 'InvalidPolicyRule', { 'x-ms-request-id': 'r1' }));
    const error = await azure.put(definition).catch((caught) => caught);
    expect(error).toBeInstanceOf(AzureError);
    expect(error).toMatchObject({ status: 400, code: 'InvalidPolicyRule', requestId: 'r1' });
    expect(error.message).toBe('Refused with InvalidPolicyRule.');
    expect(seen).toHaveLength(1);
  });

  it.each([
    ['204', () => new Response(null, { status: 204, headers: { 'x-ms-request-id': '1' } })],
    ['404', () => refusal(404, 'PolicyDefinitionNotFound')],
    ['a resource group that is gone', () => refusal(404, 'ResourceGroupNotFound')],
    ['a subscription that is gone', () => refusal(400, 'SubscriptionNotFound')],
  ])('counts %s as deleted', async (_, answer) => {
    await expect((await scripted(answer)).azure.delete(ID)).resolves.toBeUndefined();
  });

  it.each([
    ['a 403', () => refusal(403, 'AuthorizationFailed')],
    ["a proxy's 404", () => new Response('<h1>Not found</h1>', { status: 404 })],
    ["a proxy's welcome page", () => new Response('<h1>Sign in</h1>')],
  ])('does not take %s for absence', async (_, answer) => {
    await expect((await scripted(answer)).azure.get(ID)).rejects.toBeInstanceOf(AzureError);
  });
});

describe('paging', () => {
  const page = (value, next) => Response.json({ value, nextLink: next && `http://127.0.0.1/page?n=${next}` });

  it('goes on past an empty page', async () => {
    const { azure } = await scripted((_, n) => [page([{ a: 1 }], 2), page([], 3), page([{ a: 3 }])][n - 1]);
    expect(await azure.list(LIST)).toEqual([{ a: 1 }, { a: 3 }]);
  });

  it.each([
    ['a later page is missing', () => refusal(404, 'PageNotFound')],
    ['the links lead in a circle', () => page([], 2)],
    ['a page has no items', () => Response.json({})],
  ])('fails when %s', async (_, later) => {
    const { azure } = await scripted((__, n) => (n === 1 ? page([{ a: 1 }], 2) : later()));
    await expect(azure.list(LIST)).rejects.toMatchObject({ code: 'UnusableAnswer' });
  });
});

describe('retries', () => {
  it.each([
    ['500', () => refusal(500, 'InternalServerError')],
    ['408', () => refusal(408, 'RequestTimeout')],
    ['a 429 with no Retry-After', () => refusal(429, 'TooManyRequests')],
    ['a dropped connection', () => Promise.reject(new TypeError('socket hang up'))],
    ['half an answer', () => new Response('{"id":')],
  ])('backs off after %s', async (_, fault) => {
    const { azure, seen } = await scripted((__, n) => (n <= 3 ? fault() : stored()));
    expect(await azure.put(definition)).toEqual(definition);
    expect(seen.map(({ at }) => at)).toEqual([0, 300, 900, 2100]);
  });

  it('waits as long as Azure asks, and reports it', async () => {
    const events = [];
    const answer = (_, n) => (n === 1 ? refusal(429, 'TenantRequestsThrottled', { 'retry-after': '17' }) : stored());
    const { azure, seen } = await scripted(answer, { onEvent: (event) => events.push(event) });
    await azure.put(definition);
    expect(seen[1].at).toBe(17_000);
    expect(events).toMatchObject([
      { type: 'request', method: 'PUT', status: 429 },
      { type: 'wait', reason: 'rate limit on tenant writes', milliseconds: 17_000 },
      { type: 'request', status: 200 },
    ]);
  });

  it.each([
    [503, 7],
    [429, 30],
  ])('gives up on a lasting %i after %i attempts', async (status, attempts) => {
    const { azure, seen } = await scripted(() => refusal(status, 'Busy'));
    await expect(azure.put(definition)).rejects.toMatchObject({ status, code: 'Busy' });
    expect(seen).toHaveLength(attempts);
  });

  it('abandons a backoff when interrupted', async () => {
    const stop = new AbortController();
    const onEvent = ({ type }) => type === 'wait' && queueMicrotask(() => stop.abort(new Error('stop')));
    const { azure, seen } = await scripted(() => refusal(503, 'Busy'), { onEvent });
    await expect(azure.put(definition, { signal: stop.signal })).rejects.toThrow('stop');
    expect(seen).toHaveLength(1);
  });
});

describe('over a socket', () => {
  const at = (endpoint, options = {}) =>
    connect({ cloud: 'AzureCloud', endpoint, clock: new VirtualClock(), random: () => 0.5, ...options });
  const succeed = (response) => response.end(JSON.stringify({ id: ID, properties: definition.properties }));

  it.each([
    ['a connection that breaks', (response) => response.destroy()],
    ['an answer that breaks off', (response) => response.write('{"id"', () => response.destroy())],
    ['an answer that never ends', (response) => response.write('{"id"')],
  ])('survives %s', async (_, fault) => {
    let requests = 0;
    const { url } = await serve((__, response) => (++requests === 1 ? fault(response) : succeed(response)));
    expect(await (await at(url, { timeout: 500 })).get(ID)).toEqual(definition);
    expect(requests).toBeGreaterThan(1);
  });

  it('says within seconds that nothing is listening', async () => {
    const { url, close } = await serve(() => {});
    await close();
    const azure = await at(url);
    const start = azure.clock.now();
    await expect(azure.get(ID)).rejects.toMatchObject({ code: 'Unreachable', message: expect.stringContaining(url) });
    expect(azure.clock.now() - start).toBeLessThan(3000);
  });

  it('bypasses a proxy for loopback', async () => {
    const proxy = await serve((_, response) => response.writeHead(403).end());
    const { url } = await serve((_, response) => succeed(response));
    onTestFinished(() => vi.unstubAllEnvs());
    for (const name of ['HTTPS_PROXY', 'HTTP_PROXY']) vi.stubEnv(name, proxy.url);
    for (const name of ['NO_PROXY', 'no_proxy']) vi.stubEnv(name, '');
    expect(await (await at(url)).get(ID)).toEqual(definition);
  });
});
