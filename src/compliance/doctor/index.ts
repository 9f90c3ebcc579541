// Why an assignment, whoever deployed it, cannot remediate.
import { compareText, uniqueBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import { idKey, isBuiltIn, parseObjectId, scopeOf } from '../../model/ids.js';
import { type Assignment, userIdentityOf } from '../../model/kinds/assignment.js';
import type { PolicySet } from '../../model/kinds/set.js';
import type { Live, Read } from '../../model/live.js';
import { assignmentsAmong, exemptionsAmong, readOrReport, readPolicies } from '../reads.js';
import { Grants, Needs } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import type { DoctorFinding } from './finding.js';
import { disabledMembers, exemptionFindings, idleness, missingPolicies } from './objects.js';
import { orphanFindings } from './orphans.js';
import { readTargets, roleFindings } from './roles.js';

export interface DoctorRequest {
  readonly assignments: readonly Assignment[];
  /** Given when only some assignments are asked about: what concerns any other is left out. */
  readonly isNamed?: (assignmentId: string) => boolean;
  /** What the project asks for, if there is one. */
  readonly desired: Desired | undefined;
  isOurs(assignment: Assignment): boolean;
  /** The checks that need only the objects' bodies, which `validate` makes of files. */
  advise(objects: readonly (Assignment | PolicySet)[], live: Live): DoctorFinding[];
}

/** The assignments and exemptions under the root have been read. */
export async function examine(session: ComplianceSession, request: DoctorRequest): Promise<DoctorFinding[]> {
  const { assignments, isNamed, desired, isOurs, advise } = request;
  const { tenant, root } = session;
  const isAsked = isNamed ?? (() => true);
  const exemptions = exemptionsAmong(tenant.live.objects.values()).filter(
    ({ id, properties }) => tenant.live.tree.contains(root, scopeOf(id)) && isAsked(properties.policyAssignmentId),
  );
  const exempted = exemptions.map(({ properties }) => properties.policyAssignmentId).filter((id) => parseObjectId(id));
  const { objects } = await readOrReport(session, [
    ...exempted.filter((id) => !tenant.live.objects.has(idKey(id))).map((id): Read => ({ what: 'object', id })),
    ...assignments.flatMap((each) => userIdentityOf(each) ?? []).map((id): Read => ({ what: 'resource', id })),
  ]);
  const catalog = await readPolicies(tenant, [
    ...assignments,
    ...assignmentsAmong(exempted.flatMap((id) => objects.get(idKey(id)) ?? [])),
  ]);
  const { live } = tenant;
  const policies = new Set(assignments.map(({ properties }) => catalog(properties.policyDefinitionId)?.policy));
  const sets = [...policies].flatMap((policy) => (policy?.kind === 'set' && !isBuiltIn(policy.id) ? [policy] : []));
  const grants = new Grants(session);
  const needs = new Needs(catalog, live.tree, desired);
  const check = { session, catalog, grants, needs, desired, isOurs };
  await readTargets(assignments, check);
  const scopes = uniqueBy([root, ...assignments.map(({ id }) => scopeOf(id))], idKey);
  const findings = [
    ...(await Promise.all(assignments.map((assignment) => roleFindings(assignment, check)))).flat(),
    ...assignments.flatMap((assignment) => [
      ...missingPolicies(session, assignment, catalog),
      ...disabledMembers(assignment, catalog),
      ...(isNamed ? idleness(assignment, catalog) : []),
    ]),
    ...advise([...assignments, ...sets], live),
    ...exemptions.flatMap((exemption) => exemptionFindings(exemption, live, catalog, session.azure.time.now())),
    ...(await orphanFindings(session, grants, scopes, isAsked)),
  ];
  return findings.sort((a, b) => compareText(idKey(a.objectId), idKey(b.objectId)));
}
