// Azure's record of compliance, counted by member, control and assignment.

import { assignedVersions } from '../../effective/regions.js';
import { compareText, groupBy, memoize, uniqueBy } from '../../model/collections.js';
import { COMPLIANCE_STATES, ComplianceTally, countsOf, type MemberStates, worstOf } from '../../model/compliance.js';
import { addressOf, idKey } from '../../model/ids.js';
import { textIn } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { isSet } from '../../model/kinds/index.js';
import { controlKey } from '../../model/kinds/set.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { memberKey } from '../members.js';
import type { Report, ReportedAssignment, ReportedControl, ReportedMember, ReportedResource } from './report.js';
import type { ComplianceRecord } from './states.js';

export type Results = Pick<Report, 'compliance' | 'members' | 'controls' | 'resources' | 'assignments'>;

/** Azure keeps the states of a deleted assignment for a while. Those are left out. */
export function resultsOf(
  record: ComplianceRecord,
  assignments: readonly ReportedAssignment[],
  controls: readonly ReportedControl[],
): Results {
  const { members, numbers } = membersIn(record, assignments);
  const resources = [...record.resources].flatMap(([id, own]): ReportedResource[] => {
    const renumbered = COMPLIANCE_STATES.map((state) => [
      state,
      own[state].flatMap((member) => numbers[member] ?? []).sort((a, b) => a - b),
    ]);
    const states = Object.fromEntries(renumbered) as MemberStates;
    return worstOf(states) ? [{ id, type: addressOf(id)?.type.toLowerCase() ?? '', ...states }] : [];
  });
  const controlsByKey = new Map(controls.map((each) => [controlKey(each.setId, each.name), each]));
  const groups = members.map(({ member, assignment, controls }) => [
    member,
    assignment,
    ...controls.flatMap((name) => controlsByKey.get(controlKey(assignment.policyId, name)) ?? []),
  ]);
  const tally = new ComplianceTally<object>((member) => groups[member] ?? []);
  for (const resource of resources) tally.add(resource);
  const counted = <T extends object>(each: T): T => ({ ...each, compliance: tally.counts.get(each) });
  return {
    compliance: countsOf(resources),
    assignments: assignments.map(counted),
    members: members.map(({ member }) => counted(member)),
    controls: controls.map(counted),
    resources,
  };
}

/** Those that have states, in the order of the assignments and their policies. `numbers` maps the record's to these. */
function membersIn(record: ComplianceRecord, assignments: readonly ReportedAssignment[]) {
  const recorded = groupBy(record.members.entries(), ([, { assignmentId }]) => assignmentId);
  const numbers: (number | undefined)[] = [];
  const indexesByKey = new Map<ReportedAssignment['policies'], Map<string, number>>();
  const members = assignments.flatMap((assignment) => {
    const { id, policies } = assignment;
    const byKey = memoize(
      indexesByKey,
      policies,
      () => new Map(policies.map((each, at) => [memberKey('', each.referenceId), at])),
    );
    return (recorded.get(idKey(id)) ?? [])
      .map(([number, { referenceId }]) => ({
        number,
        referenceId,
        at: byKey.get(memberKey('', referenceId)) ?? policies.length,
      }))
      .sort((a, b) => a.at - b.at || compareText(a.referenceId, b.referenceId))
      .map(({ number, referenceId, at }) => {
        const member: ReportedMember = {
          assignmentId: id,
          referenceId: policies[at]?.referenceId ?? (referenceId || undefined),
        };
        return { number, member, assignment, controls: policies[at]?.controls ?? [] };
      });
  });
  for (const [at, { number }] of members.entries()) numbers[number] = at;
  return { members, numbers };
}

/** Of each set that is assigned, in the order that it lists them. */
export function controlsOf(assignments: readonly Assignment[], findPolicy: PolicyLookup): ReportedControl[] {
  const sets = new Set(assignments.flatMap((each) => assignedVersions(each, findPolicy)).map((match) => match?.policy));
  const controls = [...sets].filter(isSet).flatMap(({ id: setId, properties }) =>
    (properties.policyDefinitionGroups ?? []).map((group) => ({
      setId,
      name: group.name,
      displayName: textIn(group, 'displayName'),
      category: textIn(group, 'category'),
    })),
  );
  return uniqueBy(controls, ({ setId, name }) => controlKey(setId, name));
}
