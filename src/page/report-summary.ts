// A report at a glance.

import { COMPLIANCE_STATES, type ComplianceCounts, percentCompliant, totalOf } from '../model/compliance.js';
import type { ReportPage } from '../model/page.js';
import { type Bar, chart, MAX_BARS, tile } from './charts.js';
import { complianceText, STATES, segmentsOf } from './compliance.js';
import { type Child, counted, element, figure, find } from './elements.js';
import { type Filter, sumsBeneath } from './filter.js';
import type { ReportSelection } from './select-report.js';
import { countsByScope } from './select-resources.js';

const END_TONES: Readonly<Record<string, string>> = { past: 'quiet', month: 'warning', never: 'bad' };

export function showSummary(page: ReportPage, selection: ReportSelection, filter: Filter): void {
  const sums = COMPLIANCE_STATES.map((state) => {
    const own = countsByScope(selection.matches.filter(({ worst }) => worst === state));
    return [state, sumsBeneath(page.scopes, own)] as const;
  });
  const countsAt = (scope: number): ComplianceCounts =>
    Object.fromEntries(sums.map(([state, byScope]) => [state, byScope[scope] ?? 0])) as ComplianceCounts;
  const legend = STATES.map(({ word, tone }) => element('span', element(`span.key.${tone}`), word));
  find('#summary').replaceChildren(
    element('div.tiles', tilesOf(selection, countsAt(filter.scope ?? 0))),
    element('div.charts', groupChart(page, filter, countsAt), controlChart(selection), endChart(page, selection)),
    selection.matches.length > 0 ? element('p.keys.quiet.small', legend) : '',
  );
}

function tilesOf({ assignments, exemptions, roles }: ReportSelection, counts: ComplianceCounts): Child {
  const rows = assignments.flatMap((each) => each.rows);
  const denies = rows.filter(({ policy }) => policy.facts.effect?.includes('Deny'));
  const enforced = denies.filter(({ isEnforced }) => isEnforced).length;
  const idle = assignments.filter((each) => !each.rows.some(({ isEnforced }) => isEnforced)).length;
  const ending = (value: string): number => exemptions.filter(({ facts }) => facts.ends?.includes(value)).length;
  const privileged = roles.filter(({ tags }) => tags.some(({ tone }) => tone === 'bad')).length;
  return [
    totalOf(counts) > 0 && [
      tile(
        { section: 'resources' },
        `${percentCompliant(counts)}%`,
        'of resources comply',
        'strong',
        `${figure(totalOf(counts))} were judged`,
      ),
      tile(
        { state: 'nonCompliant', section: 'resources' },
        figure(counts.nonCompliant),
        'Non-compliant resources',
        counts.nonCompliant > 0 ? 'bad' : 'good',
        `under ${counted(counts.nonCompliant && rows.filter((row) => row.counts?.nonCompliant).length, 'policy', 'policies')}`,
      ),
    ],
    tile(
      { effect: 'Deny', enforced: 'yes', section: 'policies' },
      figure(enforced),
      'Enforced Denies',
      'strong',
      `${figure(denies.length - enforced)} more are not enforced`,
    ),
    tile(
      { section: 'assignments' },
      figure(assignments.length),
      'Assignments',
      'strong',
      `${figure(idle)} enforce nothing`,
    ),
    tile(
      { section: 'exemptions' },
      figure(exemptions.length - ending('past')),
      'Exemptions in force',
      ending('never') > 0 ? 'warning' : 'strong',
      `${figure(ending('never'))} with no end, ${figure(ending('month'))} ending soon`,
    ),
    tile(
      { section: 'roles' },
      figure(privileged),
      'Privileged roles',
      privileged > 0 ? 'warning' : 'strong',
      `of ${figure(roles.length)} that identities hold`,
    ),
  ];
}

/** The groups beneath the chosen scope or, where it has none, its subscriptions. */
function groupChart({ scopes }: ReportPage, filter: Filter, countsAt: (scope: number) => ComplianceCounts): Child {
  const beneath = scopes
    .flatMap((scope, at) => (at !== (filter.scope ?? 0) && filter.holds(at) ? { ...scope, counts: countsAt(at) } : []))
    .filter(({ counts }) => totalOf(counts) > 0);
  const [groups, subscriptions] = ['managementGroup', 'subscription'].map((wanted) =>
    beneath.filter(({ level }) => level === wanted),
  );
  const all = (groups?.length ? groups : subscriptions) ?? [];
  const bars = all.map(({ id, name, counts }) => ({ label: name, counts, choices: { scope: id } }));
  return complianceChart(`Compliance by ${groups?.length ? 'management group' : 'subscription'}`, bars);
}

function controlChart({ controls }: ReportSelection): Child {
  const isShared = (title: string): boolean => controls.filter((each) => each.title === title).length > 1;
  const bars = controls.flatMap(({ value, title, set, counts }) =>
    counts
      ? {
          label: title,
          aside: isShared(title) ? set : undefined,
          counts,
          choices: { control: value, section: 'resources' },
        }
      : [],
  );
  return complianceChart('Compliance by control', bars);
}

function complianceChart(
  title: string,
  all: readonly (Pick<Bar, 'label' | 'aside' | 'choices'> & { readonly counts: ComplianceCounts })[],
): Child {
  const bars = all
    .toSorted((a, b) => b.counts.nonCompliant - a.counts.nonCompliant)
    .slice(0, MAX_BARS)
    .map(({ counts, ...bar }) => ({ ...bar, text: complianceText(counts), segments: segmentsOf(counts) }));
  return chart(title, bars, {
    shares: true,
    note: all.length > MAX_BARS ? `the ${MAX_BARS} of ${figure(all.length)} with most failures` : '',
  });
}

function endChart({ filters }: ReportPage, { exemptions }: ReportSelection): Child {
  const bars = (filters.find(({ name }) => name === 'ends')?.options ?? []).map(([value, label]) => {
    const count = exemptions.filter(({ facts }) => facts.ends?.includes(value)).length;
    const segments = [{ count, tone: END_TONES[value] ?? 'changed' }];
    return { label, text: figure(count), segments, choices: { ends: value, section: 'exemptions' } };
  });
  return exemptions.length > 0 && chart('Exemptions by end date', bars);
}
