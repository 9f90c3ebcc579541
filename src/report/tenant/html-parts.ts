// A report's exemptions and roles, as its page shows them.

import type { ReportedAssignment, ReportedExemption, ReportedRole } from '../../compliance/overview/report.js';
import { groupBy } from '../../model/collections.js';
import { NOTICE_DAYS } from '../../model/kinds/exemption.js';
import type { AssignmentPart } from '../../model/page.js';
import { isPrivilegedRole } from '../../model/roles.js';
import type { PageScopes } from '../html/data.js';
import { valueText } from '../plan/diff-lines.js';
import { capitalised, counted, listed, moment, selectionText } from '../wording.js';
import { filledIn } from './html-assignments.js';
import { hasMember, type ReportLookup } from './lookup.js';
import { commitText, daysUntil, expiryText, needText, policiesBehind, reachText } from './phrases.js';

/** When an exemption ends, by the most days from now. */
export const ENDS = [
  { value: 'past', label: 'Expired', days: 0 },
  { value: 'month', label: `Within ${NOTICE_DAYS} days`, days: NOTICE_DAYS },
  { value: 'quarter', label: `In ${NOTICE_DAYS + 1} to 90 days`, days: 90 },
  { value: 'year', label: 'In 91 to 365 days', days: 365 },
  { value: 'later', label: 'In more than a year', days: Number.MAX_VALUE },
  { value: 'never', label: 'Never', days: Infinity },
];
const MAX_NAMED = 6;

export function exemptionPart(
  exemption: ReportedExemption,
  assignment: number | undefined,
  lookup: ReportLookup,
  scopes: PageScopes,
): AssignmentPart {
  const { report, places } = lookup;
  const { name, displayName, scope, members, expiresOn, breaches } = exemption;
  const policies = report.assignments[assignment ?? -1]?.policies ?? [];
  const left = expiresOn === undefined ? Infinity : daysUntil(expiresOn, report.generatedAt);
  const ends = ENDS.find(({ days }) => left <= days)?.value ?? 'never';
  const rows = policies.flatMap(({ referenceId }, row) => (hasMember(exemption, referenceId) ? row : []));
  return {
    assignment,
    rows: members.length > 0 ? rows : 'all',
    scopes: [scopes.numberOf(scope)],
    facts: { ends: [ends], owner: [exemption.ours ? 'ours' : 'others'] },
    title: `${displayName || name} at ${places.name(scope)}`,
    tags: [
      ...(assignment === undefined ? [{ text: 'its assignment is gone', tone: 'warning' }] : []),
      ...(breaches ? [{ text: 'breaks the rules', tone: 'bad' }] : []),
      exemption.suspension ? { text: 'Suspension', tone: 'warning' } : { text: exemption.category },
      { text: expiryText(exemption, report.generatedAt), tone: { month: 'warning', never: 'bad' }[ends] },
    ],
    details: exemptionDetails(exemption, lookup),
  };
}

function exemptionDetails(exemption: ReportedExemption, lookup: ReportLookup): AssignmentPart['details'] {
  const { name, displayName, assignmentId, members, resourceSelectors, metadata = {}, ticket } = exemption;
  const { modifiedBy, modifiedAt, breaches = [], ours, file } = exemption;
  const titles = members.map((referenceId) => lookup.policyTitle({ assignmentId, referenceId }));
  const count = lookup.assignment(exemption)?.policies.length;
  const whole = count === undefined || count === 1 ? 'The whole assignment' : `All its ${counted(count, 'policy')}`;
  const others = Object.entries(metadata).filter(([, value]) => value !== ticket);
  const written = [displayName && `As ${name}`, modifiedAt && moment(modifiedAt), modifiedBy && `by ${modifiedBy}`];
  return filledIn([
    ['From', [lookup.titleOf(assignmentId)]],
    [
      'Covers',
      [
        ...(titles.length > 0 ? titles : [whole]),
        resourceSelectors.length > 0 && `For ${selectionText(resourceSelectors)}`,
      ],
    ],
    ['Reach', [reachText(exemption)]],
    ['Reason', [exemption.description || 'None is given']],
    ['Ticket', [ticket]],
    ['Metadata', others.map(([key, value]) => `${key}: ${typeof value === 'string' ? value : valueText(value)}`)],
    ['Breaches', breaches.map((breach) => `It ${breach}.`)],
    [
      'Written',
      [
        [...written, ours ? file && `from ${file}` : 'not by this project', commitText(exemption)]
          .filter(Boolean)
          .join(', '),
      ],
    ],
  ]);
}

/** One for each role that an identity holds for the same policies, wherever it does. */
export function roleParts(
  assignment: ReportedAssignment,
  number: number,
  lookup: ReportLookup,
  scopes: PageScopes,
): AssignmentPart[] {
  const alike = groupBy(assignment.identity?.roles ?? [], ({ role, neededBy }) => `${role} ${neededBy.join()}`);
  return [...alike.values()].map((group) => {
    const role = group[0] as ReportedRole;
    const rows = policiesBehind(role, assignment).map((policy) => assignment.policies.indexOf(policy));
    return {
      assignment: number,
      rows: rows.length > 0 ? rows : 'all',
      scopes: scopes.numbersOf(group.map(({ scope }) => scope)),
      facts: { role: [role.roleName] },
      title: `${role.roleName} for ${lookup.titleOf(assignment.id)}`,
      tags: [
        ...(isPrivilegedRole(role.role) ? [{ text: 'privileged', tone: 'bad' }] : []),
        ...(role.neededBy.length === 0 ? [{ text: 'not in use', tone: 'warning' }] : []),
      ],
      details: [
        [
          'At',
          [
            listed(
              group.map(({ scope }) => lookup.places.reach(scope)),
              MAX_NAMED,
            ),
          ],
        ],
        ['Why', [capitalised(needText(role, assignment, MAX_NAMED))]],
      ],
    };
  });
}
