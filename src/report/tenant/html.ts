import { COMPLIANCE_STATES, type MemberStates } from '../../model/compliance.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { effectRank } from '../../model/kinds/definition.js';
import type { PageEntry, PageFilter, PageResources, ReportPage } from '../../model/page.js';
import type { Block } from '../document/blocks.js';
import { ENFORCED_FILTER, filterOver, PageScopes, pageEntry, pageResources } from '../html/data.js';
import { renderExplorer, type Section, sectionNamed } from '../html/explorer.js';
import { capitalised, moment } from '../wording.js';
import { complianceSummary } from './compliance.js';
import { reportBlocks } from './document.js';
import { assignmentData } from './html-assignments.js';
import { ENDS, exemptionPart, roleParts } from './html-parts.js';
import { byEnd, type ReportLookup } from './lookup.js';
import { controlTitle, STATE_WORDS } from './phrases.js';
import { changeItem, resultItem, sinceSummary } from './since.js';

export function reportAsHtml(lookup: ReportLookup, caveats: readonly Block[]): string {
  const { report, places, title, since } = lookup;
  const scopes = new PageScopes(
    report.coverage.map(({ scope: id, parent }) => ({ id, parent })),
    places,
  );
  const numbers = new Map(report.assignments.map(({ id }, at) => [idKey(id), at]));
  const data: Omit<ReportPage, 'filters'> = {
    kind: 'report',
    scopes: scopes.list,
    ...assignmentData(lookup, scopes),
    controls: report.controls.map((each) => ({
      value: `${nameOf(each.setId)}/${each.name}`,
      title: controlTitle(each),
      set: lookup.setTitle(each.setId),
    })),
    exemptions: byEnd(report.exemptions).map((each) =>
      exemptionPart(each, numbers.get(idKey(each.assignmentId)), lookup, scopes),
    ),
    roles: report.assignments.flatMap((each, at) => roleParts(each, at, lookup, scopes)),
    entries: since ? { since: sinceEntries(lookup, scopes) } : {},
    resources: resourcesOf(lookup, scopes),
  };
  return renderExplorer({
    title,
    lead: [
      {
        type: 'paragraph',
        tone: 'quiet',
        text: `${lookup.summary}, as of ${moment(report.generatedAt)}. ${complianceSummary(lookup)}`,
      },
      ...caveats,
    ],
    counting: report.resources.length > 0 ? 'non-compliant' : '',
    sections: sectionsOf(lookup),
    data: { ...data, filters: filtersOf(data) },
    fallback: reportBlocks(lookup, false, false),
  });
}

function sectionsOf(lookup: ReportLookup): Section[] {
  const { report, since } = lookup;
  return [
    ...(since
      ? [
          sectionNamed('Since', {
            title: `Since ${moment(since.generatedAt)}`,
            blocks: [{ type: 'paragraph', text: sinceSummary(since, lookup) }],
          }),
        ]
      : []),
    ...(report.resources.length > 0 ? [sectionNamed('Resources')] : []),
    sectionNamed('Policies'),
    ...(report.controls.length > 0 ? [sectionNamed('Controls')] : []),
    ...['Assignments', 'Exemptions', 'Roles'].map((each) => sectionNamed(each)),
  ];
}

function resourcesOf({ report }: ReportLookup, scopes: PageScopes): PageResources {
  const outcomes = report.members.flatMap((_, member) => COMPLIANCE_STATES.map((state) => ({ member, state })));
  const outcomesOf = (states: MemberStates): number[] =>
    COMPLIANCE_STATES.flatMap((state, at) => states[state].map((member) => member * COMPLIANCE_STATES.length + at));
  const resources = report.resources.map((each) => ({ id: each.id, type: each.type, outcomes: outcomesOf(each) }));
  return pageResources(resources, outcomes, scopes);
}

function sinceEntries(lookup: ReportLookup, scopes: PageScopes): PageEntry[] {
  const { changes = [], results = [] } = lookup.since ?? {};
  const assignmentOf = new Map(lookup.report.exemptions.map(({ id, assignmentId }) => [id, assignmentId]));
  const about = (id: string) => ({ assignment: [idKey(assignmentOf.get(id) ?? id)] });
  return [
    ...changes.map((each) => pageEntry(changeItem(each, lookup), [scopes.numberOf(scopeOf(each.id))], about(each.id))),
    ...results.map((each) =>
      pageEntry(resultItem(each, lookup), scopes.numbersOf(each.resources), about(each.assignmentId)),
    ),
  ];
}

function filtersOf({
  assignments,
  tables,
  controls,
  exemptions,
  resources,
}: Omit<ReportPage, 'filters'>): PageFilter[] {
  const policies = tables.flat();
  const when = <T>(condition: boolean, options: readonly T[]): readonly T[] => (condition ? options : []);
  const states = COMPLIANCE_STATES.map((state) => [state, capitalised(STATE_WORDS[state])] as const);
  const owners = [
    ['ours', 'Ours'],
    ['others', 'Not ours'],
  ] as const;
  return [
    { name: 'state', label: 'Compliance', options: when(resources.list.length > 0, states) },
    filterOver('effect', 'Effect', policies, (a, b) => effectRank(a) - effectRank(b)),
    ENFORCED_FILTER,
    filterOver('type', 'Resource type', [...policies, { facts: { type: resources.types } }]),
    {
      name: 'control',
      label: 'Control',
      options: controls.map(({ value, title, set }) => [value, `${title} (${set})`]),
    },
    filterOver('role', 'Role', assignments),
    {
      name: 'ends',
      label: 'Exemption ends',
      options: when(
        exemptions.length > 0,
        ENDS.map(({ value, label }) => [value, label] as const),
      ),
    },
    { name: 'owner', label: 'Owner', options: owners },
    {
      name: 'assignment',
      label: 'Assignment',
      options: assignments.map(({ id, place }) => [id, place]),
      unlisted: true,
    },
    { name: 'policy', label: 'Policy', options: [], unlisted: true },
  ];
}
