import { groupBy } from '../../model/collections.js';
import { idKey, type ObjectKind, scopeOf } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import type { Step, WriteStep } from '../plan.js';
import { type Draft, isObjectDraft, type ObjectDraft, runAfter } from '../scripts/draft.js';
import { isHalfMade } from '../scripts/scripts.js';
import type { Situation } from '../situation.js';
import type { Successors } from '../successors.js';
import { isLeftoverTwin, ofKind } from '../transitions.js';
import { Room } from './room.js';

/** Puts drafts in an order that their edges and Azure's limits allow, with an edge from each deletion that makes room. */
export function fitIntoLimits(drafts: readonly Draft[], situation: Situation): { placed: Draft[]; unplaced: Draft[] } {
  const room = new Room<Draft>(situation.live);
  const present = new Set(situation.live.objects.keys());
  const placed = new Set<Draft>();
  const place = (draft: Draft): boolean => {
    for (const earlier of draft.needs.keys()) if (!placed.has(earlier)) return false;
    const { kind, scope, adds, removes } = footprintOf(draft, present);
    if (adds && !room.has(kind, scope)) return false;
    if (adds) runAfter(draft, room.take(kind, scope), { reason: 'that makes room within the limit' });
    if (removes) room.release(kind, scope, draft);
    if (isObjectDraft(draft)) present[removes ? 'delete' : 'add'](draft.transition.key);
    placed.add(draft);
    return true;
  };
  let unplaced = [...drafts];
  for (let before = Number.POSITIVE_INFINITY; unplaced.length < before; ) {
    before = unplaced.length;
    unplaced = unplaced.filter((draft) => !place(draft));
  }
  return { placed: [...placed], unplaced };
}

function footprintOf(
  draft: Draft,
  present: ReadonlySet<string>,
): { kind: ObjectKind; scope: string; adds: boolean; removes: boolean } {
  if (!isObjectDraft(draft)) {
    const { action, scope, purpose } = draft.grant;
    return { kind: 'grant', scope, adds: action === 'grant' && !purpose, removes: action === 'revoke' };
  }
  const { kind, id, key } = draft.transition;
  return { kind, scope: scopeOf(id), adds: !present.has(key), removes: !draft.write };
}

export function numberSteps(drafts: readonly Draft[], situation: Situation, successors: Successors): Step[] {
  const numbers = new Map(drafts.map((draft, index) => [draft, index]));
  const numberOf = (draft: Draft): number => numbers.get(draft) ?? -1;
  const knownExemptions = exemptionIndex(situation);
  return drafts.map((draft, id): Step => {
    const after = [...draft.needs]
      .map(([earlier, need]) => ({ step: numberOf(earlier), ...need }))
      .sort((a, b) => a.step - b.step);
    if (!isObjectDraft(draft)) {
      const principal = typeof draft.principal === 'string' ? draft.principal : { step: numberOf(draft.principal) };
      return { id, kind: 'grant', ...draft.grant, principal, after };
    }
    const { transition, write } = draft;
    const base = {
      id,
      kind: transition.kind,
      objectId: transition.id,
      serves: transition.twin?.serves ?? transition.id,
      after,
      knownExemptions: restsOnExemptions(draft, successors) ? knownExemptions(transition.key) : undefined,
    };
    if (!write) return { ...base, action: 'delete' };
    return { ...base, action: 'write', ...write, foreign: transition.foreign, expects: expectationOf(draft) };
  });
}

/** Whether the step would end an exemption that someone has made since the plan. */
function restsOnExemptions({ transition, write }: ObjectDraft, successors: Successors): boolean {
  const { kind, key, twin, action } = transition;
  if (kind !== 'assignment' || twin || isLeftoverTwin(transition)) return false;
  if (!write) return action === 'replace' || successors.has(key);
  return write.purpose !== 'stage' && (action === 'replace' || isHalfMade(transition));
}

function expectationOf({ transition: { live, action }, write }: ObjectDraft): WriteStep['expects'] {
  if (!live || action === 'replace' || live.kind === 'exemption') return undefined;
  const createdOn = live.properties.metadata?.createdOn;
  const keepsIdentity = [live, write?.body].every(
    (body) => body?.kind === 'assignment' && body.identity?.type === 'SystemAssigned',
  );
  return {
    createdOn: typeof createdOn === 'string' ? createdOn : undefined,
    principalId: keepsIdentity && live.kind === 'assignment' ? principalOf(live) : undefined,
  };
}

function exemptionIndex({ live, transitions }: Situation): (assignment: string) => string[] {
  const planned = ofKind(transitions, 'exemption').flatMap(({ desired }) => desired ?? []);
  const all = [...live.objects.values(), ...planned].filter((object) => object.kind === 'exemption');
  const byAssignment = groupBy(all, (exemption) => idKey(exemption.properties.policyAssignmentId));
  return (assignment) => [...new Set(byAssignment.get(assignment)?.map(({ id }) => idKey(id)))];
}
