// A template's role assignments to the identity of one of its policy assignments, which become that one's `roles`.

import { principalOf, type TemplateResource } from '../../../language/template/index.js';
import { objectId, roleGuid, sameId, scopeOf } from '../../../model/ids.js';
import { getPath, isJsonObject, type JsonObject, sameText, textIn } from '../../../model/json.js';

export function isRoleAssignment(type: string): boolean {
  return sameText(type, 'Microsoft.Authorization/roleAssignments');
}

/** The principals, in lower case, that stand for an assignment's identity. */
export function principalsOf({ id, body }: TemplateResource): string[] {
  const shared = getPath(body, 'identity', 'userAssignedIdentities');
  if (sameText(textIn(getPath(body, 'identity'), 'type'), 'SystemAssigned')) return [principalOf(id)];
  return isJsonObject(shared) ? Object.keys(shared).map(principalOf) : [];
}

export function granteeOf({ body }: TemplateResource): string {
  return textIn(body.properties, 'principalId')?.toLowerCase() ?? '';
}

/** All of a role assignment that Edict uses: its name is Edict's to choose. */
export function substanceOfGrant(grant: TemplateResource): TemplateResource {
  const [roleDefinitionId, condition] = ['roleDefinitionId', 'condition'].map((key) =>
    getPath(grant.body.properties, key),
  );
  const properties = { roleDefinitionId: roleGuid(String(roleDefinitionId)), condition };
  return { ...grant, id: objectId('grant', scopeOf(grant.id), 'any'), body: { name: 'a role assignment', properties } };
}

/** An entry of `roles`. One at the assignment's own scope names none, so that it follows a patch that moves that. */
export function roleEntryOf(grant: TemplateResource, assignmentId: string): JsonObject {
  const [{ body }, scope] = [substanceOfGrant(grant), scopeOf(grant.id)];
  const condition = textIn(body.properties, 'condition');
  return {
    role: textIn(body.properties, 'roleDefinitionId'),
    ...(!sameId(scope, scopeOf(assignmentId)) && { scope }),
    ...(condition && { condition }),
  };
}
