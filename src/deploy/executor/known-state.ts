import type { Azure, TenantReader } from '../../azure/index.js';
import { memoize } from '../../model/collections.js';
import { EdictError } from '../../model/diagnostics.js';
import { idKey, sameId, scopeOf } from '../../model/ids.js';
import type { Attachment } from '../../model/kinds/index.js';
import { bodyHash, isAttachment, type PolicyObject } from '../../model/kinds/index.js';
import { type Live, type Read, readKey } from '../../model/live.js';

/** Azure's answer shows that the plan rests on a read that was wrong, so the run must plan again. */
export class WrongRead extends Error {
  /** The object that is not as it was read. */
  readonly id: string;

  constructor(id: string) {
    super(`${id} is not as it was read.`);
    this.id = id;
  }
}

/** What a run takes the tenant to hold: what the plan read, overlaid with the run's own writes. */
export class KnownState {
  readonly #azure: Azure;
  readonly #live: Live;
  readonly #written = new Map<string, PolicyObject | undefined>();
  readonly #deleted = new Set<string>();
  readonly #confirmed = new Map<string, Promise<PolicyObject | undefined>>();

  constructor(azure: Azure, live: Live) {
    this.#azure = azure;
    this.#live = live;
  }

  get(id: string): PolicyObject | undefined {
    return this.wrote(id) ? this.#written.get(idKey(id)) : this.#live.objects.get(idKey(id));
  }

  wrote(id: string): boolean {
    return this.#written.has(idKey(id));
  }

  /** By this run, even if it has been created again. */
  wasDeleted(id: string): boolean {
    return this.#deleted.has(idKey(id));
  }

  record(id: string, object: PolicyObject | undefined): void {
    if (object === undefined) this.#deleted.add(idKey(id));
    this.#written.set(idKey(id), object);
  }

  /** The object as it is now. One 404 proves little, as a GET may flap after a write. */
  async fetch(id: string): Promise<PolicyObject | undefined> {
    return ((await this.#azure.get(id)) ?? (await this.#azure.get(id))) as PolicyObject | undefined;
  }

  /** The object as it is, which must be as it was read. */
  confirm(id: string): Promise<PolicyObject | undefined> {
    return memoize(this.#confirmed, idKey(id), async () => {
      const actual = await this.fetch(id);
      const expected = this.get(id);
      const isAsRead = (actual && bodyHash(actual)) === (expected && bodyHash(expected));
      if (!isAsRead && !this.wrote(id)) throw new WrongRead(id);
      return actual;
    });
  }
}

/** Lists the attachments on an assignment afresh. Questions that come while a listing is under way share the next. */
export function attachmentFinder(tenant: TenantReader, planned: Live): (assignmentId: string) => Promise<Attachment[]> {
  let last: Promise<unknown> = Promise.resolve();
  let next: { readonly reads: Read[]; readonly live: Promise<Live> } | undefined;
  const queue = (): NonNullable<typeof next> => {
    const reads: Read[] = [];
    const live = last.then(() => {
      next = undefined;
      return tenant.read(reads);
    });
    last = live.catch(() => undefined);
    return { reads, live };
  };
  return async (assignmentId) => {
    const id = scopeOf(assignmentId);
    const enrollments: Read = { what: 'enrollmentsBeneath', id };
    const reads: Read[] = [
      { what: 'exemptionsBeneath', id },
      ...(planned.outcomes.has(readKey(enrollments)) ? [enrollments] : []),
    ];
    next ??= queue();
    next.reads.push(...reads);
    const { objects, outcomes } = await next.live;
    for (const key of reads.map(readKey)) {
      const outcome = outcomes.get(key);
      // If it failed for the plan too, that was the hazard `gap`, and has been allowed.
      if (outcome?.status !== 'failed' || planned.outcomes.get(key)?.status === 'failed') continue;
      const message = `Could not look for exemptions and enrollments made since the plan: ${outcome.code}: ${outcome.message}`;
      throw new EdictError('read-failed', message, { remedy: 'Apply again: the run goes on from where it stopped.' });
    }
    return [...objects.values()]
      .filter(isAttachment)
      .filter(({ properties }) => sameId(properties.policyAssignmentId, assignmentId));
  };
}
