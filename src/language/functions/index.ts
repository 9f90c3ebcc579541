// Which functions exist, and where. All names are in lower case.

import type { PureFunction } from './arguments.js';
import { COLLECTION_FUNCTIONS } from './collections.js';
import { TIME_FUNCTIONS } from './dates.js';
import { HASH_FUNCTIONS } from './hashes.js';
import { NETWORK_FUNCTIONS } from './network.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { STRING_FUNCTIONS } from './strings.js';

/** The functions whose result follows from their arguments alone. */
export const PURE_FUNCTIONS: ReadonlyMap<string, PureFunction> = new Map(
  [COLLECTION_FUNCTIONS, HASH_FUNCTIONS, NETWORK_FUNCTIONS, NUMBER_FUNCTIONS, STRING_FUNCTIONS, TIME_FUNCTIONS]
    .flatMap((table) => Object.entries(table))
    .map(([name, body]) => [name.toLowerCase(), body]),
);

const lowerCased = (names: string) => new Set(names.toLowerCase().split(/\s+/));

/** The functions of a rule whose result is known only when a resource is evaluated. */
export const CONTEXT_FUNCTIONS: ReadonlySet<string> = lowerCased(
  'claims current field policy requestContext resourceGroup subscription utcNow',
);

/** Every function that a policy rule may call. */
export const POLICY_FUNCTIONS: ReadonlySet<string> = new Set([
  ...PURE_FUNCTIONS.keys(),
  ...CONTEXT_FUNCTIONS,
  ...lowerCased('and if or parameters'),
]);

/** Template functions that a rule may not call, apart from `list*` and user-defined ones. */
const EXCLUDED_FUNCTIONS: ReadonlySet<string> = lowerCased(
  `copyIndex dateTimeAdd dateTimeFromEpoch dateTimeToEpoch deployer deployment environment extensionResourceId filter
  groupBy lambda lambdaVariables managementGroup managementGroupResourceId map mapValues newGuid pickZones providers
  reduce reference references resourceId sort subscriptionResourceId tenant tenantResourceId toObject variables`,
);

/** Whether templates have this function but rules do not. */
export function isExcludedFunction(name: string): boolean {
  return EXCLUDED_FUNCTIONS.has(name) || name.startsWith('list') || name.includes('.');
}
