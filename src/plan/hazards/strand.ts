import { groupBy } from '../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { type Exemption, isExpired } from '../../model/kinds/exemption.js';
import { roleName } from '../../model/roles.js';
import { grantMadeFor, stampOf } from '../../model/stamp.js';
import { type AppliedRule, sameRule } from '../coverage/profiles.js';
import { isExcluded, membersOf } from '../coverage/waivers.js';
import { endingPrincipal } from '../grants/identities.js';
import { othersExemptions } from '../others-exemptions.js';
import type { Situation, View } from '../situation.js';
import { overlapIndex } from '../successors.js';
import { ofKind } from '../transitions.js';
import type { Finding, Prospect } from './finding.js';

export function strandedExemptions(prospect: Prospect): Finding[] {
  const { situation, written } = prospect;
  const assignments = ofKind(situation.transitions, 'assignment').filter((each) => !each.twin);
  const others = othersExemptions(situation);
  // An exemption that is restored from its twin is as much at stake as one that is live.
  for (const { foreign, live, desired } of ofKind(situation.transitions, 'exemption')) {
    const key = desired && idKey(desired.properties.policyAssignmentId);
    if (foreign && !live && desired && key) others.set(key, [...(others.get(key) ?? []), desired]);
  }
  if (others.size === 0) return [];
  const overlapping = overlapIndex(
    assignments.flatMap(({ desired }) => desired ?? []),
    situation,
  );
  return assignments.flatMap(({ key, live }) => {
    if (!live || !(written.has(key) || written.has(idKey(live.properties.policyDefinitionId)))) return [];
    return (others.get(key) ?? []).flatMap((exemption) => {
      const heirs = overlapping(scopeOf(exemption.id)).filter((next) => losesCover(exemption, live, next, prospect));
      return heirs.slice(0, 1).map((heir) => strandedExemption(exemption, live, heir));
    });
  });
}

/** Whether `next` takes over a rule that the exemption waived under `old`, and nothing exempts the scope from it. */
function losesCover(
  exemption: Exemption,
  old: Assignment,
  next: Assignment,
  { situation, successors }: Prospect,
): boolean {
  const { before } = situation;
  const [oldKey, nextKey] = [idKey(old.id), idKey(next.id)];
  const lineage = situation.live.tree.lineage(scopeOf(exemption.id));
  if (isExcluded(next, lineage) || isExcluded(old, lineage)) return false;
  const named = membersOf(exemption);
  const waived = rulesOf(oldKey, before, situation).filter(
    (rule) => named.length === 0 || named.includes(rule.referenceKey),
  );
  const includes = (rules: readonly AppliedRule[], rule: AppliedRule): boolean =>
    rules.some((each) => sameRule(each, rule));
  const earlier = before(nextKey);
  // One that is younger than the exemption may be what an earlier, unfinished run made to take the rule over.
  const isYounger = (earlier?.systemData?.createdAt ?? '') > (exemption.systemData?.createdAt ?? '~');
  const isSuccessor = isYounger || successors.get(oldKey)?.includes(nextKey) === true;
  const wakes = earlier?.kind === 'assignment' && !isEnforcing(earlier) && isEnforcing(next);
  const heldBefore = wakes ? [] : rulesOf(nextKey, before, situation).filter(isActive);
  const isNewTo = (rule: AppliedRule): boolean =>
    nextKey === oldKey
      ? !rulesOf(oldKey, before, situation).some(
          (each) => each.referenceKey === rule.referenceKey && sameRule(each, rule),
        )
      : isSuccessor || !includes(heldBefore, rule);
  const waivedWhileActive = waived.filter(isActive);
  // To waive a rule that has just been disabled there is to waive nothing.
  const stillWaived = splitByCover(oldKey, lineage, situation).covered.filter(
    (rule) => isActive(rule) || !includes(waivedWhileActive, rule),
  );
  return splitByCover(nextKey, lineage, situation).open.some(
    (rule) => isActive(rule) && includes(waived, rule) && !includes(stillWaived, rule) && isNewTo(rule),
  );
}

function isActive({ effects }: AppliedRule): boolean {
  return effects.some((effect) => effect !== undefined && effect !== 'disabled');
}

function rulesOf(key: string, view: View, { profiles }: Situation): readonly AppliedRule[] {
  const assignment = view(key);
  return assignment?.kind === 'assignment' ? profiles.of(assignment, view).rules : [];
}

/** Splits an assignment's rules after the run by whether an exemption covers them at the foot of `lineage`. */
function splitByCover(
  key: string,
  lineage: readonly string[],
  situation: Situation,
): { open: AppliedRule[]; covered: AppliedRule[] } {
  const lists = lineage.flatMap((scope) => situation.exemptionsAfter(key, scope)).map(membersOf);
  const isCovered = (rule: AppliedRule): boolean =>
    lists.some((list) => list.length === 0 || list.includes(rule.referenceKey));
  const all = rulesOf(key, situation.after, situation);
  return { open: all.filter((rule) => !isCovered(rule)), covered: all.filter(isCovered) };
}

function strandedExemption(exemption: Exemption, old: Assignment, heir: Assignment): Finding {
  const [name, from, to] = [exemption.id, old.id, heir.id].map(nameOf);
  return {
    kind: 'strand',
    objectId: exemption.id,
    message: `The exemption ${name} at ${scopeOf(exemption.id)}, which is not ours, would end: what it waives under ${from} would apply through ${to} at ${scopeOf(heir.id)}.`,
    remedy: `To carry it over, add "previously: [${from}]" to the assignment ${to}, or declare an exemption that replaces it.`,
    details: { id: exemption.id, properties: exemption.properties },
  };
}

/** After a killed move a twin may be all that is left of someone's exemption, and no assignment may fit it any more. */
export function abandonedMoves({ situation, written }: Prospect): Finding[] {
  return ofKind(situation.transitions, 'exemption').flatMap(({ key, live, desired }): Finding[] => {
    const { moving, twinOf = '' } = (live && stampOf(live)) ?? {};
    if (!live || desired || !moving || !written.has(key)) return [];
    if (isExpired(live, situation.now) || situation.after(idKey(twinOf))) return [];
    return [
      {
        kind: 'strand',
        objectId: twinOf,
        message: `The exemption ${nameOf(twinOf)} at ${scopeOf(twinOf)}, which is not ours, would end: an earlier run was moving it, and its new assignment no longer fits it.`,
        remedy: 'Tell its owner, or declare an exemption that replaces it.',
        details: { id: twinOf, properties: live.properties },
      },
    ];
  });
}

export function strandedGrants({ situation, successors, steps, written }: Prospect): Finding[] {
  const { desired, live, transitions } = situation;
  const byPrincipal = groupBy(live.grants.values(), (grant) => grant.principalId);
  const needs = groupBy(desired.grants, (need) => idKey(need.assignmentId));
  const revoked = new Set(steps.flatMap((step) => (step.action === 'revoke' ? [step.objectId] : [])));
  return ofKind(transitions, 'assignment').flatMap((transition) => {
    const { key, id, twin } = transition;
    const heirs = transition.desired ? [key] : (successors.get(key) ?? []);
    if (twin || heirs.length === 0) return [];
    const asked = heirs.flatMap((heir) => needs.get(heir) ?? []);
    return (byPrincipal.get(endingPrincipal(transition) ?? '') ?? [])
      .filter(
        (grant) => grantMadeFor(grant, desired.ownership) === undefined && (written.has(key) || revoked.has(grant.id)),
      )
      .filter(
        (grant) => !asked.some(({ role, scope }) => role === grant.role && live.tree.contains(scope, grant.scope)),
      )
      .map(
        (grant): Finding => ({
          kind: 'strand',
          objectId: id,
          message: `The identity of the assignment ${nameOf(id)} would end, and with it a grant that the files do not ask for: ${roleName(grant.role)} at ${grant.scope}.`,
          remedy: `To keep it, add "{ role: ${roleName(grant.role)}, scope: ${grant.scope} }" to the assignment's roles.`,
          details: grant,
        }),
      );
  });
}
