import { resourceGroupOf } from '../../model/ids.js';
import type { ResourceSelector, Selector } from '../../model/objects.js';
import { selectorAccepts } from '../selectors.js';
import type { Subject } from './subject.js';

/** Undefined where it depends on something other than the resource, such as who makes the request. */
export function selectsResource(
  entries: readonly ResourceSelector[] | undefined,
  resource: Subject,
): boolean | undefined {
  if (!entries?.length) return true;
  const answers = entries.map(({ selectors }) => {
    const each = (selectors ?? []).map((selector) => accepts(selector, resource));
    return each.includes(false) ? false : each.includes(undefined) ? undefined : true;
  });
  return answers.includes(true) ? true : answers.includes(undefined) ? undefined : false;
}

function accepts(selector: Selector, { id, location, typeKey }: Subject): boolean | undefined {
  switch (selector.kind.toLowerCase()) {
    case 'resourcetype':
      return selectorAccepts(selector, typeKey);
    case 'resourcelocation':
      return location !== undefined && selectorAccepts(selector, location);
    case 'resourcewithoutlocation': {
      const isSubscriptionLevel = location === undefined && resourceGroupOf(id) === undefined;
      return selectorAccepts(selector, isSubscriptionLevel ? 'subscriptionLevelResources' : '');
    }
    default:
      return undefined;
  }
}
