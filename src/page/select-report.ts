// What the filters leave of a report. They choose policies and resources, and all else follows from those.

import { groupBy } from '../model/collections.js';
import {
  COMPLIANCE_STATES,
  type ComplianceCounts,
  type ComplianceState,
  ComplianceTally,
  type MemberStates,
  worstOf,
} from '../model/compliance.js';
import type { AssignmentPart, Outcome, PageAssignment, PagePolicy, ReportPage } from '../model/page.js';
import { type Filter, sumsBeneath } from './filter.js';
import { among, enforces, PolicyFilter } from './policy-filter.js';
import { countsByScope, inChosenScope, type Match, matchesOf } from './select-resources.js';

/** A policy under one assignment, as it stands at the chosen scope. */
export interface Row {
  readonly assignment: PageAssignment;
  readonly policy: PagePolicy;
  readonly isInForce: boolean;
  readonly isEnforced: boolean;
  readonly counts?: ComplianceCounts;
}

export interface JudgedMatch extends Match {
  readonly states: MemberStates;
  readonly worst: ComplianceState;
}

export interface ReportSelection {
  /** In every scope, and in the chosen one. */
  readonly everywhere: readonly JudgedMatch[];
  readonly matches: readonly JudgedMatch[];
  readonly assignments: readonly {
    readonly assignment: PageAssignment;
    readonly tags: readonly string[];
    readonly rows: readonly Row[];
    readonly counts?: ComplianceCounts;
  }[];
  readonly controls: readonly (ReportPage['controls'][number] & {
    readonly policies: number;
    readonly counts?: ComplianceCounts;
  })[];
  readonly exemptions: readonly AssignmentPart[];
  readonly roles: readonly AssignmentPart[];
}

export function selectReport(page: ReportPage, filter: Filter): ReportSelection {
  const { state, control } = filter.choices;
  const reportFilter = new ReportFilter(page, filter);
  const assignments = reportFilter.assignments();
  const served = assignments.flatMap(({ rows }) => rows.flatMap(({ policy }) => policy.controls));
  const policies = groupBy(served, Number);
  const controls = page.controls
    .map((each, at) => ({
      ...each,
      policies: policies.get(at)?.length ?? 0,
      counts: reportFilter.counts.all.get(each),
    }))
    .filter((each) => each.policies > 0 && (control ?? each.value) === each.value);
  const everywhere = reportFilter.judged.filter(({ worst }) => state === undefined || worst === state);
  return {
    everywhere,
    matches: inChosenScope(everywhere, filter),
    assignments,
    controls,
    exemptions: page.exemptions.filter((each) => reportFilter.keeps(each)),
    roles: page.roles.filter((each) => reportFilter.keeps(each)),
  };
}

class ReportFilter {
  /** In every scope, and in every state. */
  readonly judged: readonly JudgedMatch[];
  readonly counts: ReturnType<typeof countsIn>;
  readonly #page: ReportPage;
  readonly #filter: Filter;
  readonly #policies: PolicyFilter;
  readonly #resourcesIn: readonly number[];

  constructor(page: ReportPage, filter: Filter) {
    const policies = new PolicyFilter(page, filter);
    const admits = ({ member, state }: Outcome, scope: number): number | undefined => {
      // A resource that is exempt from one policy nearly always fails or meets another.
      if (filter.choices.state === 'exempt' && state !== 'exempt') return undefined;
      const [assignment = 0, row = 0] = page.members[member] ?? [];
      const meetsEndFilter = policies.meetsEndFilter(assignment, row, (scopes) =>
        scopes.some((each) => filter.contains(each, scope)),
      );
      return meetsEndFilter ? policies.maskOf(assignment, row) : undefined;
    };
    this.#page = page;
    this.#filter = filter;
    this.#policies = policies;
    this.judged = matchesOf(page, filter, admits, filter.choices.ends !== undefined).map(judge);
    this.counts = countsIn(page, inChosenScope(this.judged, filter));
    this.#resourcesIn = sumsBeneath(page.scopes, countsByScope(this.judged));
  }

  assignments(): ReportSelection['assignments'] {
    const [page, filter] = [this.#page, this.#filter];
    const fromTop = filter.lineage.toReversed().flatMap((scope) => page.standings[scope] ?? []);
    const standings = new Map(fromTop.map((each) => [each.assignment, each]));
    return page.assignments.flatMap((assignment, at) => {
      if (!filter.isConcerned([assignment.scope])) return [];
      const standing = standings.get(at) ?? assignment.standing;
      const rows = (page.tables[assignment.table] ?? []).flatMap((policy, row): Row[] => {
        if (!this.#meetsEndFilter(at, row) || !this.#isShown(at, row, this.#policies.maskOf(at, row, standing)))
          return [];
        const [isInForce, isEnforced] = [!among(standing.waived, row), enforces(standing, policy, row)];
        return [{ assignment, policy, isInForce, isEnforced, counts: this.counts.ofRow(at, row) }];
      });
      return rows.length > 0 ? { assignment, tags: standing.tags, rows, counts: this.counts.all.get(assignment) } : [];
    });
  }

  /** An exemption or a role stays with any of its policies, and its own words count for those. */
  keeps({ assignment: at = -1, rows, scopes, facts, title, tags, details }: AssignmentPart): boolean {
    const [filter, own] = [this.#filter, Object.keys(facts)];
    if (!filter.isConcerned(scopes) || !filter.meets(facts, own)) return false;
    const text = (): string =>
      [title, ...tags.map((each) => each.text), ...details.flatMap(([, lines]) => lines)].join(' ');
    const assignment = this.#page.assignments[at];
    if (assignment === undefined) return filter.admits({ text: text(), scopes, facts });
    const [words, hasResources] = [filter.maskOf(text), scopes.some((scope) => this.#resourcesIn[scope])];
    const isMet = (row: number): boolean => {
      const mask = this.#policies.maskOf(at, row, assignment.standing, own);
      const isEnding = own.includes('ends') || this.#meetsEndFilter(at, row);
      return isEnding && this.#isShown(at, row, mask === undefined ? mask : mask | words, hasResources);
    };
    // One whose members have all gone must still be seen.
    const all = (): number[] => [...(this.#page.tables[assignment.table]?.keys() ?? [])];
    return (rows === 'all' || rows.length === 0 ? all() : rows).some(isMet);
  }

  #meetsEndFilter(assignment: number, row: number): boolean {
    return this.#policies.meetsEndFilter(assignment, row, (scopes) => this.#filter.isConcerned(scopes));
  }

  /** A policy stays if it holds every word itself, or with `byResources`, if one of its resources has the rest. */
  #isShown(assignment: number, row: number, mask: number | undefined, byResources = true): boolean {
    const [{ everyWord, choices }, counts] = [this.#filter, this.counts.ofRow(assignment, row)];
    if (mask === undefined || (choices.state !== undefined && !counts?.[choices.state as ComplianceState]))
      return false;
    return (
      (mask === everyWord && this.#policies.mayConcernType(assignment, row)) || (byResources && counts !== undefined)
    );
  }
}

function judge(match: Match): JudgedMatch {
  const membersIn = (state: string): number[] =>
    match.outcomes.flatMap((each) => (each.state === state ? each.member : []));
  const states = Object.fromEntries(
    COMPLIANCE_STATES.map((state) => [state, membersIn(state)]),
  ) as unknown as MemberStates;
  return { ...match, states, worst: worstOf(states) ?? 'other' };
}

/** By assignment and control, and by row. */
function countsIn(page: ReportPage, matches: readonly JudgedMatch[]) {
  const groups = page.members.map((member) => {
    const assignment = page.assignments[member[0]];
    const { controls = [] } = page.tables[assignment?.table ?? -1]?.[member[1]] ?? {};
    return [member, assignment, ...controls.map((at) => page.controls[at])];
  });
  const tally = new ComplianceTally<object | undefined>((member) => groups[member] ?? []);
  for (const { states, resources } of matches) tally.add(states, resources.length);
  const rows: (ComplianceCounts | undefined)[][] = page.assignments.map(() => []);
  for (const member of page.members) (rows[member[0]] ?? [])[member[1]] = tally.counts.get(member);
  return { all: tally.counts, ofRow: (assignment: number, row: number) => rows[assignment]?.[row] };
}
