import type { Step } from '../plan/plan.js';

/** Above the length of any chain, so that all that leads to protection goes before all that only tidies up. */
const PROTECTIVE = 1000;

/** For each step, by `id`: higher goes first. Among equals, the head of the longest chain does. */
export function prioritiesOf(steps: readonly Step[]): number[] {
  const priorities = steps.map(ownPriority);
  for (const step of steps.toReversed()) {
    const inherited = (priorities[step.id] ?? 0) + 1;
    for (const edge of step.after) priorities[edge.step] = Math.max(priorities[edge.step] ?? 0, inherited);
  }
  return priorities;
}

function ownPriority(step: Step): number {
  if (step.action === 'delete' || step.action === 'revoke') return 0;
  return step.kind === 'assignment' || step.kind === 'grant' ? PROTECTIVE : PROTECTIVE / 2;
}
