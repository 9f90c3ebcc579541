import { describe, expect, it } from 'vitest';
import {
  assignment,
  assignmentId,
  definition,
  definitionId,
  exemption,
  exemptionId,
  grant,
  grantId,
  group,
  guid,
  member,
  OTHER_SUB,
  ROOT,
  rig,
  SUB,
  set,
  setId,
  WITH_IDENTITY,
  ZONES,
} from './rig.js';

const LAG = 20_000;
const [OLD, FRESH] = [definitionId(ROOT, 'old'), definitionId(ROOT, 'fresh')];
const [SET, ASSIGNMENT] = [setId(ROOT, 's'), assignmentId(ZONES, 'a')];
const resources = [{ id: OLD, ...definition() }];

describe('lag', () => {
  // Each row makes a change, and gives the request that depends on it.
  const then =
    (...request) =>
    () =>
      request;
  const ROWS = [
    [
      'a set after its member',
      'PolicyDefinitionNotFound',
      (azure) => azure.put(FRESH, definition()).then(then('PUT', SET, set([member(FRESH)]))),
    ],
    [
      'an assignment after its set',
      'PolicySetDefinitionNotFound',
      (azure) => azure.put(SET, set([member(OLD)])).then(then('PUT', ASSIGNMENT, assignment(SET))),
    ],
    [
      'an exemption after its assignment',
      'PolicyAssignmentNotFound',
      (azure) => azure.put(ASSIGNMENT, assignment(OLD)).then(then('PUT', exemptionId(SUB, 'e'), exemption(ASSIGNMENT))),
    ],
    [
      'a value after its new parameter',
      'UndefinedPolicyParameter',
      (azure) =>
        azure
          .put(OLD, definition({ p: { type: 'Integer', defaultValue: 1 } }))
          .then(then('PUT', ASSIGNMENT, assignment(OLD, { parameters: { p: { value: 2 } } }))),
    ],
    [
      'an assignment in a new group',
      'InvalidCreatePolicyAssignmentRequest',
      (azure) =>
        azure
          .put(group('new'), { properties: { details: { parent: { id: ROOT } } } })
          .then(then('PUT', assignmentId(group('new'), 'a'), assignment(OLD))),
    ],
    [
      'a role for a new principal',
      'PrincipalNotFound',
      async (azure) => {
        const { identity } = await azure.put(ASSIGNMENT, assignment(OLD, {}, WITH_IDENTITY));
        return ['PUT', grantId(SUB, guid(1)), grant(identity.principalId)];
      },
    ],
    [
      'a delete after its last referrer',
      'InvalidDeletePolicyDefinitionRequest',
      async (azure) => {
        await azure.put(ASSIGNMENT, assignment(OLD));
        await azure.remove(ASSIGNMENT);
        return ['DELETE', OLD];
      },
    ],
  ];

  it.each(ROWS)('refuses %s with %s for just that long', async (_name, code, change) => {
    const answers = [];
    const azure = await rig({ resources, lag: LAG, onAnswer: (answer) => answers.push(answer) });
    const request = await change(azure);
    azure.clock.advance(LAG - 1);
    await azure.send(...request);
    expect(answers.at(-1)).toMatchObject({ status: 400, code, transient: 'lag' });
    azure.clock.advance(1);
    expect((await azure.send(...request)).code).toBeUndefined();
  });

  it.each(ROWS)('when off, accepts %s at once', async (_name, _code, change) => {
    const azure = await rig({ resources });
    expect((await azure.send(...(await change(azure)))).code).toBeUndefined();
  });

  it('shows in lists but not in a GET, unless GETs flap', async () => {
    const azure = await rig({ resources, lag: LAG, flappingGets: true });
    await azure.put(FRESH, definition());
    await azure.remove(OLD);
    const listed = () =>
      azure.names(`${ROOT}/providers/Microsoft.Authorization/policyDefinitions?$filter=atExactScope()`);
    const status = async () => (await azure.send('GET', FRESH)).status;
    expect([await listed(), await status(), await status()]).toEqual([['old'], 200, 404]);
    azure.clock.advance(LAG);
    expect([await listed(), await status(), await status()]).toEqual([['fresh'], 200, 200]);
  });
});

describe('latency and faults', () => {
  it('requests that are sent together wait together', async () => {
    const azure = await rig({ latency: 100 });
    const start = azure.clock.now();
    await Promise.all([azure.get(SUB), azure.get(OTHER_SUB)]);
    await azure.get(SUB);
    expect(azure.clock.now() - start).toBe(200);
  });

  it.each([
    ['drop', false],
    ['lose-response', true],
  ])('after %s, the write has been made: %s', async (fault, isMade) => {
    const azure = await rig({ intercept: () => fault });
    await expect(azure.put(FRESH, definition())).rejects.toThrow('fetch failed');
    expect(azure.emulator.get(FRESH) !== undefined).toBe(isMade);
  });
});

describe('throttling', () => {
  async function untilThrottled(request) {
    for (let passed = 0; passed < 300; passed++) {
      const answer = await request();
      if (answer.status === 429) return { passed, code: answer.code, headers: Object.fromEntries(answer.headers) };
    }
    return undefined;
  }

  it.each([
    ['subscription-reads', 'GET', SUB, 250, 25, 'SubscriptionRequestsThrottled'],
    ['subscription-deletes', 'DELETE', definitionId(SUB, 'd'), 200, 10, 'SubscriptionRequestsThrottled'],
    ['tenant-writes', 'PUT', FRESH, 200, 10, 'TenantRequestsThrottled'],
  ])('empties and refills the bucket of %s alone', async (bucket, method, id, size, perSecond, code) => {
    const azure = await rig({ throttle: true });
    const request = () => azure.send(method, id, method === 'PUT' ? definition() : undefined);
    const header = `x-ms-ratelimit-remaining-${bucket}`;
    expect((await request()).headers.get(header)).toBe(String(size - 1));
    expect(await untilThrottled(request)).toMatchObject({
      passed: size - 1,
      code,
      headers: { [header]: '0', 'retry-after': '1' },
    });
    expect([(await azure.send('GET', OTHER_SUB)).status, (await azure.send('GET', ROOT)).status]).toEqual([200, 200]);
    azure.clock.advance(1000);
    expect((await untilThrottled(request)).passed).toBe(perSecond);
  });

  it('gives Resource Graph 15 queries in 5 seconds', async () => {
    const azure = await rig({ throttle: true });
    const query = () => azure.graph('resources');
    const headers = { 'x-ms-user-quota-remaining': '0', 'x-ms-user-quota-resets-after': '00:00:05' };
    expect(await untilThrottled(query)).toMatchObject({ passed: 15, code: 'RateLimiting', headers });
    azure.clock.advance(5000);
    expect((await untilThrottled(query)).passed).toBe(15);
  });

  it("can add a provider's own limit", async () => {
    const azure = await rig({ resources, throttle: { provider: { requests: 120, window: 60_000 } } });
    const outcome = { passed: 120, code: 'ResourceRequestsThrottled', headers: { 'retry-after': '60' } };
    expect(await untilThrottled(() => azure.send('GET', OLD))).toMatchObject(outcome);
  });
});
