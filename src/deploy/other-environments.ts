// Finds the roles that an identity would gain in another environment, as when dev is given prod's workspace.
import { openTenant } from '../azure/index.js';
import type { DeclaredProject } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import type { Plan } from '../plan/plan.js';
import type { Session } from './session.js';

/** The environment of each such scope, by key. Other hierarchies are read only if a role is granted outside the root. */
export async function scopesInOtherEnvironments(
  { azure, signal, tenant, root }: Session,
  { otherRoots = new Map<string, string>(), ownership }: DeclaredProject,
  plan: Plan | undefined,
): Promise<Map<string, string>> {
  const outside = (plan?.changes ?? [])
    .filter(
      ({ kind, action, scope }) => kind === 'grant' && action === 'create' && !tenant.live.tree.contains(root, scope),
    )
    .map(({ scope }) => scope);
  const found = new Map<string, string>();
  for (const [name, other] of outside.length > 0 ? otherRoots : []) {
    const theirs = await openTenant(azure, { ownership: { ...ownership, root: other }, signal }).catch(
      (error: unknown) => {
        // It may be in another tenant.
        if (!(error instanceof EdictError) || !['root-not-found', 'wrong-tenant'].includes(error.code)) throw error;
      },
    );
    for (const scope of outside) if (theirs?.live.tree.contains(other, scope)) found.set(idKey(scope), name);
  }
  return found;
}
