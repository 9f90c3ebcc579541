import { expect, it } from 'vitest';
import { untilAnswered } from '../../src/deploy/session.js';

const reads = [{ what: 'object', id: '/x' }];
const countingTenant = () => ({
  live: 0,
  async read() {
    return ++this.live;
  },
});

it('runs a stage again until it lacks nothing', async () => {
  const stage = (live) => ({ reads: live < 3 ? reads : [] });
  expect(await untilAnswered(countingTenant(), stage)).toEqual({ reads: [], live: 3 });
});

it('gives up on a stage that never stops asking', async () => {
  await expect(untilAnswered(countingTenant(), () => ({ reads }))).rejects.toMatchObject({ code: 'read-failed' });
});
