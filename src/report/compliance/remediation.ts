import type { Blocker, MemberName } from '../../compliance/members.js';
import type { RemediationOutcome, RemediationReport } from '../../compliance/remediation/report.js';
import type { RemediationTarget } from '../../compliance/remediation/targets.js';
import { isGuid, sameId, scopeOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import type { Block, Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, figure, listed } from '../wording.js';

const MAX_UNFOLDED = 20;

/** The tasks that a plan lists. */
export function remediationBlocks(targets: readonly RemediationTarget[], places: Places): Block[] {
  if (targets.length === 0)
    return [{ type: 'paragraph', text: 'These changes call for no remediation.', tone: 'quiet' }];
  const items = targets.map((target) => remediationItem(target, places));
  const title = `Remediation: ${counted(targets.length, 'task')}, each started if it has something to fix`;
  return [{ type: 'list', title, items, folded: items.length > MAX_UNFOLDED }];
}

export function remediationItem(target: RemediationTarget, places: Places): Item {
  return { mark: '~', text: memberLabel(target, places), aside: boundsOf(target, places) };
}

/** How a run of remediation ended, or what it would do. */
export function remediationReportBlocks(report: RemediationReport, places: Places): Block[] {
  const { status, outcomes } = report;
  const tone = status === 'complete' ? 'good' : status === 'incomplete' ? 'bad' : 'strong';
  const items = status === 'declined' ? [] : outcomes.map((outcome) => itemOf(outcome, status, places));
  return [
    { type: 'list', items },
    { type: 'paragraph', text: summaryOf(report), tone },
  ];
}

/** "diagnostics at landing-zones: vaults". A member with a generated reference ID goes by its policy's title. */
export function memberLabel({ assignmentId, referenceId, policy, displayName }: MemberName, places: Places): string {
  const isGenerated = referenceId !== undefined && (isGuid(referenceId) || /^\d+$/.test(referenceId));
  const member = isGenerated ? (displayName ?? policy) : referenceId;
  return member === undefined ? places.object(assignmentId) : `${places.object(assignmentId)}: ${member}`;
}

/** A sentence for each member that would deny a remediation. */
export function blockersText(blockers: readonly Blocker[] | undefined, places: Places): string[] {
  return (blockers ?? []).map((each) => `${figure(each.count)} blocked by ${memberLabel(each, places)}`);
}

function summaryOf({ status, checked, found, fixed, left, blocked, outcomes }: RemediationReport): string {
  const tasks = outcomes.flatMap((outcome) => outcome.tasks).length;
  if (status === 'declined') return 'Nothing was remediated.';
  if (status === 'interrupted')
    return `Interrupted with ${figure(fixed)} fixed. Tasks that had started run on in Azure.`;
  if (status === 'started')
    return `${counted(tasks, 'task')} started or running. Run \`edict remediate\` for the outcome.`;
  if (status === 'incomplete' && left === 0)
    return `Remediation is incomplete: ${figure(fixed)} fixed, and the errors leave open how many are left.`;
  if (status === 'incomplete') return `Remediation is incomplete: ${figure(fixed)} fixed, ${figure(left)} left.`;
  if (found === 0) {
    return checked === 0
      ? 'Nothing to fix: no deployed policy is up for remediation.'
      : `Nothing to fix under ${counted(checked, 'policy')}.`;
  }
  if (status === 'complete') return `Remediated ${counted(fixed, 'resource')}. Nothing is left to fix.`;
  const caveat = blocked ? ` A Deny would block that for ${figure(blocked)} of them.` : '';
  return `${counted(found, 'resource')} to fix under ${counted(outcomes.length, 'policy')}.${caveat}`;
}

function itemOf(outcome: RemediationOutcome, status: RemediationReport['status'], places: Places): Item {
  const { found, fixed, left, estimated, failures, tasks, missingRoles } = outcome;
  const isAhead = status === 'planned' || status === 'started';
  const untried = left - failures.length;
  const counts = [
    `${figure(fixed)} of ${figure(found)} fixed`,
    ...(failures.length > 0 ? [`${figure(failures.length)} failed`] : []),
    ...(untried > 0
      ? [`${figure(untried)} ${status === 'incomplete' && outcome.maxResources ? 'beyond the limit' : 'to go'}`]
      : []),
  ];
  const estimate = estimated ? ", by Edict's own evaluation, as Azure has no current data on some" : '';
  const isTaskShown = ({ attached }: (typeof tasks)[number]): boolean => left > 0 || attached === true;
  return {
    mark: isAhead ? '~' : left === 0 ? '✓' : '✗',
    text: memberLabel(outcome, places),
    aside: boundsOf(outcome, places),
    notes: [
      isAhead ? `${counted(found, 'resource')} to fix${estimate}` : counts.join(', '),
      ...blockersText(outcome.blockedBy, places),
      ...tasks
        .filter(isTaskShown)
        .map(({ id, state, attached }) => `${attached ? 'Attached to task' : 'Task'} ${id}: ${state}`),
      ...missingRoles.map(
        ({ roleName, scope }) => `Its identity lacks ${roleName} at ${scope}. \`edict doctor\` gives the remedy.`,
      ),
    ],
    lines: failures.map(({ resourceId, code, message }) => ({ mark: '✗', text: `${resourceId}: ${code}: ${message}` })),
  };
}

function boundsOf(
  { assignmentId, effect, scopes, locations, maxResources }: RemediationTarget,
  places: Places,
): string {
  const isNarrowed = scopes.some((scope) => !sameId(scope, scopeOf(assignmentId)));
  const bounds = [
    effectName(effect),
    isNarrowed &&
      `within ${listed(
        scopes.map((scope) => places.name(scope)),
        3,
      )}`,
    locations && `in ${listed(locations)}`,
    maxResources && `at most ${counted(maxResources, 'resource')}`,
  ];
  return bounds.filter(Boolean).join(', ');
}
