import type {
  AssignmentAtScope,
  ReportedAssignment,
  ReportedPolicy,
  ReportedResource,
} from '../../compliance/overview/report.js';
import { memoize } from '../../model/collections.js';
import { ComplianceTally } from '../../model/compliance.js';
import { idKey, nameOf, subscriptionOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import { cells, headerLine } from '../csv.js';
import { hasMember, isExempt, isInForce, type ReportLookup } from './lookup.js';
import { identityText, regionalText, rolesTexts } from './phrases.js';

const PLACE_COLUMNS = ['scope', 'scopeName', 'assignment', 'inheritedFrom'];
const POLICY_COLUMNS = ['policy', 'policyDisplayName', 'referenceId', 'effect', 'regionalEffects', 'enforcing'];
const EXEMPTION_COLUMNS = ['state', 'exemptions', 'expiresOn'];
const ASSIGNMENT_COLUMNS = ['assignmentDisplayName', 'owner', 'identity', 'roles', 'compliant', 'nonCompliant'];
const COMMIT_COLUMNS = ['commit', 'exemptionCommits'];
const LAST_COLUMNS = ['exemptionReasons', 'exemptionTickets', 'controls', 'policyCompliant', 'policyNonCompliant'];

/** A row for each policy at each scope. That can be more than one string holds, so it comes a scope at a time. */
export function* reportAsCsv(lookup: ReportLookup): Generator<string> {
  const { report, places } = lookup;
  yield headerLine([
    ...PLACE_COLUMNS,
    ...POLICY_COLUMNS,
    ...EXEMPTION_COLUMNS,
    ...ASSIGNMENT_COLUMNS,
    ...COMMIT_COLUMNS,
    ...LAST_COLUMNS,
  ]);
  const fixedParts = new Map<ReportedAssignment, ReturnType<typeof partsOf>>();
  const countsAt = policyCounter(lookup);
  for (const { scope, standings } of report.coverage) {
    const countsOf = countsAt(scope);
    const rows = standings.flatMap((atScope) => {
      const assignment = lookup.assignment(atScope);
      const origin = atScope.inheritedFrom && places.name(atScope.inheritedFrom);
      const place = cells([scope, places.name(scope), assignment.name, origin]);
      const commit = cells([assignment.commit]);
      const counts = `${atScope.compliance?.compliant ?? ''},${atScope.compliance?.nonCompliant ?? ''}`;
      return memoize(fixedParts, assignment, () => partsOf(assignment, lookup)).map(
        ({ policy, before, after, controls }) => {
          const { states, commits, reasons } = exemptionCells(atScope, policy, lookup);
          const own = countsOf(assignment, policy);
          return `${place},${before},${enforcingCell(assignment, atScope, policy)},${states},${after},${counts},${commit},${commits},${reasons},${controls},${own?.compliant ?? ''},${own?.nonCompliant ?? ''}\r\n`;
        },
      );
    });
    yield rows.join('');
  }
}

/** Counts the resources in a scope under each policy of each assignment. */
function policyCounter(lookup: ReportLookup) {
  const { report, places } = lookup;
  const byScope = new Map(report.coverage.map(({ scope }) => [idKey(scope), [] as ReportedResource[]]));
  for (const each of report.resources) for (const key of places.tree.lineage(each.id)) byScope.get(key)?.push(each);
  const numbers = new Map<string, Map<ReportedPolicy | undefined, number>>();
  for (const [at, member] of report.members.entries())
    memoize(numbers, member.assignmentId, () => new Map()).set(lookup.policyOf(member), at);
  const groups = report.members.map((_, at) => [at]);
  return (scope: string) => {
    const tally = new ComplianceTally((at) => groups[at] ?? []);
    for (const resource of byScope.get(idKey(scope)) ?? []) tally.add(resource);
    return ({ id }: ReportedAssignment, policy: ReportedPolicy) => tally.counts.get(numbers.get(id)?.get(policy) ?? -1);
  };
}

const RESOURCE_COLUMNS = ['resource', 'type', 'subscriptionName', 'assignment', 'referenceId', 'policyDisplayName'];

/** A row for each policy that a resource fails. */
export function* resourcesAsCsv(lookup: ReportLookup): Generator<string> {
  const { report, places } = lookup;
  yield headerLine([...RESOURCE_COLUMNS, 'effect', 'enforcement', 'controls']);
  const members = report.members.map((member) => {
    const { effect, controls } = lookup.policyOf(member) ?? {};
    const { assignmentId, referenceId } = member;
    return cells([
      assignmentId,
      referenceId,
      lookup.policyTitle(member),
      effectName(effect),
      lookup.enforcementCaveat(assignmentId) ?? 'enforced',
      controls?.join('; '),
    ]);
  });
  for (const { id, type, nonCompliant } of report.resources) {
    const place = cells([id, type, places.name(subscriptionOf(id) ?? '')]);
    yield nonCompliant.map((at) => `${place},${members[at]}\r\n`).join('');
  }
}

/** The cells that are the same at every scope. A policy that could not be read still has its row. */
function partsOf(
  assignment: ReportedAssignment,
  { places }: ReportLookup,
): { policy: ReportedPolicy; before: string; after: string; controls: string }[] {
  const { policies, unread, displayName, owner, identity } = assignment;
  const holdings = identity ? [identityText(identity), rolesTexts(identity, places).join('; ')] : ['', ''];
  return [...policies, ...unread.map((id): ReportedPolicy => ({ id, displayName: '' }))].map((policy) => {
    const effects = [effectName(policy.effect), regionalText(policy)];
    return {
      policy,
      before: cells([nameOf(policy.id), policy.displayName, policy.referenceId, ...effects]),
      after: cells([displayName, owner, ...holdings]),
      controls: cells([policy.controls?.join('; ')]),
    };
  });
}

function enforcingCell(
  { enforcing, enrollments }: ReportedAssignment,
  { enrollmentIds }: AssignmentAtScope,
  { referenceId }: ReportedPolicy,
): string {
  const over = enrollments?.filter((each) => enrollmentIds?.includes(each.id) && hasMember(each, referenceId)) ?? [];
  return over.length === 0
    ? String(enforcing)
    : over.every((each) => each.resourceSelectors.length > 0)
      ? 'partly'
      : 'true';
}

function exemptionCells(atScope: AssignmentAtScope, { referenceId = '' }: ReportedPolicy, lookup: ReportLookup) {
  if (atScope.exemptionIds.length === 0) return { states: `${atScope.state},,`, commits: '', reasons: ',' };
  const covering = lookup.exemptionsIn(atScope).filter((each) => hasMember(each, referenceId));
  const ownState = isExempt(atScope, referenceId) ? 'exempt' : covering.length > 0 ? 'partly-exempt' : 'applies';
  const states = cells([
    isInForce(atScope) ? ownState : atScope.state,
    covering.map(({ name }) => name).join('; '),
    covering.map(({ expiresOn }) => expiresOn ?? 'never').join('; '),
  ]);
  const commits = covering.some(({ commit }) => commit) ? covering.map(({ commit }) => commit ?? 'none') : [];
  const reasons = (['description', 'ticket'] as const).map((key) =>
    covering.flatMap((each) => each[key] || []).join('; '),
  );
  return { states, commits: cells([commits.join('; ')]), reasons: cells(reasons) };
}
