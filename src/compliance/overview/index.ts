// What is in force where, as `edict report` tells it.

import { type RegionalRule, rulesByRegion } from '../../effective/regions.js';
import { distinctRegions, inputsKey } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import { groupBy, memoize } from '../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import {
  type Assignment,
  hasIdentity,
  isEnforcing,
  isEnrolling,
  principalOf,
  userIdentityOf,
} from '../../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import type { Attachment, PolicyObject } from '../../model/kinds/index.js';
import { roleName } from '../../model/roles.js';
import { claimantOf, claimOf, type Ownership, stampOf } from '../../model/stamp.js';
import { excuseFor, reportFailure, whyUnread } from '../reads.js';
import type { ComplianceSession } from '../session.js';
import { scopesReported, totalOf } from './coverage.js';
import { readTenantPolicies, type TenantPolicies } from './read.js';
import type { Report, ReportedAssignment, ReportedEnrollment, ReportedExemption, ReportedPolicy } from './report.js';

type Applied = Pick<ReportedAssignment, 'policies' | 'unread'>;

/** Of the scope `top`: what it inherits, and all that is beneath it. */
export async function readOverview(session: ComplianceSession, top: string, ownership: Ownership): Promise<Report> {
  const found = await readTenantPolicies(session, top);
  const now = session.azure.time.now();
  const assignments = describeAssignments(found, ownership, session);
  const exemptions = describeExemptions(found, ownership, now);
  const coverage = scopesReported(top, found, assignments, session, now);
  return { generatedAt: new Date(now).toISOString(), coverage, assignments, exemptions };
}

function describeAssignments(
  found: TenantPolicies,
  ownership: Ownership,
  session: ComplianceSession,
): ReportedAssignment[] {
  const state = new TenantState(found.live);
  const grants = groupBy(found.grants, ({ principalId }) => principalId);
  const compliance = groupBy(found.compliance, ({ assignmentId }) => assignmentId);
  const enrollments = groupBy(state.enrollments, assignmentKeyOf);
  const known = new Map<string, Applied>();
  const appliedBy = (assignment: Assignment): Applied => {
    const regions = distinctRegions(assignment.properties);
    const missing = [...new Set(regions.flatMap((region) => state.rulesOf(assignment, region).missing))];
    for (const id of missing) reportUnread(session, id);
    return { policies: rulesByRegion(state, assignment).map(describePolicy), unread: missing };
  };
  return found.assignments.map((assignment) => {
    const { policyDefinitionId, parameters = {}, notScopes = [], resourceSelectors = [] } = assignment.properties;
    const [principalId, resourceId] = [principalOf(assignment), userIdentityOf(assignment)];
    const roles = (grants.get(principalId ?? '') ?? []).map(({ role, scope }) => ({
      role,
      roleName: found.roleNames?.get(role) ?? roleName(role),
      scope,
    }));
    return {
      ...describeObject(assignment, ownership),
      owner: claimantOf(assignment),
      policyId: policyDefinitionId,
      enforcing: isEnforcing(assignment),
      enrollments: isEnrolling(assignment)
        ? (enrollments.get(idKey(assignment.id)) ?? []).map((each) => describeAttachment(each, ownership))
        : undefined,
      parameters: Object.fromEntries(Object.entries(parameters).map(([name, given]) => [name, given?.value ?? null])),
      notScopes,
      resourceSelectors,
      identity: hasIdentity(assignment)
        ? { type: resourceId ? 'user' : 'system', principalId, resourceId, roles }
        : undefined,
      ...memoize(known, inputsKey(assignment), () => appliedBy(assignment)),
      compliance: totalOf(compliance.get(idKey(assignment.id)) ?? []),
    };
  });
}

function describeExemptions({ exemptions }: TenantPolicies, ownership: Ownership, now: number): ReportedExemption[] {
  return exemptions.map((exemption) => ({
    ...describeAttachment(exemption, ownership),
    category: exemption.properties.exemptionCategory,
    expiresOn: exemption.properties.expiresOn,
    expired: isExpired(exemption, now),
  }));
}

function describeAttachment(attachment: Attachment, ownership: Ownership): ReportedEnrollment {
  const { policyAssignmentId, policyDefinitionReferenceIds = [], resourceSelectors = [] } = attachment.properties;
  return {
    ...describeObject(attachment, ownership),
    assignmentId: policyAssignmentId,
    members: policyDefinitionReferenceIds,
    resourceSelectors,
  };
}

function describeObject(
  object: PolicyObject,
  ownership: Ownership,
): Pick<ReportedExemption, 'id' | 'name' | 'scope' | 'displayName' | 'description' | 'ours' | 'commit'> {
  const { id } = object;
  const { displayName, description } = object.properties;
  const commit = stampOf(object)?.commit;
  return {
    id,
    name: nameOf(id),
    scope: scopeOf(id),
    displayName,
    description,
    ours: claimOf(object, ownership) === 'ours',
    commit: typeof commit === 'string' ? commit : undefined,
  };
}

function describePolicy({ definition, referenceId, effect, regional }: RegionalRule): ReportedPolicy {
  const { id, properties } = definition;
  return {
    id,
    displayName: properties.displayName || nameOf(id),
    referenceId,
    effect,
    regional: regional.length > 0 ? regional : undefined,
  };
}

function reportUnread(session: ComplianceSession, id: string): void {
  const failure = whyUnread(session.tenant.live, id);
  const cause = failure ? `could not be read (${failure.code}: ${failure.message})` : 'does not exist.';
  const message = `The report leaves out the policy ${id}, which ${cause}`;
  if (failure && !excuseFor(session, id, failure)) reportFailure(session, `the policy ${id}`, failure);
  else session.diagnostics.warn(undefined, 'report-incomplete', message);
}
