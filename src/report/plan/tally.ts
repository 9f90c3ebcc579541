import type { PublishedPlan } from '../../deploy/published-plan.js';
import type { Change } from '../../plan/plan.js';
import { counted, figure, KIND_NOUNS, listed } from '../wording.js';

export const ACTIONS: readonly Change['action'][] = ['create', 'update', 'replace', 'delete'];

export function countActions(changes: readonly Change[]): Record<Change['action'], number> {
  const counts = { create: 0, update: 0, replace: 0, delete: 0 };
  for (const { action } of changes) counts[action] += 1;
  return counts;
}

/** "2 sets and 1 role grant". */
export function kindsText(changes: readonly Change[]): string {
  const shares = Object.entries(KIND_NOUNS).flatMap(([kind, noun]) => {
    const count = changes.filter((change) => change.kind === kind).length;
    return count > 0 ? counted(count, noun) : [];
  });
  return listed(shares);
}

/** "3 to create, 1 to delete", given a way to word each action. */
export function actionsText(changes: readonly Change[], word: (action: Change['action']) => string): string {
  const counts = countActions(changes);
  return ACTIONS.flatMap((action) => (counts[action] > 0 ? `${figure(counts[action])} ${word(action)}` : [])).join(
    ', ',
  );
}

/** Steps without a change only refresh stamps, so such a plan counts as empty. */
export function planSummary({ changes, deferred }: PublishedPlan): string {
  const later = deferred.length > 0 ? ` ${counted(deferred.length, 'change')} deferred to a later run.` : '';
  if (changes.length === 0) return later ? `Nothing to do in this run.${later}` : 'No changes.';
  return `Plan: ${actionsText(changes, (action) => `to ${action}`)} (${kindsText(changes)}).${later}`;
}
