// Running tasks until each resource is fixed, or has failed for a reason that waiting will not mend.
import { AzureError } from '../../azure/index.js';
import { unlessRefused } from '../../azure/reading/outcomes.js';
import { groupBy } from '../../model/collections.js';
import { Grants } from '../grants.js';
import { type Site, subscriptionKeyOf } from '../site.js';
import { denialIn, grantedAt } from './denials.js';
import type { Job } from './job.js';
import { allEnded, type Pacing } from './pacing.js';
import { type Part, partsOf, scopesAbove } from './placement.js';
import type { Fault } from './report.js';
import { isNarrower, MAX_NAMED, MAX_RESOURCES, MAX_RUNNING, type Order, Tasks } from './tasks.js';

const NOT_TRIED: Fault = {
  code: 'NotDeployed',
  message: 'Azure reports the resource as non-compliant, yet its task deployed nothing for it.',
};

export class Fixing {
  readonly #site: Site;
  readonly #pacing: Pacing;
  readonly #tasks: Tasks;
  readonly #queue: (() => void)[] = [];
  #running = 0;

  constructor(site: Site, pacing: Pacing) {
    this.#site = site;
    this.#pacing = pacing;
    this.#tasks = new Tasks(site, pacing);
  }

  async fix(job: Job, resources: readonly string[]): Promise<void> {
    for (const key of resources) job.deployed.delete(key);
    for (const task of await this.#tasks.running(job, scopesAbove(this.#site, job, resources))) {
      this.#site.progress(`${job.name}: following ${task.id}, which is already running`);
      await unlessRefused(this.#tasks.follow(job, task));
    }
    const parts = partsOf(
      this.#site,
      job,
      resources.filter((key) => !job.deployed.has(key)),
    );
    await allEnded(parts.map((part) => this.#fixPart(job, part, allow(job, part.resources.length))));
  }

  /** Starts the tasks and leaves them, but for as many as must end to make room for the rest. */
  async launch(jobs: readonly Job[]): Promise<void> {
    const orders = (await allEnded(jobs.map((job) => this.#ordersFor(job)))).flat();
    const [followed, left] = [orders.slice(0, -MAX_RUNNING), orders.slice(-MAX_RUNNING)];
    const each = (some: typeof orders, work: (job: Job, order: Order) => Promise<unknown>) =>
      allEnded(some.map(({ job, part, order }) => this.#failingOnRefusal(job, part.resources, () => work(job, order))));
    await each(followed, (job, order) => this.#run(job, order));
    await each(left, (job, order) => this.#tasks.start(job, order));
  }

  async #ordersFor(job: Job) {
    const { tree } = this.#site.tenant.live;
    const running = await this.#tasks.running(job, scopesAbove(this.#site, job, job.left));
    for (const task of running) this.#tasks.note(job, task);
    const covering = running.filter((task) => !isNarrower(task, job));
    const open = job.left.filter((key) => !covering.some(({ scope }) => tree.contains(scope, key)));
    // Without data a task does nothing unless it scans first, which it can only within a subscription.
    const scans = job.estimated.size > 0;
    const groups = scans ? [...groupBy(open, subscriptionKeyOf)] : [[undefined, open] as const];
    const parts = groups.flatMap(([subscription, keys]) => partsOf(this.#site, job, keys, subscription));
    return parts.flatMap((part) => {
      const count = allow(job, part.resources.length);
      const resourceIds = part.named ? part.resources : undefined;
      return count > 0
        ? [{ job, part, order: { scope: part.scope, count, resourceIds, scans: scans && !part.named } }]
        : [];
    });
  }

  async #fixPart(job: Job, { scope, resources, named }: Part, count: number): Promise<void> {
    let open = count > 0 ? resources : [];
    let batch = named ? open : undefined;
    const isLimited = count < MAX_RESOURCES;
    for (const wait = this.#pacing.begin('redo'); open.length > 0; ) {
      const resourceIds = batch?.map((key) => job.found.get(key) ?? key);
      const ended = await this.#failingOnRefusal(job, open, () => this.#run(job, { scope, count, resourceIds }));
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
      const denied = open.filter((key) => job.faults.has(key));
      const isRemnant = open.length < resources.length && open.length <= MAX_NAMED;
      // One resource is enough to show whether a role has taken effect.
      if (!hasAdvanced && denied.length > MAX_NAMED) batch = denied.slice(0, 1);
      else batch = named || isRemnant || (isLimited && open.length <= count) ? open.slice(0, MAX_NAMED) : undefined;
    }
  }

  /** Those whose role is still to take effect; and, `inDoubt`, those that something unseen may be holding up. */
  async #worthRetrying(job: Job, open: readonly string[], inDoubt: boolean): Promise<string[]> {
    const grants = new Grants(this.#site);
    const denialOf = (key: string) => denialIn(job.faults.get(key) ?? NOT_TRIED);
    const untried = open.filter((key) => !job.faults.has(key));
    if (!inDoubt) failAll(job, untried, NOT_TRIED);
    const retried = inDoubt ? [untried] : [];
    for (const alike of groupBy(open.filter(denialOf), (key) => denialOf(key)?.action).values()) {
      const time = await grantedAt(this.#site, job, grants, denialOf(alike[0] ?? '') ?? {});
      const isFresh = time !== undefined && this.#pacing.isRecent(time);
      if (!isFresh && !inDoubt) continue;
      const why = isFresh ? 'waiting for its roles to take effect' : 'trying again, in case a role was just granted';
      this.#site.progress(`${job.name}: ${why}`);
      retried.push(alike);
    }
    return retried.flat();
  }

  #run(job: Job, order: Order) {
    return this.#inTurn(async () => this.#tasks.follow(job, await this.#tasks.start(job, order)));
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
function allow(job: Job, wanted: number): number {
  if (job.allowance === Number.POSITIVE_INFINITY) return MAX_RESOURCES;
  const count = Math.min(wanted, job.allowance);
  job.allowance -= count;
  return count;
}

/** Fixed, or failed for something other than a role. */
function isSettled({ deployed, faults }: Job, key: string): boolean {
  const fault = faults.get(key);
  return deployed.has(key) || (fault !== undefined && denialIn(fault) === undefined);
}

function failAll(job: Job, resources: readonly string[], fault: Fault): void {
  for (const key of resources) job.record(key, fault);
}
