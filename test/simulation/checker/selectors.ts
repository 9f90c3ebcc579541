// Resource selectors and the selectors of overrides. `facts` has a lower-case value for some kinds of selector.
import { lower } from './objects.js';

export function selects(selectors = [], facts) {
  return selectors.every((selector) => {
    const isListed = (list) => list.some((item) => lower(item) === facts[selector.kind]);
    return !(selector.kind in facts) || (selector.in ? isListed(selector.in) : !isListed(selector.notIn ?? []));
  });
}

export function reaches({ properties: { resourceSelectors } }, facts) {
  return !resourceSelectors?.length || resourceSelectors.some(({ selectors }) => selects(selectors, facts));
}

/** The value of the last override of a kind that selects. */
export function overrideOf({ properties: { overrides } }, kind, facts) {
  return overrides?.findLast((override) => override.kind === kind && selects(override.selectors, facts))?.value;
}

/** One pair of a region and a type for each way in which these assignments and exemptions can treat a resource. */
export function distinctPairs(bodies) {
  const conditions = bodies.flatMap(({ properties: { resourceSelectors, overrides = [] } }) => [
    ...(resourceSelectors?.length ? [resourceSelectors] : []),
    ...overrides.map((override) => [override]),
  ]);
  const distinct = [...new Map(conditions.map((entries) => [JSON.stringify(entries), entries])).values()];
  const all = distinct.flat().flatMap(({ selectors }) => selectors ?? []);
  const named = (kind) =>
    new Set(all.flatMap((one) => (one.kind === kind ? (one.in ?? one.notIn ?? []) : [])).map(lower));
  const pairs = new Map();
  for (const resourceLocation of ['any region', ...named('resourceLocation')]) {
    for (const resourceType of ['any type', ...named('resourceType')]) {
      const pair = { resourceLocation, resourceType };
      const outcomes = distinct.map((entries) => entries.some(({ selectors }) => selects(selectors, pair))).join();
      if (!pairs.has(outcomes)) pairs.set(outcomes, pair);
    }
  }
  return [...pairs.values()];
}
