import { labelOf } from '../effective/rules.js';
import { groupBy, sortedBy } from '../model/collections.js';
import { idKey, isBuiltIn, nameOf, POLICY_KINDS, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Attachment, PolicyObject } from '../model/kinds/index.js';
import { isAssignment, isAttachment, isDefinition, isPolicy, referencesOf, substanceOf } from '../model/kinds/index.js';
import { roleName } from '../model/roles.js';
import { olderVersionsOf } from '../model/versions.js';
import { flatMapEach, QUICK, type Work } from '../model/work.js';
import type { PlanContext } from './context.js';
import { diffObjects } from './diff.js';
import { othersAttachments } from './others-attachments.js';
import type { Change, Consequence, GrantChange, ObjectChange, Terms } from './plan.js';
import { isObjectStep, type PendingGrantStep, type PendingStep } from './steps/pending.js';
import { predecessorsOf, type Successors } from './successors.js';
import { endingPrincipal, type Transition } from './transitions.js';

/** What the tenant will hold differently. Twins come and go within the run, and so are no change. */
export function* describeChanges(
  context: PlanContext,
  steps: readonly PendingStep[],
  successors: Successors,
): Work<Change[]> {
  const others = othersAttachments(context);
  const ending = (key: string): Attachment[] =>
    (others.get(key) ?? []).filter(({ id }) => !context.transitions.has(idKey(id)));
  const predecessors = predecessorsOf(successors, context);
  const objects = yield* flatMapEach(
    context.transitions.values(),
    (each) => objectChange(each, ending(each.key), predecessors.get(each.key)),
    QUICK,
  );
  const byKind = groupBy(objects, ({ kind }) => kind);
  const grants = steps.filter((step): step is PendingGrantStep => !isObjectStep(step)).flatMap(grantChange);
  return [
    ...POLICY_KINDS.flatMap((kind) => sortedBy(byKind.get(kind) ?? [], ({ id }) => idKey(id))),
    ...sortedBy(grants, ({ assignmentId, scope, role, action }) =>
      `${assignmentId} ${scope} ${role} ${action}`.toLowerCase(),
    ),
  ];
}

/** Compares each rule that changes, and that no consequence speaks of. */
export function withComparisons(
  changes: readonly Change[],
  consequences: readonly Consequence[],
  context: PlanContext,
): Change[] {
  const compared = new Set(
    consequences.flatMap(({ rules = [], takeover }) =>
      [...rules, ...(takeover?.rules ?? [])].map(({ policy }) => policy),
    ),
  );
  return changes.map((change) => {
    const { live, desired } =
      (change.kind === 'definition' && change.changesRule && context.transitions.get(idKey(change.id))) || {};
    const isOwed = isDefinition(live) && isDefinition(desired) && !compared.has(labelOf(desired));
    return isOwed ? { ...change, comparison: context.comparisons.ofDefinitions(live, desired) } : change;
  });
}

/** `others` are the attachments on it that are not ours, and that do not move. */
function objectChange(transition: Transition, others: Attachment[], predecessors?: Assignment[]): ObjectChange[] {
  const { action, kind, id, live, desired, type, reasons } = transition;
  if (action === 'none' || type === 'twin') return [];
  const { displayName } = (desired ?? live)?.properties ?? {};
  const diffs = desired ? diffObjects(live, desired) : [];
  const changesRule = isDefinition(live) && diffs.some(({ path }) => path[0] === 'policyRule' || path[0] === 'mode');
  return [
    {
      action,
      kind,
      id,
      name: nameOf(id),
      scope: scopeOf(id),
      displayName,
      diffs,
      reasons,
      costs: costsOf(transition, others),
      adopts: type === 'adopted' || undefined,
      succeeds: predecessors?.map((each) => each.id),
      changesRule: changesRule || undefined,
      terms: isAttachment(transition)
        ? { before: live && termsOf(live), after: desired && termsOf(desired) }
        : undefined,
    },
  ];
}

function termsOf(attachment: PolicyObject): Terms {
  const { members = [], expiresOn } = substanceOf(attachment, String) as Partial<Terms>;
  const { resourceSelectors: selectors } = (attachment as Attachment).properties;
  const resourceSelectors = selectors?.length ? selectors : undefined;
  return { assignmentId: referencesOf(attachment)[0] ?? '', members, resourceSelectors, expiresOn };
}

function costsOf(transition: Transition, others: readonly Attachment[]): string[] {
  if (transition.action === 'delete') {
    return others.map(
      ({ id, kind }) => `the ${kind} ${nameOf(id)} at ${scopeOf(id)}, which is not ours, loses its assignment`,
    );
  }
  if (transition.action !== 'replace') return [];
  const older = isPolicy(transition.live) ? olderVersionsOf(transition.live) : [];
  if (!isAssignment(transition.live)) return older.map((version) => `its version ${version} is deleted`);
  const identity = endingPrincipal(transition) ? ['its identity gets a new principal'] : [];
  return [...identity, 'its compliance history is reset'];
}

function grantChange({ grant, need, isChange }: PendingGrantStep): GrantChange[] {
  if (!isChange) return [];
  const { serves: id, assignmentId, scope, role, purpose, condition } = grant;
  const { neededBy = [], parameters } = need ?? {};
  const action = grant.action === 'revoke' ? 'delete' : purpose === 'update' ? 'update' : 'create';
  return [
    { action, kind: 'grant', id, assignmentId, scope, role, roleName: roleName(role), neededBy, parameters, condition },
  ];
}

/** Of the built-ins that changed objects name, or that ask for a role. */
export function builtInTitlesOf(
  changes: readonly Change[],
  { transitions, live }: PlanContext,
): Record<string, string> {
  const [referred, named] = [new Set<string>(), new Set<string>()];
  for (const change of changes) {
    if ('neededBy' in change) for (const name of change.neededBy) named.add(name.toLowerCase());
    else if (!isAttachment(change)) {
      const { live: before, desired } = transitions.get(idKey(change.id)) ?? {};
      for (const body of [before, desired]) for (const id of body ? referencesOf(body) : []) referred.add(id);
    }
  }
  for (const id of referred) if (isBuiltIn(id)) named.add(nameOf(id).toLowerCase());
  const titles =
    named.size > 0 ? live.builtIns.summaries.map(({ name, displayName }) => [name.toLowerCase(), displayName]) : [];
  return Object.fromEntries(titles.filter(([name = '']) => named.has(name)));
}
