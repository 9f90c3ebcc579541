import { describe, expect, it } from 'vitest';
import { queryGraph } from '../../src/azure/index.js';
import { A, group, refusal, scripted, subscription } from './scripted.js';

const idAt = (scope, number) => `${scope}${A}/roleAssignments/e${number}`;
const deleteMany = (azure, scope, count, options) =>
  Promise.all(Array.from({ length: count }, (_, number) => azure.delete(idAt(scope, number), options)));
const done = (headers) => new Response(null, { status: 204, headers: { 'x-ms-request-id': '1', ...headers } });

/** An endpoint that judges each request half way through its latency. */
function limitedBy(judge, latency) {
  const counts = { refused: 0, inFlight: 0, mostInFlight: 0 };
  const answer = async (request, _, clock) => {
    counts.mostInFlight = Math.max(counts.mostInFlight, ++counts.inFlight);
    await clock.sleep(latency / 2);
    const response = judge(request, clock.now());
    if (response.status === 429) counts.refused++;
    await clock.sleep(latency / 2);
    counts.inFlight--;
    return response;
  };
  return { answer, counts };
}

function tokenBucket(capacity, perSecond, reports = true) {
  let [tokens, at] = [capacity, undefined];
  return (request, now) => {
    if (request.method === 'GET')
      return Response.json({}, { headers: { 'x-ms-ratelimit-remaining-tenant-reads': '249' } });
    tokens = Math.min(capacity, tokens + ((now - (at ?? now)) * perSecond) / 1000);
    at = now;
    if (tokens < 1) return refusal(429, 'Throttled', { 'retry-after': String(Math.ceil((1 - tokens) / perSecond)) });
    tokens--;
    return done(reports ? { 'x-ms-ratelimit-remaining-subscription-deletes': String(Math.floor(tokens)) } : {});
  };
}

describe('a token bucket', () => {
  it.each([
    ['the documented one', 200, 10, 100, true],
    ['the documented one, with no latency', 200, 10, 0, true],
    ['the documented one, with slow answers', 200, 10, 1000, true],
    ['one that sends no header', 200, 10, 100, false],
    ['a larger and faster one', 300, 25, 100, true],
    ['a slower one', 50, 2, 100, true],
    ['a much slower one', 20, 0.5, 100, true],
    ['a tiny one', 5, 5, 100, true],
    ['a tiny and slow one', 3, 1, 20, true],
  ])('%s is emptied near its limit with few refusals', async (_, capacity, perSecond, latency, reports) => {
    const { answer, counts } = limitedBy(tokenBucket(capacity, perSecond, reports), latency);
    const { azure, seen, elapsed } = await scripted(answer);
    await azure.send({ path: '/subscriptions', api: 'subscription' });
    await deleteMany(azure, subscription(1), 550);
    expect(counts.refused / seen.length).toBeLessThan(0.02);
    expect(elapsed() / 1000).toBeLessThan((1.2 * (550 - capacity)) / perSecond);
  });

  it('is used to its last token once it has been seen to refill as documented', async () => {
    const { answer, counts } = limitedBy(tokenBucket(200, 10), 100);
    const { azure, elapsed } = await scripted(answer);
    await azure.send({ path: '/subscriptions', api: 'subscription' });
    await deleteMany(azure, subscription(1), 500);
    expect([counts.refused, elapsed()]).toEqual([0, 30_300]);
  });

  it('is paced with few refusals when another client begins to share it', async () => {
    const bucket = tokenBucket(200, 10);
    let count = 0;
    const judge = (request, now) => {
      if (++count > 350 && count % 4 === 0) bucket(request, now);
      return bucket(request, now);
    };
    const { answer, counts } = limitedBy(judge, 100);
    const { azure, seen } = await scripted(answer);
    await azure.send({ path: '/subscriptions', api: 'subscription' });
    await deleteMany(azure, subscription(1), 1000);
    expect(counts.refused / seen.length).toBeLessThan(0.02);
  });

  it('does not stall another subscription', async () => {
    const judge = ({ url }, now) => (url.pathname.startsWith(subscription(1)) ? slow({}, now) : done());
    const slow = tokenBucket(10, 1);
    const { azure, elapsed } = await scripted(limitedBy(judge, 100).answer);
    const throttled = deleteMany(azure, subscription(1), 100, { priority: 5 });
    await deleteMany(azure, subscription(2), 100);
    expect(elapsed()).toBeLessThan(1000);
    await throttled;
  });
});

it('waits for nothing but a place in flight when no limit is reported', async () => {
  const { answer, counts } = limitedBy(() => done(), 100);
  const { azure, elapsed } = await scripted(answer);
  await deleteMany(azure, group('contoso'), 640);
  expect([counts.mostInFlight, elapsed()]).toEqual([64, 1000]);
});

it('R9: sends an urgent request ahead of a backlog, in its own bucket or another', async () => {
  const stop = new AbortController();
  const { azure, seen, clock } = await scripted(limitedBy(() => done(), 100).answer);
  const backlog = deleteMany(azure, subscription(1), 5000, { signal: stop.signal }).catch(() => {});
  await clock.sleep(150);
  const urgent = [idAt(subscription(2), 'first'), idAt(subscription(1), 'second')];
  await Promise.all([azure.delete(urgent[1], { priority: 1 }), azure.delete(urgent[0], { priority: 2 })]);
  expect(seen.slice(128, 130).map(({ url }) => url.pathname)).toEqual(urgent);
  stop.abort();
  await backlog;
});

it('lets what is in flight finish when interrupted, and abandons the queue', async () => {
  const stop = new AbortController();
  const { azure, seen, clock } = await scripted(limitedBy(() => done(), 100).answer);
  const deletes = Array.from({ length: 100 }, (_, n) =>
    azure.delete(idAt(subscription(1), n), { signal: stop.signal }),
  );
  const settled = Promise.allSettled(deletes);
  await clock.sleep(10);
  stop.abort();
  const statuses = (await settled).map(({ status }) => status);
  expect(statuses).toEqual([...Array(64).fill('fulfilled'), ...Array(36).fill('rejected')]);
  expect(seen).toHaveLength(64);
});

it("R10: slows every worker together under a provider's limit of 120 a minute", async () => {
  let [windowEnd, used] = [0, 0];
  const judge = (_, now) => {
    if (now >= windowEnd) [windowEnd, used] = [now + 60_000, 0];
    const wait = String(Math.ceil((windowEnd - now) / 1000));
    return ++used > 120 ? refusal(429, 'ResourceRequestsThrottled', { 'retry-after': wait }) : done();
  };
  const { answer, counts } = limitedBy(judge, 100);
  const { azure, elapsed } = await scripted(answer);
  await deleteMany(azure, group('contoso'), 700);
  expect(elapsed()).toBeLessThan(1.1 * 5 * 60_000);
  // The first minute's refusals cannot be foreseen.
  expect(counts.refused).toBeLessThanOrEqual(64 + 2 * 4);
});

it("keeps within Resource Graph's quota", async () => {
  let [windowEnd, used] = [0, 0];
  const judge = (_, now) => {
    if (now >= windowEnd) [windowEnd, used] = [now + 5000, 0];
    const seconds = Math.ceil((windowEnd - now) / 1000);
    if (++used > 15) return refusal(429, 'RateLimiting', { 'retry-after': String(seconds) });
    const headers = {
      'x-ms-user-quota-remaining': String(15 - used),
      'x-ms-user-quota-resets-after': `00:00:0${seconds}`,
    };
    return Response.json({ data: [] }, { headers });
  };
  const { answer, counts } = limitedBy(judge, 100);
  const { azure, elapsed } = await scripted(answer);
  await queryGraph(azure, 'resources');
  await Promise.all(Array.from({ length: 59 }, () => queryGraph(azure, 'resources')));
  expect(counts.refused).toBe(0);
  expect(elapsed()).toBeLessThan(18_000);
});
