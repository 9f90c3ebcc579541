import type { Azure } from '../azure/index.js';
import { memoize } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { bodyHash } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { WrongRead } from './outcomes.js';

/** What a run takes the tenant to hold: what the plan read, overlaid with the run's own writes. */
export class Beliefs {
  readonly #azure: Azure;
  readonly #live: Live;
  readonly #written = new Map<string, PolicyObject | undefined>();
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

  record(id: string, object: PolicyObject | undefined): void {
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
      const believed = this.get(id);
      const isAsRead = (actual && bodyHash(actual)) === (believed && bodyHash(believed));
      if (!isAsRead && !this.wrote(id)) throw new WrongRead(id);
      return actual;
    });
  }
}
