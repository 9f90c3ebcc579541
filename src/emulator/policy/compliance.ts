// Azure's compliance data: the policy states, and when resources are evaluated.

import type { CompiledRule, MemberVerdict } from '../../effective/evaluator.js';
import { memoize } from '../../model/collections.js';
import { idKey, nameOf, resourceGroupOf, scopeOf, subscriptionOf } from '../../model/ids.js';
import { addressOf, liesWithin, pathAbove } from '../address.js';
import { type Body, type TreeNode, TYPES } from '../bodies.js';
import { type Backend, type CommittedWrite, derivedGuid, timeText } from '../state/backend.js';
import { indexKey } from '../state/store.js';
import { type Evaluation, isJudgedType, isPolicyType } from './evaluation.js';

/** One rule's verdict on one resource, as a row of `policyStates`. Recorded: its IDs are in lower case, but for the set's. */
export type PolicyState = ReturnType<typeof stateOf>;

/** Azure's standard cycle (docs: policy/overview). No earlier evaluation of a new assignment is promised. */
const CYCLE = 24 * 3_600_000;

const STATE_NAMES = {
  compliant: 'Compliant',
  nonCompliant: 'NonCompliant',
  notApplicable: 'Unknown',
  exempt: 'Exempt',
  unknown: 'Unknown',
  error: 'Error',
} as const;

export const STATE_COLUMNS: readonly string[] = [
  'timestamp',
  'resourceId',
  'subscriptionId',
  'resourceGroup',
  'resourceType',
  'resourceLocation',
  'policyAssignmentId',
  'policyAssignmentName',
  'policyAssignmentScope',
  'policyDefinitionId',
  'policyDefinitionName',
  'policyDefinitionAction',
  'policyDefinitionReferenceId',
  'policySetDefinitionId',
  'policySetDefinitionName',
  'complianceState',
  'isCompliant',
] satisfies (keyof PolicyState)[];

/**
 * When resources are evaluated. What the emulator starts with has been. Without lag the data is always current. With
 * lag, a change of policy shows after a scan or the next cycle, and a change of a resource after the lag.
 */
export class Compliance {
  readonly #backend: Backend;
  readonly #data: Readonly<Record<'insights' | 'graph', ComplianceData>>;
  readonly #scanEnds = new Map<string, number>();
  #awaitsCycle = false;

  constructor(backend: Backend, evaluation: Evaluation) {
    const data = (): ComplianceData =>
      new ComplianceData((subscription) => evaluateSubscription(backend, evaluation, subscription));
    this.#backend = backend;
    this.#data = { insights: data(), graph: data() };
    backend.watch((change) => this.#notice(change));
  }

  get graphGeneration(): number {
    return this.#data.graph.generation;
  }

  /** The states of the resources at and beneath a scope. */
  statesAt(scope: string, reader: 'insights' | 'graph' = 'insights'): PolicyState[] {
    const subscriptions = this.#backend.current.subscriptionsOf(scope);
    const states = subscriptions.flatMap((subscription) => this.#data[reader].statesIn(subscription));
    const isNarrower = idKey(subscriptionOf(scope) ?? scope) !== idKey(scope);
    return isNarrower ? states.filter(({ resourceId }) => liesWithin(resourceId, scope)) : states;
  }

  /** Evaluates a scope inside a subscription, which takes time. Gives the token to ask after it with. */
  scan(scope: string, whenDone?: () => void): string {
    const { jobs, options } = this.#backend;
    const duration = options.scanDuration ?? this.#backend.lagAt(scope);
    const token = derivedGuid('scan', this.#backend.nextWriteTime());
    this.#scanEnds.set(token, jobs.now() + duration);
    jobs.queue(duration, () => {
      this.evaluated(scope);
      whenDone?.();
    });
    return token;
  }

  /** Milliseconds until a scan ends. Undefined for an unknown token. */
  timeLeftOf(token: string): number | undefined {
    const end = this.#scanEnds.get(token.toLowerCase());
    return end === undefined ? undefined : Math.max(0, end - this.#backend.now());
  }

  /** Brings the data of a scope inside a subscription up to date. */
  evaluated(scope: string, graphLag = this.#backend.graphLagAt(scope)): void {
    this.#tell(graphLag, (data) => data.noteEvaluation(scope));
  }

  /** Brings all data up to date. */
  completeCycle(): void {
    this.#awaitsCycle = false;
    this.#tell(0, (data) => data.noteCycle());
  }

  /** For a change that can alter any verdict. */
  awaitCycle(): void {
    if (this.#awaitsCycle) return;
    const { jobs, options } = this.#backend;
    this.#awaitsCycle = true;
    jobs.after(options.complianceDelay ?? (options.lag ? CYCLE : 0), () => this.completeCycle());
  }

  #tell(graphLag: number, note: (data: ComplianceData) => void): void {
    note(this.#data.insights);
    this.#backend.jobs.after(graphLag, () => note(this.#data.graph));
  }

  #notice({ id, type, before, after, lag, graphLag }: CommittedWrite): void {
    const { jobs } = this.#backend;
    if (isJudgedType(type)) jobs.after(lag, () => this.evaluated(id, graphLag));
    if (!isPolicyType(type) && type !== TYPES.group) return;
    jobs.after(lag, () => {
      if (type === TYPES.assignment && !(before && after)) this.#tell(0, (data) => data.forgetAssignment(id));
      this.awaitCycle();
    });
  }
}

/** The compliance data that one reader sees. A subscription is evaluated when it is first read after an evaluation. */
class ComplianceData {
  readonly #evaluate: (subscription: string) => readonly StateParts[];
  readonly #states = new Map<string, readonly StateParts[]>();
  /** The generations in which assignments came or went, and in which scopes were evaluated, since the last cycle. */
  readonly #assignedIn = new Map<string, number>();
  readonly #evaluatedIn = new Map<string, number>();
  #generation = 0;

  constructor(evaluate: (subscription: string) => readonly StateParts[]) {
    this.#evaluate = evaluate;
  }

  /** Stays the same for as long as the data does. */
  get generation(): number {
    return this.#generation;
  }

  /** An assignment that is new, or gone, has no data. */
  forgetAssignment(id: string): void {
    this.#assignedIn.set(idKey(id), ++this.#generation);
  }

  noteEvaluation(scope: string): void {
    this.#evaluatedIn.set(idKey(scope), ++this.#generation);
    this.#states.delete(idKey(subscriptionOf(scope) ?? ''));
  }

  /** Everything has been evaluated. */
  noteCycle(): void {
    this.#generation++;
    for (const map of [this.#states, this.#assignedIn, this.#evaluatedIn]) map.clear();
  }

  statesIn(subscription: string): readonly PolicyState[] {
    const states = memoize(this.#states, idKey(subscription), () => this.#evaluate(subscription));
    return states.filter((state) => this.#isKnown(state)).map(stateOf);
  }

  #isKnown({ member: { policyAssignmentId }, resource: { resourceId } }: StateParts): boolean {
    const since = this.#assignedIn.get(policyAssignmentId);
    if (since === undefined) return true;
    return [resourceId, ...pathAbove(resourceId)].some((scope) => (this.#evaluatedIn.get(scope) ?? 0) > since);
  }
}

/** What tells one state from another. */
export function stateKey({ resourceId, policyAssignmentId, policyDefinitionReferenceId }: PolicyState): string {
  return `${resourceId} ${policyAssignmentId} ${policyDefinitionReferenceId}`;
}

/** A state in its parts, which many states share: a large tenant has millions. */
interface StateParts {
  readonly resource: ReturnType<typeof resourceColumnsOf>;
  readonly member: ReturnType<typeof memberColumnsOf>;
  readonly state: MemberVerdict['state'];
}

const memberColumns = new WeakMap<CompiledRule, StateParts['member']>();

/** Evaluates a subscription and everything in it, as they are now. */
function evaluateSubscription(backend: Backend, evaluation: Evaluation, subscription: string): StateParts[] {
  const timestamp = timeText(backend.now());
  const { unregistered = [] } = backend.current.get<TreeNode>(subscription)?.properties ?? {};
  // Assumed: without the provider there is no data, and a query from above does not say so.
  if (unregistered.some((each) => /^Microsoft\.PolicyInsights$/i.test(each))) return [];
  return backend.current.list(indexKey.allIn(subscription)).flatMap((body) => {
    const verdicts = isJudgedType(body.type.toLowerCase()) ? evaluation.verdictsOn(body.id) : [];
    if (verdicts.length === 0) return [];
    const resource = resourceColumnsOf(body, timestamp);
    return verdicts.map(({ member, state }) => ({
      resource,
      member: memoize(memberColumns, member, () => memberColumnsOf(member)),
      state,
    }));
  });
}

function resourceColumnsOf({ id, location = '' }: Body, timestamp: string) {
  const resourceId = idKey(id);
  return {
    timestamp,
    resourceId,
    subscriptionId: nameOf(subscriptionOf(resourceId) ?? ''),
    resourceGroup: nameOf(resourceGroupOf(resourceId) ?? ''),
    resourceType: addressOf(id).spelledType,
    resourceLocation: location,
  };
}

function memberColumnsOf({ assignment, definition, policy, referenceId, rule }: CompiledRule) {
  const policyAssignmentId = idKey(assignment.id);
  const policyDefinitionId = idKey(definition.id);
  const policySetDefinitionId = String(policy.setDefinitionId);
  return {
    policyAssignmentId,
    policyAssignmentName: nameOf(policyAssignmentId),
    policyAssignmentScope: scopeOf(assignment.id),
    policyDefinitionId,
    policyDefinitionName: nameOf(policyDefinitionId),
    policyDefinitionAction: rule.effect ?? '',
    policyDefinitionReferenceId: referenceId?.toLowerCase() ?? '',
    policySetDefinitionId,
    policySetDefinitionName: nameOf(policySetDefinitionId),
  };
}

function stateOf({ resource, member, state }: StateParts) {
  const verdict = { complianceState: STATE_NAMES[state], isCompliant: state === 'compliant' || state === 'exempt' };
  return Object.assign({}, resource, member, verdict);
}
