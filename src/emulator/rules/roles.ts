import { isGuid, roleGuid, scopeLevel } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Grant, type Role, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import type { Writing } from '../normalise/stored.js';
import { referenceTo } from '../state/references.js';
import { shelf } from '../state/store.js';
import { checkLimit, required } from './limits.js';

// Unless marked otherwise, these rules are from the docs (role-based-access-control/troubleshooting).

function checkUnique({ world, address, draft, old }: Writing<Grant>): void {
  const [namesake] = world.current.referrers(referenceTo.grantName(address.name ?? ''));
  const alike = world.current.referrers(referenceTo.grantContent(address.parent, draft.properties));
  if (namesake && !(old && alike.includes(old))) {
    const message = 'Tenant ID, application ID, principal ID, and scope are not allowed to be updated.';
    refuse('RoleAssignmentUpdateNotPermitted', message);
  }
  if (!old && alike[0]) {
    const existing = `The ID of the existing role assignment is ${alike[0].name.replaceAll('-', '')}.`;
    throw new Refusal(409, 'RoleAssignmentExists', `The role assignment already exists. ${existing}`);
  }
}

/** There is no directory here, so only a principal that this tenant has just created counts as unknown. */
function checkPrincipal({ world, draft }: Writing<Grant>): void {
  const { principalId = '', principalType } = draft.properties;
  const identity = referenceTo.identityOf(principalId);
  if (principalType === 'ServicePrincipal' || world.current.referrers(identity).length === 0) return;
  if (principalType) {
    refuse('UnmatchedPrincipalType', `The principal '${principalId}' is a ServicePrincipal, not a ${principalType}.`);
  }
  world.judge((view) => {
    if (view.referrers(identity).length > 0) return;
    const principal = principalId.replaceAll('-', '');
    refuse('PrincipalNotFound', `Principal ${principal} does not exist in the directory ${world.tenantId}.`);
  });
}

export function checkGrant(writing: Writing<Grant>): void {
  const { name = '' } = writing.address;
  const { principalId, roleDefinitionId, description, condition } = writing.draft.properties;
  // The codes for malformed IDs are assumed.
  if (!isGuid(name)) refuse('InvalidRoleAssignmentId', `The role assignment ID '${name}' is not a GUID.`);
  if (!isGuid(required(principalId, 'principalId'))) {
    refuse('InvalidPrincipalId', `The principal ID '${principalId}' is not a GUID.`);
  }
  const role = required(roleDefinitionId, 'roleDefinitionId');
  if (!/\/roleDefinitions\/[^/]+$/i.test(role) || !isGuid(roleGuid(role))) {
    refuse('InvalidRoleDefinitionId', `The role definition ID '${role}' is not valid.`);
  }
  checkLimit('bytes in the description', Buffer.byteLength(description ?? ''), 2048);
  checkLimit('bytes in the condition', Buffer.byteLength(condition ?? ''), 8192);
  checkUnique(writing);
  checkPrincipal(writing);
}

export function checkRole({ world, address, draft, old }: Writing<Role>): void {
  const { roleName, assignableScopes = [], permissions = [] } = draft.properties;
  const invalid = 'InvalidRoleDefinition';
  if (!isGuid(address.name ?? '')) refuse('InvalidRoleDefinitionId', `'${address.name}' is not a GUID.`);
  if (old?.properties.type === 'BuiltInRole') refuse(invalid, 'A built-in role cannot be changed.');
  required(roleName, 'roleName');
  if (assignableScopes.length === 0) refuse(invalid, 'A custom role needs at least one assignable scope.');
  const groups = assignableScopes.filter((scope) => scopeLevel(scope) === 'managementGroup').length;
  if (groups > 1 || (groups === 1 && permissions.some((permission) => permission.dataActions?.length))) {
    refuse(invalid, 'A custom role can be assignable at one management group at most, and then has no data actions.');
  }
  const others = world.current.list<Role>(shelf.ofType(TYPES.role)).filter((role) => role !== old);
  if (others.some((role) => sameText(role.properties.roleName, roleName))) {
    throw new Refusal(409, 'RoleDefinitionWithSameNameExists', `A role named '${roleName}' already exists.`);
  }
  checkLimit('custom roles', others.filter((role) => role.properties.type !== 'BuiltInRole').length + 1, 5000);
}
