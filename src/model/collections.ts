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
    const withA = memoize(known, a, newMap<B, V>);
    let value = withA.get(b);
    if (value === undefined) {
      value = work(a, b);
      withA.set(b, value);
    }
    return value;
  };
}

/** For `memoize`, which would otherwise be given a new function on each call. */
export function newMap<K, V>(): Map<K, V> {
  return new Map();
}

/** More than the IDs of the largest tenant, and few enough for a program that runs for months. */
const MAX_REMEMBERED_TEXTS = 500_000;

/**
 * `work`, done once for each text. With `most` texts known, it starts afresh. The texts are an object's keys, which are
 * interned: a `Map` would compare long IDs with a common start character by character, on every call.
 */
export function memoizeTexts<V>(work: (text: string) => V, most = MAX_REMEMBERED_TEXTS): (text: string) => V {
  let known: Record<string, V> = Object.create(null);
  let size = 0;
  return (text) => {
    let value = known[text];
    if (value === undefined) {
      if (size >= most) [known, size] = [Object.create(null), 0];
      value = work(text);
      known[text] = value;
      size++;
    }
    return value;
  };
}

export function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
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

/** A copy in the order of `compareText`, with each key made once. */
export function sortedBy<V>(values: readonly V[], keyOf: (value: V) => string): V[] {
  return values
    .map((value) => ({ value, key: keyOf(value) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ value }) => value);
}
