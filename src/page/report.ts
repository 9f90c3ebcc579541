// Lays out what the filters leave of a report.

import { groupBy } from '../model/collections.js';
import { type ComplianceCounts, totalOf } from '../model/compliance.js';
import type { AssignmentPart, ReportPage } from '../model/page.js';
import { complianceMeter, STATES } from './compliance.js';
import { type Child, counted, detailList, element, figure, link, tag } from './elements.js';
import { type Filter, sumsBeneath } from './filter.js';
import { entryRow, fillSection, fold, list, shareOf } from './lists.js';
import { showSummary } from './report-summary.js';
import { type JudgedMatch, type ReportSelection, type Row, selectReport } from './select-report.js';
import { countsByScope, type Resource, sizeOf } from './select-resources.js';

const FIRST_ROWS = 10;
/** A search that leaves so few opens them. */
const MAX_OPENED = 3;

/** Gives the number of non-compliant resources that each scope would list, and that all do. */
export function showReport(page: ReportPage, filter: Filter): readonly [counts: number[], all: number] {
  const selection = selectReport(page, filter);
  const { matches, assignments, controls, exemptions, roles } = selection;
  const rows = worstFirst(assignments.flatMap((each) => each.rows));
  const isFailing = ({ worst }: JudgedMatch): boolean => worst === 'nonCompliant';
  const order = (match: JudgedMatch): number =>
    isFailing(match) ? -match.states.nonCompliant.length : STATES.findIndex(({ state }) => state === match.worst);
  const resources = matches
    .toSorted((a, b) => order(a) - order(b))
    .flatMap((match) => match.resources.map((resource) => ({ resource, match })));
  const fill = <T>(id: string, items: readonly T[], all: number, rowOf: (item: T) => Child): void =>
    fillSection(
      id,
      shareOf(items.length, all),
      all === 0
        ? element('p.quiet', 'There are none.')
        : list(items, rowOf, filter.choices.section === id ? undefined : FIRST_ROWS),
    );
  showSummary(page, selection, filter);
  fill('since', filter.entriesAmong(page.entries.since ?? []), page.entries.since?.length ?? 0, entryRow);
  fillSection(
    'resources',
    `${figure(sizeOf(matches.filter(isFailing)))} non-compliant`,
    list(
      resources,
      ({ resource, match }) => resourceRow(page, resource, match, resources.length <= MAX_OPENED),
      filter.choices.section === 'resources' ? undefined : FIRST_ROWS,
    ),
  );
  fill(
    'policies',
    rows,
    page.assignments.reduce((sum, { table }) => sum + (page.tables[table]?.length ?? 0), 0),
    (row) => policyRow(page, row),
  );
  fill('controls', worstFirst(controls), page.controls.length, controlRow);
  fill('assignments', assignments, page.assignments.length, (each) =>
    assignmentRow(each, filter, assignments.length <= MAX_OPENED),
  );
  fill('exemptions', exemptions, page.exemptions.length, partRow);
  fill(
    'roles',
    roles.toSorted((a, b) => Number(b.tags[0]?.tone === 'bad') - Number(a.tags[0]?.tone === 'bad')),
    page.roles.length,
    partRow,
  );
  const failing = selection.everywhere.filter(isFailing);
  return [sumsBeneath(page.scopes, countsByScope(failing)), sizeOf(failing)];
}

function worstFirst<T extends { readonly counts?: ComplianceCounts }>(items: readonly T[]): T[] {
  const sizeOf = ({ counts }: T): number => (counts ? totalOf(counts) : 0);
  return items.toSorted(
    (a, b) => (b.counts?.nonCompliant ?? 0) - (a.counts?.nonCompliant ?? 0) || sizeOf(b) - sizeOf(a),
  );
}

function spread(title: Child, beneath: Child, beside: Child): HTMLElement {
  return element(
    'div.spread',
    element('div', element('div.strong', title), element('div.quiet.small', beneath)),
    element('div.tags', beside),
  );
}

function resourceRow(
  page: ReportPage,
  { id, name, type, scope }: Resource,
  { states }: JudgedMatch,
  isOpen: boolean,
): Child {
  const present = STATES.filter(({ state }) => states[state].length > 0);
  const tags = present.map(({ state, word, tone }) =>
    tag({ text: `${word} under ${figure(states[state].length)}`, tone }),
  );
  const outcome = (member: number, word: string, tone: string): Child => {
    const [at = 0, row = 0] = page.members[member] ?? [];
    const assignment = page.assignments[at];
    const policy = page.tables[assignment?.table ?? -1]?.[row];
    const controls = policy?.controls.map((each) => ` · ${page.controls[each]?.title}`);
    const waivers = {
      scope: page.scopes[scope]?.id,
      assignment: assignment?.id,
      policy: policy?.reference,
      q: undefined,
      state: undefined,
      section: 'exemptions',
    };
    return element(
      'div.outcome',
      [tag({ text: word, tone }), ' ', policy?.title],
      element(
        'div.quiet.small',
        `${policy?.effect} in ${assignment?.place}`,
        controls,
        word === 'exempt' && [' · ', link(waivers, 'a', 'by which exemption?')],
      ),
    );
  };
  // The policies that it complies with matter least, so they come last.
  const ordered = present.toSorted((a, b) => Number(a.state === 'compliant') - Number(b.state === 'compliant'));
  const inside = (): Child => [
    element('p.quiet.small', id),
    ordered.map(({ state, word, tone }) => states[state].map((member) => outcome(member, word, tone))),
  ];
  return fold(id, spread(name, type, tags), inside, isOpen);
}

/** A Deny that stops nothing is not red. */
function effectTag({ policy, isEnforced, isInForce }: Row, count = ''): HTMLElement {
  return tag({
    text: `${count}${policy.effect}`,
    tone: isEnforced ? policy.tone : isInForce ? 'quiet' : 'quiet.waived',
  });
}

function policyRow(page: ReportPage, row: Row): Child {
  const { assignment, policy, counts, isEnforced, isInForce } = row;
  const choices = { assignment: assignment.id, policy: policy.reference, section: 'resources' };
  const caveat = !isInForce ? 'not in force here' : !isEnforced && policy.effect !== 'Disabled' && 'not enforced';
  const beneath = [
    assignment.place,
    policy.reference,
    policy.regional,
    ...policy.controls.map((at) => page.controls[at]?.title),
  ];
  const beside = [caveat && tag({ text: caveat, tone: 'warning' }), effectTag(row), complianceMeter(counts, choices)];
  return element('div.leaf', spread(policy.title, beneath.filter(Boolean).join(' · '), beside));
}

function controlRow({ value, title, set, policies, counts }: ReportSelection['controls'][number]): Child {
  const beneath = [
    `${set} · `,
    link({ control: value, section: 'policies' }, 'a', counted(policies, 'policy', 'policies')),
  ];
  return element('div.leaf', spread(title, beneath, complianceMeter(counts, { control: value, section: 'resources' })));
}

function assignmentRow(
  { assignment, tags, rows, counts }: ReportSelection['assignments'][number],
  filter: Filter,
  isOpen: boolean,
): Child {
  const { id, title, place, owner, scope, description, details } = assignment;
  const origin =
    filter.scope !== undefined && filter.scope !== scope && (filter.holds(scope) ? 'beneath this scope' : 'inherited');
  const effects = [...groupBy(rows, (row) => `${row.policy.effect} ${row.isEnforced} ${row.isInForce}`).values()].map(
    (group) => effectTag(group[0] as Row, rows.length > 1 ? `${figure(group.length)} ` : ''),
  );
  const beside = [tags.map((text) => tag({ text, tone: 'warning' })), effects, complianceMeter(counts)];
  const links = ['Policies', 'Resources', 'Exemptions', 'Roles']
    .filter((name) => document.getElementById(name.toLowerCase()))
    .map((name) => link({ assignment: id, section: name.toLowerCase() }, 'a', `Its ${name.toLowerCase()}`));
  const inside = (): Child => [
    description && element('p', description),
    detailList(details),
    element('p.links', links),
  ];
  return fold(id, spread(title, [place, origin, owner].filter(Boolean).join(' · '), beside), inside, isOpen);
}

function partRow({ title, tags, details }: AssignmentPart): Child {
  return element('div.leaf', spread(title, undefined, tags.map(tag)), detailList(details));
}
