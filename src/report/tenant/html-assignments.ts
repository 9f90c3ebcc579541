// A report's assignments, as its page shows them: what each applies, and how it stands at each scope.

import type { AssignmentAtScope, ReportedAssignment, ReportedPolicy } from '../../compliance/overview/report.js';
import { groupBy, memoize } from '../../model/collections.js';
import { idKey, nameOf } from '../../model/ids.js';
import { effectName, type Force, forceOf } from '../../model/kinds/definition.js';
import { controlKey } from '../../model/kinds/set.js';
import type { PageAssignment, PagePolicy, ReportPage, Standing } from '../../model/page.js';
import type { PageScopes } from '../html/data.js';
import { valueText } from '../plan/diff-lines.js';
import type { Tone } from '../terminal.js';
import { counted, listed, selectionText } from '../wording.js';
import { hasMember, isExempt, isInForce, type ReportLookup } from './lookup.js';
import {
  coveredText,
  enforcementText,
  identityText,
  ownerText,
  regionalText,
  rolesTexts,
  stateText,
} from './phrases.js';

const TONES: Readonly<Record<Force, Tone>> = { denies: 'bad', alters: 'good', audits: 'changed', none: 'quiet' };

type AssignmentData = Pick<ReportPage, 'assignments' | 'tables' | 'members' | 'standings'>;

export function assignmentData(lookup: ReportLookup, scopes: PageScopes): AssignmentData {
  const { report } = lookup;
  const numbers = new Map(report.assignments.map(({ id }, at) => [id, at]));
  const controls = new Map(report.controls.map(({ setId, name }, at) => [controlKey(setId, name), at]));
  const roleNames = new Map(
    report.assignments.flatMap(({ identity }) => identity?.roles ?? []).map((each) => [each.role, each.roleName]),
  );
  const formerMembers = groupBy(
    report.members.filter((each) => !lookup.policyOf(each)),
    ({ assignmentId }) => assignmentId,
  );
  const tables: PagePolicy[][] = [];
  const known = new Map<object, number>();
  const assignments = report.assignments.map((assignment): PageAssignment => {
    const { id, name, displayName, description, scope, policyId, policies, unread, identity, ours } = assignment;
    const rowOf = (policy: ReportedPolicy): PagePolicy =>
      policyRow(policy, (each) => controls.get(controlKey(policyId, each)), roleNames);
    const extra = [
      ...(formerMembers.get(id) ?? []).map((each) => ({
        id: '',
        displayName: `${lookup.policyTitle(each)}, which it may no longer hold`,
      })),
      ...unread.map((each) => ({ id: each, displayName: `${nameOf(each)}, which could not be read` })),
    ];
    return {
      id: idKey(id),
      title: displayName || name,
      description,
      owner: ownerText(assignment),
      place: `${name} at ${lookup.places.name(scope)}`,
      scope: scopes.numberOf(scope),
      details: detailsOf(assignment, lookup),
      table: memoize(
        known,
        extra.length > 0 ? extra : policies,
        () => tables.push([...policies, ...extra].map(rowOf)) - 1,
      ),
      facts: {
        assignment: [idKey(id)],
        owner: [ours ? 'ours' : 'others'],
        role: identity?.roles.map(({ roleName }) => roleName),
      },
      standing: standingOf(assignment, undefined),
    };
  });
  const members = report.members.map((member): ReportPage['members'][number] => {
    const [{ policies }, policy] = [lookup.assignment(member), lookup.policyOf(member)];
    const row = policy
      ? policies.indexOf(policy)
      : policies.length + (formerMembers.get(member.assignmentId)?.indexOf(member) ?? 0);
    return [numbers.get(member.assignmentId) ?? 0, row];
  });
  return { assignments, tables, members, standings: standingsOf(lookup, numbers) };
}

function standingsOf(lookup: ReportLookup, numbers: ReadonlyMap<string, number>): ReportPage['standings'] {
  return lookup.report.coverage.map((each) =>
    lookup.changesAt(each).map((atScope) => ({
      assignment: numbers.get(atScope.assignmentId) ?? 0,
      ...standingOf(lookup.assignment(atScope), atScope),
    })),
  );
}

function policyRow(
  policy: ReportedPolicy,
  controlNamed: (name: string) => number | undefined,
  roleNames: ReadonlyMap<string, string>,
): PagePolicy {
  const { id, displayName: title, referenceId, effect, regional = [], types, roles = [] } = policy;
  const effects = [effect, ...regional.map((each) => each.effect)].map(effectName);
  return {
    title,
    reference: referenceId ?? nameOf(id),
    effect: effectName(effect),
    tone: TONES[forceOf(effect)],
    regional: regionalText(policy) || undefined,
    controls: (policy.controls ?? []).flatMap((name) => controlNamed(name) ?? []),
    facts: { effect: [...new Set(effects)], type: types, role: roles.flatMap((role) => roleNames.get(role) ?? []) },
  };
}

/** Without a scope, of the assignment as a whole. */
function standingOf(
  assignment: ReportedAssignment,
  atScope: AssignmentAtScope | undefined,
): Omit<Standing, 'assignment'> {
  const { policies, enforcing, enrollments = [] } = assignment;
  const over = enrollments.filter(({ id }) => atScope?.enrollmentIds?.includes(id) ?? true);
  const rowsWhere = (test: (referenceId?: string) => boolean): number[] =>
    policies.flatMap(({ referenceId }, row) => (test(referenceId) ? row : []));
  const unenrolled = (): number[] => rowsWhere((referenceId) => !over.some((each) => hasMember(each, referenceId)));
  return {
    tags: [atScope && stateText(atScope), enforcementText(assignment, atScope)].flatMap((text) => text || []),
    waived: !atScope ? [] : isInForce(atScope) ? rowsWhere((referenceId) => isExempt(atScope, referenceId)) : 'all',
    unenforced: enforcing ? [] : over.length > 0 ? unenrolled() : 'all',
  };
}

function detailsOf(assignment: ReportedAssignment, { places }: ReportLookup): PageAssignment['details'] {
  const { policyId, policyDisplayName, parameters, notScopes, resourceSelectors, identity, unread } = assignment;
  const details: [string, readonly (string | false | undefined)[]][] = [
    ['Assigns', [policyDisplayName ? `${policyDisplayName} (${nameOf(policyId)})` : nameOf(policyId)]],
    ['Parameters', Object.entries(parameters).map(([name, value]) => `${name}: ${valueText(value)}`)],
    ['Leaves out', [listed(notScopes.map((scope) => places.reach(scope)))]],
    ['Enrolled', (assignment.enrollments ?? []).map((each) => `${places.name(each.scope)}: ${coveredText(each)}`)],
    ['Selects', [resourceSelectors.length > 0 && selectionText(resourceSelectors)]],
    ['Identity', [identity && identityText(identity)]],
    ['Roles', identity?.roles.length === 0 ? ['none'] : identity ? rolesTexts(identity, places) : []],
    ['File', [assignment.file]],
    ['Commit', [assignment.commit]],
    ['Unread', [unread.length > 0 && `${counted(unread.length, 'policy')}: ${listed(unread.map(nameOf))}`]],
  ];
  return filledIn(details);
}

export function filledIn(
  details: readonly (readonly [string, readonly (string | false | undefined)[]])[],
): PageAssignment['details'] {
  return details
    .map(([term, lines]) => [term, lines.flatMap((line) => line || [])] as const)
    .filter(([, lines]) => lines.length > 0);
}
