// Azure's remediation tasks: starting one, finding one that runs, and following it to its end.

import {
  AzureError,
  canNameResources,
  getTask,
  isGone,
  listTaskDeployments,
  listTasks,
  putTask,
  type RemediationTask,
  taskId,
  textAt,
} from '../../azure/index.js';
import { memoize } from '../../model/collections.js';
import { idKey, normalLocation } from '../../model/ids.js';
import { getPath, hashOf, itemsIn, type Json, type JsonObject } from '../../model/json.js';
import { memberKey } from '../members.js';
import { unlessFailed } from '../reads.js';
import type { ComplianceSession } from '../session.js';
import type { Job } from './job.js';
import type { Pacing } from './pacing.js';
import type { DeploymentError } from './report.js';

/** Azure's limits: the resources of one task, those that it can name, and the tasks that a tenant runs at once. */
export const MAX_RESOURCES = 50_000;
export const MAX_NAMED = 100;
export const MAX_RUNNING = 100;
const MAX_PARALLEL_DEPLOYMENTS = 30;

export interface TaskRequest {
  readonly scope: string;
  /** The most resources to fix. Azure's default is only 500. */
  readonly count: number;
  readonly resourceIds?: readonly string[];
  /** Without the names it would change more than it may. Otherwise they only save time. */
  readonly needsNames?: boolean;
  /** Azure scans first. It can only at a subscription or below. */
  readonly scans?: boolean;
}

export interface Task extends RemediationTask {
  /** It was already running. */
  readonly attached?: true;
}

const ACTIVE = /^(Accepted|Evaluating|Running|Cancelling)$/i;
const TOO_MANY = /TooMany|LimitExceeded|Quota|concurrent|maximum (allowed )?number|at (once|the same time)/i;
const NOT_FOUND = /NotFound|not (be )?found|does not exist|reference ?id/i;
const PROGRESS_EVERY = 10_000;

export class Tasks {
  readonly #session: ComplianceSession;
  readonly #pacing: Pacing;
  readonly #lists = new Map<string, Promise<Task[] | undefined>>();

  constructor(session: ComplianceSession, pacing: Pacing) {
    this.#session = session;
    this.#pacing = pacing;
  }

  /** Anyone's tasks for this member that were running at these scopes when the run first looked. */
  async running(job: Job, scopes: readonly string[]): Promise<Task[]> {
    const list = (scope: string) =>
      memoize(this.#lists, idKey(scope), () =>
        unlessFailed(this.#session, `the remediation tasks at ${scope}`, scope, listTasks(this.#session, scope)),
      );
    const tasks = (await Promise.all(scopes.map(list))).flatMap((listed) => listed ?? []);
    const isOfMember = ({ properties }: Task): boolean =>
      memberKey(textAt(properties, 'policyAssignmentId') ?? '', textAt(properties, 'policyDefinitionReferenceId')) ===
      job.key;
    const unseen = tasks.filter((task) => isActive(task) && isOfMember(task) && !job.tasks.has(idKey(task.id)));
    return [...new Map(unseen.map((task) => [idKey(task.id), { ...task, attached: true as const }])).values()];
  }

  /** A member's task has a fixed name at each scope, so one that another run has started is followed, not repeated. */
  async start(job: Job, request: TaskRequest): Promise<Task> {
    const { progress } = this.#session;
    const name = `edict-${job.name.replace(/[^\w-]+/g, '-').slice(0, 60)}-${hashOf(job.key, 8)}`.toLowerCase();
    const id = taskId(request.scope, name);
    const canName = canNameResources(this.#session);
    if (request.resourceIds && request.needsNames && !canName) throw cannotName();
    const properties = propertiesOf(job, canName ? request : { ...request, resourceIds: undefined });
    for (let wait = this.#pacing.begin('redo'), isFirst = true; ; isFirst = false) {
      try {
        return this.note(job, await putTask(this.#session, id, properties));
      } catch (error) {
        if (!(error instanceof AzureError)) throw error;
        if (error.code === 'InvalidUpdateRemediationRequest') {
          return this.note(job, { ...(await getTask(this.#session, id)), attached: true });
        }
        const text = `${error.code} ${error.message}`;
        const isFull = error.status === 429 || TOO_MANY.test(text);
        if (!isFull && !(NOT_FOUND.test(text) && error.status !== 403 && this.#pacing.isRecent(job.changedAt)))
          throw error;
        if (isFirst)
          progress(`${job.name}: waiting for ${isFull ? 'other tasks to end' : 'Azure to see the assignment'}`);
      }
      await wait.pause();
    }
  }

  /** Waits for the end, and records how each resource fared. Gives their keys, and the task's own error, if any. */
  async follow(job: Job, started: Task): Promise<{ resources: string[]; fault?: DeploymentError }> {
    const { progress } = this.#session;
    let task = this.note(job, started);
    let shown = { text: '', at: Number.NEGATIVE_INFINITY };
    for (const wait = this.#pacing.begin('poll'); isActive(task); ) {
      await wait.pause();
      const next = await getTask(this.#session, task.id).catch((error: unknown) => {
        if (!isGone(error) || wait.elapsed() > this.#pacing.grace) throw error;
      });
      // A stale answer may show the previous task of this name.
      if (next && !(timeOf(next, 'lastUpdatedOn') < timeOf(started, 'createdOn')))
        task = this.note(job, { ...task, ...next });
      const text = progressOf(task);
      if (text === shown.text || (isActive(task) && wait.elapsed() - shown.at < PROGRESS_EVERY)) continue;
      shown = { text, at: wait.elapsed() };
      progress(`${job.name}: ${text}`);
    }
    const rows = await listTaskDeployments(this.#session, task.id);
    const resources = rows.flatMap((row) => {
      const resourceId = textAt(row, 'remediatedResourceId') ?? '';
      if (!job.concerns(resourceId, textAt(row, 'resourceLocation') ?? '')) return [];
      job.record(resourceId, faultOf(row));
      return [idKey(resourceId)];
    });
    const state = stateOf(task);
    const message = textAt(task.properties, 'statusMessage') ?? `The task ended as ${state}.`;
    const isBroken = /^Cancel/i.test(state) || (/^Failed/i.test(state) && rows.length === 0);
    return { resources, ...(isBroken && { fault: { code: `Task${state}`, message } }) };
  }

  /** Keeps the task's latest state for the report. */
  note(job: Job, task: Task): Task {
    const { id, scope, attached } = task;
    job.tasks.set(idKey(id), { id, scope, state: stateOf(task), attached });
    return task;
  }
}

/** Whether a task may pass over some of the job's resources beneath its scope. */
export function isNarrower({ properties }: Task, { target }: Job): boolean {
  const filter = (key: string): string[] => itemsIn(getPath(properties, 'filters', key)).map(String);
  const locations = filter('locations').map(normalLocation);
  const hasAll = locations.length === 0 || target.locations?.every((location) => locations.includes(location));
  return !hasAll || filter('resourceIds').length > 0;
}

function cannotName(): AzureError {
  const message = "This cloud's tasks cannot name resources, and one that does not would change more than is asked.";
  return new AzureError({ status: 0, code: 'UnsupportedApiVersion', message });
}

/** The count and the locations hold even if Azure passes over the names, which is not known of a management group. */
function propertiesOf({ target }: Job, { count, resourceIds, scans }: TaskRequest): JsonObject {
  return {
    policyAssignmentId: target.assignmentId,
    policyDefinitionReferenceId: target.referenceId,
    resourceDiscoveryMode: scans ? 'ReEvaluateCompliance' : 'ExistingNonCompliant',
    resourceCount: Math.min(count, MAX_RESOURCES),
    parallelDeployments: MAX_PARALLEL_DEPLOYMENTS,
    filters: (resourceIds || target.locations) && { resourceIds, locations: target.locations },
  };
}

function stateOf({ properties }: Task): string {
  return textAt(properties, 'provisioningState') ?? 'Accepted';
}

function isActive(task: Task): boolean {
  return ACTIVE.test(stateOf(task));
}

function timeOf({ properties }: Task, key: string): number {
  return Date.parse(textAt(properties, key) ?? '');
}

function progressOf(task: Task): string {
  const count = (key: string): number => Number(getPath(task.properties, 'deploymentStatus', `${key}Deployments`) ?? 0);
  if (count('total') === 0) return stateOf(task).toLowerCase();
  return `${count('successful')} of ${count('total')} deployed${count('failed') > 0 ? `, ${count('failed')} failed` : ''}`;
}

/** The innermost errors say what went wrong; those around them only that something did. */
function faultOf(row: JsonObject): DeploymentError | undefined {
  const status = textAt(row, 'status') ?? 'Unknown';
  if (/^Succeeded$/i.test(status)) return undefined;
  const causesOf = (error: Json | undefined): (Json | undefined)[] => {
    const details = itemsIn(getPath(error, 'details'));
    return details.length > 0 ? details.flatMap(causesOf) : [error];
  };
  const causes = causesOf(getPath(row, 'error'));
  const message = [...new Set(causes.flatMap((cause) => textAt(cause, 'message') ?? []))].join(' ');
  return { code: textAt(causes[0], 'code') ?? status, message: message || `The deployment ended as ${status}.` };
}
