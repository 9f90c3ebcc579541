// Replays a plan on a model of the tenant: once in order, and each step again after its ancestors alone, which is the
// earliest that the executor could run it. It reads only the finished steps, so it also checks how they were put together.

import type { ObjectLookup, TrialState } from '../effective/state.js';
import { uniqueBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Work } from '../model/work.js';
import { Ancestry } from './ancestry.js';
import { type PlanContext, refusalOf } from './context.js';
import type { Guard } from './coverage/guard.js';
import { type DeleteStep, isOnObject, type Step, type WriteStep } from './plan.js';
import { compare } from './transitions.js';

export interface Gap {
  readonly rule: string;
  readonly scope: string;
  readonly state: 'enforced' | 'exempt';
  /** Whether the rule is enforced with an effect that it should not have, rather than not at all. */
  readonly stray: boolean;
  /** The `serves` of the step that opens it. */
  readonly objectId: string;
}

export interface Verification {
  readonly gaps: readonly Gap[];
  /** Anything here is a fault in the planner. */
  readonly faults: readonly string[];
}

/** `isWhole` says that no step was deferred, so that nothing may be left to do afterwards. */
export function* verify(
  steps: readonly Step[],
  context: PlanContext,
  guard: Guard,
  isWhole: boolean,
): Work<Verification> {
  const [gaps, faults] = [[] as Gap[], new Set<string>()];
  const { scopes } = guard.index;
  const check = (step: WriteStep | DeleteStep, state: TrialState): void => {
    const key = idKey(step.objectId);
    const body = step.action === 'write' ? step.body : undefined;
    const refusal = refusalOf(state, key, body, scopes);
    if (refusal !== undefined) faults.add(`Azure would refuse to ${step.action} ${step.objectId}: ${refusal}`);
    for (const breach of guard.check(state, key, body)) {
      const place = { scope: scopes.spellingOf(breach.scope), stray: breach.fault === 'stray', objectId: step.serves };
      for (const broken of guard.brokenRules(breach)) gaps.push({ ...broken, ...place });
    }
  };
  const state = context.trial();
  for (const step of steps.filter(isOnObject)) {
    check(step, state);
    yield;
  }
  for (const fault of isWhole ? yield* leftUndone(context, state) : []) faults.add(fault);
  const ancestry = new Ancestry(steps, context.before);
  for (const step of ancestry.eachStep()) {
    if (isOnObject(step)) check(step, context.trial(ancestry));
    yield;
  }
  return { gaps: uniqueBy(gaps, ({ rule, scope, objectId }) => `${rule} ${scope} ${objectId}`), faults: [...faults] };
}

function* leftUndone({ desired, live, transitions }: PlanContext, state: ObjectLookup): Work<string[]> {
  // What needed no change and got none would compare as it did.
  const isOpen = (key: string) => transitions.get(key)?.action !== 'none' || state.get(key) !== live.objects.get(key);
  const objects = new Map<string, PolicyObject>();
  for (const keys of [live.objects.keys(), transitions.keys()]) {
    for (const key of keys) {
      const object = state.get(key);
      if (object && isOpen(key)) objects.set(key, object);
    }
  }
  const open = desired.objects.filter(({ object }) => isOpen(idKey(object.id)));
  const again = [...(yield* compare({ ...desired, objects: open }, { ...live, objects })).values()];
  const pending = again.filter(({ key, action }) => action !== 'none' && transitions.has(key));
  return pending.map(({ id, action }) => `the next plan would still ${action} ${id}`);
}
