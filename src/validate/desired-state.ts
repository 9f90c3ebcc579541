import { TenantState } from '../effective/state.js';
import type { Desired } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Live } from '../model/live.js';
import { claimOf } from '../model/stamp.js';
import { withOlderVersions } from './replacement.js';

/** The tenant once the project is applied: the desired objects, and the live ones that a run leaves alone. */
export function desiredState({ objects: wanted, kept, ownership }: Desired, live: Live): TenantState {
  const objects = new Map(
    wanted.map(({ object }) => [idKey(object.id), withOlderVersions(object, live.objects.get(idKey(object.id)))]),
  );
  const [keptIds, keptScopes] = [new Set(kept.ids.map(idKey)), new Set(kept.scopes.map(idKey))];
  const isInKeptScope = (id: string) => live.tree.lineage(scopeOf(id)).some((scope) => keptScopes.has(scope));
  for (const [key, object] of live.objects) {
    if (objects.has(key)) continue;
    if (claimOf(object, ownership) !== 'ours' || keptIds.has(key) || isInKeptScope(object.id)) objects.set(key, object);
  }
  return new TenantState({ objects, tree: live.tree, builtIns: live.builtIns });
}
