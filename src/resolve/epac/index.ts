// The half of EPAC's rules that needs the tenant. It ends in the same desired state as a native project.

import type { EpacRules } from '../../model/declared.js';
import { sameId, scopeOf } from '../../model/ids.js';
import { isPolicy, type PolicyObject } from '../../model/kinds/index.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import { isTwin } from '../../model/stamp.js';
import { resolveAttachments } from '../attachments.js';
import type { ProjectFormat } from '../lookups.js';
import { reportUnfoundExclusion } from '../missing-scopes.js';
import { resolveEpacAssignments } from './assignments.js';
import { holdUnappliedEdits } from './comparison.js';
import { Deletions } from './deletions.js';
import { EpacExemptions } from './exemptions.js';
import { EpacScopes } from './scopes.js';

export function epacFormat(rules: EpacRules, root: string, tree: ScopeTree): ProjectFormat {
  return {
    manages: (object) => isManaged(object, rules, root, tree),
    // EPAC sends no version of its own accord, and leaves Azure to choose one.
    pinsByDefault: false,
    checksResourceScopes: !rules.trustsExemptedResources,
    *resolveAssignmentsAndAttachments(shared, { assignments, enrollments }, hasOverview) {
      const { context } = shared;
      const epacScopes = new EpacScopes(context, rules);
      const lookups = { ...shared, rules, epacScopes };
      const grants = yield* resolveEpacAssignments(lookups, assignments);
      const deletions = new Deletions(lookups);
      const expired = hasOverview ? yield* new EpacExemptions(lookups, deletions).resolve(rules.exemptions) : [];
      if (hasOverview) yield* resolveAttachments(lookups, 'enrollment', enrollments, assignments);
      holdUnappliedEdits(context, rules);
      for (const unfound of Object.values(epacScopes.unfound).flat()) reportUnfoundExclusion(context, unfound);
      return { grants, expired, ownership: deletions.finish() };
    },
  };
}

/**
 * EPAC's mark is the same in every environment, and may be shared by several repositories. So it makes an object ours
 * only under the root, and only for a kind that the repository has a folder for.
 */
function isManaged(object: PolicyObject, rules: EpacRules, root: string, tree: ScopeTree): boolean {
  if (isTwin(object)) return true;
  const scope = scopeOf(object.id);
  if (!rules.managed.includes(object.kind) || !tree.contains(root, scope)) return false;
  return !isPolicy(object) || rules.managesChildPolicies || sameId(scope, root);
}
