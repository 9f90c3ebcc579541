/** The value at `key`, made and stored on first use. */
export function memoize<K, V>(
  store: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = store.get(key);
  if (value === undefined) {
    value = make();
    store.set(key, value);
  }
  return value;
}

/** `work`, done once for each pair of objects. */
export function memoizePairs<A extends object, B extends object, V>(work: (a: A, b: B) => V): (a: A, b: B) => V {
  const known = new WeakMap<A, Map<B, V>>();
  return (a, b) => {
    const withA = memoize(known, a, () => new Map<B, V>());
    return memoize(withA, b, () => work(a, b));
  };
}

export function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  memoize(groups, key, (): V[] => []).push(value);
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) addTo(groups, keyOf(value), value);
  return groups;
}

/** Keeps the first value of each key. */
export function uniqueBy<V>(values: Iterable<V>, keyOf: (value: V) => string): V[] {
  const firsts = new Map<string, V>();
  for (const value of values) memoize(firsts, keyOf(value), () => value);
  return [...firsts.values()];
}

/** Orders by code unit, so that output does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
