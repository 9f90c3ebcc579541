// A pure stage cannot read the tenant. It returns the reads that it lacks, and is run again once they are answered.

import type { TenantReader } from '../azure/index.js';
import { EdictError } from '../model/diagnostics.js';
import { type Live, type Read, readKey } from '../model/live.js';

/** Each round follows one more reference, and a real tenant needs about ten. */
const MAX_READ_ROUNDS = 100;

/** Gives the stage's first result that lacks nothing, with the live state that it came from. `read` may wrap the tenant's own. */
export async function untilAnswered<Result extends { readonly reads: readonly Read[] }>(
  tenant: Pick<TenantReader, 'live' | 'read'>,
  stage: (live: Live) => Result | Promise<Result>,
  read: (reads: readonly Read[]) => Promise<unknown> = (reads) => tenant.read(reads),
): Promise<Result & { readonly live: Live }> {
  for (let round = 0; ; round++) {
    const result = await stage(tenant.live);
    const [first] = result.reads;
    if (first === undefined) return { ...result, live: tenant.live };
    if (round === MAX_READ_ROUNDS) {
      const message = `After ${MAX_READ_ROUNDS} rounds of reading, more is still needed, such as: ${readKey(first)}`;
      throw new EdictError('read-failed', message, {
        remedy: 'Run the command again. If this lasts, please report it.',
      });
    }
    await read(result.reads);
  }
}
