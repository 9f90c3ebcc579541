import { subscriptionOf } from '../../model/ids.js';
import type { Address } from '../address.js';
import { type Described, TYPES } from '../bodies.js';
import { refuse } from '../errors.js';
import { indexKey, type Store } from '../state/store.js';

/** The figures are Microsoft's published limits. The code is our own: Azure's are not known. */
export function checkLimit(what: string, count: number | undefined, limit: number): void {
  if (count !== undefined && count > limit) {
    refuse('PolicyLimitExceeded', `The number of ${what} is '${count}', which exceeds the limit of '${limit}'.`);
  }
}

const PER_SCOPE: ReadonlyMap<string, number> = new Map([
  [TYPES.definition, 500],
  [TYPES.set, 200],
  [TYPES.assignment, 200],
  [TYPES.exemption, 1000],
  // Assumed.
  [TYPES.enrollment, 1000],
]);

/** Whether there is room for one more object of this type here. */
export function checkRoom(store: Store, { type, parent, spelledType }: Address): void {
  const limit = PER_SCOPE.get(type);
  if (limit) checkLimit(`${spelledType} at scope '${parent}'`, store.count(indexKey.at(type, parent)) + 1, limit);
  if (type === TYPES.set) checkLimit('sets in the tenant', store.count(indexKey.ofType(type)) + 1, 2500);
  if (type !== TYPES.grant) return;
  const subscription = subscriptionOf(parent);
  const held = store.count(subscription ? indexKey.under(type, subscription) : indexKey.at(type, parent));
  if (held >= (subscription ? 4000 : 500)) {
    refuse('RoleAssignmentLimitExceeded', 'No more role assignments can be created.');
  }
}

/** Sources differ on the characters, so this is their union (docs: resource-name-rules; the REST spec). */
export function checkName(name: string, noun: string, code: string, limit = 64): void {
  const invalid = `The ${noun} name '${name}' is invalid.`;
  // Azure/Azure-Landing-Zones#1715
  if (name.length > limit) refuse(code, `${invalid} The ${noun} name length must not exceed '${limit}' characters.`);
  if (/[<>*%&:\\?+/#\p{Cc}]|[ .]$/u.test(name)) {
    refuse(
      code,
      `${invalid} It must not hold any of <>*%&:\\?+/# or a control character, or end in a space or period.`,
    );
  }
}

/** The lengths are documented (docs: definition-structure-basics). Assumed: only a text's length is measured. */
export function checkDescribed({ displayName = '', description = '', metadata = {} }: Described, code: string): void {
  const texts: (readonly [string, unknown, number])[] = [
    ['displayName', displayName, 128],
    ['description', description, 512],
    ...Object.entries(metadata).map(([key, value]) => [`metadata.${key}`, value, 1024] as const),
  ];
  for (const [field, text, limit] of texts) {
    if (typeof text === 'string' && text.length > limit) {
      refuse(code, `The '${field}' is '${text.length}' characters long. It must not exceed '${limit}' characters.`);
    }
  }
}

export function checkRequestSize(bytes: number): void {
  checkLimit('bytes in the request body', bytes, 1_048_576);
}

/** The first name that occurs twice, in any case. */
export function firstDuplicate(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name.toLowerCase()).size);
}

export function required<T>(value: T | undefined, property: string): T {
  if (value !== undefined && value !== '') return value;
  const detail = `Required property '${property}' not found in JSON`;
  return refuse('InvalidRequestContent', `The request content was invalid and could not be deserialized: '${detail}'.`);
}
