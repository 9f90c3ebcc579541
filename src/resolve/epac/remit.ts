import type { DeclaredProject } from '../../model/declared.js';
import { sameId, scopeOf } from '../../model/ids.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import { stampOf } from '../../model/stamp.js';

/**
 * EPAC's mark is the same in every environment, and may be shared by several repositories. So it makes an object ours
 * only under the root, and only for a kind that the repository has a folder for.
 */
export function isWithinRemit(
  object: PolicyObject,
  { project: { epac, environment }, live }: { readonly project: DeclaredProject; readonly live: Live },
): boolean {
  if (epac === undefined || stampOf(object)?.twinOf !== undefined) return true;
  const scope = scopeOf(object.id);
  if (!epac.managed.includes(object.kind) || !live.tree.contains(environment.root, scope)) return false;
  const isPolicy = object.kind === 'definition' || object.kind === 'set';
  return !isPolicy || epac.managesChildPolicies || sameId(scope, environment.root);
}
