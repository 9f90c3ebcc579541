import { v5 } from 'uuid';
import { idKey, objectId } from '../ids.js';

/** What makes a grant unique in Azure, whatever its name. */
export function grantKey(scope: string, principalId: string, role: string): string {
  return `${idKey(scope)}|${principalId.toLowerCase()}|${role}`;
}

/** The principal is part of the name, so a recreated assignment never collides with its predecessor's grants. */
export function grantId(scope: string, principalId: string, role: string): string {
  return objectId('grant', scope, v5(grantKey(scope, principalId, role), v5.URL));
}

/** A role assignment. */
export type Grant = {
  readonly kind: 'grant';
  readonly id: string;
  readonly scope: string;
  /** The role's GUID, in lower case. */
  readonly role: string;
  readonly principalId: string;
  readonly description?: string;
  readonly createdOn?: string;
  /** What the role is limited to, in Azure's language for that. */
  readonly condition?: string;
  /** In a tenant reached through Azure Lighthouse: the assignment, or the user-assigned identity, that holds it. */
  readonly delegatedIdentity?: string;
};
