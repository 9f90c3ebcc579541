import { sameText } from '../model/json.js';
import type { Override, Selector } from '../model/objects.js';

export const BY_MEMBER = 'policyDefinitionReferenceId';

/** `East US 2` and `eastus2` are one place. */
export function normalLocation(location: string): string {
  return location.replaceAll(' ', '').toLowerCase();
}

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

/** The value of the last override of these kinds (in lower case) that selects a member in `location`, or in all. */
export function overrideFor(
  overrides: readonly Override[] | undefined,
  kinds: readonly string[],
  referenceId = '',
  location?: string,
): string | undefined {
  const selects = (selector: Selector) =>
    isByLocation(selector)
      ? location !== undefined && selectorAccepts(selector, location)
      : isByMember(selector) && selectorAccepts(selector, referenceId);
  const applies = ({ kind, selectors }: Override) =>
    kinds.includes(kind.toLowerCase()) && (selectors ?? []).every(selects);
  return overrides?.findLast(applies)?.value;
}
