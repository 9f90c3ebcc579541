import type {
  AssignmentAtScope,
  Report,
  ReportedAssignment,
  ReportedEnrollment,
  ReportedExemption,
  ReportedMember,
  ReportedPolicy,
  ReportedScope,
} from '../../compliance/overview/report.js';
import type { Since } from '../../compliance/overview/since.js';
import { memoize } from '../../model/collections.js';
import { type Diagnostic, hasErrors } from '../../model/diagnostics.js';
import { idKey, nameOf, sameId, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { titleOf } from '../../model/names.js';
import type { ScopeNode } from '../../model/scope-tree.js';
import { Places } from '../places.js';
import type { ShownEnvironment } from '../plan/result.js';
import { counted, figure } from '../wording.js';

export interface ReportResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly environment?: ShownEnvironment;
  /** The management groups and subscriptions at, above and below the root. */
  readonly scopes?: readonly ScopeNode[];
  /** Absent if nothing could be read. Beside an error, it holds only what could. */
  readonly report?: Report;
  /** With `since`, unless a read failed. */
  readonly since?: Since;
}

const NO_POLICIES: readonly ReportedPolicy[] = [];

/** A report with the look-ups that its renderers share. */
export class ReportLookup {
  readonly report: Report;
  readonly places: Places;
  readonly title: string;
  readonly since: Since | undefined;
  readonly #isPartial: boolean;
  readonly #assignments: ReadonlyMap<string, ReportedAssignment>;
  readonly #exemptions: ReadonlyMap<string, ReportedExemption>;
  readonly #policies = new Map<ReportedAssignment['policies'], Map<string, ReportedPolicy>>();
  readonly #coverage: ReadonlyMap<string, ReportedScope>;

  constructor(report: Report, { scopes, diagnostics, since }: ReportResult) {
    this.since = since;
    this.report = report;
    this.places = new Places(scopes);
    this.title = `Azure Policy at ${this.places.name(report.coverage[0]?.scope ?? '')}`;
    this.#isPartial = hasErrors(diagnostics);
    this.#assignments = new Map(report.assignments.map((each) => [idKey(each.id), each]));
    this.#exemptions = new Map(report.exemptions.map((each) => [each.id, each]));
    this.#coverage = new Map(report.coverage.map((each) => [each.scope, each]));
  }

  get summary(): string {
    const { assignments, exemptions } = this.report;
    const policies = new Set(assignments.flatMap((each) => each.policies.map(({ id }) => idKey(id))));
    const others = assignments.filter(({ ours }) => !ours).length;
    const expired = exemptions.filter((each) => each.expired).length;
    return [
      `${this.#isPartial ? 'Incomplete, as a read failed: ' : ''}${counted(assignments.length, 'assignment')}${others > 0 ? ` (${figure(others)} not ours)` : ''}`,
      counted(policies.size, 'policy'),
      `${counted(exemptions.length, 'exemption')}${expired > 0 ? ` (${figure(expired)} expired)` : ''}`,
    ].join(', ');
  }

  assignment({ assignmentId }: Pick<AssignmentAtScope, 'assignmentId'>): ReportedAssignment {
    return this.#assignments.get(idKey(assignmentId)) as ReportedAssignment;
  }

  /** "Guard rails at landing-zones". The assignment may be gone. */
  titleOf(id: string): string {
    return `${titleOf({ id, properties: this.#assignments.get(idKey(id)) ?? {} })} at ${this.places.name(scopeOf(id))}`;
  }

  /** Undefined for an assignment that enforces wherever it reaches. */
  enforcementCaveat(assignmentId: string): string | undefined {
    const { enforcing, enrollments } = this.#assignments.get(idKey(assignmentId)) ?? {};
    return enforcing === false ? (enrollments?.length ? 'enforced where enrolled' : 'not enforced') : undefined;
  }

  /** Undefined for one that has left its set since Azure judged it, or that could not be read. */
  policyOf({ assignmentId, referenceId = '' }: ReportedMember): ReportedPolicy | undefined {
    const { policies = NO_POLICIES } = this.#assignments.get(idKey(assignmentId)) ?? {};
    const index = () => new Map(policies.map((each) => [(each.referenceId ?? '').toLowerCase(), each]));
    return memoize(this.#policies, policies, index).get(referenceId.toLowerCase());
  }

  policyTitle(member: ReportedMember): string {
    return this.policyOf(member)?.displayName ?? member.referenceId ?? nameOf(member.assignmentId);
  }

  setTitle(setId: string): string {
    return this.report.assignments.find(({ policyId }) => sameId(policyId, setId))?.policyDisplayName ?? nameOf(setId);
  }

  exemptionsIn({ exemptionIds }: AssignmentAtScope): ReportedExemption[] {
    return exemptionIds.flatMap((id) => this.#exemptions.get(id) ?? []);
  }

  #parentOf({ parent }: ReportedScope): ReportedScope | undefined {
    return parent === undefined ? undefined : this.#coverage.get(parent);
  }

  /** The assignments whose state at a scope is not that at its parent. For the topmost scope, all. */
  changesAt(coverage: ReportedScope): AssignmentAtScope[] {
    const above = new Map(this.#parentOf(coverage)?.standings.map((each) => [each.assignmentId, each]));
    return coverage.standings.filter(({ assignmentId, state, exemptionIds, enrollmentIds }) => {
      const inherited = above.get(assignmentId);
      return (
        inherited?.state !== state ||
        inherited.exemptionIds.length !== exemptionIds.length ||
        inherited.enrollmentIds?.length !== enrollmentIds?.length
      );
    });
  }
}

export function isInForce({ state }: AssignmentAtScope): boolean {
  return state === 'applies' || state === 'partly-exempt';
}

export function isExempt(atScope: AssignmentAtScope, referenceId = ''): boolean {
  return !isInForce(atScope) || atScope.exemptMembers.includes(referenceId);
}

/** The first to end comes first, and those that never do last. */
export function byEnd(exemptions: readonly ReportedExemption[]): ReportedExemption[] {
  const endOf = ({ expiresOn }: ReportedExemption): number => Date.parse(expiresOn ?? '') || Number.MAX_SAFE_INTEGER;
  return exemptions.toSorted((a, b) => endOf(a) - endOf(b));
}

export function hasMember({ members }: ReportedEnrollment, referenceId = ''): boolean {
  return members.length === 0 || members.some((member) => sameText(member, referenceId));
}
