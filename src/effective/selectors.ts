// Selectors make an assignment, an override or an exemption count for only some resources.
//
// A *slice* is what selectors can see of a resource: its region, its type and so on. Values that no selector tells
// apart fare alike, so one slice stands for all of them. With no selectors there is a single slice.

import { groupBy, uniqueBy } from '../model/collections.js';
import { normalLocation, resourceGroupOf } from '../model/ids.js';
import { sameText, stableJson } from '../model/json.js';
import type { Assignment, AssignmentProperties, Override } from '../model/kinds/assignment.js';
import type { Attachment } from '../model/kinds/index.js';
import type { ResourceSelector, Selector } from '../model/kinds/kind.js';

/** By the kind of selector, in lower case. A kind that is absent is not known. */
export type Slice = Readonly<Record<string, string | undefined>>;

export const BY_MEMBER = 'policyDefinitionReferenceId';

/** Stands for whatever no selector names. */
const ANY_OTHER = '';

export function isByLocation({ kind }: Selector): boolean {
  return sameText(kind, 'resourceLocation');
}

export function isByMember({ kind }: Selector): boolean {
  return sameText(kind, BY_MEMBER);
}

export function isRegional({ selectors }: Override): boolean {
  return selectors?.some(isByLocation) ?? false;
}

/** Whether an override reaches a member of a set, in some region at least. */
export function selectsMember({ selectors }: Override, referenceId = ''): boolean {
  return (selectors ?? []).every((selector) => !isByMember(selector) || selectorAccepts(selector, referenceId));
}

export function selectorAccepts(selector: Selector, value: string): boolean {
  const normal = isByLocation(selector) ? normalLocation : (text: string) => text.toLowerCase();
  const wanted = normal(value);
  const isListed = (listed: string) => normal(listed) === wanted;
  return (selector.in?.some(isListed) ?? true) && !selector.notIn?.some(isListed);
}

/** Undefined where it depends on something that the slice does not say, such as who makes the request. */
export function selects(entries: readonly ResourceSelector[] | undefined, slice: Slice): boolean | undefined {
  if (!entries?.length) return true;
  const accepts = (selector: Selector): boolean | undefined => {
    const value = slice[selector.kind.toLowerCase()];
    // A resource with no location is in no region, not even in "all but these".
    if (value === undefined) return isByLocation(selector) && 'resourcelocation' in slice ? false : undefined;
    return selectorAccepts(selector, value);
  };
  const answers = entries.map(({ selectors }) => {
    const each = (selectors ?? []).map(accepts);
    return each.includes(false) ? false : each.includes(undefined) ? undefined : true;
  });
  return answers.includes(true) ? true : answers.includes(undefined) ? undefined : false;
}

export function sliceOfResource({ id, location, typeKey }: { id: string; location?: string; typeKey: string }): Slice {
  const isSubscriptionLevel = location === undefined && resourceGroupOf(id) === undefined;
  return {
    resourcetype: typeKey,
    resourcelocation: location,
    resourcewithoutlocation: isSubscriptionLevel ? 'subscriptionLevelResources' : ANY_OTHER,
  };
}

/** The selectors of an assignment or attachment that tell resources apart. */
export function selectorsOf({ properties }: Assignment | Attachment): Selector[] {
  const { resourceSelectors = [], overrides = [] } = properties as AssignmentProperties;
  return [...resourceSelectors, ...overrides]
    .flatMap(({ selectors }) => selectors ?? [])
    .filter((each) => !isByMember(each));
}

/** One slice for each way in which these selectors can answer. There is no cap, as that would hide some. */
export function slicesOf(selectors: readonly Selector[]): Slice[] {
  let slices: Slice[] = [{}];
  for (const [kind, ofKind] of groupBy(uniqueBy(selectors, stableJson), (each) => each.kind.toLowerCase())) {
    const named = new Set(ofKind.flatMap((selector) => [...(selector.in ?? []), ...(selector.notIn ?? [])]));
    const values = uniqueBy([ANY_OTHER, ...named], (value) =>
      ofKind.map((each) => selectorAccepts(each, value)).join(),
    );
    slices = slices.flatMap((slice) => values.map((value) => ({ ...slice, [kind]: value })));
  }
  return slices;
}
