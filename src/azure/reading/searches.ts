// The questions about a whole tenant. Resource Graph answers them, and lists do for the kinds that it lacks.

import { addTo } from '../../model/collections.js';
import { idKey, POLICY_KINDS, scopeOf } from '../../model/ids.js';
import { type JsonObject, sameText } from '../../model/json.js';
import { type Assignment, principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isDetached } from '../../model/kinds/enrollment.js';
import { isAssignment, isAttachment, isEnrollment, isGrant, referencesOf, STAMP_KEY } from '../../model/kinds/index.js';
import type { ReadOutcome } from '../../model/live.js';
import { claimOf, grantMadeFor, type Stamp } from '../../model/stamp.js';
import { isSuspension } from '../../model/suspension.js';
import type { StoredObject } from '../bodies.js';
import { FOUND, failureOf, textAt, whole } from '../errors.js';
import { isQueryRefused, queryGraph } from '../graph.js';
import { modifiedAt } from '../journal.js';
import * as queries from '../queries.js';
import type { Candidate, Confirmation } from './confirmation.js';
import type { ReadContext } from './context.js';
import { listDelegatedGrants, listEverywhere } from './lists.js';

export interface Search {
  readonly context: ReadContext;
  readonly confirmation: Confirmation;
  /** Settles when the lists of the same batch are in, which confirm most rows for free. */
  readonly listsIn: Promise<unknown>;
}

function candidateFrom(row: JsonObject, matches: Candidate['matches']): Candidate {
  return { id: textAt(row, 'id') ?? '', matches };
}

interface Relation {
  readonly queriesFor: (ids: readonly string[]) => string[];
  /** What an object that the queries find would point at. */
  readonly targetsOf: (object: StoredObject) => readonly string[];
}

const referencesIn = (object: StoredObject): readonly string[] => (isGrant(object) ? [] : referencesOf(object));

const RELATIONS = {
  referrers: { queriesFor: queries.referrers, targetsOf: referencesIn },
  attachmentsOn: { queriesFor: queries.attachmentsOn, targetsOf: referencesIn },
  identityUsers: {
    queriesFor: queries.identityUsers,
    targetsOf: (object) => [(isAssignment(object) && userIdentityOf(object)) || ''],
  },
  grantsTo: {
    queriesFor: queries.grantsTo,
    targetsOf: (object) => (isGrant(object) ? [object.principalId] : []),
  },
} satisfies Record<string, Relation>;

type CandidateIn = (row: JsonObject) => Candidate | undefined;

/** Runs queries and confirms the candidates that `candidateIn` finds in their rows. */
async function runSearch(
  { context: { azure, signal }, listsIn, confirmation }: Search,
  texts: readonly string[],
  candidateIn: CandidateIn,
  onRefusal: (error: unknown) => ReadOutcome | Promise<ReadOutcome> = failureOf,
): Promise<ReadOutcome> {
  try {
    const [rows] = await Promise.all([Promise.all(texts.map((text) => queryGraph(azure, text, { signal }))), listsIn]);
    return await confirmation.follow(rows.flat().flatMap((row) => candidateIn(row) ?? []));
  } catch (error) {
    return onRefusal(error);
  }
}

/** Grants have a table of their own, which not every cloud has. Without it, they are all listed. */
async function searchGrants(search: Search, texts: readonly string[], candidateIn: CandidateIn): Promise<ReadOutcome> {
  const { context } = search;
  if (texts.length > 0 && context.unindexed.has('grant')) return listEverywhere(context, 'grant');
  return runSearch(search, texts, candidateIn, (error) => {
    if (!isQueryRefused(error)) return failureOf(error);
    context.unindexed.add('grant');
    return listEverywhere(context, 'grant');
  });
}

/** The policy objects that no search would find. */
async function listUnindexed(context: ReadContext): Promise<ReadOutcome> {
  const kinds = POLICY_KINDS.filter((kind) => context.unindexed.has(kind));
  return whole(await Promise.all(kinds.map((kind) => listEverywhere(context, kind))));
}

export async function findRelated(
  search: Search,
  what: keyof typeof RELATIONS,
  ids: readonly string[],
): Promise<ReadOutcome> {
  const { queriesFor, targetsOf }: Relation = RELATIONS[what];
  const keys = new Set(ids.map(idKey));
  const matches = (held: StoredObject) => targetsOf(held).some((target) => keys.has(idKey(target)));
  const excluded: string[] = [];
  const candidateIn = (row: JsonObject): Candidate => {
    const candidate = candidateFrom(row, matches);
    if (search.context.isExcluded(scopeOf(candidate.id))) excluded.push(candidate.id);
    return candidate;
  };
  const outcome = await (what === 'grantsTo' ? searchGrants : runSearch)(search, queriesFor(ids), candidateIn);
  const rest = {
    referrers: () => noteExcludedReferrers(search, excluded, ids),
    attachmentsOn: () => listUnindexed(search.context),
    identityUsers: () => FOUND,
    grantsTo: () => listDelegatedGrants(search.context),
  };
  return whole([outcome, await rest[what]()]);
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
  const { context } = search;
  const { ownership, tree, unindexed } = context;
  const isUnderRoot = (row: JsonObject) => tree.contains(ownership.root, scopeOf(textAt(row, 'id') ?? ''));
  const isOurGrant = (held: StoredObject) => isGrant(held) && grantMadeFor(held, ownership) !== undefined;
  const inGraph = new Set<string>();
  const noted = (candidate: Candidate): Candidate => {
    inGraph.add(idKey(candidate.id));
    return candidate;
  };
  const [objects, described, ...others] = await Promise.all([
    // EPAC's mark is the same in every environment, so only the root tells them apart.
    findOurObjects(search, (row) => !ownership.epac || isUnderRoot(row), noted),
    searchGrants(search, [queries.ourGrants(ownership)], (row) => noted(candidateFrom(row, isOurGrant))),
    findAdoptable(search, isUnderRoot),
    listDelegatedGrants(context),
    listUnindexed(context),
    search.listsIn.then(() => FOUND),
  ]);
  const principals = [...new Set(ourAssignments(context).flatMap((each) => principalOf(each) ?? []))];
  const undescribed = queries.undescribedGrantsTo(principals);
  const grants = whole([
    described,
    await searchGrants(search, undescribed, (row) => noted(candidateFrom(row, isGrant))),
  ]);
  search.confirmation.watchFor((held) => {
    if (unindexed.has(held.kind) || inGraph.has(idKey(held.id))) return false;
    if (isGrant(held)) return grants.status !== 'failed' && !held.delegatedIdentity && isOurGrant(held);
    return objects.status !== 'failed' && claimOf(held, ownership) === 'ours';
  });
  await search.confirmation.reconcile(true);
  return objects.status === 'failed' ? objects : whole([grants, ...others, await findOthersAttachments(search)]);
}

async function findOurObjects(
  search: Search,
  isWanted: (row: JsonObject) => boolean,
  noted: (candidate: Candidate) => Candidate,
): Promise<ReadOutcome> {
  const { context, confirmation } = search;
  const enrollments: Candidate[] = [];
  const outcome = await runSearch(search, [queries.ourObjects(context.ownership)], (row) => {
    if (!isWanted(row)) return undefined;
    const isStale = (held: StoredObject): boolean => isBehind(held, row) || onlySeemsDetached(held, row, context);
    const matches = (held: StoredObject): boolean => isSameWrite(held, row) && !isStale(held);
    const candidate = noted({ ...candidateFrom(row, matches), isBehind: isStale });
    if (!textAt(row, 'instanceId')) return candidate;
    enrollments.push(candidate);
    return undefined;
  });
  // An enrollment is judged against its assignment, so that is confirmed first.
  return whole([outcome, await confirmation.follow(enrollments)]);
}

/** What the project may take over or delete without its stamp: the unmarked, and what a former owner has marked. */
async function findAdoptable(search: Search, isUnderRoot: (row: JsonObject) => boolean): Promise<ReadOutcome> {
  const { ownership } = search.context;
  const candidateIn = (row: JsonObject): Candidate | undefined => {
    const [owner, environment] = [textAt(row, 'owner'), textAt(row, 'environment')];
    const isListed = owner === undefined || ownership.adoptFrom.includes(`${owner}/${environment}`);
    return isListed && isUnderRoot(row) ? candidateFrom(row, () => true) : undefined;
  };
  const unmarked = ownership.seeksUnmarked ? [queries.unmarkedObjects()] : [];
  return whole(
    await Promise.all([
      runSearch(search, [...unmarked, ...queries.formerlyOwnedObjects(ownership)], candidateIn),
      searchGrants(search, queries.formerlyOwnedGrants(ownership), candidateIn),
    ]),
  );
}

function ourAssignments({ cache, ownership }: ReadContext): Assignment[] {
  return [...cache.objects.values()].filter(isAssignment).filter((each) => claimOf(each, ownership) === 'ours');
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

/** Those on our assignments, and every suspension under the root. */
function findOthersAttachments(search: Search): Promise<ReadOutcome> {
  const { ownership, tree } = search.context;
  const keys = new Set(ourAssignments(search.context).map(({ id }) => idKey(id)));
  const matches = (held: StoredObject) => isAttachment(held) && (keys.has(assignmentKeyOf(held)) || isSuspension(held));
  const isWanted = (row: JsonObject): boolean =>
    keys.has(idKey(textAt(row, 'assignmentId') ?? '')) ||
    (textAt(row, 'suspendedBy') !== undefined && tree.contains(ownership.root, scopeOf(textAt(row, 'id') ?? '')));
  return runSearch(search, [queries.othersAttachments(ownership, [...keys])], (row) => {
    const isBehind = (held: StoredObject): boolean => onlySeemsDetached(held, row, search.context);
    return isWanted(row) ? { ...candidateFrom(row, (held) => matches(held) && !isBehind(held)), isBehind } : undefined;
  });
}

/** Whether a list shows an enrollment as ended, and Resource Graph has seen it written for the assignment as that is now. */
function onlySeemsDetached(held: StoredObject, row: JsonObject, { cache }: ReadContext): boolean {
  if (!isEnrollment(held)) return false;
  const [assignment, instanceId] = [cache.objects.get(assignmentKeyOf(held)), textAt(row, 'instanceId')];
  if (!instanceId || !isAssignment(assignment)) return false;
  // If it was written after that instance was made, the other two are the stale ones, and waiting would not help.
  const isLater = Date.parse(modifiedAt(held) ?? '') > Date.parse(assignment.systemData?.createdAt ?? '');
  return !isLater && isDetached(held, assignment) && sameText(instanceId, assignment.properties.instanceId);
}

/** Anyone's objects under the root that these queries find. */
export function findUnderRoot(search: Search, texts: readonly string[]): Promise<ReadOutcome> {
  const { ownership, tree } = search.context;
  return runSearch(search, texts, (row) => {
    const candidate = candidateFrom(row, () => true);
    return tree.contains(ownership.root, scopeOf(candidate.id)) ? candidate : undefined;
  });
}
