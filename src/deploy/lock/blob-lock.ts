// A lease on a blob. Storage ends it by itself if its holder dies.
// https://learn.microsoft.com/rest/api/storageservices/lease-blob

import { randomUUID } from 'node:crypto';
import { type Azure, AzureError, type BlobAnswer, StorageBlob, type Transport, within } from '../../azure/index.js';
import type { Clock } from '../../model/clock.js';
import { EdictError } from '../../model/diagnostics.js';
import { describeSelf, type Lock, lockHeld, lockLost } from './lock.js';

interface BlobLockOptions {
  /** The blob's URL, with or without a shared access signature. */
  readonly url: string;
  /** Gives the cloud and, for a URL without a signature, the token. */
  readonly azure: Azure;
  readonly clock: Clock;
  /** Stands in for the network. */
  readonly transport?: Transport;
}

const LEASE = 30_000;
const RENEW_EVERY = 5000;
const TIME_TO_RENEW = 5000;
/** Left for the writes in flight to end before someone else can take the lease. */
const MARGIN = 5000;
const MAX_ATTEMPTS = 4;
/** For this long, writes wait for Storage to answer again. */
const MAX_OUTAGE = 5 * 60_000;

/** The blob, and its container, are created if they are missing. From then on, `azure` writes only under the lease. */
export async function acquireBlobLock({ url, azure, clock, transport }: BlobLockOptions): Promise<Lock> {
  const lease = new Lease(new StorageBlob(url, azure, transport), clock);
  await lease.acquire();
  azure.holdWritesFor(() => lease.secure());
  return lease;
}

function mayPass({ status }: { readonly status: number }): boolean {
  return status === 0 || status === 408 || status === 429 || status >= 500;
}

class Lease implements Lock {
  readonly #blob: StorageBlob;
  readonly #clock: Clock;
  readonly #id = randomUUID();
  readonly #lost = new AbortController();
  readonly #released = new AbortController();
  #expiresAt = 0;
  #renewing: Promise<void> | undefined;
  #renewal: Promise<boolean> | undefined;
  #failingSince: number | undefined;

  constructor(blob: StorageBlob, clock: Clock) {
    this.#blob = blob;
    this.#clock = clock;
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async acquire(): Promise<void> {
    let answer = await this.#persist(() => this.#extend('acquire'));
    if (answer.status === 404) {
      await this.#createBlob();
      answer = await this.#persist(() => this.#extend('acquire'));
    }
    if (answer.status === 409 && answer.code.startsWith('Lease')) {
      const remedy = `Wait for that run to end. The lock of a run that was killed frees itself within ${LEASE / 1000} seconds.`;
      throw lockHeld(this.#blob.name, await this.#holder(), remedy);
    }
    if (answer.code !== '') throw this.#refusal(answer);
    this.#renewing = this.#keepRenewing();
    const holder = encodeURIComponent(describeSelf(this.#clock));
    // The name is a courtesy: the lock works without it.
    await this.#blob
      .send('PUT', 'comp=metadata', { 'x-ms-lease-id': this.#id, 'x-ms-meta-holder': holder })
      .catch(() => {});
  }

  async release(): Promise<void> {
    if (this.#released.signal.aborted) return;
    this.#released.abort();
    await this.#renewing;
    // If this fails, the lease runs out by itself.
    const headers = { 'x-ms-lease-action': 'release', 'x-ms-lease-id': this.#id };
    await within(TIME_TO_RENEW, this.#blob.send('PUT', 'comp=lease', headers)).catch(() => {});
  }

  /** With our own lease ID, either action is safe to send again. */
  async #extend(action: 'acquire' | 'renew'): Promise<BlobAnswer> {
    const sentAt = this.#clock.now();
    const terms: Record<string, string> =
      action === 'acquire'
        ? { 'x-ms-lease-duration': String(LEASE / 1000), 'x-ms-proposed-lease-id': this.#id }
        : { 'x-ms-lease-id': this.#id };
    const answer = await this.#blob.send('PUT', 'comp=lease', { 'x-ms-lease-action': action, ...terms });
    if (answer.code === '') this.#expiresAt = sentAt + LEASE;
    return answer;
  }

  /** A stalled process may find its lease run out. Storage renews it all the same, unless someone has taken it since. */
  async secure(): Promise<void> {
    while (this.#isHeld && this.#clock.now() + MARGIN > this.#expiresAt) {
      if (!(await this.#renew())) await this.#clock.sleep(RENEW_EVERY, this.lost).catch(() => {});
    }
  }

  get #isHeld(): boolean {
    return !this.lost.aborted && !this.#released.signal.aborted;
  }

  async #keepRenewing(): Promise<void> {
    while (this.#isHeld) {
      await this.#clock.sleep(RENEW_EVERY, this.#released.signal).catch(() => {});
      if (this.#isHeld) await this.#renew();
    }
  }

  /** All who ask while a renewal is under way share it. */
  #renew(): Promise<boolean> {
    this.#renewal ??= this.#attemptRenewal().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #attemptRenewal(): Promise<boolean> {
    const lose = (reason: string) => this.#lost.abort(lockLost(this.#blob.name, reason));
    const { status, code } = await within(TIME_TO_RENEW, this.#extend('renew')).catch((error: Error) => ({
      status: 0,
      code: error.message,
    }));
    this.#failingSince = code === '' ? undefined : (this.#failingSince ?? this.#clock.now());
    if (this.#failingSince === undefined) return true;
    if (!mayPass({ status })) lose(`Storage refused to renew its lease (${code}).`);
    else if (this.#clock.now() - this.#failingSince >= MAX_OUTAGE)
      lose(`Storage has not answered for minutes (${code}).`);
    return false;
  }

  async #createBlob(): Promise<void> {
    const create = () => this.#blob.send('PUT', '', { 'x-ms-blob-type': 'BlockBlob', 'if-none-match': '*' });
    let answer = await this.#persist(create);
    if (answer.code === 'ContainerNotFound') {
      await this.#persist(() => this.#blob.createContainer());
      answer = await this.#persist(create);
    }
    // 409 and 412: another run has just created it.
    if (answer.code !== '' && answer.status !== 409 && answer.status !== 412) throw this.#refusal(answer);
  }

  async #holder(): Promise<string | undefined> {
    try {
      const holder = (await this.#blob.send('HEAD', '', {})).headers['x-ms-meta-holder'];
      return holder && decodeURIComponent(holder);
    } catch {
      return undefined;
    }
  }

  async #persist(send: () => Promise<BlobAnswer>): Promise<BlobAnswer> {
    for (let attempt = 1; ; attempt++) {
      try {
        const answer = await send();
        if (!mayPass(answer) || attempt === MAX_ATTEMPTS) return answer;
      } catch (error) {
        if (!(error instanceof AzureError)) throw error;
        if (attempt === MAX_ATTEMPTS) throw this.#failure(error.message, error.remedy);
      }
      await this.#clock.sleep(250 * 2 ** attempt);
    }
  }

  #refusal({ status, code }: BlobAnswer): EdictError {
    const remedy =
      'Check that the container exists, and that the principal is a Storage Blob Data Contributor there, or that the signature is current and allows read, create and write.';
    return this.#failure(`Storage answered ${status} ${code}.`, remedy);
  }

  #failure(reason: string, remedy: string | undefined): EdictError {
    return new EdictError('lock-failed', `Could not take the lock ${this.#blob.name}. ${reason}`, { remedy });
  }
}
