// Whether an assignment's identity can do what its policies ask.

import { groupBy, uniqueBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import { idKey, nameOf, sameId, scopeOf } from '../../model/ids.js';
import { type Assignment, hasIdentity, principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import { rolesListedBy } from '../../model/kinds/definition.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { shellWord } from '../../model/wording.js';
import { type Grants, type RoleStatus, warnOfUncheckedRoles } from '../grants.js';
import { remediatingMembers } from '../members.js';
import { excuseFor, failedRead, isAbsent, readOrReport, reportFailure } from '../reads.js';
import type { AssignmentNeeds, NeededGrant, NeededRoles } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import { type DoctorFinding, finding, note, quoted } from './finding.js';

const EXCLUDED: RoleStatus = {
  status: 'unread',
  failure: failedRead({ code: 'Excluded', message: 'It is in excludeScopes.' }),
};

interface RoleCheck {
  readonly session: ComplianceSession;
  readonly findPolicy: PolicyLookup;
  readonly needs: NeededRoles;
  readonly grants: Grants;
  readonly desired: Desired | undefined;
  isOurs(assignment: Assignment): boolean;
}

/** A list of role assignments may answer for a resource that is not there, so each target is asked for itself. */
export async function readTargets(assignments: readonly Assignment[], { session, needs }: RoleCheck): Promise<void> {
  const { tree } = session.tenant.live;
  const scopes = assignments.flatMap((assignment) => {
    const { grants, unflagged } = needs.of(assignment);
    const own = scopeOf(assignment.id);
    const outside = unflagged.filter(({ scope }) => !tree.contains(own, scope));
    return [...grants, ...outside]
      .map(({ scope }) => scope)
      .filter((scope) => !sameId(scope, own) && !tree.node(scope));
  });
  await readOrReport(
    session,
    scopes.map((id) => ({ what: 'resource', id })),
  );
}

/** Call `readTargets` first. */
export async function roleFindings(assignment: Assignment, check: RoleCheck): Promise<DoctorFinding[]> {
  const { id } = assignment;
  const definitions = remediatingMembers(assignment, check.findPolicy).map(({ definition }) => definition);
  if (definitions.length === 0) return [];
  const namesOf = (some: typeof definitions): string[] => [...new Set(some.map((each) => nameOf(each.id)))];
  const needs = check.needs.of(assignment);
  const roleless = needs.grants.some(({ neededBy }) => neededBy.length === 0)
    ? []
    : definitions.filter((each) => rolesListedBy(each).length === 0);
  const faults = [
    ...namesOf(roleless).map((policy) =>
      finding(
        'no-roles',
        id,
        `The policy "${policy}" deploys or modifies, but lists no role to do so with.`,
        'Add roleDefinitionIds to then.details in its rule.',
      ),
    ),
    ...uniqueBy(needs.uncomputable, ({ field }) => field).map(({ policy, parameter, reason }) =>
      finding(
        'grant-scope-unknown',
        id,
        `The policy "${policy}" needs roles at the scope in its parameter "${parameter}", but ${reason}.`,
        'Give the parameter a full resource ID.',
      ),
    ),
    ...withheldNotes(assignment, needs),
  ];
  const principalId = principalOf(assignment);
  const lack = identityFinding(assignment, namesOf(definitions), check);
  if (lack || principalId === undefined) return [...faults, ...(lack ? [lack] : [])];
  const lacking = await Promise.all(needs.grants.map((need) => needFindings(assignment, principalId, need, check)));
  const { tree } = check.session.tenant.live;
  const isUncovered = (scope: string): boolean =>
    !tree.contains(scopeOf(id), scope) &&
    (isMissingResource(scope, check) || !needs.grants.some((need) => tree.contains(need.scope, scope)));
  const outside = groupBy(
    needs.unflagged.filter(({ scope }) => isUncovered(scope)),
    ({ field }) => field,
  );
  const unreached = await Promise.all(
    [...outside.values()].map((uses) => outsideFindings(assignment, principalId, uses, check)),
  );
  return uniqueBy([...faults, ...lacking.flat(), ...unreached.flat()], ({ message }) => message);
}

function withheldNotes({ id }: Assignment, { reach, withheld }: AssignmentNeeds): DoctorFinding[] {
  if (withheld === 0) return [];
  const message = `Its files say \`grants: ${reach}\`, so ${withheld} of the roles that its policies need ${withheld > 1 ? 'are' : 'is'} neither granted nor checked.`;
  return [note('grant-skipped', id, message, 'If it is to remediate with them, remove `grants` and apply.')];
}

function identityFinding(assignment: Assignment, policies: readonly string[], check: RoleCheck) {
  const identity = userIdentityOf(assignment);
  if (identity && isMissingResource(identity, check)) {
    const message = `Its user-assigned identity ${identity} no longer exists.`;
    return finding(
      'identity-gone',
      assignment.id,
      message,
      'Create the identity again and save the assignment anew, or give it another.',
    );
  }
  if (hasIdentity(assignment) && principalOf(assignment) !== undefined) return undefined;
  const remedy = check.isOurs(assignment)
    ? 'Run `edict apply`, which gives it one with its roles.'
    : `Give it one, and then its roles: az policy assignment identity assign --system-assigned --name ${shellWord(nameOf(assignment.id))} --scope ${shellWord(scopeOf(assignment.id))}`;
  const message = `It has no identity, so ${quoted(policies)} cannot deploy or modify anything.`;
  return finding('no-identity', assignment.id, message, remedy, { policies });
}

async function needFindings(assignment: Assignment, principalId: string, need: NeededGrant, check: RoleCheck) {
  const { scope, role, neededBy, parameters } = need;
  const holding = await roleStatusOf(assignment, principalId, need, check);
  if (holding.status === 'gone') return [targetGone(assignment, scope)];
  if (holding.status !== 'missing') return [];
  const roleName = await check.grants.nameOfRole(role, scope);
  const isTarget = neededBy.length > 0 && !sameId(scope, scopeOf(assignment.id));
  const asker =
    neededBy.length === 0
      ? 'its files ask for'
      : `${quoted(neededBy.map((name) => titled(name, check)))} ${neededBy.length > 1 ? 'need' : 'needs'}`;
  const message = `Its identity lacks the role ${roleName}${roleName === role ? '' : ` (${role})`} at ${scope}, which ${asker}${isTarget ? ` for the target of the parameter ${quoted(parameters)}` : ''}.`;
  const remedy = roleRemedy(assignment, principalId, need, check);
  const details = { role, roleName, scope, policies: neededBy };
  return [finding(isTarget ? 'missing-target-role' : 'missing-role', assignment.id, message, remedy, details)];
}

/** An EPAC repository grants less than its policies need: nothing at a parameter's target, or to a user's identity. */
function roleRemedy(
  assignment: Assignment,
  principalId: string,
  { role, scope }: NeededGrant,
  check: RoleCheck,
): string {
  const { tree } = check.session.tenant.live;
  const isDeclared = check.desired?.grants.some(
    (need) => sameId(need.assignmentId, assignment.id) && need.role === role && tree.contains(need.scope, scope),
  );
  const [command, key] = [grantCommand(principalId, role, scope), rolesKeyFor(assignment, check)];
  if (check.isOurs(assignment) && isDeclared) return 'Run `edict apply`, which grants it.';
  return key ? `Add it under \`${key}\` and run \`edict apply\`, or grant it: ${command}` : `Grant it: ${command}`;
}

/** Where the files can give an assignment another role. Undefined if they cannot. */
function rolesKeyFor(assignment: Assignment, { desired, isOurs }: RoleCheck): string | undefined {
  if (!isOurs(assignment)) return undefined;
  if (!desired?.ownership.epac) return 'roles';
  return userIdentityOf(assignment) ? undefined : 'additionalRoleAssignments';
}

type ParameterTarget = { readonly scope: string; readonly field: string; readonly policy: string };

/** Of one parameter, from which a set may work out dozens of IDs. */
async function outsideFindings(
  assignment: Assignment,
  principalId: string,
  all: readonly ParameterTarget[],
  check: RoleCheck,
) {
  const judge = async (use: ParameterTarget) => ({
    ...use,
    ...(await roleStatusOf(assignment, principalId, { scope: use.scope }, check)),
  });
  const judged = await Promise.all(all.map(judge));
  const gone = judged.filter(({ status }) => status === 'gone').map(({ scope }) => targetGone(assignment, scope));
  const uses = judged.filter(({ status }) => status === 'missing');
  if (uses[0] === undefined) return gone;
  const { scope, field } = uses[0];
  const others = new Set(uses.map((use) => idKey(use.scope))).size - 1;
  const policies = [...new Set(uses.map(({ policy }) => policy))];
  const roles = [
    ...new Set(
      check.needs
        .of(assignment)
        .roles.filter(({ policy }) => policies.includes(policy))
        .map(({ role }) => role),
    ),
  ];
  const names = await Promise.all(roles.map((role) => check.grants.nameOfRole(role, scope)));
  const message = `Its parameter "${field.replace(/^parameters\./, '')}" names ${scope}${others > 0 ? ` and ${others} more` : ''}, outside its scope, and its identity has no role there. The roles of ${quoted(policies)} are ${quoted(names)}.`;
  const key = rolesKeyFor(assignment, check);
  const remedy = key
    ? `If its deployments use that resource, add the role with that scope under \`${key}\`.`
    : `If its deployments use that resource, grant it a role there: ${grantCommand(principalId, roles[0] ?? '', scope)}`;
  return [...gone, finding('no-grant-at-target', assignment.id, message, remedy, { scope, policies })];
}

async function roleStatusOf(
  { id }: Assignment,
  principalId: string,
  need: { scope: string; role?: string },
  check: RoleCheck,
): Promise<RoleStatus> {
  const { session, grants } = check;
  const { scope } = need;
  if (isMissingResource(scope, check)) return { status: 'gone' };
  const holding: RoleStatus = session.isExcluded(scope) ? EXCLUDED : await grants.holding(principalId, need);
  if (holding.status !== 'unread') return holding;
  const { failure } = holding;
  if (excuseFor(session, scope, failure)) warnOfUncheckedRoles(session, id, scope, failure);
  else reportFailure(session, `the role assignments at ${scope}`, failure);
  return holding;
}

function isMissingResource(id: string, { session }: RoleCheck): boolean {
  return isAbsent(session.tenant.live, { what: 'resource', id });
}

/** A built-in's name is a GUID, which tells a reader nothing. */
function titled(name: string, { session }: RoleCheck): string {
  const title = session.tenant.live.builtIns.bodies('definition', name)[0]?.properties.displayName;
  return title ? `${title} (${name})` : name;
}

function targetGone({ id }: Assignment, scope: string): DoctorFinding {
  return finding(
    'target-missing',
    id,
    `It points at ${scope}, which does not exist.`,
    'Create it, or correct the ID.',
    { scope },
  );
}

function grantCommand(principalId: string, role: string, scope: string): string {
  return `az role assignment create --assignee-object-id ${shellWord(principalId)} --assignee-principal-type ServicePrincipal --role ${shellWord(role)} --scope ${shellWord(scope)}`;
}
