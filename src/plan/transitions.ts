import type { Desired, DesiredObject } from '../model/desired.js';
import { type Diagnostic, type Origin, positionOf } from '../model/diagnostics.js';
import { idKey, scopeOf } from '../model/ids.js';
import { sameJson } from '../model/json.js';
import { PORTAL_KEYS } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { bodyHash, comparableForm, substanceOf, withProperties } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { bearsOurMark, claimantOf, claimOf, stampOf } from '../model/stamp.js';
import { replacementReasons } from '../validate/index.js';
import type { Marks } from './stamping.js';

/** Where one object stands and where it must end up. */
export interface Transition<T extends PolicyObject = PolicyObject> {
  readonly key: string;
  readonly id: string;
  readonly kind: T['kind'];
  readonly live?: T;
  readonly desired?: T;
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'none';
  readonly reasons: readonly string[];
  readonly origin?: Origin;
  readonly adopts?: true;
  /** The keys of the assignments whose exemptions move to this one. */
  readonly previously?: readonly string[];
  /** The parameters whose values are sensitive. */
  readonly sensitive?: readonly string[];
  /** Someone else's exemption, which is written without our stamp. */
  readonly foreign?: true;
  /** A twin: it is written with these marks, and deleted again within the run. */
  readonly twin?: Marks & { readonly serves: string };
}

export type Transitions = ReadonlyMap<string, Transition>;

export function ofKind<K extends PolicyObject['kind']>(
  transitions: Transitions,
  kind: K,
): Transition<Extract<PolicyObject, { kind: K }>>[] {
  return [...transitions.values()].filter((each) => each.kind === kind) as Transition<
    Extract<PolicyObject, { kind: K }>
  >[];
}

/** Whether the change can matter to whatever refers to the object. */
export function changesSubstance({ action, live, desired }: Transition): boolean {
  if (action !== 'update' || !live || !desired) return action !== 'none';
  return !sameJson(substanceOf(live), substanceOf(desired));
}

export function isLeftoverTwin({ live, desired }: Transition): boolean {
  return desired === undefined && live !== undefined && stampOf(live)?.twinOf !== undefined;
}

/** Whether someone has edited an object since Edict last wrote it. Without a hash there is no telling. */
export function wasEdited(live: PolicyObject): boolean {
  const hash = stampOf(live)?.hash;
  return hash !== undefined && hash !== bodyHash(live);
}

/** Whether an object's stamp lacks the hash of its ID, so that a copy would pass for ours. */
export function hasUnboundStamp(live: PolicyObject): boolean {
  const stamp = stampOf(live);
  return stamp !== undefined && stamp.idHash === undefined;
}

/** Whether an assignment is adopted by this run, or was by an earlier one. */
export function isAdopted({ kind, live, adopts }: Transition): boolean {
  return kind === 'assignment' && live !== undefined && (adopts ?? stampOf(live)?.adopted) === true;
}

/** Tells whether a scope lies in a subtree that must stay as it is. */
export function keptScopeTest({ kept }: Desired, { tree }: Live): (scope: string) => boolean {
  const scopes = new Set(kept.scopes.map(idKey));
  return (scope) => scopes.size > 0 && tree.lineage(scope).some((key) => scopes.has(key));
}

/** One transition for each desired object, and one for each live object of ours that is no longer wanted. */
export function compare(desired: Desired, live: Live): { transitions: Transitions; diagnostics: Diagnostic[] } {
  const transitions = new Map<string, Transition>();
  const diagnostics: Diagnostic[] = [];
  for (const entry of desired.objects) {
    const key = idKey(entry.object.id);
    const existing = live.objects.get(key);
    const claim = existing && claimOf(existing, desired.ownership);
    if (existing && claim === 'foreign') diagnostics.push(ownedByAnother(entry, existing));
    else transitions.set(key, transitionTo(entry, existing, claim === 'unstamped'));
  }
  const keptIds = new Set(desired.kept.ids.map(idKey));
  const isKeptScope = keptScopeTest(desired, live);
  for (const [key, object] of live.objects) {
    if (transitions.has(key) || claimOf(object, desired.ownership) !== 'ours') continue;
    if (keptIds.has(key) || isKeptScope(scopeOf(object.id))) continue;
    const adopts = !bearsOurMark(object, desired.ownership) || undefined;
    const reasons = adopts ? ['nobody has marked it, and the files claim everything under the root'] : [];
    transitions.set(key, { key, id: object.id, kind: object.kind, live: object, action: 'delete', reasons, adopts });
  }
  return { transitions, diagnostics };
}

function transitionTo(entry: DesiredObject, live: PolicyObject | undefined, adopts: boolean): Transition {
  const { id, kind } = entry.object;
  const { origin, sensitive } = entry;
  const base = { key: idKey(id), id, kind, origin, sensitive, previously: entry.previously?.map(idKey) };
  if (!live) return { ...base, desired: entry.object, action: 'create', reasons: [] };
  const desired = keepingPortalKeys(entry.object, live);
  const same = sameJson(comparableForm(live), comparableForm(desired));
  const reasons = same ? [] : replacementReasons(live, desired);
  const unfinished = !adopts && stampOf(live)?.staged === true;
  const action = reasons.length > 0 ? 'replace' : same && !adopts && !unfinished ? 'none' : 'update';
  const notes = unfinished && action === 'update' ? ['an earlier run stopped before finishing it'] : [];
  return { ...base, live, desired, action, reasons: [...reasons, ...notes], adopts: adopts || undefined };
}

function keepingPortalKeys(desired: PolicyObject, live: PolicyObject): PolicyObject {
  if (desired.kind !== 'assignment') return desired;
  const added = Object.entries(live.properties.metadata ?? {}).filter(([key]) => PORTAL_KEYS.includes(key));
  if (added.length === 0) return desired;
  return withProperties(desired, { metadata: { ...Object.fromEntries(added), ...desired.properties.metadata } });
}

function ownedByAnother({ object, origin }: DesiredObject, existing: PolicyObject): Diagnostic {
  const root = stampOf(existing)?.root;
  const claimant = claimantOf(existing);
  return {
    severity: 'error',
    code: 'owned-by-another',
    message: `${object.id} already exists and belongs to ${claimant}${root ? ` (root ${root})` : ''}.`,
    remedy: `Choose another name or scope, or take it over by listing "${claimant}" in the environment's adoptFrom.`,
    ...positionOf(origin),
  };
}
