// How the parts of a report are worded, in every format.

import type {
  AssignmentAtScope,
  ReportedAssignment,
  ReportedCompliance,
  ReportedControl,
  ReportedEnrollment,
  ReportedExemption,
  ReportedIdentity,
  ReportedPolicy,
  ReportedRole,
} from '../../compliance/overview/report.js';
import { groupBy } from '../../model/collections.js';
import { COMPLIANCE_STATES } from '../../model/compliance.js';
import { isNamed, nameOf, scopeLevel } from '../../model/ids.js';
import { effectName, effectRank } from '../../model/kinds/definition.js';
import { isExpiring } from '../../model/kinds/exemption.js';
import type { Places } from '../places.js';
import { counted, figure, listed, moment, regionsText, selectionText } from '../wording.js';

const DAY = 86_400_000;
const SHORT_COMMIT = 7;

/** The most forceful first. */
function effectCounts(policies: readonly ReportedPolicy[]): { effect: string; count: number }[] {
  return [...groupBy(policies, ({ effect }) => effectName(effect))]
    .map(([effect, group]) => ({ effect, count: group.length }))
    .sort((a, b) => effectRank(a.effect) - effectRank(b.effect));
}

/** "Deny", or for a set, "12 Deny, 40 Audit". */
export function effectsText(policies: readonly ReportedPolicy[]): string {
  const [only] = policies;
  if (only && policies.length === 1) return [effectName(only.effect), regionalText(only)].filter(Boolean).join('; ');
  return effectCounts(policies)
    .map(({ effect, count }) => `${figure(count)} ${effect}`)
    .join(', ');
}

export function regionalText({ regional = [] }: ReportedPolicy): string {
  return regional.map((each) => `${effectName(each.effect)} ${regionsText(each)}`).join('; ');
}

export function stateText({ state, exemptMembers }: AssignmentAtScope): string | undefined {
  if (state !== 'partly-exempt') return state === 'applies' ? undefined : state;
  return exemptMembers.length > 0 ? `exempt from ${counted(exemptMembers.length, 'policy')}` : 'some resources exempt';
}

/** Undefined for an assignment that enforces. Without a scope, it is said of the assignment as a whole. */
export function enforcementText(
  { enforcing, enrollments }: ReportedAssignment,
  atScope?: AssignmentAtScope,
): string | undefined {
  if (enrollments === undefined) return enforcing ? undefined : 'not enforced';
  if (atScope === undefined) return 'enforced where enrolled';
  const over = enrollments.filter(({ id }) => atScope.enrollmentIds?.includes(id));
  return over.length === 0
    ? 'not enrolled, so not enforced'
    : `enrolled for ${listed([...new Set(over.map(coveredText))])}`;
}

export const STATE_WORDS = {
  nonCompliant: 'non-compliant',
  compliant: 'compliant',
  exempt: 'exempt',
  other: 'undecided',
};

export function complianceText(counts: ReportedCompliance): string {
  return COMPLIANCE_STATES.flatMap((state) =>
    counts[state] > 0 ? `${figure(counts[state])} ${STATE_WORDS[state]}` : [],
  ).join(', ');
}

export function identityText({ resourceId, principalId }: ReportedIdentity): string {
  const kind = resourceId ? `user-assigned ${nameOf(resourceId)}` : 'system-assigned';
  return principalId ? `${kind}, principal ${principalId}` : kind;
}

export function rolesTexts({ roles }: ReportedIdentity, places: Places): string[] {
  return [...groupBy(roles, ({ scope }) => places.name(scope))].map(
    ([place, held]) => `${listed(held.map(({ roleName }) => roleName))} at ${place}`,
  );
}

/** The policies for which an identity holds a role: those that use it there, or else those that only list it. */
export function policiesBehind({ role, neededBy }: ReportedRole, { policies }: ReportedAssignment): ReportedPolicy[] {
  return policies.filter(({ id, roles }) =>
    neededBy.length > 0 ? neededBy.some((name) => isNamed(id, name)) : roles?.includes(role),
  );
}

export function needText(role: ReportedRole, assignment: ReportedAssignment, most?: number): string {
  const names = [...new Set(policiesBehind(role, assignment).map(({ displayName }) => `"${displayName}"`))];
  if (names.length === 0) return 'needed by none of its policies';
  return role.neededBy.length > 0
    ? `needed by ${listed(names, most)}`
    : `listed by ${listed(names, most)}, and not in use there`;
}

export function reachText({ scope, subscriptions }: ReportedExemption): string {
  const level = scopeLevel(scope);
  if (level === 'managementGroup' || level === 'subscription') return counted(subscriptions, 'subscription');
  return level === 'resourceGroup' ? '1 resource group' : '1 resource';
}

export function controlTitle({ name, displayName }: ReportedControl): string {
  return displayName && displayName !== name ? `${name}: ${displayName}` : name;
}

export function daysUntil(time: string, from: string): number {
  return (Date.parse(time) - Date.parse(from)) / DAY;
}

export function expiryText({ expiresOn, expired }: ReportedExemption, generatedAt: string): string {
  if (expiresOn === undefined) return 'never expires';
  const days = Math.floor(daysUntil(expiresOn, generatedAt));
  const notice = isExpiring(expiresOn, Date.parse(generatedAt))
    ? `, ${days > 0 ? `in ${counted(days, 'day')}` : 'within a day'}`
    : '';
  return `${expired ? 'expired' : 'expires'} ${moment(expiresOn)}${notice}`;
}

export function coveredText({ members, resourceSelectors }: ReportedEnrollment): string {
  const policies = members.length > 0 ? listed(members) : 'every policy';
  return resourceSelectors.length > 0 ? `${policies}, for ${selectionText(resourceSelectors)}` : policies;
}

export function commitText({ commit }: ReportedAssignment | ReportedExemption): string | undefined {
  return commit && `commit ${commit.slice(0, SHORT_COMMIT)}`;
}

export function ownerText({ ours, owner }: ReportedAssignment): string | undefined {
  return ours ? undefined : owner ? `owned by ${owner}` : 'not ours';
}
