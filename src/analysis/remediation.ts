// What `modify`, `append` and `deployIfNotExists` make of a case.

import type { Outcome } from '../language/evaluate.js';
import type { Rule } from '../language/policy/index.js';
import { describeFault, evaluateTemplate } from '../language/template/index.js';
import { resourceGroupOf, sameId, subscriptionOf } from '../model/ids.js';
import { getPath, isJsonObject, type JsonObject } from '../model/json.js';
import { type Case, contextOf, evaluateCase, withId } from './cases.js';
import { CaseSearch } from './search/index.js';

/** The resources that a rule's template would write. `wants` is given a type in lower case. */
export function deployedFor(
  rule: Rule,
  given: Case,
  now: number,
  wants?: (type: string) => boolean,
): Outcome<readonly JsonObject[]> {
  const resource = withId(given.resource);
  const context = contextOf(given, rule, now);
  const deployment = rule.deployment(resource, context);
  if (!deployment.known) return deployment;
  const id = String(resource.id);
  const known = [
    resource,
    ...(given.related ?? []),
    { location: getPath(resource, 'location'), ...context.resourceGroup, id: resourceGroupOf(id) },
    { ...context.subscription, id: subscriptionOf(id) },
  ];
  const { resources, faults } = evaluateTemplate({
    ...deployment.value,
    now,
    wants,
    lookup: (wanted) => known.filter(isJsonObject).find((each) => sameId(String(each.id), wanted)),
  });
  const [fault] = faults;
  return fault
    ? { known: false, reason: describeFault(fault), ...(fault.failed && { failed: true }) }
    : { known: true, value: resources.map(({ body }) => body) };
}

/** A case that triggers a `modify` or `append`, with the resource as that leaves it. */
export function alteredCase(
  rule: Rule,
  now: number,
  types?: readonly string[],
): (Case & { readonly altered: JsonObject }) | undefined {
  const triggers = (each: Case): boolean => evaluateCase(rule, each, now).triggered;
  const { case: found } = new CaseSearch([rule], { now, types }).find([true], triggers);
  const outcome = found && rule.alter(found.resource, contextOf(found, rule, now));
  const isMade = outcome?.known && !outcome.value.conflict && outcome.value.operations.length > 0;
  return found && isMade ? { ...found, altered: outcome.value.resource } : undefined;
}
