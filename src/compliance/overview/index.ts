// What is in force where, as `edict report` tells it.

import { subscriptionsReached } from '../../effective/coverage.js';
import { assignedVersions, rulesByRegion } from '../../effective/regions.js';
import { distinctRegions, inputsKey, ruleTextOf } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import { Rule } from '../../language/policy/index.js';
import { groupBy, memoize } from '../../model/collections.js';
import type { DeclaredProject } from '../../model/declared.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { hashOf, textsIn, withoutKeys } from '../../model/json.js';
import {
  type Assignment,
  hasIdentity,
  isEnforcing,
  isEnrolling,
  principalOf,
  userIdentityOf,
} from '../../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import { modeOf, rolesListedBy } from '../../model/kinds/definition.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { type Attachment, authoredMetadata, isSet, type PolicyObject } from '../../model/kinds/index.js';
import { roleName } from '../../model/roles.js';
import { claimantOf, claimOf, type Ownership, stampOf } from '../../model/stamp.js';
import { isSuspension, SUSPENSION_KEY } from '../../model/suspension.js';
import { breachesOf } from '../../validate/exemption-rules.js';
import { excuseFor, reportFailure, whyUnread } from '../reads.js';
import { NeededRoles } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import { scopesReported } from './coverage.js';
import { readTenantPolicies, type TenantPolicies } from './read.js';
import type { Report, ReportedAssignment, ReportedEnrollment, ReportedExemption, ReportedPolicy } from './report.js';
import { controlsOf, resultsOf } from './results.js';

type ProjectSettings = Pick<DeclaredProject, 'ownership' | 'exemptionRules'>;
type Applied = Pick<ReportedAssignment, 'policies' | 'unread'>;

const HASH_DIGITS = 12;

/** Of the scope `top`: what it inherits, and all that is beneath it. */
export async function readOverview(session: ComplianceSession, top: string, project: ProjectSettings): Promise<Report> {
  const found = await readTenantPolicies(session, top);
  const now = session.azure.time.now();
  const state = new TenantState(found.live);
  const { judged, unjudged } = found.compliance;
  const controls = controlsOf(found.assignments, state.findPolicy);
  const results = resultsOf(found.compliance, describeAssignments(found, state, project.ownership, session), controls);
  const iso = (time: number): string => new Date(time).toISOString();
  const { compliance, assignments, ...rest } = results;
  return {
    generatedAt: iso(now),
    compliance,
    judged: judged && { from: iso(judged[0]), to: iso(judged[1]) },
    unjudged,
    coverage: scopesReported(top, found, results, session, now),
    assignments,
    exemptions: found.exemptions.map((each) => describeExemption(each, state, project, now)),
    ...rest,
  };
}

function describeAssignments(
  found: TenantPolicies,
  state: TenantState,
  ownership: Ownership,
  session: ComplianceSession,
): ReportedAssignment[] {
  const needs = new NeededRoles(state.findPolicy, state.tree, undefined);
  const grants = groupBy(found.grants, ({ principalId }) => principalId);
  const enrollments = groupBy(state.enrollments, assignmentKeyOf);
  const known = new Map<string, Applied>();
  const appliedBy = (assignment: Assignment): Applied => {
    const regions = distinctRegions(assignment.properties);
    const missing = [...new Set(regions.flatMap((region) => state.rulesOf(assignment, region).missing))];
    for (const id of missing) reportUnread(session, id);
    return { policies: describePolicies(assignment, state), unread: missing };
  };
  return found.assignments.map((assignment) => {
    const { policyDefinitionId, parameters = {}, notScopes = [], resourceSelectors = [] } = assignment.properties;
    const [principalId, resourceId] = [principalOf(assignment), userIdentityOf(assignment)];
    const held = grants.get(principalId ?? '') ?? [];
    const needed = groupBy(held.length > 0 ? needs.of(assignment).grants : [], ({ role }) => role);
    const roles = held.map(({ role, scope }) => {
      const served = (needed.get(role) ?? []).filter((need) => state.tree.contains(scope, need.scope));
      const neededBy = [...new Set(served.flatMap((need) => need.neededBy))];
      return { role, roleName: found.roleNames?.get(role) ?? roleName(role), scope, neededBy };
    });
    return {
      ...describeObject(assignment, ownership),
      owner: claimantOf(assignment),
      policyId: policyDefinitionId,
      enforcing: isEnforcing(assignment),
      enrollments: isEnrolling(assignment)
        ? (enrollments.get(idKey(assignment.id)) ?? []).map((each) => describeAttachment(each, state, ownership))
        : undefined,
      parameters: Object.fromEntries(Object.entries(parameters).map(([name, given]) => [name, given?.value ?? null])),
      notScopes,
      resourceSelectors,
      identity: hasIdentity(assignment)
        ? { type: resourceId ? 'user' : 'system', principalId, resourceId, roles }
        : undefined,
      ...memoize(known, inputsKey(assignment), () => appliedBy(assignment)),
    };
  });
}

function describeExemption(
  exemption: Exemption,
  state: TenantState,
  project: ProjectSettings,
  now: number,
): ReportedExemption {
  const { ownership, exemptionRules: rules } = project;
  const [expired, suspension] = [isExpired(exemption, now), isSuspension(exemption)];
  const breaches = rules && !expired && !suspension ? breachesOf(exemption, rules, state, now) : [];
  const known = breaches.flatMap(({ message, isUnread }) => (isUnread ? [] : message));
  return {
    ...describeAttachment(exemption, state, ownership),
    category: exemption.properties.exemptionCategory,
    expiresOn: exemption.properties.expiresOn,
    expired,
    suspension: suspension || undefined,
    breaches: known.length > 0 ? known : undefined,
  };
}

function describeAttachment(attachment: Attachment, state: TenantState, ownership: Ownership): ReportedEnrollment {
  const { policyAssignmentId, policyDefinitionReferenceIds = [], resourceSelectors = [] } = attachment.properties;
  const metadata = withoutKeys(authoredMetadata(attachment), [SUSPENSION_KEY]);
  const ticket = Object.entries(metadata).find(([key, value]) => /ticket/i.test(key) && textsIn(value).join('') !== '');
  const assignment = state.assignment(assignmentKeyOf(attachment));
  return {
    ...describeObject(attachment, ownership),
    assignmentId: policyAssignmentId,
    members: policyDefinitionReferenceIds,
    resourceSelectors,
    subscriptions: subscriptionsReached(state.tree, [scopeOf(attachment.id)], assignment),
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    ticket: ticket && textsIn(ticket[1]).join(', '),
    modifiedBy: attachment.systemData?.lastModifiedBy,
    modifiedAt: attachment.systemData?.lastModifiedAt,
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

function describePolicies(assignment: Assignment, state: TenantState): ReportedPolicy[] {
  const sets = assignedVersions(assignment, state.findPolicy)
    .map((match) => match?.policy)
    .filter(isSet);
  const members = sets.reverse().flatMap(({ properties }) => properties.policyDefinitions);
  const controls = new Map(members.map((each) => [each.policyDefinitionReferenceId, each.groupNames]));
  const unlessEmpty = (list: readonly string[] | undefined) => (list?.length ? list : undefined);
  return rulesByRegion(state, assignment).map((rule) => {
    const { definition, referenceId, effect, regional } = rule;
    const { id, properties } = definition;
    return {
      id,
      displayName: properties.displayName || nameOf(id),
      referenceId,
      effect,
      regional: regional.length > 0 ? regional : undefined,
      controls: unlessEmpty(controls.get(referenceId ?? '')),
      types: new Rule(properties, rule).types,
      roles: unlessEmpty(rolesListedBy(definition)),
      ruleHash: hashOf([modeOf(definition), ruleTextOf(definition)], HASH_DIGITS),
    };
  });
}

function reportUnread(session: ComplianceSession, id: string): void {
  const failure = whyUnread(session.tenant.live, id);
  const cause = failure ? `could not be read (${failure.code}: ${failure.message})` : 'does not exist.';
  const message = `The report leaves out the policy ${id}, which ${cause}`;
  if (failure && !excuseFor(session, id, failure)) reportFailure(session, `the policy ${id}`, failure);
  else session.diagnostics.warn(undefined, 'report-incomplete', message);
}
