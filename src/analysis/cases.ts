// A case: one resource, with all else that a rule may read. Rule tests state them, and a search makes them.

import { createInventory, type EvaluationContext, type Rule, type Verdict } from '../language/policy/index.js';
import { PreparedResource } from '../language/policy/resources.js';
import { RESOURCE_GROUP_TYPE, resourceGroupOf, SUBSCRIPTION_TYPE, subscriptionOf } from '../model/ids.js';
import {
  getIgnoringCase,
  getPath,
  isJsonObject,
  type JsonObject,
  keyIgnoringCase,
  sameText,
  textIn,
} from '../model/json.js';

export type Case = {
  readonly resource: JsonObject;
  /** What an existence check may find. */
  readonly related?: readonly JsonObject[];
  /** What the functions in `CONTEXT_KEYS` return. */
  readonly context?: JsonObject;
};

export const CONTEXT_KEYS = ['resourceGroup', 'subscription', 'requestContext', 'policy'];

/** A related resource with neither type nor ID is one of the type that the rule looks for. */
export function contextOf(
  { related = [], context }: Case,
  { relatedType }: Pick<Rule, 'relatedType'>,
  now: number,
): EvaluationContext {
  const isTyped = (body: JsonObject): boolean => ['type', 'id'].some((key) => keyIgnoringCase(body, key) !== undefined);
  return {
    ...Object.fromEntries(CONTEXT_KEYS.map((key) => [key, [getIgnoringCase(context, key)].find(isJsonObject)])),
    inventory: createInventory(related.map((body) => (isTyped(body) ? body : { ...body, type: relatedType }))),
    now,
  };
}

export function evaluateCase(rule: Rule, given: Case, now: number, { explain = false } = {}): Verdict {
  return rule.evaluate(given.resource, { ...contextOf(given, rule, now), explain });
}

/** An effect in lower case, `compliant`, `unknown` if only Azure can tell, or `error` if the evaluation fails. */
export function outcomeOf({ state, effect, triggered }: Verdict): string {
  if (effect === 'disabled' || (triggered && effect !== undefined)) return effect;
  return state === 'unknown' || state === 'error' ? state : 'compliant';
}

export const SOME_SUBSCRIPTION = '00000000-0000-4000-8000-000000000000';
export const SOME_GROUP = `/subscriptions/${SOME_SUBSCRIPTION}/resourceGroups/example`;

/** The ID that a resource is taken to have where a case gives none. */
export function someIdFor(type: string, name = 'example', scope = SOME_GROUP): string {
  const subscription = subscriptionOf(scope) ?? subscriptionOf(SOME_GROUP);
  if (sameText(type, SUBSCRIPTION_TYPE)) return subscription ?? '';
  if (sameText(type, RESOURCE_GROUP_TYPE)) return `${subscription}/resourceGroups/${name}`;
  const [namespace, ...levels] = type.split('/');
  const names = [...levels.map(() => 'example'), ...name.split('/')].slice(-levels.length);
  const group = resourceGroupOf(scope) ?? `${subscription}/resourceGroups/example`;
  return `${group}/providers/${namespace}${levels.map((level, at) => `/${level}/${names[at]}`).join('')}`;
}

export function withId(resource: JsonObject, scope?: string): JsonObject {
  const { id, type = '', fullName } = new PreparedResource(resource);
  return id === '' ? { ...resource, id: someIdFor(type, fullName, scope) } : resource;
}

/** A resource of the rule's first type, which need not meet the rest of its `if`. */
export function someCaseOf({ types }: Rule): Case | undefined {
  const [type] = types ?? [];
  const context = { resourceGroup: { location: 'westeurope' }, subscription: {}, policy: { assignmentId: 'example' } };
  return type ? { resource: withId({ type, name: 'example', location: 'westeurope' }), context } : undefined;
}

/** A search chooses each value by itself, and an ID may then say other things than the context does. */
export function isCoherent({ resource, context }: Case): boolean {
  const [group, subscription] = ['resourceGroup', 'subscription'].map((key) => getPath(context, key));
  const holds = (id: string | undefined, collection: string, name: string | undefined): boolean =>
    id === undefined || name === undefined || `${id}/`.toLowerCase().includes(`/${collection}/${name}/`.toLowerCase());
  const [own, groupId] = [textIn(resource, 'id'), textIn(group, 'id')];
  return (
    [own, groupId].every((id) => holds(id, 'resourceGroups', textIn(group, 'name'))) &&
    [own, groupId, textIn(subscription, 'id')].every((id) =>
      holds(id, 'subscriptions', textIn(subscription, 'subscriptionId')),
    )
  );
}
