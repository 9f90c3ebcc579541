import { coverage, covers, isEnforced, type Use } from '../../effective/coverage.js';
import { type Slice, slicesOf } from '../../effective/selectors.js';
import type { TenantState } from '../../effective/state.js';
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, nameOf, sameId, scopeOf } from '../../model/ids.js';
import { type Assignment, isEnforcing, isEnrolling } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { isAttachment, isEnrollment, isExemption } from '../../model/kinds/index.js';
import { readKey } from '../../model/live.js';
import { roleName } from '../../model/roles.js';
import { grantMadeFor } from '../../model/stamp.js';
import { someOf } from '../../model/wording.js';
import { othersAttachments } from '../others-attachments.js';
import { endingAttestations } from '../reads.js';
import { overlapIndex } from '../successors.js';
import { endingPrincipal, ofAttachments, ofKind } from '../transitions.js';
import { affectedTest, type PlannedRun, type RaisedHazard } from './hazard.js';

export function strandedExemptions(run: PlannedRun): RaisedHazard[] {
  const [{ context }, isAffected] = [run, affectedTest(run)];
  const assignments = ofKind(context.transitions, 'assignment').filter(({ type }) => type !== 'twin');
  const others = othersAttachments(context);
  // An exemption that is restored from its twin is as much at stake as one that is live.
  for (const { type, live, desired } of ofKind(context.transitions, 'exemption')) {
    if (type === 'foreign' && !live && desired) addTo(others, assignmentKeyOf(desired), desired);
  }
  if (others.size === 0) return [];
  const overlapping = overlapIndex(
    assignments.flatMap(({ desired }) => desired ?? []),
    context,
  );
  return assignments.flatMap(({ key, live, original = key }) => {
    const isChanging = isAffected(key) || context.isTouched(key);
    if (!live || !(isChanging || isEnrolling(live))) return [];
    // A run that defers the old assignment's change ends the waiver all the same, once the new one enforces.
    const isDue = ({ id }: Assignment): boolean => isAffected(key) || isAffected(idKey(id));
    // If an earlier run deleted an assignment to replace it, its twin shows what its exemptions waive.
    const isOrphaned = !context.transitions.has(idKey(original));
    return (others.get(isOrphaned ? idKey(original) : key) ?? []).filter(isExemption).flatMap((exemption) => {
      const ends = (each: Assignment): boolean =>
        (isChanging && endsUnder(exemption, live, each, run)) || endsUnenrolled(exemption, live, each, run);
      const next = overlapping(scopeOf(exemption.id)).find((each) => isDue(each) && ends(each));
      return next ? strandedExemption(exemption, live, next) : [];
    });
  });
}

/** Whether the exemption stops waiving a rule under `old`, and `next` takes that rule over with nothing to exempt it. */
function endsUnder(exemption: Exemption, old: Assignment, next: Assignment, run: PlannedRun): boolean {
  const { before, after } = run.context;
  const [oldKey, nextKey] = [idKey(old.id), idKey(next.id)];
  const kept = after.get(idKey(exemption.id));
  const staying = isExemption(kept) && assignmentKeyOf(kept) === oldKey ? after.assignment(oldKey) : undefined;
  const unrelated = ifUnrelated(next, old, exemption, run);
  const holds = holdsTest(run);
  return placesAtStake(exemption, { old, next, earlier: unrelated }, run).some(({ slice, usesOf }) => {
    const isWaived = ({ rule }: Use, by = exemption) => covers(by.properties, rule.referenceId, slice);
    const waived = usesOf(before, old).filter((use) => isWaived(use));
    const stillWaived = usesOf(after, staying).filter((use) => isWaived(use, kept as Exemption));
    // To waive a rule that has just been disabled there, or is no longer enrolled, is to waive nothing.
    const goesOn = (use: Use, later: Use): boolean =>
      (isActive(later) || !isActive(use)) && (later.enforcing || !use.enforcing || !isEnrolling(staying));
    const ended = waived.filter(
      (use) =>
        !holds(
          stillWaived.filter((later) => goesOn(use, later)),
          use,
        ),
    );
    if (ended.length === 0) return false;
    const allAlong = usesOf(before, unrelated).filter((use) => isActive(use) && !(nextKey === oldKey && isWaived(use)));
    const open = usesOf(after, next).filter((use) => isActive(use) && use.exemptions.length === 0);
    const isNew = (use: Use): boolean =>
      !holds(
        allAlong.filter(({ enforcing }) => enforcing || !use.enforcing),
        use,
      );
    return open.some((use) => holds(ended, use) && isNew(use));
  });
}

/**
 * The same, if `old` has been written since the exemption was made, and is not enrolled there. A killed run may have made
 * it `Enroll`, and then the run that assigns the rule anew is the first that can tell that the waiver ends.
 */
function endsUnenrolled(exemption: Exemption, old: Assignment, next: Assignment, run: PlannedRun): boolean {
  const { before, after } = run.context;
  const isWrittenSince = (old.systemData?.lastModifiedAt ?? '') > (exemption.systemData?.createdAt ?? '~');
  if (!isEnrolling(old) || !isWrittenSince || sameId(old.id, next.id)) return false;
  const [earlier, staying] = [before.assignment(idKey(next.id)), after.assignment(idKey(old.id))];
  const holds = holdsTest(run);
  const acts = (use: Use): boolean => use.enforcing && isActive(use);
  return placesAtStake(exemption, { old, next, earlier }, run).some(({ slice, usesOf }) => {
    const idle = usesOf(before, old).filter(
      (use) => !use.enforcing && isActive(use) && covers(exemption.properties, use.rule.referenceId, slice),
    );
    if (idle.length === 0) return false;
    const applied = [...usesOf(before, earlier), ...usesOf(after, staying)].filter(acts);
    return usesOf(after, next).some((use) => isEnforced(use) && holds(idle, use) && !holds(applied, use));
  });
}

/** One slice of one scope. */
interface Place {
  readonly slice: Slice;
  /** What an assignment applies there, if there is one. */
  readonly usesOf: (state: TenantState, assignment?: Assignment) => Use[];
}

/** Where `next`, which was `earlier`, may take over a rule that the exemption waives under `old`. */
function placesAtStake(
  exemption: Exemption,
  { old, next, earlier }: { readonly old: Assignment; readonly next: Assignment; readonly earlier?: Assignment },
  run: PlannedRun,
): Place[] {
  const { before, now } = run.context;
  const [oldKey, nextKey] = [idKey(old.id), idKey(next.id)];
  const possible = run.index.possibleRulesOf(nextKey);
  if (![...run.index.possibleRulesOf(oldKey)].some((identity) => possible.has(identity))) return [];
  const top = scopeOf(before.tree.contains(scopeOf(next.id), scopeOf(exemption.id)) ? exemption.id : next.id);
  const selectors = [oldKey, nextKey].flatMap((key) => [...(run.index.scopes.selectors.get(key) ?? [])]);
  // Where `next` was excluded, it applied nothing before.
  const named = [...(earlier?.properties.notScopes ?? []), ...enrolledScopes([oldKey, nextKey], run)];
  const scopes = [top, ...named.filter((each) => before.tree.contains(top, each))];
  return slicesOf(selectors).flatMap((slice) =>
    scopes.map(
      (scope): Place => ({
        slice,
        usesOf: (state, one) => coverage(state, { scope, slice, now }, one ? [one] : []).filter((use) => !use.excluded),
      }),
    ),
  );
}

/** Whether one of the uses is of the same rule as another. */
function holdsTest({ context: { rules } }: PlannedRun): (uses: readonly Use[], other: Use) => boolean {
  return (uses, { rule }) => uses.some((each) => rules.identities.areSame(each.rule, rule));
}

function enrolledScopes(assignmentKeys: readonly string[], { context: { before, after } }: PlannedRun): string[] {
  if (!assignmentKeys.some((key) => [before, after].some((state) => isEnrolling(state.assignment(key))))) return [];
  const enrollments = [...before.enrollments, ...after.enrollments];
  return enrollments.flatMap((each) => (assignmentKeys.includes(assignmentKeyOf(each)) ? scopeOf(each.id) : []));
}

/** `next` as it was, if what it applied then has nothing to do with the exemption. */
function ifUnrelated(next: Assignment, old: Assignment, exemption: Exemption, run: PlannedRun): Assignment | undefined {
  const earlier = run.context.before.assignment(idKey(next.id));
  if (!earlier || earlier === old) return earlier;
  // One that is younger than the exemption may be what an earlier, unfinished run made to take the rule over.
  const isYounger = (earlier.systemData?.createdAt ?? '') > (exemption.systemData?.createdAt ?? '~');
  const takesOver = isYounger || run.successors.get(idKey(old.id))?.includes(idKey(next.id));
  return takesOver ? undefined : earlier;
}

function isActive({ rule }: Use): boolean {
  return rule.effect !== 'disabled';
}

function strandedExemption(exemption: Exemption, old: Assignment, next: Assignment): RaisedHazard {
  const [name, from, to] = [exemption.id, old.id, next.id].map(nameOf);
  return {
    kind: 'strand',
    objectId: exemption.id,
    message: `The exemption ${name} at ${scopeOf(exemption.id)}, which is not ours, would end: what it waives under ${from} would apply through ${to} at ${scopeOf(next.id)}.`,
    remedy: `To carry it over, add "previously: [${from}]" to the assignment ${to}, or declare an exemption that replaces it.`,
    details: { id: exemption.id, properties: exemption.properties },
  };
}

/** Others' enrollments in an assignment that is replaced or succeeded, where nothing is written to take their place. */
export function strandedEnrollments({ context, successors, written }: PlannedRun): RaisedHazard[] {
  const { after, transitions } = context;
  return [...othersAttachments(context)].flatMap(([key, attachments]) => {
    const { id = '', action } = transitions.get(key) ?? {};
    const keys = action === 'replace' ? [key] : (successors.get(key) ?? []);
    const takingOver = written.has(key) ? keys.flatMap((each) => after.assignment(each) ?? []) : [];
    return attachments.filter(isEnrollment).flatMap((enrollment): RaisedHazard[] => {
      const scope = scopeOf(enrollment.id);
      const over = takingOver.filter(
        (next) => after.tree.contains(scopeOf(next.id), scope) || after.tree.contains(scope, scopeOf(next.id)),
      );
      const [next] = over;
      if (!next || transitions.has(idKey(enrollment.id)) || over.some(isEnforcing)) return [];
      const carrying =
        action === 'replace'
          ? ''
          : `To carry it over, add "previously: [${nameOf(id)}]" to the assignment ${nameOf(next.id)}. `;
      return [
        {
          kind: 'strand',
          objectId: enrollment.id,
          message: `The enrollment ${nameOf(enrollment.id)} at ${scope}, which is not ours, would end: it is in ${nameOf(id)} as it is now, and would not be in ${nameOf(next.id)} at ${scopeOf(next.id)} afterwards.`,
          remedy: `${carrying}${carrying ? 'Otherwise tell' : 'Tell'} its owner, or declare an enrollment that replaces it.`,
          details: { id: enrollment.id, properties: enrollment.properties },
        },
      ];
    });
  });
}

/** Others' enrollments that name a member whose policy stays in the assignment under another reference ID. */
export function enrollmentsOfRenamedMembers(run: PlannedRun): RaisedHazard[] {
  const [{ before, after, rules }, isAffected] = [run.context, affectedTest(run)];
  return [...othersAttachments(run.context)].flatMap(([key, attachments]) => {
    const [old, next] = [before.assignment(key), after.assignment(key)];
    if (!old || !next || !isEnrolling(old) || !isEnrolling(next) || !isAffected(key)) return [];
    const [was, is] = [rules.appliedBy(old, before).rules, rules.appliedBy(next, after).rules];
    return attachments.filter(isEnrollment).flatMap(({ id, properties }): RaisedHazard[] => {
      const kept = after.get(idKey(id));
      if (!isEnrollment(kept) || assignmentKeyOf(kept) !== key) return [];
      const uncovered = was.filter((rule) => {
        const later = is.filter(({ identities }) => identities.some((identity) => rule.identities.includes(identity)));
        const isLost = later.length > 0 && later.every((each) => covers(kept.properties, each.referenceId) === false);
        return isLost && covers(properties, rule.referenceId) !== false;
      });
      if (uncovered.length === 0) return [];
      const names = someOf(uncovered.map(({ referenceId = '' }) => referenceId));
      const message = `The enrollment ${nameOf(id)} at ${scopeOf(id)}, which is not ours, would no longer cover ${names}, which ${nameOf(next.id)} would hold under another reference ID.`;
      const remedy = 'Keep the reference ID. Otherwise tell its owner, or declare an enrollment that replaces it.';
      return [{ kind: 'strand', objectId: id, message, remedy, details: { id, properties } }];
    });
  });
}

/** Azure deletes attestations with their assignment, and only the people who made them can vouch again. */
export function strandedAttestations({ context, successors, written }: PlannedRun): RaisedHazard[] {
  const { attestations, outcomes } = context.live;
  return endingAttestations(context, successors).flatMap(({ id, key }): RaisedHazard[] => {
    const ids = attestations?.get(key) ?? [];
    const outcome = outcomes.get(readKey({ what: 'attestationsBeneath', id: scopeOf(id) }));
    if (!written.has(key) || (ids.length === 0 && outcome?.status !== 'failed')) return [];
    const lost =
      outcome?.status === 'failed'
        ? `its attestations, which could not all be listed (${outcome.message})`
        : `the attestations ${someOf(ids.map(nameOf))}`;
    return [
      {
        kind: 'strand',
        objectId: id,
        message: `The assignment ${nameOf(id)} at ${scopeOf(id)} would be deleted, and with it ${lost}.`,
        remedy: 'Save their evidence first, and have them attested again afterwards.',
        details: { attestations: ids },
      },
    ];
  });
}

/** After a killed move a twin may be all that is left of someone's attachment, and no assignment may fit it any more. */
export function abandonedMoves({ context, written }: PlannedRun): RaisedHazard[] {
  return ofAttachments(context.transitions).flatMap(
    ({ key, kind, live, desired, moving, original = '' }): RaisedHazard[] => {
      if (!live || desired || !moving || !written.has(key)) return [];
      const kept = context.after.get(idKey(original));
      const isCarried =
        isAttachment(kept) && (written.has(idKey(original)) || context.after.get(assignmentKeyOf(kept)));
      if (isExpired(live, context.now) || isCarried) return [];
      return [
        {
          kind: 'strand',
          objectId: original,
          message: `The ${kind} ${nameOf(original)} at ${scopeOf(original)}, which is not ours, would end: an earlier run was moving it, and its new assignment no longer fits it.`,
          remedy: `Tell its owner, or declare an ${kind} that replaces it.`,
          details: { id: original, properties: live.properties },
        },
      ];
    },
  );
}

export function strandedGrants({ context, successors, steps, written }: PlannedRun): RaisedHazard[] {
  const { desired, live, transitions } = context;
  const byPrincipal = groupBy(live.grants.values(), (grant) => grant.principalId);
  const needs = groupBy(desired.grants, (need) => idKey(need.assignmentId));
  const revoked = new Set(steps.flatMap((step) => (step.action === 'revoke' ? [step.objectId] : [])));
  return ofKind(transitions, 'assignment').flatMap((transition) => {
    const { key, id, type } = transition;
    const continuing = transition.desired ? [key] : (successors.get(key) ?? []);
    if (type === 'twin' || continuing.length === 0) return [];
    const asked = continuing.flatMap((each) => needs.get(each) ?? []);
    return (byPrincipal.get(endingPrincipal(transition) ?? '') ?? [])
      .filter(
        (grant) => grantMadeFor(grant, desired.ownership) === undefined && (written.has(key) || revoked.has(grant.id)),
      )
      .filter(
        (grant) => !asked.some(({ role, scope }) => role === grant.role && live.tree.contains(scope, grant.scope)),
      )
      .map(
        (grant): RaisedHazard => ({
          kind: 'strand',
          objectId: id,
          message: `The identity of the assignment ${nameOf(id)} would end, and with it a grant that the files do not ask for: ${roleName(grant.role)} at ${grant.scope}.`,
          remedy: `To keep it, add "{ role: ${roleName(grant.role)}, scope: ${grant.scope} }" to the assignment's roles.`,
          details: grant,
        }),
      );
  });
}
