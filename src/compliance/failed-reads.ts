// A read that failed must fail the command, unless the run was never meant to see what it asked for.
import { AzureError, isGone } from '../azure/index.js';
import { uniqueBy } from '../model/collections.js';
import { parseObjectId, sameId, subscriptionOf } from '../model/ids.js';
import { type FailedRead, isDenied, type Live, type Read, readKey } from '../model/live.js';
import type { Site } from './site.js';

export function failedRead({ code, message }: Pick<FailedRead, 'code' | 'message'>): FailedRead {
  return { status: 'failed', code, message };
}

/** Why the run need not see a scope that it failed to read. Undefined if it must. */
export function excuseFor({ tenant, root, isExcluded }: Site, id: string, failure: FailedRead) {
  const { tree } = tenant.live;
  const scope = parseObjectId(id)?.scope ?? id;
  if (!scope.startsWith('/')) return undefined;
  if (isExcluded(scope)) return 'excluded';
  if (tree.node(subscriptionOf(scope) ?? scope)?.disabled) return 'disabled';
  return isDenied(failure) && !sameId(scope, root) && tree.contains(scope, root) ? 'above-root' : undefined;
}

export function reportFailure({ report }: Pick<Site, 'report'>, what: string, failure: FailedRead): void {
  report({
    severity: 'error',
    code: 'read-failed',
    message: `Could not read ${what}: ${failure.code}: ${failure.message}`,
    remedy: isDenied(failure) ? 'Give this principal the Reader role there.' : 'Run the command again.',
  });
}

/** Makes the reads, and reports each that fails without an excuse. The command goes on with the rest. */
export async function readOrReport(site: Site, reads: readonly Read[]): Promise<Live> {
  const live = reads.length > 0 ? await site.tenant.read(reads) : site.tenant.live;
  for (const read of uniqueBy(reads, readKey)) {
    const outcome = live.outcomes.get(readKey(read));
    if (outcome?.status === 'failed' && !excuseFor(site, read.id, outcome))
      reportFailure(site, describe(read), outcome);
  }
  return live;
}

/** The same for a request of its own. Undefined if that failed, or if what it asked for is gone. */
export async function unlessFailed<T>(site: Site, what: string, scope: string, reading: Promise<T>) {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    const failure = failedRead(error);
    const isAnswer = isGone(error) && !site.tenant.live.tree.node(scope);
    if (!isAnswer && !excuseFor(site, scope, failure)) reportFailure(site, what, failure);
    return undefined;
  }
}

function describe(read: Read): string {
  switch (read.what) {
    case 'list':
      return `the ${read.kind}s at ${read.id}`;
    case 'assignmentsBeneath':
      return `all the assignments under ${read.id}`;
    case 'exemptionsBeneath':
      return `all the exemptions under ${read.id}`;
    case 'grantsAt':
      return `the role assignments at ${read.id}`;
    case 'grantsTo':
      return "the identities' role assignments";
    case 'ours':
      return "this project's objects from Resource Graph";
    case 'regions':
      return 'the regions';
    default:
      return read.id;
  }
}
