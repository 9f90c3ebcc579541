// Resources as Resource Manager takes or gives them: one body, or a list.

import { attempt } from '../../language/evaluate.js';
import { resourceIdIn } from '../../language/template/scope-functions.js';
import { opened } from '../../language/unknown.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { addressOf, RESOURCE_GROUP_TYPE, resourceGroupOf, subscriptionOf } from '../../model/ids.js';
import { getPath, isJsonArray, isJsonObject, type JsonObject, sameText, textIn } from '../../model/json.js';
import type { Located } from '../../project/documents/located.js';
import type { DeploymentTarget } from '../deployment.js';
import { type DeployedResource, UNKNOWN_GROUP } from '../resource.js';

const PROPERTIES_NOT_GIVEN = 'what the file does not give under "properties"';
const OUTER_KEYS =
  /^(id|type|name|apiVersion|location|extendedLocation|zones|tags|kind|sku|plan|identity|managedBy|etag|systemData)$/i;

/** The Azure CLI's listings leave properties out, and most of its commands print them renamed, at the top. */
function showsProperties(body: JsonObject): boolean {
  return isJsonObject(getPath(body, 'properties')) || Object.keys(body).every((key) => OUTER_KEYS.test(key));
}

/** Undefined unless some item looks like one. */
export function bodiesIn(document: Located): Located[] | undefined {
  const list = ['value', 'data'].map((key) => document.at(key)).find(({ value }) => isJsonArray(value)) ?? document;
  const looksLikeOne = (item: Located): boolean =>
    /^[^/]+\.[^/]+\//.test(item.at('type').text) || /^\/(subscriptions|providers)\//i.test(item.at('id').text);
  return list.items().some(looksLikeOne) ? list.items() : undefined;
}

export function bodyResources(
  bodies: readonly Located[],
  target: DeploymentTarget,
  diagnostics: Diagnostics,
): DeployedResource[] {
  return bodies.flatMap((item) => {
    const body = item.value as JsonObject;
    const [written, name] = [textIn(body, 'type'), textIn(body, 'name')];
    const id = textIn(body, 'id') ?? (written && name && idIn(target, written, name));
    const address = id && /^\/(subscriptions|providers)\//i.test(id) ? addressOf(id) : undefined;
    if (!id || !address) {
      const remedy = 'Give it a full "id", or a "type" and a "name" with one part for each level of the type.';
      return diagnostics.error(item, 'invalid-value', 'This is no resource that can be placed.', remedy) ?? [];
    }
    const [{ file, line }, type] = [item.position, written ?? address.type];
    return {
      id,
      type,
      action: 'write',
      body: { ...body, id, type, ...(!showsProperties(body) && { properties: opened({}, PROPERTIES_NOT_GIVEN) }) },
      apiVersion: textIn(body, 'apiVersion'),
      source: { file, line },
    };
  });
}

function idIn({ scope, subscription }: DeploymentTarget, type: string, name: string): string | undefined {
  const group = resourceGroupOf(scope) ?? `${subscriptionOf(scope) ?? subscription}/resourceGroups/${UNKNOWN_GROUP}`;
  const id = attempt(() =>
    resourceIdIn(group, sameText(type, RESOURCE_GROUP_TYPE) ? 'Microsoft.Resources/resourceGroups' : type, name),
  );
  return id.known ? id.value : undefined;
}
