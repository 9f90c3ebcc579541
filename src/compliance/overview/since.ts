// What has changed between two reports.

import { memoize } from '../../model/collections.js';
import { COMPLIANCE_STATES, type ComplianceState, countsOf } from '../../model/compliance.js';
import { idKey, nameOf } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import { diffRecords } from '../../plan/diff.js';
import type { FieldDiff } from '../../plan/plan.js';
import { memberKey } from '../members.js';
import type { Report, ReportedAssignment, ReportedCompliance, ReportedExemption, ReportedMember } from './report.js';

/** A report by an earlier release has no resources. */
export type EarlierReport = Pick<Report, 'generatedAt' | 'assignments' | 'exemptions'> &
  Partial<Pick<Report, 'members' | 'resources'>>;

export interface ReportChange {
  readonly kind: 'assignment' | 'exemption';
  readonly action: 'added' | 'changed' | 'removed';
  readonly id: string;
  readonly displayName?: string;
  /** Of one that has changed. */
  readonly diffs: readonly FieldDiff[];
}

/** Resources that have become, or ceased to be, non-compliant under one member. A side with no state is left out. */
export interface ComplianceChange extends Pick<ReportedMember, 'assignmentId' | 'referenceId'> {
  readonly before?: ComplianceState;
  readonly after?: ComplianceState;
  readonly resources: readonly string[];
}

export interface Since {
  /** Of the earlier report, as is the next. */
  readonly generatedAt: string;
  readonly compliance?: ReportedCompliance;
  readonly changes: readonly ReportChange[];
  /** Absent if the earlier report holds no resources. */
  readonly results?: readonly ComplianceChange[];
}

/** `earlier` may be of a wider scope, and `tree` is the hierarchy as it was then. */
export function changesSince(earlier: EarlierReport, tree: ScopeTree, report: Report): Since {
  const top = report.coverage[0]?.scope ?? '';
  const bears = ({ scope }: { readonly scope: string }): boolean =>
    tree.contains(top, scope) || tree.contains(scope, top);
  const resources = earlier.resources?.filter(({ id }) => tree.contains(top, id));
  return {
    generatedAt: earlier.generatedAt,
    compliance: resources && countsOf(resources),
    changes: [
      ...changesAmong('assignment', earlier.assignments.filter(bears), report.assignments, assignmentForm),
      ...changesAmong('exemption', earlier.exemptions.filter(bears), report.exemptions, exemptionForm),
    ],
    results: resources && complianceChanges({ members: earlier.members ?? [], resources }, report),
  };
}

/** `formOf` is given the earlier object too, so that it can leave out what an earlier release did not report. */
function changesAmong<T extends ReportedAssignment | ReportedExemption>(
  kind: ReportChange['kind'],
  before: readonly T[],
  after: readonly T[],
  formOf: (object: T, earlier: T) => JsonObject,
): ReportChange[] {
  const left = new Map(before.map((each) => [idKey(each.id), each]));
  const change = (action: ReportChange['action'], { id, displayName }: T, diffs: FieldDiff[] = []): ReportChange => ({
    kind,
    action,
    id,
    displayName,
    diffs,
  });
  const present = after.flatMap((next) => {
    const old = left.get(idKey(next.id));
    left.delete(idKey(next.id));
    const diffs = old && diffRecords(formOf(old, old), formOf(next, old), []);
    return diffs?.length === 0 ? [] : change(old ? 'changed' : 'added', next, diffs);
  });
  return [...[...left.values()].map((old) => change('removed', old)), ...present];
}

function assignmentForm(assignment: ReportedAssignment, earlier: ReportedAssignment): JsonObject {
  const { policyId, enforcing, enrollments, parameters, notScopes, resourceSelectors, identity, policies } = assignment;
  const hasRules = earlier.policies.some(({ ruleHash }) => ruleHash);
  const members = policies.map(({ id, referenceId = nameOf(id), effect = 'unknown', regional, ruleHash }) => [
    referenceId,
    { effect, regional, rule: hasRules ? ruleHash : undefined },
  ]);
  return asJson({
    policy: idKey(policyId),
    enforcing,
    parameters,
    resourceSelectors,
    notScopes: notScopes.map(idKey).sort(),
    enrolled: enrollments?.map(({ scope }) => idKey(scope)).sort(),
    policies: Object.fromEntries(members),
    principal: identity?.principalId,
    roles: identity?.roles.map(({ roleName, scope }) => `${roleName} at ${idKey(scope)}`).sort() ?? [],
  });
}

function exemptionForm(exemption: ReportedExemption, earlier: ReportedExemption): JsonObject {
  const { assignmentId, category, members, resourceSelectors, expiresOn, expired, description, metadata } = exemption;
  return asJson({
    assignment: idKey(assignmentId),
    category,
    resourceSelectors,
    expiresOn,
    expired,
    description,
    members: members.map((each) => each.toLowerCase()).sort(),
    metadata: earlier.subscriptions === undefined ? undefined : metadata,
  });
}

/** Drops what is undefined, as saving did for the earlier report. */
function asJson(form: Readonly<Record<string, unknown>>): Record<string, Json> {
  return JSON.parse(JSON.stringify(form));
}

type Results = Pick<Report, 'members' | 'resources'>;

/** What has newly failed comes first. */
function complianceChanges(before: Results, after: Results): ComplianceChange[] {
  const members = new Map<string, ReportedMember>();
  const [later, earlier] = [statesIn(after, members), statesIn(before, members)];
  const changes = new Map<string, ComplianceChange & { readonly resources: string[] }>();
  const failing = [...before.resources, ...after.resources].filter(({ nonCompliant }) => nonCompliant.length > 0);
  for (const id of new Set(failing.map((each) => each.id))) {
    const [was, is] = [earlier(id), later(id)];
    for (const key of new Set([...was.keys(), ...is.keys()])) {
      const sides = { before: was.get(key), after: is.get(key) };
      if ((sides.before === 'nonCompliant') === (sides.after === 'nonCompliant')) continue;
      const { assignmentId, referenceId } = members.get(key) as ReportedMember;
      const fresh = () => ({ assignmentId, referenceId, ...sides, resources: [] });
      memoize(changes, `${key} ${sides.before} ${sides.after}`, fresh).resources.push(id);
    }
  }
  const isNew = (each: ComplianceChange): number => Number(each.after === 'nonCompliant');
  return [...changes.values()].sort((a, b) => isNew(b) - isNew(a) || b.resources.length - a.resources.length);
}

/** Gives a resource's states by `memberKey`, and notes each member in `known`. */
function statesIn({ members, resources }: Results, known: Map<string, ReportedMember>) {
  const keys = members.map(({ assignmentId, referenceId }) => memberKey(assignmentId, referenceId));
  for (const [at, key] of keys.entries()) memoize(known, key, () => members[at] as ReportedMember);
  const byId = new Map(resources.map((each) => [each.id, each]));
  return (id: string): Map<string, ComplianceState> =>
    new Map(COMPLIANCE_STATES.flatMap((state) => (byId.get(id)?.[state] ?? []).map((at) => [keys[at] ?? '', state])));
}
