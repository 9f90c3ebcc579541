// Replays a plan on a model of the tenant: once in order, and each step again after its ancestors alone, which is the
// earliest that the executor could run it. It reads only the finished steps, so it also checks how they were put together.
import { groupBy, uniqueBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { Ancestry } from './ancestry.js';
import type { Guard } from './coverage/guard.js';
import type { World } from './coverage/world.js';
import { refusalOf } from './ordering/refusals.js';
import type { Step } from './plan.js';
import type { Situation } from './situation.js';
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

export interface Proof {
  readonly gaps: readonly Gap[];
  /** Anything here is a fault in the planner. */
  readonly faults: readonly string[];
}

/** `isWhole` says that no step was deferred, so that nothing may be left to do afterwards. */
export function prove(steps: readonly Step[], situation: Situation, guard: Guard, isWhole: boolean): Proof {
  const replay = new Replay(situation, guard);
  const world = guard.start();
  for (const step of steps) replay.check(step, world);
  if (isWhole) replay.faults.push(...leftUndone(situation, world));
  // Steps that share their latest predecessor share most ancestors, so those are found once for them all.
  const ancestry = new Ancestry(steps, situation.before, () => early.forgetPolicies());
  const early: World = guard.start(ancestry.view);
  const checked = steps.filter((step) => step.kind !== 'grant');
  for (const [hub, group] of groupBy(checked, (step) => step.after.at(-1)?.step)) {
    ancestry.including(hub === undefined ? [] : [hub], () => {
      for (const step of group) {
        const predecessors = step.after.map((edge) => edge.step);
        ancestry.including(predecessors, () => replay.check(step, early));
        early.unset(idKey(step.objectId));
      }
    });
  }
  const gaps = uniqueBy(replay.gaps, ({ rule, scope }) => `${rule} ${scope}`);
  return { gaps, faults: [...new Set(replay.faults)] };
}

class Replay {
  readonly gaps: Gap[] = [];
  readonly faults: string[] = [];
  readonly #situation: Situation;
  readonly #guard: Guard;

  constructor(situation: Situation, guard: Guard) {
    this.#situation = situation;
    this.#guard = guard;
  }

  check(step: Step, world: World): void {
    if (step.kind === 'grant') return;
    const guard = this.#guard;
    const [key, body] = [idKey(step.objectId), step.action === 'write' ? step.body : undefined];
    const refusal = refusalOf({ key, body }, world.view, { situation: this.#situation, atlas: guard.atlas });
    if (refusal !== undefined) this.faults.push(`Azure would refuse to ${step.action} ${step.objectId}: ${refusal}`);
    for (const breach of guard.check(world, key, body)) {
      const place = {
        scope: guard.atlas.spellingOf(breach.point),
        stray: breach.fault === 'stray',
        objectId: step.serves,
      };
      for (const broken of guard.brokenRules(breach)) this.gaps.push({ ...broken, ...place });
    }
  }
}

function leftUndone({ desired, live, transitions }: Situation, world: World): string[] {
  // What needed no change and got none would compare as it did.
  const isOpen = (key: string) => transitions.get(key)?.action !== 'none' || world.view(key) !== live.objects.get(key);
  const keys = [...new Set([...live.objects.keys(), ...transitions.keys()])].filter(isOpen);
  const objects = new Map(
    keys.flatMap((key) => [world.view(key) ?? []].flat().map((object) => [key, object] as const)),
  );
  const open = desired.objects.filter(({ object }) => isOpen(idKey(object.id)));
  const again = [...compare({ ...desired, objects: open }, { ...live, objects }).transitions.values()];
  const pending = again.filter(({ key, action }) => action !== 'none' && transitions.has(key));
  return pending.map(({ id, action }) => `the next plan would still ${action} ${id}`);
}
