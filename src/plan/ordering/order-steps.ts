import { Guard } from '../coverage/guard.js';
import { carryOthersExemptions } from '../others-exemptions.js';
import { spreadReplacements } from '../replacements.js';
import type { ObjectDraft, Scripts } from '../scripts/draft.js';
import { addPrecedence } from '../scripts/precedence.js';
import { writeScripts } from '../scripts/scripts.js';
import type { Situation } from '../situation.js';
import { escalate, PLAIN_STRATEGY, type Strategy } from '../strategy.js';
import type { Successors } from '../successors.js';
import { buildBridges } from '../twins.js';
import { addEdges } from './edges.js';
import { escalationsFor } from './escalations.js';
import { type Obstacle, schedule } from './schedule.js';

/** The steps on policy objects, with all their edges. */
export interface Ordered {
  /** With the twins and other people's exemptions that the steps involve. */
  readonly situation: Situation;
  readonly guard: Guard;
  readonly scripts: Scripts;
  readonly drafts: readonly ObjectDraft[];
}

/** One remedy often clears several obstacles, so they are tried singly at first, and together only to bound the time. */
const ROUNDS_OF_ONE = 12;

export function orderSteps(
  plain: Situation,
  successors: Successors,
): Ordered | { readonly impasse: readonly Obstacle[] } {
  let strategy: Strategy = PLAIN_STRATEGY;
  for (let round = 0; ; round++) {
    const spread = plain.with(spreadReplacements(plain.transitions, strategy));
    const { transitions, twinIds } = buildBridges(spread.with(carryOthersExemptions(spread)), strategy);
    const situation = plain.with(transitions);
    const scripts = writeScripts(situation, { strategy, twinIds, successors });
    addPrecedence({ situation, scripts, twinIds });
    const drafts = [...scripts.values()].flat();
    const bodies = drafts.flatMap((draft) => draft.write?.body ?? []);
    const context = { situation, guard: new Guard(situation, bodies), strategy, scripts, successors };
    const result = schedule(drafts, context, (obstacles) => escalationsFor(obstacles, context));
    if ('impasse' in result) return result;
    if ('order' in result) {
      addEdges(result.order, context);
      return { situation, guard: context.guard, scripts, drafts: result.order.map(({ draft }) => draft) };
    }
    strategy = escalate(strategy, round < ROUNDS_OF_ONE ? result.escalations.slice(0, 1) : result.escalations);
  }
}
