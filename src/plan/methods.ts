import { uniqueBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { isExemption, isSet } from '../model/kinds/index.js';
import { departingMembers } from '../model/kinds/set.js';
import type { PlanContext } from './context.js';
import type { Breach, Guard } from './coverage/guard.js';
import type { PendingObjectStep } from './steps/pending.js';

/**
 * How an object is changed. Planning starts with `direct` for all, and moves one object on, never back, only when the
 * steps cannot be ordered safely otherwise.
 *
 * - `direct`: one write. A replacement has a twin.
 * - `two-writes`: a set takes its new members first, and drops the old ones later.
 * - `one-write`: a set for which Azure would refuse the first of those.
 * - `twin`: a twin stands in for an assignment while it is switched off, or not yet created.
 * - `recreate`: the same, but the assignment is replaced, as Azure would refuse to switch it off.
 * - `no-twin`: its twin would do harm, or finds no room within Azure's limits. A gap may have to be declared.
 */
export type Method = (typeof METHODS)[number];

const METHODS = ['direct', 'two-writes', 'one-write', 'twin', 'recreate', 'no-twin'] as const;

/** By `idKey`. An object that is absent is `direct`. */
export type Methods = ReadonlyMap<string, Method>;

export type Escalation = readonly [key: string, method: Method];

/** Why a step cannot be taken yet. */
export type Blocker = { readonly step: PendingObjectStep } & (
  | { readonly cause: 'refused'; readonly reason: string }
  | { readonly cause: 'full' | 'extra' }
  | { readonly cause: 'unsafe'; readonly breaches: readonly Breach[] }
);

interface Attempt {
  readonly context: PlanContext;
  readonly guard: Guard;
  readonly methods: Methods;
}

/** From the cheapest to the most costly. */
const REMEDIES = [writeSetTwice, avoidRefusedWrite, dropHarmfulTwin, twinStrays, twinKeepers, dropTwinWithNoRoom];

/** The untried uses of the cheapest remedy that has any. */
export function escalationsFor(blockers: readonly Blocker[], attempt: Attempt): Escalation[] {
  const isUntried = ([key, method]: Escalation): boolean =>
    METHODS.indexOf(method) > METHODS.indexOf(attempt.methods.get(key) ?? 'direct');
  for (const remedy of REMEDIES) {
    const untried = blockers.flatMap((blocker) => remedy(blocker, attempt)).filter(isUntried);
    if (untried.length > 0) return uniqueBy(untried, ([key]) => key);
  }
  return [];
}

function breachesOf(blocker: Blocker, fault: Breach['fault']): Breach[] {
  return blocker.cause === 'unsafe' ? blocker.breaches.filter((breach) => breach.fault === fault) : [];
}

function writeSetTwice(blocker: Blocker): Escalation[] {
  const { key, live, desired, action } = blocker.step.transition;
  if (action !== 'update' || !isSet(live) || !isSet(desired)) return [];
  return breachesOf(blocker, 'lapse').length > 0 && departingMembers(live, desired).length > 0
    ? [[key, 'two-writes']]
    : [];
}

function avoidRefusedWrite({ cause, step }: Blocker, { methods }: Attempt): Escalation[] {
  const [{ key }, { write }] = [step.transition, step];
  if (cause !== 'refused') return [];
  if (write?.purpose === 'switch-off') return [[key, 'recreate']];
  return write?.purpose === 'interim' && methods.get(key) === 'two-writes' ? [[key, 'one-write']] : [];
}

/** An exemption's twin may waive what the original's deletion is meant to keep enforced. */
function dropHarmfulTwin(blocker: Blocker): Escalation[] {
  const { desired, serves, original, moving } = blocker.step.transition;
  const standsAlone = isExemption(desired) && serves !== undefined && serves === original && !moving;
  return standsAlone && breachesOf(blocker, 'lapse').length > 0 ? [[idKey(serves), 'no-twin']] : [];
}

function twinStrays(blocker: Blocker, { context }: Attempt): Escalation[] {
  return breachesOf(blocker, 'stray').flatMap(({ assignment }) => twinFor(assignment, context));
}

function twinKeepers(blocker: Blocker, { context, guard }: Attempt): Escalation[] {
  const keepers = breachesOf(blocker, 'lapse').flatMap((breach) => guard.finalKeepers(breach));
  return keepers.flatMap((key) => twinFor(key, context));
}

function twinFor(key: string, { transitions }: PlanContext): Escalation[] {
  const { desired, type, action } = transitions.get(key) ?? {};
  return desired && type !== 'twin' && action !== 'replace' ? [[key, 'twin']] : [];
}

function dropTwinWithNoRoom({ cause, step }: Blocker): Escalation[] {
  return cause === 'full' && step.transition.serves ? [[idKey(step.transition.serves), 'no-twin']] : [];
}
