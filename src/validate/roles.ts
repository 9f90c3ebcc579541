import { groupBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, isGuid } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { error, type Fault, show, showAll } from './fault.js';

/** For each assignment, the roles that it needs and that no grant could name. */
export function malformedRoles({ grants }: Desired): (object: PolicyObject) => Fault[] {
  const malformed = grants.filter(({ role }) => !isGuid(role));
  const byAssignment = groupBy(malformed, ({ assignmentId }) => idKey(assignmentId));
  return ({ id }) =>
    (byAssignment.get(idKey(id)) ?? []).map(({ role, neededBy }) =>
      error(
        'invalid-role',
        'policyDefinitionId',
        `needs the role ${show(role)}, which is not a GUID, for ${showAll(neededBy)}`,
        'In roleDefinitionIds, write "/providers/Microsoft.Authorization/roleDefinitions/" and the GUID of the role.',
      ),
    );
}
