// How counts of compliance are drawn.

import { type ComplianceCounts, type ComplianceState, percentCompliant, totalOf } from '../model/compliance.js';
import { meter, type Segment } from './charts.js';
import { type Child, element, figure, link } from './elements.js';
import type { Choices } from './filter.js';

export const STATES: readonly { readonly state: ComplianceState; readonly word: string; readonly tone: string }[] = [
  { state: 'nonCompliant', word: 'non-compliant', tone: 'bad' },
  { state: 'other', word: 'undecided', tone: 'quiet' },
  { state: 'exempt', word: 'exempt', tone: 'warning' },
  { state: 'compliant', word: 'compliant', tone: 'good' },
];

export function segmentsOf(counts: ComplianceCounts): Segment[] {
  return STATES.map(({ state, tone }) => ({ count: counts[state], tone }));
}

export function complianceText(counts: ComplianceCounts): string {
  return `${figure(counts.nonCompliant)} of ${figure(totalOf(counts))} fail · ${percentCompliant(counts)}% comply`;
}

/** With `choices`, it is a link to the resources. */
export function complianceMeter(counts: ComplianceCounts | undefined, choices?: Choices): Child {
  if (counts === undefined) return element('span.result.quiet.small', 'no results');
  const content = [complianceText(counts), meter(segmentsOf(counts))];
  return choices ? link(choices, 'a.result.small', content) : element('span.result.quiet.small', content);
}
