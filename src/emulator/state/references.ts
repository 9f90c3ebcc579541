import { idKey, roleGuid } from '../../model/ids.js';
import type { Assignment, Body, Exemption, Grant, GrantProperties, Policy, TreeNode } from '../bodies.js';
import { TYPES, typeOf } from '../bodies.js';

/** Keys of the referrer index for things that have no resource ID. */
export const referenceTo = {
  identityOf: (principalId: string): string => `identity:${principalId}`,
  grantsOf: (principalId: string): string => `grants:${principalId}`,
  role: (roleDefinitionId: string): string => `role:${roleGuid(roleDefinitionId)}`,
  grantName: (name: string): string => `grant-name:${name}`,
  grantContent: (scope: string, { principalId, roleDefinitionId = '' }: GrantProperties): string =>
    `grant:${scope}|${principalId}|${roleGuid(roleDefinitionId)}`,
};

function identityReferences(principalId: unknown): string[] {
  return typeof principalId === 'string' ? [referenceTo.identityOf(principalId)] : [];
}

function grantReferences({ name, properties }: Grant): string[] {
  return [
    referenceTo.grantsOf(properties.principalId ?? ''),
    referenceTo.role(properties.roleDefinitionId ?? ''),
    referenceTo.grantName(name),
    referenceTo.grantContent(properties.scope ?? '', properties),
  ];
}

function targetsOf(body: Body): (string | undefined)[] {
  switch (typeOf(body)) {
    case TYPES.set:
    case `${TYPES.set}/versions`:
      return (body as Policy).properties.policyDefinitions?.map((member) => member.policyDefinitionId) ?? [];
    case TYPES.assignment:
      return [(body as Assignment).properties.policyDefinitionId, ...identityReferences(body.identity?.principalId)];
    case TYPES.exemption:
      return [(body as Exemption).properties.policyAssignmentId];
    case TYPES.grant:
      return grantReferences(body as Grant);
    case TYPES.userIdentity:
      return identityReferences(body.properties.principalId);
    case TYPES.group:
    case TYPES.subscription:
      return [(body as TreeNode).properties.parent];
    default:
      return [];
  }
}

const known = new WeakMap<Body, ReadonlySet<string>>();

/** The keys of everything that a body points at. */
export function referencesOf(body: Body | undefined): ReadonlySet<string> {
  if (body === undefined) return new Set();
  const keys = known.get(body) ?? new Set(targetsOf(body).flatMap((target) => (target ? [idKey(target)] : [])));
  known.set(body, keys);
  return keys;
}
