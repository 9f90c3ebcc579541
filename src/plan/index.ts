import { groupBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { type Diagnostic, hasErrors, positionOf, subjectOf } from '../model/diagnostics.js';
import { idKey, isNamed, nameOf } from '../model/ids.js';
import { isDenied, type Live, type Read, Wants } from '../model/live.js';
import { roleName } from '../model/roles.js';
import { builtInTitlesOf, describeChanges } from './changes.js';
import { withCommitRecorded } from './commits.js';
import { describeConsequences } from './consequences.js';
import { PlanContext } from './context.js';
import { findHazards } from './hazards/index.js';
import type { Obstacle } from './methods.js';
import { describeNeighbours } from './neighbours.js';
import { type Ordered, orderSteps } from './order/index.js';
import { fitIntoLimits } from './order/room.js';
import type { Plan } from './plan.js';
import { isOnObject } from './plan.js';
import { askAboutDependents, askAboutObjects, askAboutUsers } from './reads.js';
import { checkReferrers, spreadReplacements } from './replacements.js';
import { type Selection, select } from './selection.js';
import { addGrants, type Granted } from './steps/grants.js';
import { numberSteps } from './steps/numbering.js';
import { isObjectStep, type PendingStep } from './steps/pending.js';
import { findSuccessors, type Successors } from './successors.js';
import { compare } from './transitions.js';
import { verify } from './verify.js';

export interface PlanInput extends Selection {
  readonly desired: Desired;
  readonly live: Live;
  readonly now: number;
}

/** With `reads`, the planner must be run again once they are answered. With errors there is no plan. */
export interface Planned {
  readonly plan?: Plan;
  readonly diagnostics: readonly Diagnostic[];
  readonly reads: readonly Read[];
}

export function makePlan(input: PlanInput): Planned {
  const { desired, live } = input;
  const wants = new Wants(live);
  const compared = compare(desired, live);
  const first = new PlanContext(input, spreadReplacements(compared.transitions, new Map()));
  const successors = findSuccessors(first);
  askAboutObjects(first, successors, wants);
  askAboutDependents(first, successors, wants);
  if (wants.reads.length + wants.failures.length > 0) return unanswered(wants);

  const checked = checkReferrers(first.transitions, desired, live, input.skip);
  const diagnostics = [...compared.diagnostics, ...checked.diagnostics, ...unknownSkips(input)];
  if (hasErrors(diagnostics)) return { diagnostics, reads: [] };
  const unblocked = new Map([...compared.transitions].filter(([key]) => checked.transitions.has(key)));
  const plain = first.without(checked.excused).with(unblocked);
  const ordered = orderSteps(plain, successors);
  if ('impasse' in ordered) return { diagnostics: [...diagnostics, impasse(ordered.impasse)], reads: [] };
  askAboutDependents(ordered.context, successors, wants);
  // Where someone else's assignment makes that scope exempt, an extra is a gap.
  askAboutUsers(ordered.extras, ordered.context, wants);
  if (wants.reads.length + wants.failures.length > 0) return unanswered(wants);

  const finished = finish(ordered, successors, input);
  return {
    plan: finished.plan,
    diagnostics: [...diagnostics, ...describeNeighbours(first), ...finished.diagnostics],
    reads: [],
  };
}

function finish(ordered: Ordered, successors: Successors, selection: Selection): Omit<Planned, 'reads'> {
  const { context, guard } = ordered;
  const { steps: pending, unmet } = addGrants(ordered, successors);
  if (unmet.length > 0) return { diagnostics: unmet.map(unmetCondition) };
  const { placed, unplaced } = fitIntoLimits(pending, context);
  if (unplaced.length > 0) return { diagnostics: [noRoom(unplaced)] };
  const { steps, deferred } = select(numberSteps(placed, context, successors), selection);
  const { gaps, faults } = verify(steps, context, guard, deferred.length === 0);
  if (faults.length > 0) return { diagnostics: faults.map(failedProof) };

  const written = new Set(steps.filter(isOnObject).map(({ objectId }) => idKey(objectId)));
  const after = context.before.after(steps);
  const changes = describeChanges(context, placed, successors);
  const [served, postponed] = [new Set(steps.map((step) => step.serves)), new Set(deferred.map((step) => step.serves))];
  const plan: Plan = {
    changes: changes.filter(({ id }) => served.has(id)),
    consequences: describeConsequences(context, after, successors),
    hazards: findHazards({ context, index: guard.index, successors, steps, written, after, gaps }),
    steps: withCommitRecorded(steps, context, selection),
    deferred: changes.filter(({ id }) => postponed.has(id)),
    builtInTitles: builtInTitlesOf(changes, context),
  };
  return { plan, diagnostics: [] };
}

function unanswered({ reads, failures }: Wants): Planned {
  // One refusal is usually the answer to many reads.
  const diagnostics = [...groupBy(failures, ({ outcome }) => outcome.code).values()].flatMap(
    ([first, ...others]): Diagnostic[] => {
      if (first === undefined) return [];
      const { read, outcome } = first;
      const what = `${READ_NAMES[read.what] ?? ''}${read.id}${others.length > 0 ? ` and ${others.length} more` : ''}`;
      const remedy = isDenied(outcome) ? 'Give this principal the Reader role at the root.' : 'Run the command again.';
      return [
        {
          severity: 'error',
          code: 'read-failed',
          message: `Could not read ${what}: ${outcome.code}: ${outcome.message}`,
          remedy,
        },
      ];
    },
  );
  return reads.length > 0 ? { diagnostics: [], reads } : { diagnostics, reads };
}

const READ_NAMES: Partial<Record<Read['what'], string>> = {
  referrers: 'what refers to ',
  exemptionsOn: 'the exemptions on ',
  grantsAt: 'the role assignments at ',
  grantsTo: 'the roles of the principal ',
};

function unmetCondition({ grant, need }: Granted['unmet'][number]): Diagnostic {
  return {
    severity: 'error',
    code: 'owned-by-another',
    message: `The identity of ${nameOf(need.assignmentId)} holds ${roleName(grant.role)} through ${grant.id}, which is not ours, and not under the condition in the files.`,
    remedy: 'Delete that role assignment, so that Edict makes its own.',
    subject: subjectOf(need.assignmentId),
  };
}

function unknownSkips({ skip = [], desired, live }: PlanInput): Diagnostic[] {
  if (skip.length === 0) return [];
  const ids = [
    ...desired.objects.map(({ object }) => object.id),
    ...desired.expired,
    ...desired.kept.ids,
    ...live.objects.keys(),
  ];
  return skip
    .filter((name) => !ids.some((id) => isNamed(id, name)))
    .map((name) => ({
      severity: 'error',
      code: 'unknown-skip',
      message: `There is no "${name}" to skip, in the files or in the tenant.`,
      remedy: 'Give the name or full ID of a definition, set, assignment or exemption.',
    }));
}

function impasse(obstacles: readonly Obstacle[]): Diagnostic {
  const obstacle = obstacles.find(({ cause }) => cause === 'full') ?? obstacles[0];
  const { id, kind, entry } = obstacle?.step.transition ?? {};
  const cause = obstacle?.cause === 'refused' ? obstacle.reason : `its scope holds as many ${kind}s as Azure allows`;
  return {
    severity: 'error',
    code: 'no-order',
    message: obstacle
      ? `No order of steps can change ${id}: ${cause}`
      : 'The steps of this change wait for each other.',
    remedy: 'Make the change in two parts: first remove what is no longer wanted, then add the rest.',
    ...(entry && positionOf(entry.origin)),
  };
}

function noRoom(unplaced: readonly PendingStep[]): Diagnostic {
  const waiting = new Set(unplaced);
  const first = unplaced.find((step) => ![...step.after.keys()].some((earlier) => waiting.has(earlier))) ?? unplaced[0];
  const what = first && (isObjectStep(first) ? first.transition.id : `a role assignment at ${first.grant.scope}`);
  return {
    severity: 'error',
    code: 'no-room',
    message: `Azure's limits leave no room for ${what} while the old one is still in place.`,
    remedy: 'Remove what is no longer needed at that scope, or make the change in smaller parts.',
  };
}

function failedProof(fault: string): Diagnostic {
  return {
    severity: 'error',
    code: 'proof-failed',
    message: `The plan failed its own proof, so nothing was changed: ${fault}`,
    remedy: 'This is a fault in Edict. Please report it; making the change in smaller parts may get round it.',
  };
}
