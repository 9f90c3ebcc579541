// Stamps bear the commit that wrote them, so that an old checkout can tell that it would undo newer work.

import { uniqueBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey } from '../model/ids.js';
import type { Live } from '../model/live.js';
import { bearsOurMark, type Commit, stampOf } from '../model/stamp.js';
import type { PlanContext } from './context.js';
import { answered } from './hazards/hazard.js';
import type { Plan, Step } from './plan.js';
import { isLeftOut, type Selection } from './selection.js';
import { stamped } from './stamping.js';
import { expectationOf } from './steps/numbering.js';
import { unchanged } from './steps/writes.js';

/** The commits in the stamps of our live objects. */
export function stampedCommits({ ownership }: Desired, live: Live): Commit[] {
  const stamps = [...live.objects.values()].flatMap(
    (object) => (bearsOurMark(object, ownership) && stampOf(object)) || [],
  );
  const commits = stamps.flatMap(({ commit: id, committedAt: date }) =>
    typeof id === 'string' && typeof date === 'string' ? { id, date } : [],
  );
  return uniqueBy(commits, ({ id }) => id);
}

/** A run that only deletes or changes roles would leave no trace of its commit, so it renews one stamp. */
export function withCommitRecorded(
  steps: readonly Step[],
  context: PlanContext,
  selection: Selection,
): readonly Step[] {
  const { desired, live, transitions } = context;
  const isLasting = (step: Step): boolean =>
    step.action === 'write' && !step.foreign && context.after.get(idKey(step.objectId)) !== undefined;
  if (!desired.commit || desired.ownership.epac || steps.length === 0 || steps.some(isLasting)) return steps;
  if (stampedCommits(desired, live).some(({ id }) => id === desired.commit?.id)) return steps;
  const bearer = [...transitions.values()].find(
    ({ action, type, kind, id }) =>
      action === 'none' && type === 'own' && (selection.only?.includes(kind) ?? true) && !isLeftOut(id, selection),
  );
  if (!bearer?.live || !bearer.desired) return steps;
  const body = stamped(unchanged(bearer.live, bearer.desired), bearer, context);
  const { id, kind } = bearer;
  const write = { action: 'write', purpose: 'restamp', body, expects: expectationOf(bearer, body) } as const;
  return [...steps, { id: steps.length, kind, objectId: id, serves: id, after: [], ...write }];
}

/** `cause` says how the tenant is known to be newer than what is applied. */
export function withOutdated(plan: Plan, cause: string, { allow }: Desired, now: number): Plan {
  const remedy = 'Apply the newest commit. To go back on purpose, revert the commit, and apply that.';
  const hazard = { kind: 'outdated', message: `${cause}, so this run may undo newer work.`, remedy } as const;
  return { ...plan, hazards: [...plan.hazards, answered(hazard, allow, now)] };
}
