// The live assignments that `remediate` is asked about.
import { readOrReport } from '../../compliance/failed-reads.js';
import { assignmentsAmong } from '../../compliance/policies.js';
import type { Site } from '../../compliance/site.js';
import type { Desired } from '../../model/desired.js';
import { idKey, isNamed, nameOf, parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import type { Read } from '../../model/live.js';
import { claimOf, stampOf } from '../../model/stamp.js';
import { undeployed, unknownAssignment } from './assignment-names.js';

/** With no names, all that the project has deployed. */
export function findAssignments(site: Site, desired: Desired, names: readonly string[] = []): Promise<Assignment[]> {
  return names.length > 0 ? named(site, desired, names) : declared(site, desired);
}

/** A stale list may lack an assignment that was only just written, so one that seems missing is asked for by ID. */
async function readDeclared(site: Site, desired: Desired, others: readonly string[] = []): Promise<Assignment[]> {
  const ids = [...assignmentsAmong(desired.objects.map(({ object }) => object)).map(({ id }) => id), ...others];
  const unseen = ids.filter((id) => !site.tenant.live.objects.has(idKey(id)));
  const { objects } = await readOrReport(
    site,
    unseen.map((id): Read => ({ what: 'object', id })),
  );
  return assignmentsAmong([...new Set(ids.map(idKey))].flatMap((key) => objects.get(key) ?? []));
}

async function declared(site: Site, desired: Desired): Promise<Assignment[]> {
  const ours = (await readDeclared(site, desired)).filter((each) => claimOf(each, desired.ownership) === 'ours');
  undeployed(desired, new Map(ours.map((each) => [idKey(each.id), each])), 'warning').forEach(site.report);
  return ours;
}

async function named(site: Site, desired: Desired, names: readonly string[]): Promise<Assignment[]> {
  const { tenant, report } = site;
  const ids = names.filter((name) => parseObjectId(name)?.kind === 'assignment');
  const isOurs = (each: Assignment): boolean => claimOf(each, desired.ownership) === 'ours';
  const candidates = (await readDeclared(site, desired, ids)).filter(
    (each) => isOurs(each) || ids.some((id) => sameId(id, each.id)),
  );
  const chosen = candidates.filter(({ id }) => names.some((name) => isNamed(id, name)));
  for (const name of names.filter((each) => !candidates.some(({ id }) => isNamed(id, each)))) {
    const others = assignmentsAmong(tenant.live.objects.values()).filter(({ id }) => isNamed(id, name));
    const [message, remedy] = [
      `The assignment "${name}" is not this project's.`,
      `To remediate it all the same, give its full ID: ${others[0]?.id}`,
    ];
    // Those that the files have dropped are chosen, to be refused as such.
    if (others.some(isOurs)) chosen.push(...others.filter(isOurs));
    else if (others.length > 0) report({ severity: 'error', code: 'not-ours', message, remedy });
    else report(unknownAssignment(name, candidates, desired));
  }
  const isStaged = (each: Assignment): boolean => stampOf(each)?.staged === true;
  for (const { id } of chosen.filter(isStaged)) {
    const message = `The assignment "${nameOf(id)}" at ${scopeOf(id)} is still without its exemptions, as an apply did not finish.`;
    report({ severity: 'error', code: 'unfinished-run', message, remedy: 'Run `edict apply` first.' });
  }
  return chosen.filter((each) => !isStaged(each));
}
