// What the planner must know beyond the lists. Lists may be stale, so whatever it would act on is confirmed by a GET.

import { idKey, scopeLevel, scopeOf } from '../model/ids.js';
import { type Assignment, principalOf } from '../model/kinds/assignment.js';
import { grantId, grantKey } from '../model/kinds/grant.js';
import { referencesOf } from '../model/kinds/index.js';
import type { Read, Wants } from '../model/live.js';
import { grantMadeFor, stampOf } from '../model/stamp.js';
import { endingPrincipal, lastingPrincipal } from './grants/identities.js';
import { unneededGrants } from './grants/unneeded.js';
import { possibleTwins } from './lost-twins.js';
import { isHalfMade } from './scripts/scripts.js';
import type { Situation } from './situation.js';
import type { Successors } from './successors.js';
import { changesSubstance, isLeftoverTwin, ofKind, type Transition } from './transitions.js';

/** Past this many, lists are taken at their word: creating or deleting twice is harmless, and the GETs would not be. */
export const MAX_CONFIRMED = 1000;

export function askAboutObjects(situation: Situation, successors: Successors, wants: Wants): void {
  const { transitions } = situation;
  const changing = [...transitions.values()].filter(({ action }) => action !== 'none');
  const isCreated = (id: string): boolean => transitions.get(idKey(id))?.action === 'create';
  // What refers to an object that turns out to be missing is missing too, unless it is an orphaned exemption.
  const doubtful = changing.filter(
    ({ action, desired }) => action !== 'create' || !desired || !referencesOf(desired).some(isCreated),
  );
  const originals = changing.flatMap((each) =>
    each.live && isLeftoverTwin(each) ? (stampOf(each.live)?.twinOf ?? []) : [],
  );
  confirm(
    [...originals, ...[...successors.values()].flat().map((key) => transitions.get(key)?.id ?? key)],
    situation,
    wants,
  );
  confirm(
    doubtful.filter(({ kind }) => kind !== 'exemption').map(({ id }) => id),
    situation,
    wants,
  );
  confirm(
    doubtful.filter(({ kind }) => kind === 'exemption').map(({ id }) => id),
    situation,
    wants,
  );
  confirm(possibleTwins(situation), situation, wants);
  for (const each of changing) {
    const isPolicy = each.kind === 'definition' || each.kind === 'set';
    if (isPolicy && each.live && changesSubstance(each)) wants.require({ what: 'referrers', id: each.id });
    if (each.kind === 'assignment' && (!each.live || isHalfMade(each)))
      wants.require({ what: 'exemptionsOn', id: each.id });
  }
}

function confirm(ids: readonly string[], situation: Situation, wants: Wants): void {
  if (ids.length <= MAX_CONFIRMED) for (const id of ids) askAt(scopeOf(id), { what: 'object', id }, situation, wants);
}

/** A read must succeed wherever a run may act. Elsewhere the principal need have no right. */
function askAt(scope: string, read: Read, { desired, live, isKeptScope }: Situation, wants: Wants): boolean {
  const isOurs = live.tree.contains(desired.ownership.root, scope) && !isKeptScope(scope);
  return (isOurs ? wants.require(read) : wants.ask(read)) !== undefined;
}

/** The assignments that are replaced, covered, renamed or moved, so that nobody's exemption on them may be missed. */
export function needingAllExemptions({ transitions }: Situation, successors: Successors): Transition<Assignment>[] {
  const assignments = ofKind(transitions, 'assignment');
  const twinned = new Set(
    assignments.map(({ live, twin }) => idKey(twin?.twinOf ?? (live && stampOf(live)?.twinOf) ?? '')),
  );
  return assignments.filter((each) => {
    if (each.twin || isLeftoverTwin(each)) return false;
    const isBridged = twinned.has(each.key) && (each.action !== 'none' || each.desired === undefined);
    return isBridged || each.action === 'replace' || isHalfMade(each) || successors.has(each.key);
  });
}

export function askAboutExemptions(situation: Situation, successors: Successors, wants: Wants): void {
  const covered = ofKind(situation.transitions, 'assignment').flatMap(({ twin }) => twin?.twinOf ?? []);
  for (const id of [...covered, ...needingAllExemptions(situation, successors).map((each) => each.id)]) {
    wants.ask({ what: 'exemptionsBeneath', id: scopeOf(id) });
  }
}

export function askAboutGrants(situation: Situation, successors: Successors, wants: Wants): void {
  const { desired, live, transitions } = situation;
  const { held } = situation;
  const succeeding = new Set([...successors.values()].flat());
  const missing: string[] = [];
  for (const { assignmentId, scope, role, principalId } of desired.grants) {
    const transition = transitions.get(idKey(assignmentId));
    const principal = principalId ?? (transition && lastingPrincipal(transition));
    if (situation.isKeptScope(scope)) continue;
    // A new identity holds nothing yet, but its grants must fit within the scope's limit.
    const isListed = askAt(scope, { what: 'grantsAt', id: scope }, situation, wants);
    if (principal === undefined || !isListed) continue;
    const grant = held.get(grantKey(scope, principal, role));
    // A killed run may have begun to take the roles of what now turns out to stay.
    if (!grant || succeeding.has(idKey(assignmentId))) missing.push(grant?.id ?? grantId(scope, principal, role));
  }
  const [ending, guessed] = [new Set<string>(), [] as string[]];
  for (const transition of ofKind(transitions, 'assignment')) {
    const principal = transition.live && principalOf(transition.live);
    if (!transition.live || !principal || !situation.isTouched(transition.key)) continue;
    const scope = scopeOf(transition.id);
    const isListed = askAt(scope, { what: 'grantsAt', id: scope }, situation, wants);
    if (endingPrincipal(transition)) ending.add(principal);
    const unseen = likelyGrants(transition.live, situation).filter(
      ({ scope, role }) => !held.has(grantKey(scope, principal, role)),
    );
    if (isListed) guessed.push(...unseen.map((each) => grantId(each.scope, principal, each.role)));
  }
  for (const id of ending) wants.require({ what: 'grantsTo', id });
  for (const grant of live.grants.values()) {
    const madeFor = grantMadeFor(grant, desired.ownership);
    if (madeFor !== undefined && !live.objects.has(idKey(madeFor)))
      askAt(scopeOf(madeFor), { what: 'object', id: madeFor }, situation, wants);
  }
  // A value that only looks like an ID may be one that Azure refuses to look up.
  if (missing.length + guessed.length <= MAX_CONFIRMED) for (const id of guessed) wants.ask({ what: 'object', id });
  confirm(missing, situation, wants);
  confirm(
    unneededGrants(situation).map(({ id }) => id),
    situation,
    wants,
  );
}

/** Where a live assignment may hold roles that are too fresh for Resource Graph: at its scope, and at IDs that it passes. */
function likelyGrants(assignment: Assignment, { profiles, before }: Situation): { scope: string; role: string }[] {
  return profiles.of(assignment, before).rules.flatMap(({ roles, values }) => {
    if (roles.length === 0) return [];
    const targets = Object.values(values).filter(
      (value) => typeof value === 'string' && value !== '' && scopeLevel(value),
    );
    const scopes = [scopeOf(assignment.id), ...targets.map(String)];
    return roles.flatMap((role) => scopes.map((scope) => ({ scope, role })));
  });
}
