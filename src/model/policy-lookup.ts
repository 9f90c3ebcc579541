import { memoize, newMap } from './collections.js';
import { idKey, nameOf, parseObjectId, TENANT_SCOPE } from './ids.js';
import { getPath } from './json.js';
import { isDeprecated } from './kinds/definition.js';
import { isPolicy, type Policy, type PolicyObject } from './kinds/index.js';
import { isUnversioned, listedVersions, matchesPin, newestFirst, parsePin, versionOf } from './versions.js';

export interface BuiltInSummary {
  readonly kind: 'definition' | 'set';
  readonly name: string;
  readonly displayName: string;
  readonly description: string;
  readonly category: string;
  readonly version: string;
  readonly deprecated: boolean;
}

/** The built-ins that have been read. Bodies may be parsed on first use, and are the same objects ever after. */
export interface BuiltIns {
  readonly summaries: readonly BuiltInSummary[];
  /** The bodies held for a name in any case, newest first. None for an unknown name. */
  bodies(kind: Policy['kind'], name: string): readonly Policy[];
}

export const NO_BUILT_INS: BuiltIns = { summaries: [], bodies: () => [] };

export interface PolicyMatch {
  readonly policy: Policy;
  /**
   * - `exact`: this is the body that the pin selects.
   * - `approximate`: Azure lists a version that fits the pin, or lists none at all, but this is the body of another. Faults only warn.
   * - `unavailable`: no version fits the pin, and this is the newest body.
   */
  readonly fit: 'exact' | 'approximate' | 'unavailable';
}

/** Finds definitions and sets by ID, at the version that a pin selects. */
export type PolicyLookup = (id: string, pin?: string) => PolicyMatch | undefined;

const bodiesById = new WeakMap<BuiltIns, Map<string, readonly Policy[]>>();
const matches = new WeakMap<Policy | readonly Policy[], Map<string | undefined, PolicyMatch | undefined>>();

/** `custom` is given an `idKey`. */
export function createPolicyLookup(
  custom: (key: string) => PolicyObject | undefined,
  builtIns: BuiltIns,
): PolicyLookup {
  const builtInsById = memoize(bodiesById, builtIns, newMap<string, readonly Policy[]>);
  return (id, pin) => {
    const stored = custom(idKey(id));
    const bodies = isPolicy(stored) ? stored : memoize(builtInsById, id, () => builtInBodies(id, builtIns));
    // A planner makes a lookup for every state that it tries, and most policies are the same in all of them.
    const known = memoize(matches, bodies, newMap<string | undefined, PolicyMatch | undefined>);
    return memoize(known, pin, () => matchOf([bodies].flat(), pin));
  };
}

/** The bodies held for an ID, newest first. None unless it is that of a built-in definition or set. */
export function builtInBodies(id: string, builtIns: BuiltIns): readonly Policy[] {
  const parsed = parseObjectId(id);
  if (parsed?.scope !== TENANT_SCOPE || (parsed.kind !== 'definition' && parsed.kind !== 'set')) return [];
  return builtIns.bodies(parsed.kind, parsed.name);
}

function matchOf(bodies: readonly Policy[], pinText: string | undefined): PolicyMatch | undefined {
  const [newest] = bodies;
  if (newest === undefined) return undefined;
  if (!pinText) return { policy: newest, fit: 'exact' };
  const pin = parsePin(pinText);
  if (pin && matchesPin(versionOf(newest), pin)) return { policy: newest, fit: 'exact' };
  if (pin && isUnversioned(newest)) return { policy: newest, fit: 'approximate' };
  const listed = bodies.flatMap(listedVersions).sort(newestFirst);
  const wanted = pin && listed.find((version) => matchesPin(version, pin));
  if (!pin || wanted === undefined) return { policy: newest, fit: 'unavailable' };
  const held = bodies.find((body) => matchesPin(versionOf(body), pin));
  return held ? { policy: held, fit: 'exact' } : { policy: newest, fit: 'approximate' };
}

export function summaryOf(policy: Policy): BuiltInSummary {
  const { displayName = '', description = '', metadata } = policy.properties;
  const category = getPath(metadata, 'category');
  return {
    kind: policy.kind,
    name: nameOf(policy.id),
    displayName,
    description,
    category: typeof category === 'string' ? category : '',
    version: versionOf(policy),
    deprecated: isDeprecated(policy),
  };
}
