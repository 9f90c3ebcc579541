// Reading for a command that reports. A read that failed must fail the command, unless the run was never meant to see
// what it asked for.

import { AzureError, isGone, type TenantReader } from '../azure/index.js';
import { untilAnswered } from '../deploy/session.js';
import { assignedVersions } from '../effective/regions.js';
import { uniqueBy } from '../model/collections.js';
import { idKey, parseObjectId, sameId, subscriptionOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import {
  type FailedRead,
  isAnswered,
  isDenied,
  type Live,
  policyLookupOf,
  type Read,
  readKey,
  referenceReads,
} from '../model/live.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import type { ComplianceSession } from './session.js';

export function failedRead({ code, message }: Pick<FailedRead, 'code' | 'message'>): FailedRead {
  return { status: 'failed', code, message };
}

/** Why the run need not see a scope that it failed to read. Undefined if it must. */
export function excuseFor({ tenant, root, isExcluded }: ComplianceSession, id: string, failure: FailedRead) {
  const { tree } = tenant.live;
  const scope = parseObjectId(id)?.scope ?? id;
  if (!scope.startsWith('/')) return undefined;
  if (isExcluded(scope)) return 'excluded';
  if (tree.node(subscriptionOf(scope) ?? scope)?.disabled) return 'disabled';
  return isDenied(failure) && !sameId(scope, root) && tree.contains(scope, root) ? 'above-root' : undefined;
}

export function reportFailure({ diagnostics }: ComplianceSession, what: string, failure: FailedRead): void {
  const message = `Could not read ${what}: ${failure.code}: ${failure.message}`;
  const remedy = isDenied(failure) ? 'Give this principal the Reader role there.' : 'Run the command again.';
  diagnostics.error(undefined, 'read-failed', message, remedy);
}

/** Makes the reads, and reports each that fails without an excuse. The command goes on with the rest. */
export async function readOrReport(session: ComplianceSession, reads: readonly Read[]): Promise<Live> {
  const live = reads.length > 0 ? await session.tenant.read(reads) : session.tenant.live;
  for (const read of uniqueBy(reads, readKey)) {
    const outcome = live.outcomes.get(readKey(read));
    if (outcome?.status === 'failed' && !excuseFor(session, read.id, outcome))
      reportFailure(session, describe(read), outcome);
  }
  return live;
}

/** The same for a request of its own. Undefined if that failed, or if what it asked for is gone. */
export async function unlessFailed<T>(session: ComplianceSession, what: string, scope: string, reading: Promise<T>) {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    const failure = failedRead(error);
    const isAnswer = isGone(error) && !session.tenant.live.tree.node(scope);
    if (!isAnswer && !excuseFor(session, scope, failure)) reportFailure(session, what, failure);
    return undefined;
  }
}

/** Reads every version that these assignments apply, with its members. With `afresh`, even what was read before. */
export async function readPolicies(
  tenant: TenantReader,
  assignments: readonly Assignment[],
  { afresh = false } = {},
): Promise<PolicyLookup> {
  const assigning = assignments.filter(({ properties }) => properties.policyDefinitionId !== '');
  const asked = new Set<string>();
  const lacking = (objects: readonly PolicyObject[], live: Live): Read[] => {
    const reads = uniqueBy(objects.flatMap(referenceReads), readKey).filter(
      (read) => !asked.has(readKey(read)) && ((afresh && read.what === 'object') || !isAnswered(read, live)),
    );
    for (const read of reads) asked.add(readKey(read));
    return reads;
  };
  const { findPolicy } = await untilAnswered(tenant, (live) => {
    const findPolicy = policyLookupOf(live);
    const reads = lacking(assigning, live);
    if (reads.length > 0) return { findPolicy, reads };
    const policies = assigning
      .flatMap((each) => assignedVersions(each, findPolicy))
      .flatMap((each) => each?.policy ?? []);
    return { findPolicy, reads: lacking([...new Set(policies)], live) };
  });
  return findPolicy;
}

/** Whether Azure has answered this read by saying that there is no such thing. */
export function isAbsent({ outcomes }: Live, read: Read): boolean {
  return outcomes.get(readKey(read))?.status === 'absent';
}

/** Why a policy that the lookup lacks could not be read. Undefined if Azure says that there is none. */
export function whyUnread({ outcomes }: Live, id: string): FailedRead | undefined {
  const failure = [...outcomes].find(([key, { status }]) => status === 'failed' && key.endsWith(` ${idKey(id)}`))?.[1];
  return failure?.status === 'failed' ? failure : undefined;
}

function describe(read: Read): string {
  switch (read.what) {
    case 'list':
      return `the ${read.kind}s at ${read.id}`;
    case 'assignmentsBeneath':
      return `all the assignments under ${read.id}`;
    case 'exemptionsBeneath':
      return `all the exemptions under ${read.id}`;
    case 'enrollmentsBeneath':
      return `all the enrollments under ${read.id}`;
    case 'grantsAt':
      return `the role assignments at ${read.id}`;
    case 'grantsEverywhere':
      return 'the role assignments';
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
