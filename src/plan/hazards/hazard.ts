import type { TenantState } from '../../effective/state.js';
import { type HazardAnswer, hasLapsed, kindNamedBy, namesObject } from '../../model/answers.js';
import { memoize } from '../../model/collections.js';
import { idKey, parseObjectId, roleGuid } from '../../model/ids.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isEnrollment, referencesOf } from '../../model/kinds/index.js';
import { knownRoleNamed } from '../../model/roles.js';
import type { PlanContext } from '../context.js';
import type { CoverageIndex } from '../coverage/coverage-index.js';
import type { Hazard, Step } from '../plan.js';
import type { Successors } from '../successors.js';
import type { Gap } from '../verify.js';

/** A hazard before the project's standing answers are consulted. */
export interface RaisedHazard extends Omit<Hazard, 'accepted'> {
  /** Answers for every one of these objects accept it too. */
  readonly causeIds?: readonly string[];
}

/** What the checks judge. */
export interface PlannedRun {
  readonly context: PlanContext;
  readonly index: CoverageIndex;
  readonly successors: Successors;
  /** The steps that this run takes. What it defers raises no hazard yet. */
  readonly steps: readonly Step[];
  /** The keys of the objects that those steps write or delete. */
  readonly written: ReadonlySet<string>;
  /** The tenant once they have run. */
  readonly after: TenantState;
  readonly gaps: readonly Gap[];
}

/** Whether the run writes an object, anything that it refers to, or an enrollment that is in it. */
export function affectedTest({ context: { before }, written }: PlannedRun): (key: string) => boolean {
  const enrollments = [...written].map((key) => before.get(key)).filter(isEnrollment);
  const known = new Map(enrollments.map((each) => [assignmentKeyOf(each), true]));
  const isAffected = (key: string): boolean =>
    memoize(known, key, () => {
      const object = before.get(key);
      return written.has(key) || (object !== undefined && referencesOf(object).map(idKey).some(isAffected));
    });
  return isAffected;
}

export function answered(
  { causeIds = [], ...hazard }: RaisedHazard,
  allow: readonly HazardAnswer[],
  now: number,
): Hazard {
  const answers = allow.filter((answer) => answer.hazard === hazard.kind && !hasLapsed(answer, now));
  const isAnswered = (id = ''): boolean => answers.some((answer) => accepts(answer, id, hazard.role));
  return { ...hazard, accepted: isAnswered(hazard.objectId) || (causeIds.length > 0 && causeIds.every(isAnswered)) };
}

function accepts(answer: HazardAnswer, id: string, role: string | undefined): boolean {
  const named = kindNamedBy(answer);
  if (named !== undefined && !(named === parseObjectId(id)?.kind && namesObject(answer, named, id))) return false;
  return answer.role === undefined || (knownRoleNamed(answer.role) ?? roleGuid(answer.role)) === role;
}
