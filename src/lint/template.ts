// The resources that a deployIfNotExists template declares, read without evaluating it.

import { isExpression } from '../language/expression.js';
import { DEPLOYMENT_TYPE } from '../language/template/index.js';
import { getPath, isJsonObject, type Json, sameText, textIn } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';

export interface DeclaredResource {
  /** Undefined where an expression gives it, or a linked template. */
  readonly type: string | undefined;
  readonly field: string;
}

export const DEPLOYMENT = 'policyRule.then.details.deployment';

export function deploymentIn({ properties }: Definition): Json | undefined {
  return getPath(properties.policyRule, 'then', 'details', 'deployment');
}

/** Those of nested deployments and children too. */
export function declaredResources(deployment: Json | undefined, field: string): DeclaredResource[] {
  const template = getPath(deployment, 'properties', 'template');
  return isJsonObject(template)
    ? resourcesIn(template, `${field}.properties.template`, '')
    : [{ type: undefined, field }];
}

function resourcesIn(holder: Json | undefined, base: string, parent: string | undefined): DeclaredResource[] {
  const listed = getPath(holder, 'resources') ?? [];
  if (typeof listed !== 'object') return [{ type: undefined, field: base }];
  return Object.entries(listed).flatMap(([key, resource]) => {
    const [field, type] = [`${base}.resources.${key}`, typeOf(resource, parent)];
    if (getPath(resource, 'existing') === true) return [];
    return sameText(type, DEPLOYMENT_TYPE)
      ? declaredResources(resource, field)
      : [{ type, field }, ...resourcesIn(resource, field, type)];
  });
}

/** An extension resource may be written as `vaults/providers/diagnosticSettings`, with its namespace in its name. */
function typeOf(resource: Json | undefined, parent: string | undefined): string | undefined {
  const written = textIn(resource, 'type');
  if (written === undefined || isExpression(written)) return undefined;
  const extension = /(?:^|\/)providers\/(.+)$/i.exec(written)?.[1];
  const type = extension ?? written;
  if (/^[^/]+\./.test(type)) return type;
  const owner = extension ? /Microsoft\.\w+(?=\/)/i.exec(textIn(resource, 'name') ?? '')?.[0] : parent;
  return owner ? `${owner}/${type}` : undefined;
}
