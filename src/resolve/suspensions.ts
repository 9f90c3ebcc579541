import { idKey, scopeOf } from '../model/ids.js';
import { isExpired } from '../model/kinds/attachment.js';
import type { Claim, Ownership } from '../model/stamp.js';
import { isSuspension, isSuspensionOf } from '../model/suspension.js';
import type { Lookups } from './lookups.js';

/** A suspension stays, even where the files claim all that is unmarked, until it has expired. Then ours goes. */
export function withSuspensions(ownership: Ownership, { context, scopes }: Lookups): Ownership {
  const suspensions = [...context.live.objects.values()]
    .filter(isSuspension)
    .filter(({ id }) => !context.isDeclared(id));
  if (suspensions.length === 0) return ownership;
  const rulings = suspensions.map((each): [string, Claim] => {
    const hasEnded = isExpired(each, context.now) || context.project.isDestroyed;
    return [
      idKey(each.id),
      hasEnded && isSuspensionOf(each, ownership) && scopes.isInReach(scopeOf(each.id)) ? 'ours' : 'foreign',
    ];
  });
  return { ...ownership, rulings: { ...ownership.rulings, ...Object.fromEntries(rulings) } };
}
