// Azure has no ETags for policy, so without a lock two runs can cross one bridge, and each take away what the other
// relies on. A run therefore looks, just before it takes protection away, for writes made since it began.

import type { CallOptions } from '../../azure/channel.js';
import type { Azure } from '../../azure/client.js';
import { memoize } from '../../model/collections.js';
import { EdictError } from '../../model/diagnostics.js';
import { idKey, parseObjectId } from '../../model/ids.js';
import { isGrant, type PolicyObject } from '../../model/kinds/index.js';
import type { Step } from '../../plan/plan.js';
import { wasEdited } from '../../plan/transitions.js';
import { type KnownState, WrongRead } from './known-state.js';

export class OtherRuns {
  readonly #azure: Azure;
  readonly #known: KnownState;
  readonly #steps: readonly Step[];
  readonly #looking = new Map<string, Promise<void>>();
  #met: EdictError | undefined;

  constructor(azure: Azure, known: KnownState, steps: readonly Step[]) {
    this.#azure = azure;
    this.#known = known;
    this.#steps = steps;
  }

  /** Set once another's write has been seen. */
  get met(): EdictError | undefined {
    return this.#met;
  }

  /** Throws if the step may take protection away, and another run has been met. */
  async check(step: Step, options: CallOptions): Promise<void> {
    const takingOver = step.after.flatMap((edge) => (edge.settles && this.#steps[edge.step]) || []);
    const ends =
      step.kind === 'assignment' && (step.action === 'delete' || ['stage', 'switch-off'].includes(step.purpose));
    if (!ends && takingOver.length === 0 && step.action !== 'revoke') return;
    const assignments = [step, ...takingOver].flatMap((each) => {
      const id = isGrant(each) ? each.assignmentId : each.objectId;
      return each.kind === 'exemption' || parseObjectId(id) === undefined ? [] : id;
    });
    await Promise.all([...new Set(assignments)].map((id) => this.#look(id, options)));
    // Once its predecessor is gone, a staged assignment only adds protection.
    const isRebuilding = step.action === 'write' && step.purpose === 'stage' && this.#known.wrote(step.objectId);
    if (this.#met && !isRebuilding) throw this.#met;
  }

  /** Takes Azure's answer to the only attempt at a write that was to create the object. */
  noteCreated({ id, systemData }: PolicyObject): void {
    const { createdAt, lastModifiedAt } = systemData ?? {};
    const created = Date.parse(createdAt ?? '');
    if (created > this.#azure.time.connectedAt && Date.parse(lastModifiedAt ?? '') > created) this.#meet(id);
  }

  /** Takes what Azure says that it has deleted. */
  noteDeleted(object: PolicyObject): void {
    if (this.#isNewer(object)) this.#meet(object.id);
  }

  #look(id: string, options: CallOptions): Promise<void> {
    const look = async (): Promise<void> => {
      const object = (await this.#azure.get(id, options)) as PolicyObject | undefined;
      if (object === undefined || !this.#isNewer(object)) return;
      // An edit that left the stamp behind is a person's, which the next plan raises as drift.
      if (wasEdited(object)) throw new WrongRead(id);
      this.#meet(id);
    };
    return memoize(this.#looking, idKey(id), () => look().finally(() => this.#looking.delete(idKey(id))));
  }

  /** A GET may show an earlier state while Azure replicates, but never a later one. */
  #isNewer({ id, systemData }: PolicyObject): boolean {
    const { journal, time } = this.#azure;
    const timeOf = (text = ''): number => Date.parse(text) || 0;
    const expected = timeOf(this.#known.get(id)?.systemData?.lastModifiedAt);
    return timeOf(systemData?.lastModifiedAt) > Math.max(expected, journal.lastWritten(id), time.connectedAt);
  }

  #meet(id: string): void {
    const message = `Another run has written ${id} since this one began, so this one has stopped taking protection away.`;
    const remedy = 'Wait for the other run to end, then apply again. A `lock` in the environment keeps runs apart.';
    this.#met ??= new EdictError('concurrent-run', message, { remedy });
  }
}
