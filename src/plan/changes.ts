import { compareText } from '../model/collections.js';
import { idKey, nameOf, POLICY_KINDS, scopeOf } from '../model/ids.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { roleName } from '../model/roles.js';
import { stampOf } from '../model/stamp.js';
import { diffObjects } from './diff.js';
import { endingPrincipal } from './grants/identities.js';
import { othersExemptions } from './others-exemptions.js';
import type { Change, GrantChange, ObjectChange } from './plan.js';
import { type Draft, type GrantDraft, isObjectDraft } from './scripts/draft.js';
import type { Situation } from './situation.js';
import { isLeftoverTwin, type Transition } from './transitions.js';

/** What the tenant will hold differently. Twins come and go within the run, and so are no change. */
export function describeChanges(situation: Situation, drafts: readonly Draft[]): Change[] {
  const others = othersExemptions(situation);
  const ending = (key: string): Exemption[] =>
    (others.get(key) ?? []).filter(({ id }) => !situation.transitions.has(idKey(id)));
  const objects = [...situation.transitions.values()].flatMap((each) => objectChange(each, ending(each.key)));
  const grants = drafts.flatMap((draft) => (isObjectDraft(draft) ? [] : grantChange(draft)));
  const byPlace = (a: ObjectChange, b: ObjectChange): number =>
    POLICY_KINDS.indexOf(a.kind) - POLICY_KINDS.indexOf(b.kind) || compareText(a.id.toLowerCase(), b.id.toLowerCase());
  const placeOf = (grant: GrantChange): string =>
    `${grant.assignmentId} ${grant.scope} ${grant.role} ${grant.action}`.toLowerCase();
  return [...objects.sort(byPlace), ...grants.sort((a, b) => compareText(placeOf(a), placeOf(b)))];
}

/** `others` are the exemptions on it that are not ours, and that do not move. */
function objectChange(transition: Transition, others: readonly Exemption[]): ObjectChange[] {
  const { action, kind, id, live, desired, twin, adopts } = transition;
  if (action === 'none' || twin) return [];
  const original = live && isLeftoverTwin(transition) ? stampOf(live)?.twinOf : undefined;
  const reasons = original ? [`an earlier run left it as a twin of ${nameOf(original)}`] : transition.reasons;
  const { displayName } = (desired ?? live)?.properties ?? {};
  const diffs = desired ? diffObjects(live, desired) : [];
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
      adopts,
    },
  ];
}

function costsOf(transition: Transition, others: readonly Exemption[]): string[] {
  if (transition.action === 'delete') {
    return others.map(
      ({ id }) => `the exemption ${nameOf(id)} at ${scopeOf(id)}, which is not ours, loses its assignment`,
    );
  }
  if (transition.action !== 'replace' || transition.kind !== 'assignment') return [];
  const identity = endingPrincipal(transition) ? ['its identity gets a new principal'] : [];
  return [...identity, 'its compliance history is reset'];
}

function grantChange({ grant, need }: GrantDraft): GrantChange[] {
  const { serves, assignmentId, scope, role, objectId, purpose, condition } = grant;
  const { neededBy = [], parameters } = need ?? {};
  const isNoChange = grant.action === 'grant' ? serves.startsWith('/') : serves !== objectId;
  const action = grant.action === 'revoke' ? 'delete' : purpose === 'update' ? 'update' : 'create';
  return isNoChange
    ? []
    : [
        {
          action,
          kind: 'grant',
          id: serves,
          assignmentId,
          scope,
          role,
          roleName: roleName(role),
          neededBy,
          parameters,
          condition,
        },
      ];
}
