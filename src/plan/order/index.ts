// Finds one safe order by trying steps on a model of the tenant, always taking what adds protection before what takes
// it away. When no step can be taken, the blockers say which object needs another method, and it starts again.

import type { TrialState } from '../../effective/state.js';
import { groupBy } from '../../model/collections.js';
import { scopeKeyOf } from '../../model/ids.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { Work } from '../../model/work.js';
import { type PlanContext, refusalOf } from '../context.js';
import { CoverageIndex } from '../coverage/coverage-index.js';
import { Guard } from '../coverage/guard.js';
import { type Blocker, type Escalation, escalationsFor, type Method } from '../methods.js';
import { carryOthersAttachments } from '../others-attachments.js';
import { spreadReplacements } from '../replacements.js';
import type { PendingObjectStep } from '../steps/pending.js';
import { stepsByObject } from '../steps/writes.js';
import type { Successors } from '../successors.js';
import { buildBridges } from '../twins.js';
import { type AssessedStep, addEdges, addPrecedence, type Layout } from './edges.js';
import { Room } from './room.js';

/** The steps on policy objects, with all their edges. */
export interface Ordered extends Layout {
  readonly guard: Guard;
  readonly steps: readonly PendingObjectStep[];
  /** The keys of the definitions that are enforced for a moment where they are not before or after. */
  readonly extras: ReadonlySet<string>;
}

type Outcome =
  | { readonly order: readonly AssessedStep[] }
  | { readonly escalations: readonly Escalation[] }
  | { readonly impasse: readonly Blocker[] };

/** One escalation often clears several blockers, so they go singly at first. Each round starts again, which costs time. */
const MAX_SINGLE_ESCALATIONS = 12;
/** Each forced step costs another pass over all that wait, so after these an extra no longer holds a step back. */
const MAX_FORCED_STEPS = 12;

export function* orderSteps(
  plain: PlanContext,
  successors: Successors,
): Work<Ordered | { readonly impasse: readonly Blocker[] }> {
  const methods = new Map<string, Method>();
  for (let round = 0; ; round++) {
    const spread = plain.with(spreadReplacements(plain.transitions, methods));
    const bridges = yield* buildBridges(spread.with(carryOthersAttachments(spread)), methods);
    const { context } = bridges;
    const layout = { ...bridges, byObject: yield* stepsByObject(bridges, methods, successors) };
    yield* addPrecedence(layout);
    const steps = [...layout.byObject.values()].flat();
    const written = steps.map(({ write }) => write?.body).filter((body) => body !== undefined);
    const index = new CoverageIndex(context.before, written, context.rules, context.now);
    const guard = new Guard(context.before, context.after, index);
    yield;
    const outcome = yield* new Trial(context, guard).run(steps, (blockers) =>
      escalationsFor(blockers, { context, guard, methods }),
    );
    if ('impasse' in outcome) return outcome;
    if ('order' in outcome) {
      const { order } = outcome;
      yield* addEdges(order, { ...layout, index, successors });
      const breaches = order.flatMap(({ assessment }) => assessment.breaches).filter(({ fault }) => fault === 'extra');
      const rules = breaches.flatMap(({ check, cells }) => check.rulesIn(cells));
      const extras = new Set(rules.flatMap(({ identities }) => identities.slice(0, 1)));
      return { ...layout, guard, extras, steps: order.map(({ step }) => step) };
    }
    for (const [key, method] of outcome.escalations.slice(0, round < MAX_SINGLE_ESCALATIONS ? 1 : undefined))
      methods.set(key, method);
  }
}

const WRITE_RANKS = { definition: 0, exemption: 1, set: 2, assignment: 4, enrollment: 4 } as const;
const DELETE_RANKS = { assignment: 6, enrollment: 6, exemption: 7, set: 8, definition: 9 } as const;
const LEFTOVER_RANK = 10;

function rankOf({ transition, write }: PendingObjectStep): number {
  // A leftover twin is the only sign of what a killed run had still to do, even where it guards nothing.
  if (!write && isAssignment(transition.live) && transition.type === 'leftover') return LEFTOVER_RANK;
  if (!write) return DELETE_RANKS[transition.kind];
  if (!isAssignment(write.body)) return WRITE_RANKS[transition.kind];
  if (write.purpose === 'switch-off') return DELETE_RANKS.assignment;
  if (transition.type === 'twin') return WRITE_RANKS.assignment - 1;
  return write.purpose === 'update' ? WRITE_RANKS.assignment + 1 : WRITE_RANKS.assignment;
}

interface Rank {
  readonly rank: number;
  /** Steps that have been taken stay here until the next pass. */
  pending: readonly PendingObjectStep[];
}

class Trial {
  readonly #order: AssessedStep[] = [];
  readonly #guard: Guard;
  readonly #state: TrialState;
  readonly #room: Room<PendingObjectStep>;
  #forced = 0;

  constructor(context: PlanContext, guard: Guard) {
    this.#guard = guard;
    this.#state = context.trial();
    this.#room = new Room(context.live);
  }

  *run(steps: readonly PendingObjectStep[], escalate: (blockers: readonly Blocker[]) => Escalation[]): Work<Outcome> {
    const ranks = [...groupBy(steps, rankOf)]
      .sort(([a], [b]) => a - b)
      .map(([rank, pending]): Rank => ({ rank, pending }));
    while (this.#order.length < steps.length) {
      const blockers: Blocker[] = [];
      if (yield* this.#takeFirstRank(ranks, blockers)) continue;
      const extra = blockers.find(({ cause }) => cause === 'extra');
      const escalations = extra ? [] : escalate(blockers);
      if (escalations.length > 0) return { escalations };
      // If nothing helps, an unsafe step is taken anyway. Verifying the plan will report the gap.
      const { step } = extra ?? blockers.find(({ cause }) => cause === 'unsafe') ?? {};
      if (!step) return { impasse: blockers };
      this.#forced++;
      this.#take(step, true);
    }
    return { order: this.#order };
  }

  /** Takes every step that can be taken in the first rank that has one, and says whether there was one. */
  *#takeFirstRank(ranks: readonly Rank[], blockers: Blocker[]): Work<boolean> {
    const taken = this.#order.length;
    for (const each of ranks) {
      if (each.rank === LEFTOVER_RANK && blockers.some(({ cause }) => cause === 'extra')) break;
      each.pending = each.pending.filter(({ position }) => position === undefined);
      for (const step of each.pending) {
        if (!this.#isReady(step)) continue;
        const blocker = this.#take(step, false);
        if (blocker) blockers.push(blocker);
        yield;
      }
      if (this.#order.length > taken) return true;
    }
    return false;
  }

  #isReady(step: PendingObjectStep): boolean {
    for (const earlier of step.after.keys()) if ((earlier as PendingObjectStep).position === undefined) return false;
    return true;
  }

  #take(step: PendingObjectStep, evenIfUnsafe: boolean): Blocker | undefined {
    const { key, kind } = step.transition;
    const body = step.write?.body;
    const { previous } = step;
    const reason = refusalOf(this.#state, key, body, this.#guard.index.scopes);
    if (reason !== undefined) return { step, cause: 'refused', reason };
    const quota = this.#room.quotaAt(kind, scopeKeyOf(key));
    if (!previous && !quota.hasRoom) return { step, cause: 'full' };
    const assessment = this.#guard.assess(this.#state, key, body);
    const breaches = assessment.breaches.filter(({ fault }) => fault !== 'extra');
    const mindsExtras = this.#forced < MAX_FORCED_STEPS && assessment.breaches.length > 0;
    if ((breaches.length > 0 || mindsExtras) && !evenIfUnsafe) {
      this.#state.set(key, previous);
      return breaches.length > 0 ? { step, cause: 'unsafe', breaches } : { step, cause: 'extra' };
    }
    if (!previous) quota.take();
    if (!body) quota.release(step);
    step.position = this.#order.length;
    this.#order.push({ step, assessment });
    return undefined;
  }
}
