// A task acts on an assignment as it is deployed, so it may run only where that is what the files say.

import { groupBy, memoize, uniqueBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, isBuiltIn, nameOf, scopeOf } from '../../model/ids.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import {
  isAssignment,
  isAttachment,
  isExemption,
  type PolicyObject,
  referencesOf,
  substanceOf,
} from '../../model/kinds/index.js';
import type { Live, Read } from '../../model/live.js';
import { stampOf } from '../../model/stamp.js';
import { someOf } from '../../model/wording.js';
import { diffRecords } from '../../plan/diff.js';
import { MAX_CONFIRMED } from '../../plan/reads.js';
import { desiredState } from '../../validate/desired-state.js';
import { readOrReport } from '../reads.js';
import type { ComplianceSession } from '../session.js';

/** These change neither which resources a task reaches nor what it writes. */
const IMMATERIAL = ['nonComplianceMessages', 'exemptionCategory', 'policyDefinitionGroups', 'groupNames'];
const MAX_NAMED = 5;

/** Compares assignments, their policies and their attachments with what a whole apply would leave. */
export class Departures {
  readonly #desired: Desired;
  readonly #now: number;
  readonly #wanted: (key: string) => PolicyObject | undefined;
  readonly #deployed: (key: string) => PolicyObject | undefined;
  /** The live and the declared ones, by the key of their assignment. */
  readonly #attachments: ReadonlyMap<string, readonly PolicyObject[]>;
  readonly #differences = new Map<string, string | undefined>();

  /** With `deferred`, the tenant is taken as a run will leave it that makes every change but those. */
  constructor(desired: Desired, live: Live, now: number, deferred?: readonly { readonly id: string }[]) {
    const undone = deferred && new Set(deferred.map(({ id }) => idKey(id)));
    this.#desired = desired;
    this.#now = now;
    const state = desiredState(desired, live);
    this.#wanted = (key) => state.get(key);
    this.#deployed = (key) => (undone === undefined || undone.has(key) ? live.objects.get(key) : this.#wanted(key));
    const attachments = [...desired.objects.map(({ object }) => object), ...live.objects.values()].filter(isAttachment);
    this.#attachments = groupBy(attachments, assignmentKeyOf);
  }

  /** Adds an error for each of these assignments that differs. */
  check(assignmentIds: readonly string[], diagnostics: Diagnostics, remedy: string): void {
    for (const id of assignmentIds) {
      const differences = this.#partsOf(id).flatMap((part) => this.#difference(part) ?? []);
      if (differences.length === 0) continue;
      const origin = this.#desired.objects.find(({ object }) => idKey(object.id) === idKey(id))?.origin;
      const message = `The assignment "${nameOf(id)}" at ${scopeOf(id)} is not as the files declare it, so nothing is remediated: ${someOf(differences, MAX_NAMED)}.`;
      diagnostics.error(origin, 'not-as-declared', message, remedy, subjectOf(id));
    }
  }

  /** A list may be stale either way. So each part is asked for by ID or, if they are too many, each that differs. */
  confirmingReads(assignmentIds: readonly string[]): Read[] {
    const parts = uniqueBy(
      assignmentIds.flatMap((id) => this.#partsOf(id)),
      idKey,
    );
    const ids =
      parts.length <= MAX_CONFIRMED ? parts : [...assignmentIds, ...parts.filter((id) => this.#difference(id))];
    return ids.map((id) => ({ what: 'object', id }));
  }

  /** The IDs of the assignment, and of the custom objects that decide what it does. */
  #partsOf(assignmentId: string): string[] {
    const withReferences = (id: string): string[] => {
      const object = isBuiltIn(id) ? undefined : this.#wanted(idKey(id));
      return object ? [id, ...referencesOf(object).flatMap(withReferences)] : [];
    };
    const attachments = (this.#attachments.get(idKey(assignmentId)) ?? []).map(({ id }) => id);
    return uniqueBy([assignmentId, ...withReferences(assignmentId), ...attachments], idKey);
  }

  #difference(id: string): string | undefined {
    const key = idKey(id);
    return memoize(this.#differences, key, () => differenceOf(this.#deployed(key), this.#wanted(key), this.#now));
  }
}

/** Checks the tenant as it is now, and says whether it passed. A part that cannot be read is an error too. */
export async function isAsDeclared(session: ComplianceSession, desired: Desired, ids: readonly string[]) {
  const { diagnostics, tenant, azure } = session;
  const earlierErrors = diagnostics.errorCount;
  const compare = (live: Live): Departures => new Departures(desired, live, azure.time.now());
  const live = await readOrReport(session, compare(tenant.live).confirmingReads(ids));
  const remedy = 'Run `edict apply`, then `edict remediate`. To remediate only other assignments, name them.';
  compare(live).check(ids, diagnostics, remedy);
  return diagnostics.errorCount === earlierErrors;
}

/** It names fields and never values, which may be sensitive. */
function differenceOf(deployed: PolicyObject | undefined, wanted: PolicyObject | undefined, now: number) {
  const object = wanted ?? deployed;
  if (object === undefined) return undefined;
  const subject = isAssignment(object) ? 'it' : `the ${object.kind} "${nameOf(object.id)}"`;
  if (deployed === undefined) return `${subject} is not applied yet`;
  if (wanted === undefined) {
    return isExemption(deployed) && isExpired(deployed, now) ? undefined : `${subject} is no longer declared`;
  }
  if (stampOf(deployed)?.staged) return 'an apply did not finish it';
  const fields = diffRecords(substanceOf(deployed), substanceOf(wanted), []).flatMap(({ path }) => {
    const [field, name, part] = path.map(String);
    if (IMMATERIAL.includes((field === 'members' ? part : field) ?? '')) return [];
    return (field === 'parameters' || field === 'members') && typeof path[1] === 'string' ? `${field}.${name}` : field;
  });
  return fields.length > 0
    ? `${subject} differs in ${[...new Set(fields)].slice(0, MAX_NAMED).join(' and ')}`
    : undefined;
}
