// The questions that only Resource Graph can answer for a whole tenant.

import { addTo } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { type JsonObject, sameText } from '../../model/json.js';
import { userIdentityOf } from '../../model/kinds/assignment.js';
import { isAssignment, isExemption, isGrant, referencesOf, STAMP_KEY } from '../../model/kinds/index.js';
import type { ReadOutcome } from '../../model/live.js';
import { claimOf, grantMadeFor, type Stamp } from '../../model/stamp.js';
import type { StoredObject } from '../bodies.js';
import { failureOf, textAt, whole } from '../errors.js';
import { queryGraph } from '../graph.js';
import * as queries from '../queries.js';
import type { Candidate, Confirmation } from './confirmation.js';
import type { ReadContext } from './context.js';

export interface Search {
  readonly context: ReadContext;
  readonly confirmation: Confirmation;
  /** Settles when the lists of the same batch are in, which confirm most rows for free. */
  readonly listsIn: Promise<unknown>;
}

function candidateFrom(row: JsonObject, matches: Candidate['matches']): Candidate {
  return { id: textAt(row, 'id') ?? '', matches };
}

/** For each sort of read: its queries, and what an object that they find would point at. */
const RELATIONS = {
  referrers: [queries.referrers, (object) => (isGrant(object) ? [] : referencesOf(object))],
  exemptionsOn: [queries.exemptionsOn, (object) => (isGrant(object) ? [] : referencesOf(object))],
  identityUsers: [queries.identityUsers, (object) => [(isAssignment(object) && userIdentityOf(object)) || '']],
  grantsTo: [queries.grantsTo, (object) => (isGrant(object) ? [object.principalId] : [])],
} satisfies Record<string, [(ids: readonly string[]) => string[], (object: StoredObject) => readonly string[]]>;

/** Runs queries and confirms the candidates that `candidateIn` finds in their rows. */
async function runSearch(
  search: Search,
  texts: readonly string[],
  candidateIn: (row: JsonObject) => Candidate | undefined,
) {
  const { azure, signal } = search.context;
  try {
    const answers = Promise.all(texts.map((text) => queryGraph(azure, text, { signal })));
    const [rows] = await Promise.all([answers, search.listsIn]);
    return await search.confirmation.follow(rows.flat().flatMap((row) => candidateIn(row) ?? []));
  } catch (error) {
    return failureOf(error);
  }
}

export async function findRelated(
  search: Search,
  what: keyof typeof RELATIONS,
  ids: readonly string[],
): Promise<ReadOutcome> {
  const [queriesFor, targetsOf] = RELATIONS[what];
  const keys = new Set(ids.map(idKey));
  const matches = (held: StoredObject) => targetsOf(held).some((target) => keys.has(idKey(target)));
  const excluded: string[] = [];
  const outcome = await runSearch(search, queriesFor(ids), (row) => {
    const candidate = candidateFrom(row, matches);
    if (search.context.isExcluded(scopeOf(candidate.id))) excluded.push(candidate.id);
    return candidate;
  });
  return what === 'referrers' ? whole([outcome, await noteExcludedReferrers(search, excluded, ids)]) : outcome;
}

/** They are not read, and yet Azure will not delete what they refer to. */
function noteExcludedReferrers(
  search: Search,
  referrers: readonly string[],
  policyIds: readonly string[],
): Promise<ReadOutcome> {
  return runSearch(search, queries.referencesOf(referrers), (row) => {
    const references = `"${textAt(row, 'policy')}" ${textAt(row, 'members')}`.toLowerCase();
    for (const key of policyIds.map(idKey).filter((each) => references.includes(`"${each}"`))) {
      addTo(search.context.excludedReferrers, key, textAt(row, 'id') ?? '');
    }
    return undefined;
  });
}

export async function findOurs(search: Search): Promise<ReadOutcome> {
  const { ownership, tree } = search.context;
  const isUnderRoot = (row: JsonObject) => tree.contains(ownership.root, scopeOf(textAt(row, 'id') ?? ''));
  const isOurGrant = (held: StoredObject) => isGrant(held) && grantMadeFor(held, ownership) !== undefined;
  const inGraph = new Set<string>();
  const noted = (candidate: Candidate): Candidate => {
    inGraph.add(idKey(candidate.id));
    return candidate;
  };
  const [objects, grants, unmarked, former] = await Promise.all([
    runSearch(search, [queries.ourObjects(ownership)], (row) =>
      // EPAC's mark is the same in every environment, so only the root tells them apart.
      ownership.epac && !isUnderRoot(row)
        ? undefined
        : noted({
            ...candidateFrom(row, (held) => isSameWrite(held, row) && !isBehind(held, row)),
            isBehind: (held) => isBehind(held, row),
          }),
    ),
    runSearch(search, [queries.ourGrants(ownership)], (row) => noted(candidateFrom(row, isOurGrant))),
    runSearch(search, ownership.seeksUnmarked ? [queries.unmarkedObjects()] : [], (row) =>
      isUnderRoot(row) ? candidateFrom(row, () => true) : undefined,
    ),
    runSearch(search, queries.formerlyOwned(ownership), (row) => {
      const [owner, environment] = [textAt(row, 'owner'), textAt(row, 'environment')];
      const isListed = owner === undefined || ownership.adoptFrom.includes(`${owner}/${environment}`);
      return isListed && isUnderRoot(row) ? candidateFrom(row, () => true) : undefined;
    }),
    search.listsIn,
  ]);
  search.confirmation.watchFor((held) => {
    if ((isGrant(held) ? grants : objects).status === 'failed' || inGraph.has(idKey(held.id))) return false;
    return isGrant(held) ? isOurGrant(held) : claimOf(held, ownership) === 'ours';
  });
  await search.confirmation.reconcile(true);
  return objects.status === 'failed' ? objects : whole([grants, unmarked, former, await findOthersExemptions(search)]);
}

/** Whether a listed body and a row of Resource Graph come from the same write, as far as a plan can care. */
function isSameWrite(held: StoredObject, row: JsonObject): boolean {
  if (isGrant(held)) return false;
  // Not `stampOf`: a copy of one of ours has its row too.
  const { hash, staged = false } = (held.properties.metadata?.[STAMP_KEY] ?? {}) as Partial<Stamp>;
  const principal = isAssignment(held) ? held.identity?.principalId : undefined;
  const isStaged = sameText(textAt(row, 'staged'), 'true');
  return (
    hash === textAt(row, 'stampHash') &&
    staged === isStaged &&
    sameText(principal ?? '', textAt(row, 'principal') ?? '')
  );
}

/** Resource Graph lags, but never shows a write that has not been made. The two may round one instant apart. */
function isBehind(held: StoredObject, row: JsonObject): boolean {
  const { createdOn, updatedOn } = ('properties' in held && held.properties.metadata) || {};
  return Date.parse(textAt(row, 'updatedOn') ?? '') - Date.parse(String(updatedOn ?? createdOn)) > 1000;
}

function findOthersExemptions(search: Search): Promise<ReadOutcome> {
  const { cache, ownership } = search.context;
  const assignments = [...cache.objects.values()].filter(isAssignment);
  const keys = new Set(
    assignments.filter((object) => claimOf(object, ownership) === 'ours').map(({ id }) => idKey(id)),
  );
  const matches = (held: StoredObject) => isExemption(held) && keys.has(idKey(held.properties.policyAssignmentId));
  return runSearch(search, keys.size === 0 ? [] : [queries.othersExemptions(ownership, [...keys])], (row) =>
    keys.has(idKey(textAt(row, 'assignmentId') ?? '')) ? candidateFrom(row, matches) : undefined,
  );
}
