// What has changed since an earlier report, in sentences.

import type { ComplianceChange, ReportChange, Since } from '../../compliance/overview/since.js';
import { percentCompliant } from '../../model/compliance.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import type { Block, Item, Mark } from '../document/blocks.js';
import { fitLines } from '../plan/detail.js';
import { diffLines } from '../plan/diff-lines.js';
import { counted, figure, moment } from '../wording.js';
import type { ReportLookup } from './lookup.js';
import { coveredText, expiryText, reachText, STATE_WORDS } from './phrases.js';

const MARKS: Readonly<Record<ReportChange['action'], Mark>> = { added: '+', changed: '~', removed: '-' };
const MAX_LINES = 10;

export function sinceSummary(
  { generatedAt, compliance: was, changes, results }: Since,
  { report }: ReportLookup,
): string {
  const countOf = (counts: (change: ComplianceChange) => boolean): number =>
    new Set(results?.filter(counts).flatMap(({ resources }) => resources)).size;
  const objects = (['assignment', 'exemption'] as const).map((kind) =>
    counted(changes.filter((each) => each.kind === kind).length, kind),
  );
  const [failing, fixed] = [countOf(isFailing), countOf(({ after }) => after === 'compliant')];
  const moved =
    was &&
    report.compliance &&
    ` Compliance went from ${percentCompliant(was)}% to ${percentCompliant(report.compliance)}%.`;
  const resources = results
    ? `Resources that fail a policy which they did not: ${figure(failing)}. That pass one which they failed: ${figure(fixed)}.${moved ?? ''}`
    : 'That report holds no resources, so they are not compared.';
  return `Since ${moment(generatedAt)}, ${objects.join(' and ')} changed. ${resources}`;
}

export function sinceBlocks(since: Since, lookup: ReportLookup, whole: boolean): Block[] {
  const fitted = (item: Item): Item => ({
    ...item,
    lines: fitLines(item.lines ?? [], whole ? Infinity : MAX_LINES, Infinity),
  });
  const changes = (kind: ReportChange['kind']): Item[] =>
    since.changes.filter((each) => each.kind === kind).map((each) => fitted(changeItem(each, lookup)));
  const results = (failing: boolean): Item[] =>
    (since.results ?? []).filter((each) => isFailing(each) === failing).map((each) => fitted(resultItem(each, lookup)));
  return [
    { type: 'paragraph', tone: 'strong', text: sinceSummary(since, lookup) },
    { type: 'list', title: 'Assignments', items: changes('assignment') },
    { type: 'list', title: 'Exemptions', items: changes('exemption') },
    { type: 'list', title: 'Newly non-compliant', items: results(true) },
    { type: 'list', title: 'No longer non-compliant', items: results(false) },
  ];
}

export function changeItem({ kind, action, id, displayName, diffs }: ReportChange, lookup: ReportLookup): Item {
  const { places, report } = lookup;
  const added = action === 'added' ? report.exemptions.find((each) => each.id === id) : undefined;
  const terms =
    added &&
    `From ${lookup.titleOf(added.assignmentId)}: ${coveredText(added)}; ${reachText(added)}; ${expiryText(added, report.generatedAt)}`;
  return {
    mark: MARKS[action],
    text: `${kind} ${nameOf(id)} at ${places.reach(scopeOf(id))} was ${action}`,
    aside: displayName,
    notes: [terms, added?.description, added?.ticket && `Ticket: ${added.ticket}`].flatMap((note) => note || []),
    lines: diffs.flatMap((diff) => diffLines(diff, places)),
  };
}

export function resultItem(change: ComplianceChange, lookup: ReportLookup): Item {
  const { before, after, resources } = change;
  const move = [before, after].map((state) => (state ? STATE_WORDS[state] : 'no result')).join(' → ');
  return {
    mark: isFailing(change) ? '✗' : after === 'compliant' ? '✓' : '~',
    text: `${lookup.policyTitle(change)}: ${move} for ${counted(resources.length, 'resource')}`,
    aside: `in ${lookup.titleOf(change.assignmentId)}`,
    lines: resources.map((id) => ({ text: lookup.places.name(id) })),
  };
}

function isFailing({ after }: ComplianceChange): boolean {
  return after === 'nonCompliant';
}
