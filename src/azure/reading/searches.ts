// The questions that only Resource Graph can answer for a whole tenant.

import { addTo } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { type JsonObject, sameText } from '../../model/json.js';
import { userIdentityOf } from '../../model/kinds/assignment.js';
import { referencesOf, STAMP_KEY } from '../../model/kinds/index.js';
import type { ReadOutcome } from '../../model/live.js';
import { claimOf, grantMadeFor, type Stamp } from '../../model/stamp.js';
import type { StoredObject } from '../bodies.js';
import { textAt } from '../errors.js';
import { queryGraph } from '../graph.js';
import * as queries from '../queries.js';
import type { Confirmation, Lead } from './confirmation.js';
import { failureOf, whole } from './outcomes.js';
import type { Survey } from './survey.js';

export interface Search {
  readonly survey: Survey;
  readonly confirmation: Confirmation;
  /** Settles when the lists of the same batch are in, which bear out most rows for free. */
  readonly listsIn: Promise<unknown>;
}

function leadFrom(row: JsonObject, matches: Lead['matches']): Lead {
  return { id: textAt(row, 'id') ?? '', matches };
}

/** For each sort of read: its queries, and what an object that they find would point at. */
const RELATIONS = {
  referrers: [queries.referrers, (object) => (object.kind === 'grant' ? [] : referencesOf(object))],
  exemptionsOn: [queries.exemptionsOn, (object) => (object.kind === 'grant' ? [] : referencesOf(object))],
  identityUsers: [queries.identityUsers, (object) => [(object.kind === 'assignment' && userIdentityOf(object)) || '']],
  grantsTo: [queries.grantsTo, (object) => (object.kind === 'grant' ? [object.principalId] : [])],
} satisfies Record<string, [(ids: readonly string[]) => string[], (object: StoredObject) => readonly string[]]>;

/** Runs queries and confirms the leads that `leadIn` finds in their rows. */
async function pursue(search: Search, texts: readonly string[], leadIn: (row: JsonObject) => Lead | undefined) {
  const { azure, signal } = search.survey;
  try {
    const answers = Promise.all(texts.map((text) => queryGraph(azure, text, { signal })));
    const [rows] = await Promise.all([answers, search.listsIn]);
    return await search.confirmation.follow(rows.flat().flatMap((row) => leadIn(row) ?? []));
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
  const outcome = await pursue(search, queriesFor(ids), (row) => {
    const lead = leadFrom(row, matches);
    if (search.survey.isExcluded(scopeOf(lead.id))) excluded.push(lead.id);
    return lead;
  });
  return what === 'referrers' ? whole([outcome, await noteExcludedReferrers(search, excluded, ids)]) : outcome;
}

/** They are not read, and yet Azure will not delete what they refer to. */
function noteExcludedReferrers(
  search: Search,
  referrers: readonly string[],
  policyIds: readonly string[],
): Promise<ReadOutcome> {
  return pursue(search, queries.referencesOf(referrers), (row) => {
    const references = `"${textAt(row, 'policy')}" ${textAt(row, 'members')}`.toLowerCase();
    for (const key of policyIds.map(idKey).filter((each) => references.includes(`"${each}"`))) {
      addTo(search.survey.excludedReferrers, key, textAt(row, 'id') ?? '');
    }
    return undefined;
  });
}

export async function findOurs(search: Search): Promise<ReadOutcome> {
  const { ownership, tree } = search.survey;
  const isUnderRoot = (row: JsonObject) => tree.contains(ownership.root, scopeOf(textAt(row, 'id') ?? ''));
  const isOurGrant = (held: StoredObject) => held.kind === 'grant' && grantMadeFor(held, ownership) !== undefined;
  const witnessed = new Set<string>();
  const noted = (lead: Lead): Lead => {
    witnessed.add(idKey(lead.id));
    return lead;
  };
  const [objects, grants, unmarked, former] = await Promise.all([
    pursue(search, [queries.ourObjects(ownership)], (row) =>
      // EPAC's mark is the same in every environment, so only the root tells them apart.
      ownership.epac && !isUnderRoot(row) ? undefined : noted(leadFrom(row, (held) => isSameWrite(held, row))),
    ),
    pursue(search, [queries.ourGrants(ownership)], (row) => noted(leadFrom(row, isOurGrant))),
    pursue(search, ownership.seeksUnmarked ? [queries.unmarkedObjects()] : [], (row) =>
      isUnderRoot(row) ? leadFrom(row, () => true) : undefined,
    ),
    pursue(search, queries.formerlyOwned(ownership), (row) => {
      const [owner, environment] = [textAt(row, 'owner'), textAt(row, 'environment')];
      const isListed = owner === undefined || ownership.adoptFrom.includes(`${owner}/${environment}`);
      return isListed && isUnderRoot(row) ? leadFrom(row, () => true) : undefined;
    }),
    search.listsIn,
  ]);
  search.confirmation.watchFor((held) => {
    if ((held.kind === 'grant' ? grants : objects).status === 'failed' || witnessed.has(idKey(held.id))) return false;
    return held.kind === 'grant' ? isOurGrant(held) : claimOf(held, ownership) === 'ours';
  });
  await search.confirmation.reconcile(true);
  return objects.status === 'failed' ? objects : whole([grants, unmarked, former, await findOthersExemptions(search)]);
}

/** Whether a listed body and a row of Resource Graph come from the same write, as far as a plan can care. */
function isSameWrite(held: StoredObject, row: JsonObject): boolean {
  if (held.kind === 'grant') return false;
  // Not `stampOf`: a copy of one of ours has its row too.
  const { hash, staged = false } = (held.properties.metadata?.[STAMP_KEY] ?? {}) as Partial<Stamp>;
  const principal = held.kind === 'assignment' ? held.identity?.principalId : undefined;
  const isStaged = sameText(textAt(row, 'staged'), 'true');
  return (
    hash === textAt(row, 'stampHash') &&
    staged === isStaged &&
    sameText(principal ?? '', textAt(row, 'principal') ?? '')
  );
}

function findOthersExemptions(search: Search): Promise<ReadOutcome> {
  const { findings, ownership } = search.survey;
  const assignments = [...findings.objects.values()].filter((object) => object.kind === 'assignment');
  const keys = new Set(
    assignments.filter((object) => claimOf(object, ownership) === 'ours').map(({ id }) => idKey(id)),
  );
  const matches = (held: StoredObject) =>
    held.kind === 'exemption' && keys.has(idKey(held.properties.policyAssignmentId));
  return pursue(search, keys.size === 0 ? [] : [queries.othersExemptions(ownership, [...keys])], (row) =>
    keys.has(idKey(textAt(row, 'assignmentId') ?? '')) ? leadFrom(row, matches) : undefined,
  );
}
