// Reads everything at and below a root, whoever owns it, and what that depends on.

import type { TenantReader } from '../../azure/index.js';
import { ImpliedRoles } from '../../export/implied-roles.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isBuiltIn, nameOf, POLICY_KINDS, scopeOf } from '../../model/ids.js';
import { principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import {
  type FailedRead,
  isAnswered,
  isDenied,
  type Live,
  type Read,
  readKey,
  referenceReads,
} from '../../model/live.js';
import { haltOnFailure } from '../outcome.js';

/** A list that fails ends the command, since a project with holes in it would look whole. */
export async function readPolicyObjects(tenant: TenantReader, root: string, diagnostics: Diagnostics): Promise<Live> {
  const { tree } = tenant.live;
  const homes = [root, ...tree.descendants(root).flatMap(({ id, disabled }) => (disabled ? [] : id))];
  const lists: Read[] = [
    ...homes.flatMap((id) => (['definition', 'set'] as const).map((kind) => ({ what: 'list', kind, id }) as const)),
    { what: 'assignmentsBeneath', id: root },
    { what: 'exemptionsBeneath', id: root },
  ];
  await readOrHalt(tenant, lists, diagnostics);
  // No right above the root is needed, but what can be seen there decides which names are free to use.
  const above = tree.nodes.filter(({ id }) => !tree.contains(root, id));
  let reads: Read[] = above.flatMap(({ id }) => POLICY_KINDS.map((kind) => ({ what: 'list', kind, id }) as const));
  do {
    const live = await readOrHalt(tenant, reads, diagnostics, isDenied);
    reads = [...live.objects.values()]
      .flatMap((object) => dependenciesOf(object, live))
      .filter((read) => !isAnswered(read, live));
  } while (reads.length > 0);
  return tenant.live;
}

/** Resource Graph finds grants anywhere but lags, so the scopes where they are expected are listed as well. */
export function readGrants(
  tenant: TenantReader,
  objects: readonly PolicyObject[],
  root: string,
  diagnostics: Diagnostics,
): Promise<Live> {
  const holders = objects.filter((object) => object.kind === 'assignment').filter((each) => principalOf(each));
  const scopes = [...new ImpliedRoles(objects, tenant.live, root).scopes, ...holders.map(({ id }) => scopeOf(id))];
  const reads: Read[] = [
    ...scopes.map((id) => ({ what: 'grantsAt', id }) as const),
    ...holders.map((holder) => ({ what: 'grantsTo', id: principalOf(holder) ?? '' }) as const),
  ];
  // A role that is not seen would be missing from the files. Only a target outside the root may be out of sight.
  const isOutside = ({ what, id }: Read): boolean => what === 'grantsAt' && !tenant.live.tree.contains(root, id);
  return readOrHalt(tenant, reads, diagnostics, (failure, read) => isDenied(failure) && isOutside(read));
}

async function readOrHalt(
  tenant: TenantReader,
  reads: readonly Read[],
  diagnostics: Diagnostics,
  isBearable: (failure: FailedRead, read: Read) => boolean = () => false,
): Promise<Live> {
  const live = await tenant.read(reads);
  for (const read of reads) {
    const outcome = live.outcomes.get(readKey(read));
    if (outcome?.status !== 'failed' || isBearable(outcome, read)) continue;
    diagnostics.push({
      severity: 'error',
      code: 'read-failed',
      message: `Could not read all of ${read.id}: ${outcome.code}: ${outcome.message}`,
      remedy: isDenied(outcome) ? 'Give this principal the Reader role at the root.' : 'Run the command again.',
    });
  }
  haltOnFailure(diagnostics);
  return live;
}

/** Those of an assignment include its identity, and the members of a built-in set once that has been read. */
function dependenciesOf(object: PolicyObject, live: Live): Read[] {
  if (object.kind !== 'assignment') return referenceReads(object);
  const { policyDefinitionId } = object.properties;
  const sets = isBuiltIn(policyDefinitionId) ? live.builtIns.bodies('set', nameOf(policyDefinitionId)) : [];
  const identity = userIdentityOf(object);
  return [
    ...[object, ...sets].flatMap(referenceReads),
    ...(identity ? [{ what: 'resource', id: identity } as const] : []),
  ];
}
