import { coverage, exempts, type Use } from '../../effective/coverage.js';
import { slicesOf } from '../../effective/selectors.js';
import type { TenantState } from '../../effective/state.js';
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, type Exemption, isExpired } from '../../model/kinds/exemption.js';
import { isExemption } from '../../model/kinds/index.js';
import { roleName } from '../../model/roles.js';
import { grantMadeFor } from '../../model/stamp.js';
import { othersExemptions } from '../others-exemptions.js';
import { overlapIndex } from '../successors.js';
import { endingPrincipal, ofKind } from '../transitions.js';
import { affectedTest, type PlannedRun, type RaisedHazard } from './hazard.js';

export function strandedExemptions(run: PlannedRun): RaisedHazard[] {
  const [{ context }, isAffected] = [run, affectedTest(run)];
  const assignments = ofKind(context.transitions, 'assignment').filter(({ type }) => type !== 'twin');
  const others = othersExemptions(context);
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
    if (!live || !(isAffected(key) || context.isTouched(key))) return [];
    // A run that defers the old assignment's change ends the waiver all the same, once the new one enforces.
    const isDue = ({ id }: Assignment): boolean => isAffected(key) || isAffected(idKey(id));
    // If an earlier run deleted an assignment to replace it, its twin shows what its exemptions waive.
    const isOrphaned = !context.transitions.has(idKey(original));
    return (others.get(isOrphaned ? idKey(original) : key) ?? []).flatMap((exemption) => {
      const next = overlapping(scopeOf(exemption.id)).find(
        (each) => isDue(each) && endsUnder(exemption, live, each, run),
      );
      return next ? strandedExemption(exemption, live, next) : [];
    });
  });
}

/** Whether the exemption stops waiving a rule under `old`, and `next` takes that rule over with nothing to exempt it. */
function endsUnder(exemption: Exemption, old: Assignment, next: Assignment, run: PlannedRun): boolean {
  const { before, after, now, rules } = run.context;
  const [oldKey, nextKey] = [idKey(old.id), idKey(next.id)];
  const possible = run.index.possibleRulesOf(nextKey);
  if (![...run.index.possibleRulesOf(oldKey)].some((identity) => possible.has(identity))) return false;
  const top = scopeOf(before.tree.contains(scopeOf(next.id), scopeOf(exemption.id)) ? exemption.id : next.id);
  const kept = after.get(idKey(exemption.id));
  const staying = isExemption(kept) && assignmentKeyOf(kept) === oldKey ? after.assignment(oldKey) : undefined;
  const bystander = asBystander(next, old, exemption, run);
  const holds = (uses: readonly Use[], { rule }: Use) => uses.some((each) => rules.identities.areSame(each.rule, rule));
  const selectors = [oldKey, nextKey].flatMap((key) => [...(run.index.scopes.selectors.get(key) ?? [])]);
  // Where `next` was excluded it was no bystander.
  const scopes = [top, ...(bystander?.properties.notScopes ?? []).filter((each) => before.tree.contains(top, each))];
  const cells = slicesOf(selectors).flatMap((slice) => scopes.map((scope) => ({ scope, slice })));
  return cells.some(({ scope, slice }) => {
    const usesOf = (state: TenantState, one?: Assignment) =>
      coverage(state, { scope, slice, now }, one ? [one] : []).filter((use) => !use.excluded);
    const isWaived = ({ rule }: Use, by = exemption) => exempts(by.properties, rule.referenceId, slice);
    const waived = usesOf(before, old).filter((use) => isWaived(use));
    const stillWaived = usesOf(after, staying).filter((use) => isWaived(use, kept as Exemption));
    // To waive a rule that has just been disabled there is to waive nothing.
    const ended = waived.filter((use) => !holds(isActive(use) ? stillWaived.filter(isActive) : stillWaived, use));
    if (ended.length === 0) return false;
    const allAlong = usesOf(before, bystander).filter((use) => isActive(use) && !(nextKey === oldKey && isWaived(use)));
    const open = usesOf(after, next).filter((use) => isActive(use) && use.exemptions.length === 0);
    return open.some((use) => holds(ended, use) && !holds(allAlong, use));
  });
}

/** `next` as it was, if what it applied then has nothing to do with the exemption. */
function asBystander(next: Assignment, old: Assignment, exemption: Exemption, run: PlannedRun): Assignment | undefined {
  const earlier = run.context.before.assignment(idKey(next.id));
  if (!earlier || earlier === old) return earlier;
  // One that is younger than the exemption may be what an earlier, unfinished run made to take the rule over.
  const isYounger = (earlier.systemData?.createdAt ?? '') > (exemption.systemData?.createdAt ?? '~');
  const takesOver = isYounger || run.successors.get(idKey(old.id))?.includes(idKey(next.id));
  return takesOver || (!isEnforcing(earlier) && isEnforcing(next)) ? undefined : earlier;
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

/** After a killed move a twin may be all that is left of someone's exemption, and no assignment may fit it any more. */
export function abandonedMoves({ context, written }: PlannedRun): RaisedHazard[] {
  return ofKind(context.transitions, 'exemption').flatMap(
    ({ key, live, desired, moving, original = '' }): RaisedHazard[] => {
      if (!live || desired || !moving || !written.has(key)) return [];
      const kept = context.after.get(idKey(original));
      const isCarried = isExemption(kept) && (written.has(idKey(original)) || context.after.get(assignmentKeyOf(kept)));
      if (isExpired(live, context.now) || isCarried) return [];
      return [
        {
          kind: 'strand',
          objectId: original,
          message: `The exemption ${nameOf(original)} at ${scopeOf(original)}, which is not ours, would end: an earlier run was moving it, and its new assignment no longer fits it.`,
          remedy: 'Tell its owner, or declare an exemption that replaces it.',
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
