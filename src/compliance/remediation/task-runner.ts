// Running tasks until each resource is fixed, or has failed for a reason that waiting will not mend.

import { AzureError, unlessRefused } from '../../azure/index.js';
import { groupBy } from '../../model/collections.js';
import { Grants } from '../grants.js';
import { type ComplianceSession, subscriptionKeyOf } from '../session.js';
import { authorizationFailureIn, grantedAt } from './authorization.js';
import type { Job } from './job.js';
import { allEnded, type Pacing } from './pacing.js';
import type { DeploymentError } from './report.js';
import { scopesAbove, type TaskScope, taskScopesOf } from './task-scopes.js';
import { isNarrower, MAX_NAMED, MAX_RESOURCES, MAX_RUNNING, type TaskRequest, Tasks } from './tasks.js';

const NOT_TRIED: DeploymentError = {
  code: 'NotDeployed',
  message: 'Azure reports the resource as non-compliant, yet its task deployed nothing for it.',
};

export class TaskRunner {
  readonly #session: ComplianceSession;
  readonly #pacing: Pacing;
  readonly #tasks: Tasks;
  readonly #queue: (() => void)[] = [];
  #running = 0;

  constructor(session: ComplianceSession, pacing: Pacing) {
    this.#session = session;
    this.#pacing = pacing;
    this.#tasks = new Tasks(session, pacing);
  }

  async fix(job: Job, resources: readonly string[]): Promise<void> {
    for (const key of resources) job.deployed.delete(key);
    for (const task of await this.#tasks.running(job, scopesAbove(this.#session, job, resources))) {
      this.#session.progress(`${job.name}: following ${task.id}, which is already running`);
      await unlessRefused(this.#tasks.follow(job, task));
    }
    const parts = taskScopesOf(
      this.#session,
      job,
      resources.filter((key) => !job.deployed.has(key)),
    );
    await allEnded(parts.map((part) => this.#fixPart(job, part, takeAllowance(job, part.resources.length))));
  }

  /** Starts the tasks and leaves them, but for as many as must end to make room for the rest. */
  async launch(jobs: readonly Job[]): Promise<void> {
    const requests = (await allEnded(jobs.map((job) => this.#requestsFor(job)))).flat();
    const [followed, left] = [requests.slice(0, -MAX_RUNNING), requests.slice(-MAX_RUNNING)];
    const each = (some: typeof requests, work: (job: Job, request: TaskRequest) => Promise<unknown>) =>
      allEnded(
        some.map(({ job, part, request }) => this.#failingOnRefusal(job, part.resources, () => work(job, request))),
      );
    await each(followed, (job, request) => this.#run(job, request));
    await each(left, (job, request) => this.#tasks.start(job, request));
  }

  async #requestsFor(job: Job) {
    const { tree } = this.#session.tenant.live;
    const running = await this.#tasks.running(job, scopesAbove(this.#session, job, job.left));
    for (const task of running) this.#tasks.note(job, task);
    const covering = running.filter((task) => !isNarrower(task, job));
    const open = job.left.filter((key) => !covering.some(({ scope }) => tree.contains(scope, key)));
    // Without data a task does nothing unless it scans first, which it can only within a subscription.
    const scans = job.estimated.size > 0;
    const groups = scans ? [...groupBy(open, subscriptionKeyOf)] : [[undefined, open] as const];
    const parts = groups.flatMap(([subscription, keys]) => taskScopesOf(this.#session, job, keys, subscription));
    return parts.flatMap((part) => {
      const count = takeAllowance(job, part.resources.length);
      const resourceIds = part.named ? part.resources : undefined;
      const request = { scope: part.scope, count, resourceIds, needsNames: true, scans: scans && !part.named };
      return count > 0 ? { job, part, request } : [];
    });
  }

  async #fixPart(job: Job, { scope, resources, named }: TaskScope, count: number): Promise<void> {
    let open = count > 0 ? resources : [];
    let batch = named ? open : undefined;
    const isLimited = count < MAX_RESOURCES;
    for (const wait = this.#pacing.begin('redo'); open.length > 0; ) {
      const resourceIds = batch?.map((key) => job.found.get(key) ?? key);
      const request = {
        scope,
        count: isLimited ? Math.min(count, open.length) : count,
        resourceIds,
        needsNames: named || isLimited,
      };
      const ended = await this.#failingOnRefusal(job, open, () => this.#run(job, request));
      if (ended === undefined) return;
      // Azure has now chosen which resources make up the limit.
      if (isLimited && !batch && ended.resources.length > 0) open = ended.resources;
      if (ended.fault)
        return failAll(
          job,
          open.filter((key) => !job.deployed.has(key)),
          ended.fault,
        );
      const unsettled = open.filter((key) => !isSettled(job, key));
      const hasAdvanced = unsettled.length < open.length;
      open = await this.#worthRetrying(job, unsettled, hasAdvanced || wait.elapsed() < this.#pacing.grace);
      if (open.length > 0 && !hasAdvanced) await wait.pause();
      const unauthorized = open.filter((key) => job.faults.has(key));
      const isRemnant = open.length < resources.length && open.length <= MAX_NAMED;
      // One resource is enough to show whether a role has taken effect.
      if (!hasAdvanced && unauthorized.length > MAX_NAMED) batch = unauthorized.slice(0, 1);
      else batch = named || isRemnant || (isLimited && open.length <= count) ? open.slice(0, MAX_NAMED) : undefined;
    }
  }

  /** Those whose role is still to take effect. With `inDoubt`, also those that may only be held up by Azure's lag. */
  async #worthRetrying(job: Job, open: readonly string[], inDoubt: boolean): Promise<string[]> {
    const grants = new Grants(this.#session);
    const failureOf = (key: string) => authorizationFailureIn(job.faults.get(key) ?? NOT_TRIED);
    const untried = open.filter((key) => !job.faults.has(key));
    if (!inDoubt) failAll(job, untried, NOT_TRIED);
    const retried = inDoubt ? [untried] : [];
    for (const alike of groupBy(open.filter(failureOf), (key) => failureOf(key)?.action).values()) {
      const time = await grantedAt(this.#session, job, grants, failureOf(alike[0] ?? '') ?? {});
      const isFresh = time !== undefined && this.#pacing.isRecent(time);
      if (!isFresh && !inDoubt) continue;
      const why = isFresh ? 'waiting for its roles to take effect' : 'trying again, in case a role was just granted';
      this.#session.progress(`${job.name}: ${why}`);
      retried.push(alike);
    }
    return retried.flat();
  }

  #run(job: Job, request: TaskRequest) {
    return this.#inTurn(async () => this.#tasks.follow(job, await this.#tasks.start(job, request)));
  }

  /** A refusal fails these resources, and leaves the other members to go on. */
  async #failingOnRefusal<T>(job: Job, resources: readonly string[], work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      failAll(job, resources, { code: error.code, message: error.message });
      return undefined;
    }
  }

  /** Keeps the run within Azure's limit on running tasks. */
  async #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#running < MAX_RUNNING) this.#running++;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.#queue.shift();
      if (next) next();
      else this.#running--;
    }
  }
}

/** How many resources a task may take, out of the member's allowance. */
function takeAllowance(job: Job, wanted: number): number {
  if (job.allowance === Number.POSITIVE_INFINITY) return MAX_RESOURCES;
  const count = Math.min(wanted, job.allowance);
  job.allowance -= count;
  return count;
}

/** Fixed, or failed for something other than a role. */
function isSettled({ deployed, faults }: Job, key: string): boolean {
  const fault = faults.get(key);
  return deployed.has(key) || (fault !== undefined && authorizationFailureIn(fault) === undefined);
}

function failAll(job: Job, resources: readonly string[], fault: DeploymentError): void {
  for (const key of resources) job.record(key, fault);
}
