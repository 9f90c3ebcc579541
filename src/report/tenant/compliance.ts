// Compliance as text and Markdown: by policy, by control and by resource, the worst first.

import type { ReportedCompliance, ReportedMember } from '../../compliance/overview/report.js';
import { percentCompliant, totalOf } from '../../model/compliance.js';
import { effectName } from '../../model/kinds/definition.js';
import { type Block, limited } from '../document/blocks.js';
import { counted, figure, listed, moment } from '../wording.js';
import type { ReportLookup } from './lookup.js';
import { complianceText, controlTitle } from './phrases.js';

const MAX_ROWS = 15;
const MAX_NAMED = 3;

export function complianceSummary({ report: { compliance, judged, unjudged }, places }: ReportLookup): string {
  if (compliance === undefined) return 'Azure has no compliance results.';
  const [from, to] = [moment(judged?.from ?? ''), moment(judged?.to ?? '')];
  const when = judged ? `, as Azure judged them ${from === to ? `at ${to}` : `between ${from} and ${to}`}` : '';
  const names = unjudged.map((scope) => places.name(scope));
  const gap = names.length > 0 ? ` It has no results for ${listed(names, MAX_NAMED)}.` : '';
  return `${percentCompliant(compliance)}% of ${counted(totalOf(compliance), 'resource')} comply${when}: ${complianceText(compliance)}.${gap}`;
}

/** Unless they are to be `whole`, the lists show only the worst. */
export function complianceBlocks(lookup: ReportLookup, whole: boolean): Block[] {
  const { report, places } = lookup;
  const most = whole ? Infinity : MAX_ROWS;
  const table = <T extends { readonly compliance?: ReportedCompliance }>(
    [title, noun]: readonly [string, string],
    columns: readonly string[],
    all: readonly T[],
    cellsOf: (each: T) => string[],
  ): Block => {
    const failing = all.flatMap((each) => (each.compliance?.nonCompliant ? { each, counts: each.compliance } : []));
    const rows = failing
      .sort((a, b) => b.counts.nonCompliant - a.counts.nonCompliant)
      .slice(0, most)
      .map(({ each, counts }) => [`${figure(counts.nonCompliant)} of ${figure(totalOf(counts))}`, ...cellsOf(each)]);
    const rest = failing.length > most ? [['', `… and ${counted(failing.length - most, `more ${noun}`)}`]] : [];
    return { type: 'table', title, columns: ['Non-compliant', ...columns], rows: [...rows, ...rest] };
  };
  const failing = report.resources
    .filter(({ nonCompliant }) => nonCompliant.length > 0)
    .sort((a, b) => b.nonCompliant.length - a.nonCompliant.length);
  const titles = report.members.map((each) => `${lookup.policyTitle(each)}, in ${lookup.titleOf(each.assignmentId)}`);
  const resources = failing.map(({ id, type, nonCompliant }) => {
    const named = nonCompliant.slice(0, whole ? Infinity : MAX_NAMED).map((at) => titles[at] ?? '');
    const rest = nonCompliant.length > named.length ? [`and ${figure(nonCompliant.length - named.length)} more`] : [];
    return { mark: '✗', text: places.name(id), aside: type, notes: [...named, ...rest] } as const;
  });
  const effectOf = (member: ReportedMember): string =>
    [effectName(lookup.policyOf(member)?.effect), lookup.enforcementCaveat(member.assignmentId)]
      .filter(Boolean)
      .join(', ');
  return [
    table(['Policies that resources fail', 'policy'], ['Effect', 'Assignment', 'Policy'], report.members, (each) => [
      effectOf(each),
      lookup.titleOf(each.assignmentId),
      lookup.policyTitle(each),
    ]),
    table(['Controls that resources fail', 'control'], ['Control', 'Set'], report.controls, (each) => [
      controlTitle(each),
      lookup.setTitle(each.setId),
    ]),
    { type: 'list', title: 'Non-compliant resources', items: limited(resources, most, 'resource') },
    ...(failing.length > most + 1
      ? [{ type: 'paragraph', tone: 'quiet', text: '--resources lists them all.' } as const]
      : []),
  ];
}
