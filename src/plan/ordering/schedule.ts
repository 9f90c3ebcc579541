// Finds one safe order by trying steps on a model of the tenant, always taking what adds protection before what takes
// it away. When no step can be taken, the obstacles say which further means the plan needs.
import { groupBy } from '../../model/collections.js';
import { scopeOf } from '../../model/ids.js';
import type { Assessment, Breach, Guard } from '../coverage/guard.js';
import type { World } from '../coverage/world.js';
import type { Draft, ObjectDraft } from '../scripts/draft.js';
import type { Situation } from '../situation.js';
import type { Escalation } from '../strategy.js';
import { isLeftoverTwin } from '../transitions.js';
import { refusalOf } from './refusals.js';
import { Room } from './room.js';

export type Obstacle = { readonly draft: ObjectDraft } & (
  | { readonly kind: 'refused'; readonly reason: string }
  | { readonly kind: 'full' }
  | { readonly kind: 'unsafe'; readonly breaches: readonly Breach[] }
);

export interface Placed {
  readonly draft: ObjectDraft;
  readonly assessment: Assessment;
}

export type Schedule =
  | { readonly order: readonly Placed[] }
  | { readonly escalations: readonly Escalation[] }
  | { readonly impasse: readonly Obstacle[] };

export function schedule(
  drafts: readonly ObjectDraft[],
  context: { readonly situation: Situation; readonly guard: Guard },
  escalationsFor: (obstacles: readonly Obstacle[]) => readonly Escalation[],
): Schedule {
  const trial = new Trial(context.situation, context.guard);
  const ranks = [...groupBy(drafts, rankOf)].sort(([a], [b]) => a - b).map(([, group]) => new Set(group));
  while (trial.order.length < drafts.length) {
    const obstacles: Obstacle[] = [];
    if (ranks.some((pending) => trial.sweep(pending, obstacles))) continue;
    const escalations = escalationsFor(obstacles);
    if (escalations.length > 0) return { escalations };
    const unsafe = obstacles.find((obstacle) => obstacle.kind === 'unsafe');
    if (!unsafe) return { impasse: obstacles };
    // Nothing helps, so the step is taken anyway. The proof will report the gap.
    trial.force(unsafe.draft);
    for (const pending of ranks) pending.delete(unsafe.draft);
  }
  return { order: trial.order };
}

const WRITE_RANKS = { definition: 0, exemption: 1, set: 2, assignment: 4 } as const;
const DELETE_RANKS = { assignment: 6, exemption: 7, set: 8, definition: 9 } as const;

function rankOf({ transition, write }: ObjectDraft): number {
  // A leftover twin is the only sign of what a killed run had still to do, even where it guards nothing.
  if (!write && transition.kind === 'assignment' && isLeftoverTwin(transition)) return DELETE_RANKS.definition + 1;
  if (!write) return DELETE_RANKS[transition.kind];
  if (transition.kind !== 'assignment') return WRITE_RANKS[transition.kind];
  if (write.purpose === 'switch-off') return DELETE_RANKS.assignment;
  if (transition.twin) return WRITE_RANKS.assignment - 1;
  return write.purpose === 'update' ? WRITE_RANKS.assignment + 1 : WRITE_RANKS.assignment;
}

class Trial {
  readonly order: Placed[] = [];
  readonly #done = new Set<Draft>();
  readonly #situation: Situation;
  readonly #guard: Guard;
  readonly #world: World;
  readonly #room: Room<ObjectDraft>;

  constructor(situation: Situation, guard: Guard) {
    this.#situation = situation;
    this.#guard = guard;
    this.#world = guard.start();
    this.#room = new Room(situation.live);
  }

  /** Takes every step that can be taken, and says whether there was one. */
  sweep(pending: Set<ObjectDraft>, obstacles: Obstacle[]): boolean {
    const before = pending.size;
    for (const draft of pending) {
      if (!this.#isReady(draft)) continue;
      const obstacle = this.#take(draft, false);
      if (obstacle) obstacles.push(obstacle);
      else pending.delete(draft);
    }
    return pending.size < before;
  }

  force(draft: ObjectDraft): void {
    this.#take(draft, true);
  }

  #isReady(draft: ObjectDraft): boolean {
    for (const earlier of draft.needs.keys()) if (!this.#done.has(earlier)) return false;
    return true;
  }

  #take(draft: ObjectDraft, evenIfUnsafe: boolean): Obstacle | undefined {
    const { key, kind, id } = draft.transition;
    const body = draft.write?.body;
    const previous = this.#world.view(key);
    const reason = refusalOf({ key, body }, this.#world.view, { situation: this.#situation, atlas: this.#guard.atlas });
    if (reason !== undefined) return { draft, kind: 'refused', reason };
    if (!previous && !this.#room.has(kind, scopeOf(id))) return { draft, kind: 'full' };
    const assessment = this.#guard.write(this.#world, key, body);
    if (assessment.breaches.length > 0 && !evenIfUnsafe) {
      this.#world.set(key, previous);
      return { draft, kind: 'unsafe', breaches: assessment.breaches };
    }
    if (!previous) this.#room.take(kind, scopeOf(id));
    if (!body) this.#room.release(kind, scopeOf(id), draft);
    this.#done.add(draft);
    this.order.push({ draft, assessment });
    return undefined;
  }
}
