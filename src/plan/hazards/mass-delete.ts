import { idKey } from '../../model/ids.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { isExemption } from '../../model/kinds/index.js';
import { previousKeysOf, type Transition } from '../transitions.js';
import type { PlannedRun, RaisedHazard } from './hazard.js';

const MAX_REMOVED = 5;
const LARGEST_SHARE = 0.3;

/** Each kind is also counted alone, so that thousands of exemptions cannot hide the loss of every assignment. */
const GROUPS = [['assignment'], ['exemption'], ['enrollment'], ['assignment', 'exemption']] as const;

export function massDeletion({ context, written }: PlannedRun): RaisedHazard[] {
  const transitions = [...context.transitions.values()];
  const excused = new Set([...context.desired.expired.map(idKey), ...transitions.flatMap(previousKeysOf)]);
  const counts = (each: Transition): boolean => {
    const { live, key, type, action } = each;
    if (!live || !(type === 'own' || (type === 'adopted' && action === 'delete'))) return false;
    return !isExemption(live) || !(isExpired(live, context.now) || excused.has(key));
  };
  for (const kinds of GROUPS) {
    const owned = transitions.filter((each) => kinds.some((kind) => kind === each.kind) && counts(each));
    const removed = owned.filter(({ action, key }) => action === 'delete' && written.has(key) && !excused.has(key));
    if (removed.length <= MAX_REMOVED || removed.length <= owned.length * LARGEST_SHARE) continue;
    const what = kinds.map((kind) => `${kind}s`).join(' and ');
    return [
      {
        kind: 'mass-delete',
        message: `The plan removes ${removed.length} of the ${owned.length} ${what} that this environment owns.`,
        remedy: 'Check that no folder or source is missing, and that this is the right environment.',
      },
    ];
  }
  // However much is ours, no share of other people's objects is a small one.
  const unmarked = transitions.filter(
    ({ action, type, key }) => action === 'delete' && type === 'adopted' && written.has(key),
  );
  if (unmarked.length <= MAX_REMOVED) return [];
  const message = `The plan removes ${unmarked.length} objects that nobody has marked.`;
  return [{ kind: 'mass-delete', message, remedy: 'Declare or exclude those that should stay.' }];
}
