// Unless marked otherwise, these rules are from the docs (role-based-access-control/troubleshooting).

import { isGuid, roleGuid, scopeLevel } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Body, type Grant, type Role, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { customerTenantOf } from '../hierarchy.js';
import type { Backend } from '../state/backend.js';
import { indexKey, referenceTo } from '../state/store.js';
import type { WriteRequest } from '../stored.js';
import { checkLimit, required } from './limits.js';

function checkUnique({ backend, address, sent, old }: WriteRequest<Grant>): void {
  const [namesake] = backend.current.referrers(referenceTo.grantName(address.name ?? ''));
  const alike = backend.current.referrers(referenceTo.grantContent(address.parent, sent.properties));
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
function checkPrincipal({ backend, sent }: WriteRequest<Grant>): void {
  const { principalId = '', principalType } = sent.properties;
  const identity = referenceTo.identityOf(principalId);
  if (principalType === 'ServicePrincipal' || backend.current.referrers(identity).length === 0) return;
  if (principalType) {
    refuse('UnmatchedPrincipalType', `The principal '${principalId}' is a ServicePrincipal, not a ${principalType}.`);
  }
  backend.checkWithLag((view) => {
    if (view.referrers(identity).length > 0) return;
    const principal = principalId.replaceAll('-', '');
    refuse('PrincipalNotFound', `Principal ${principal} does not exist in the directory ${backend.tenantId}.`);
  });
}

/** Docs: deploy-policy-remediation, for Lighthouse. Both refusals are those that EPAC handles. */
function checkDelegation({ backend, address, sent }: WriteRequest<Grant>): void {
  const isDelegated = customerTenantOf(backend.current, address.id) !== undefined;
  const identity = sent.properties.delegatedManagedIdentityResourceId;
  if (isDelegated && !identity) {
    const message = 'The client has an authorization with ABAC condition that is not fulfilled to perform action.';
    throw new Refusal(403, 'AuthorizationFailed', message);
  }
  if (identity && !isDelegated) {
    refuse(
      'BadRequest',
      `The delegatedManagedIdentityResourceId in the request is set to '${identity}' in one tenant.`,
    );
  }
}

export function checkGrant(write: WriteRequest<Grant>): void {
  const { name = '' } = write.address;
  const { principalId, roleDefinitionId, description, condition } = write.sent.properties;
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
  checkDelegation(write);
  checkUnique(write);
  checkPrincipal(write);
}

export function checkRole({ backend, address, sent, old }: WriteRequest<Role>): void {
  const { roleName, assignableScopes = [], permissions = [] } = sent.properties;
  const invalid = 'InvalidRoleDefinition';
  if (!isGuid(address.name ?? '')) refuse('InvalidRoleDefinitionId', `'${address.name}' is not a GUID.`);
  if (old?.properties.type === 'BuiltInRole') refuse(invalid, 'A built-in role cannot be changed.');
  required(roleName, 'roleName');
  if (assignableScopes.length === 0) refuse(invalid, 'A custom role needs at least one assignable scope.');
  const groups = assignableScopes.filter((scope) => scopeLevel(scope) === 'managementGroup').length;
  if (groups > 1 || (groups === 1 && permissions.some((permission) => permission.dataActions?.length))) {
    refuse(invalid, 'A custom role can be assignable at one management group at most, and then has no data actions.');
  }
  const others = backend.current.list<Role>(indexKey.ofType(TYPES.role)).filter((role) => role !== old);
  if (others.some((role) => sameText(role.properties.roleName, roleName))) {
    throw new Refusal(409, 'RoleDefinitionWithSameNameExists', `A role named '${roleName}' already exists.`);
  }
  checkLimit('custom roles', others.filter((role) => role.properties.type !== 'BuiltInRole').length + 1, 5000);
}

/** The code is documented (role-based-access-control/troubleshooting); the status is assumed. */
export function checkRoleDelete(backend: Backend, role: Body): void {
  if (role.properties.type === 'BuiltInRole') refuse('InvalidRoleDefinition', 'A built-in role cannot be deleted.');
  if (backend.current.referrers(referenceTo.role(role.id)).length > 0) {
    throw new Refusal(409, 'RoleDefinitionHasAssignments', 'There are existing role assignments referencing the role.');
  }
}
