import type { AliasTable } from '../model/aliases.js';
import type { Desired } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { type Live, type Read, Wants } from '../model/live.js';
import type { Work } from '../model/work.js';
import { builtInTitlesOf, describeChanges, withComparisons } from './changes.js';
import { withCommitRecorded } from './commits.js';
import { Comparisons } from './comparisons.js';
import { describeConsequences } from './consequences.js';
import { PlanContext } from './context.js';
import { exemptionRuleFaults } from './exemption-rules.js';
import { findHazards } from './hazards/index.js';
import type { Blocker } from './methods.js';
import { describeNeighbours } from './neighbours.js';
import { type Ordered, orderSteps } from './order/index.js';
import { fitIntoLimits } from './order/room.js';
import { type Change, isOnObject, type Plan, type Step } from './plan.js';
import { withReach } from './reach.js';
import { askAboutDependents, askAboutExtras, askAboutObjects, reportFailedReads } from './reads.js';
import { checkReferrers, spreadReplacements } from './replacements.js';
import { withFullIds } from './selected-objects.js';
import { judgedBy, type Selection, select } from './selection.js';
import { withGrants } from './steps/grants.js';
import { numberSteps } from './steps/numbering.js';
import { isObjectStep, type PendingStep } from './steps/pending.js';
import { findSuccessors, type Successors } from './successors.js';
import { compare, type Transitions } from './transitions.js';
import { verify } from './verify.js';

export interface PlanInput extends Selection {
  readonly desired: Desired;
  readonly live: Live;
  readonly now: number;
  /** Asked for only if a rule changes. */
  readonly aliases?: () => AliasTable | undefined;
}

/** With `reads`, the planner must be run again once they are answered. With errors there is no plan. */
export interface Planned {
  readonly plan?: Plan;
  readonly diagnostics: readonly Diagnostic[];
  readonly reads: readonly Read[];
}

export function* makePlan(input: PlanInput): Work<Planned> {
  const [wants, diagnostics] = [new Wants(input.live), new Diagnostics()];
  const plan = yield* planIfKnown(input, wants, diagnostics);
  if (wants.reads.length > 0) return { diagnostics: [], reads: wants.reads };
  reportFailedReads(wants, diagnostics);
  return { plan, diagnostics: diagnostics.all, reads: [] };
}

/** The reads that `makePlan` asks for first. The desired objects need not be valid, as no step is worked out. */
export function* firstReadsOf(input: PlanInput): Work<readonly Read[]> {
  const wants = new Wants(input.live);
  yield* compareAndAsk(input, wants, new Diagnostics());
  return wants.reads;
}

interface Compared {
  readonly compared: Transitions;
  /** With the replacements spread. */
  readonly first: PlanContext;
  readonly successors: Successors;
}

function* compareAndAsk(input: PlanInput, wants: Wants, clashes: Diagnostics): Work<Compared> {
  const { desired, live } = input;
  yield 'Comparing the files with the tenant.';
  const compared = yield* compare(desired, live, clashes);
  const first = new PlanContext(
    { ...input, comparisons: new Comparisons(input.now, input.aliases) },
    spreadReplacements(compared, new Map()),
  );
  const successors = yield* findSuccessors(first);
  askAboutObjects(first, successors, wants);
  yield;
  askAboutDependents(first, successors, wants);
  return { compared, first, successors };
}

function* planIfKnown(input: PlanInput, wants: Wants, diagnostics: Diagnostics): Work<Plan | undefined> {
  const { desired, live } = input;
  const clashes = new Diagnostics();
  const { compared, first, successors } = yield* compareAndAsk(input, wants, clashes);
  if (isUnanswered(wants)) return undefined;

  const selection = withFullIds(input, desired, live, diagnostics);
  diagnostics.add(clashes.all.map((each) => judgedBy(selection, each)));
  const { staying, excused } = checkReferrers(first, selection, diagnostics);
  if (diagnostics.errorCount > 0) return undefined;
  const plain = first.without(excused).with(new Map([...compared].filter(([key]) => !staying.has(key))));
  const unproven = yield* findSteps(plain, successors, wants, diagnostics);
  if (unproven === undefined) return undefined;

  diagnostics.add(describeNeighbours(first));
  const plan = yield* finish(unproven, successors, selection, diagnostics);
  if (plan === undefined || selection.target === undefined) return plan;
  // Only now is it known which policies the targets need changed, and a referrer may block one of those.
  const blocks = new Diagnostics();
  checkReferrers(first, { ...selection, target: plan.steps.map(({ serves }) => serves) }, blocks);
  diagnostics.add(blocks.all.filter(({ severity }) => severity === 'error'));
  return blocks.errorCount > 0 ? undefined : plan;
}

/** Every step of the change, before any is left out or proven safe. */
interface Unproven extends Pick<Ordered, 'context' | 'guard'> {
  readonly steps: readonly Step[];
  readonly changes: readonly Change[];
}

/** The pending steps are the larger part of a large plan's memory, and do not outlast this. */
function* findSteps(
  plain: PlanContext,
  successors: Successors,
  wants: Wants,
  diagnostics: Diagnostics,
): Work<Unproven | undefined> {
  yield 'Putting the steps in order.';
  const ordered = yield* orderSteps(plain, successors);
  if ('impasse' in ordered) return reportImpasse(ordered.impasse, diagnostics);
  const { context, guard } = ordered;
  askAboutDependents(context, successors, wants);
  askAboutExtras(ordered.extras, context, wants);
  if (isUnanswered(wants)) return undefined;
  yield;
  const { placed, unplaced } = yield* fitIntoLimits(withGrants(ordered, successors, diagnostics), context);
  if (diagnostics.errorCount > 0) return undefined;
  if (unplaced.length > 0) return reportNoRoom(unplaced, diagnostics);
  const steps = yield* numberSteps(placed, context, successors);
  return { context, guard, steps, changes: yield* describeChanges(context, placed, successors) };
}

function isUnanswered({ reads, failures }: Wants): boolean {
  return reads.length + failures.length > 0;
}

function* finish(
  unproven: Unproven,
  successors: Successors,
  selection: Selection,
  diagnostics: Diagnostics,
): Work<Plan | undefined> {
  const { context, guard, changes } = unproven;
  const { steps, deferred } = select(unproven.steps, selection);
  yield 'Proving that the order leaves no gap.';
  const { gaps, faults } = yield* verify(steps, context, guard, deferred.length === 0);
  for (const fault of faults) {
    const remedy = 'This is a fault in Edict. Please report it; making the change in smaller parts may get round it.';
    const message = `The plan failed its own proof, so nothing was changed: ${fault}`;
    diagnostics.error(undefined, 'proof-failed', message, remedy);
  }
  if (faults.length > 0) return undefined;

  yield 'Working out what the changes mean.';
  const written = new Set(steps.filter(isOnObject).map(({ objectId }) => idKey(objectId)));
  const after = deferred.length === 0 ? context.after : context.before.after(steps);
  const [served, postponed] = [new Set(steps.map((step) => step.serves)), new Set(deferred.map((step) => step.serves))];
  const made = changes.filter(({ id }) => served.has(id));
  diagnostics.add(exemptionRuleFaults(made, context, successors));
  if (diagnostics.errorCount > 0) return undefined;
  const consequences = yield* describeConsequences(context, after, successors);
  return {
    changes: yield* withReach(withComparisons(made, consequences, context), consequences, context, successors),
    consequences,
    hazards: yield* findHazards({ context, index: guard.index, successors, steps, written, after, gaps }),
    steps: withCommitRecorded(steps, context, selection),
    deferred: changes.filter(({ id }) => postponed.has(id)),
    builtInTitles: builtInTitlesOf(changes, context),
  };
}

function reportImpasse(blockers: readonly Blocker[], diagnostics: Diagnostics): undefined {
  const blocker = blockers.find(({ cause }) => cause === 'full') ?? blockers[0];
  const { id, kind, entry } = blocker?.step.transition ?? {};
  const cause = blocker?.cause === 'refused' ? blocker.reason : `its scope holds as many ${kind}s as Azure allows`;
  const message = id ? `No order of steps can change ${id}: ${cause}` : 'The steps of this change wait for each other.';
  const remedy = 'Make the change in two parts: first remove what is no longer wanted, then add the rest.';
  return diagnostics.error(entry?.origin, 'no-order', message, remedy);
}

function reportNoRoom(unplaced: readonly PendingStep[], diagnostics: Diagnostics): undefined {
  const waiting = new Set(unplaced);
  const first = unplaced.find((step) => ![...step.after.keys()].some((each) => waiting.has(each))) ?? unplaced[0];
  const what = first && (isObjectStep(first) ? first.transition.id : `a role assignment at ${first.grant.scope}`);
  const message = `Azure's limits leave no room for ${what} while the old one is still in place.`;
  const remedy = 'Remove what is no longer needed at that scope, or make the change in smaller parts.';
  return diagnostics.error(undefined, 'no-room', message, remedy);
}
