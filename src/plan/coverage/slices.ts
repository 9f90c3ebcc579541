// Selectors make an assignment act differently by region or resource type. Regions that no selector tells apart fare
// alike, and so do types, so one of each stands for the rest. With no selectors there is a single slice.
import { isByLocation, selectorAccepts } from '../../effective/selectors.js';
import { uniqueBy } from '../../model/collections.js';
import { sameText, stableJson } from '../../model/json.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { ResourceSelector, Selector } from '../../model/kinds/kind.js';

export interface Slice {
  readonly location: string;
  readonly type: string;
}

/** Stands for whatever no selector names. */
const ANY_OTHER = '';
/** Past this many, types are not told apart. */
const MAX_SLICES = 64;

const isByType = ({ kind }: Selector): boolean => sameText(kind, 'resourceType');

export function slicesOf(objects: Iterable<PolicyObject>): Slice[] {
  const selectors = uniqueBy([...objects].flatMap(selectorsOf), stableJson);
  const locations = representatives(selectors.filter(isByLocation));
  const types = representatives(selectors.filter(isByType));
  const told = locations.length * types.length <= MAX_SLICES ? types : [ANY_OTHER];
  return locations.flatMap((location) => told.map((type) => ({ location, type })));
}

/** Selectors on anything else, such as who makes the request, are taken to select. */
export function selectsSlice(entries: readonly ResourceSelector[] | undefined, { location, type }: Slice): boolean {
  const accepts = (selector: Selector): boolean =>
    isByLocation(selector)
      ? selectorAccepts(selector, location)
      : !isByType(selector) || selectorAccepts(selector, type);
  return !entries?.length || entries.some(({ selectors }) => (selectors ?? []).every(accepts));
}

function selectorsOf(object: PolicyObject): Selector[] {
  if (object.kind !== 'assignment' && object.kind !== 'exemption') return [];
  const overrides = (object.kind === 'assignment' && object.properties.overrides) || [];
  const all = [...(object.properties.resourceSelectors ?? []), ...overrides].flatMap(
    ({ selectors }) => selectors ?? [],
  );
  return all.filter((selector) => isByLocation(selector) || isByType(selector));
}

function representatives(selectors: readonly Selector[]): string[] {
  const named = new Set(selectors.flatMap((selector) => [...(selector.in ?? []), ...(selector.notIn ?? [])]));
  return uniqueBy([ANY_OTHER, ...named], (value) => selectors.map((each) => selectorAccepts(each, value)).join());
}
