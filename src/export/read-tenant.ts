// Reads everything at and below a root, whoever owns it, and what that depends on.

import type { TenantReader } from '../azure/index.js';
import { untilAnswered } from '../deploy/session.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { isBuiltIn, nameOf, POLICY_KINDS, scopeOf } from '../model/ids.js';
import { principalOf, userIdentityOf } from '../model/kinds/assignment.js';
import { isAssignment, type PolicyObject } from '../model/kinds/index.js';
import {
  enrollmentReads,
  type FailedRead,
  isAnswered,
  isDenied,
  type Live,
  type Read,
  readKey,
  referenceReads,
} from '../model/live.js';
import { ImpliedRoles } from './environment.js';
import { readsForSnapshot } from './snapshot.js';

export interface ImportSource {
  readonly tenant: TenantReader;
  readonly root: string;
  readonly diagnostics: Diagnostics;
  /** Ends the command if the diagnostics hold an error. */
  haltOnFailure(): void;
}

/** Also reads what a snapshot needs, if one is wanted. `targets` are then the scopes at which identities need roles. */
export async function readForImport(source: ImportSource, withSnapshot: boolean) {
  const { tenant, root } = source;
  const { objects, tree } = await readPolicyObjects(source);
  const all = [...objects.values()].filter(({ id }) => tree.contains(root, scopeOf(id)));
  const held = await readGrants(source, all);
  if (!withSnapshot) return { all, live: held, targets: [] };
  const targets = new ImpliedRoles(all, held, root).scopes;
  return { all, live: await tenant.read(readsForSnapshot(held, root, targets)), targets };
}

/** A list that fails ends the command, since a project with holes in it would look whole. */
async function readPolicyObjects(source: ImportSource): Promise<Live> {
  const { tenant, root } = source;
  const { tree } = tenant.live;
  const homes = [root, ...tree.descendants(root).flatMap(({ id, disabled }) => (disabled ? [] : id))];
  const lists: Read[] = [
    ...homes.flatMap((id) => (['definition', 'set'] as const).map((kind) => ({ what: 'list', kind, id }) as const)),
    { what: 'assignmentsBeneath', id: root },
    { what: 'exemptionsBeneath', id: root },
  ];
  await readOrFail(source, lists);
  // No right above the root is needed, but what can be seen there decides which names are free to use.
  const above = tree.nodes.filter(({ id }) => !tree.contains(root, id));
  const read = (reads: readonly Read[]): Promise<Live> => readOrFail(source, reads, isDenied);
  const kinds = POLICY_KINDS.filter((kind) => kind !== 'enrollment');
  await read(above.flatMap(({ id }) => kinds.map((kind) => ({ what: 'list', kind, id }) as const)));
  await readOrFail(
    source,
    enrollmentReads(tenant.live, root),
    (failure, { what }) => what === 'list' && isDenied(failure),
  );
  return readDependencies(source, (live) => [...live.objects.values()]);
}

export async function readDependencies(
  source: ImportSource,
  objectsIn: (live: Live) => readonly PolicyObject[],
): Promise<Live> {
  const lacking = (live: Live) => {
    const dependencies = objectsIn(live).flatMap((object) => dependenciesOf(object, live));
    return { reads: dependencies.filter((each) => !isAnswered(each, live)) };
  };
  return (await untilAnswered(source.tenant, lacking, (reads) => readOrFail(source, reads, isDenied))).live;
}

/** Resource Graph finds grants anywhere but lags, so the scopes where they are expected are listed as well. */
export function readGrants(source: ImportSource, objects: readonly PolicyObject[]): Promise<Live> {
  const { tenant, root } = source;
  const holders = objects.filter(isAssignment).filter((each) => principalOf(each));
  const scopes = [...new ImpliedRoles(objects, tenant.live, root).scopes, ...holders.map(({ id }) => scopeOf(id))];
  const reads: Read[] = [
    ...scopes.map((id) => ({ what: 'grantsAt', id }) as const),
    ...holders.map((holder) => ({ what: 'grantsTo', id: principalOf(holder) ?? '' }) as const),
  ];
  // A role that is not seen would be missing from the files. Only a target outside the root may be out of sight.
  const isOutside = ({ what, id }: Read): boolean => what === 'grantsAt' && !tenant.live.tree.contains(root, id);
  return readOrFail(source, reads, (failure, read) => isDenied(failure) && isOutside(read));
}

export async function readOrFail(
  { tenant, diagnostics, haltOnFailure }: ImportSource,
  reads: readonly Read[],
  isTolerated: (failure: FailedRead, read: Read) => boolean = () => false,
): Promise<Live> {
  const live = await tenant.read(reads);
  for (const read of reads) {
    const outcome = live.outcomes.get(readKey(read));
    if (outcome?.status !== 'failed' || isTolerated(outcome, read)) continue;
    const message = `Could not read all of ${read.id}: ${outcome.code}: ${outcome.message}`;
    const remedy = isDenied(outcome) ? 'Give this principal the Reader role at the root.' : 'Run the command again.';
    diagnostics.error(undefined, 'read-failed', message, remedy);
  }
  haltOnFailure();
  return live;
}

/** Those of an assignment include its identity, and the members of a built-in set once that has been read. */
function dependenciesOf(object: PolicyObject, live: Live): Read[] {
  if (!isAssignment(object)) return referenceReads(object);
  const { policyDefinitionId } = object.properties;
  const sets = isBuiltIn(policyDefinitionId) ? live.builtIns.bodies('set', nameOf(policyDefinitionId)) : [];
  const identity = userIdentityOf(object);
  return [
    ...[object, ...sets].flatMap(referenceReads),
    ...(identity ? [{ what: 'resource', id: identity } as const] : []),
  ];
}
