// The clouds trail one another by years, and publish no table of it. An old version hides newer properties from a read
// and drops them in a write, so each API is used at the newest version that the endpoint turns out to serve.
import { isVersionRefusal } from '../model/api-versions.js';
import { memoize } from '../model/collections.js';
import { AzureError } from './errors.js';

const POLICY = ['2026-07-01', '2026-01-01-preview', '2025-03-01', '2023-04-01'];

/** Newest first. */
const VERSIONS = {
  definition: [...POLICY, '2021-06-01'],
  set: [...POLICY, '2021-06-01'],
  assignment: [...POLICY, '2022-06-01'],
  exemption: ['2026-07-01', '2026-01-01-preview', '2024-12-01-preview', '2022-07-01-preview'],
  enrollment: ['2026-07-01', '2026-01-01-preview', '2025-02-01-preview'],
  attestation: ['2024-10-01', '2022-09-01'],
  remediation: ['2024-10-01', '2021-10-01'],
  policyState: ['2024-10-01', '2019-10-01'],
  grant: ['2022-04-01'],
  role: ['2022-04-01'],
  managementGroup: ['2021-04-01'],
  subscription: ['2022-12-01'],
  resourceGroup: ['2021-04-01'],
  identity: ['2023-01-31'],
  graph: ['2022-10-01'],
} as const satisfies Record<string, readonly string[]>;

export type Api = keyof typeof VERSIONS;

export class ApiVersions {
  /** How many of each API's versions have been refused. */
  readonly #refused = new Map<Api, number>();
  readonly #confirmed = new Map<Api, string>();
  readonly #firsts = new Map<Api, Promise<unknown>>();

  /** Of the APIs that have given an answer. */
  get served(): Partial<Record<Api, string>> {
    return Object.fromEntries(this.#confirmed);
  }

  /** Sends a request at the newest version that is not refused. */
  async use<T>(api: Api, send: (version: string) => Promise<T>): Promise<T> {
    const known = this.#confirmed.get(api) ?? (VERSIONS[api].length === 1 ? VERSIONS[api][0] : undefined);
    if (known !== undefined) return send(known);
    // The first goes alone, so that hundreds are not refused alike.
    const isFirst = !this.#firsts.has(api);
    const first = memoize(this.#firsts, api, () => this.#stepDown(api, send));
    if (isFirst) return first as Promise<T>;
    await first.catch(() => undefined);
    return this.#stepDown(api, send);
  }

  async #stepDown<T>(api: Api, send: (version: string) => Promise<T>): Promise<T> {
    const versions: readonly string[] = VERSIONS[api];
    for (;;) {
      const at = this.#refused.get(api) ?? 0;
      const version = versions[at] as string;
      try {
        const answer = await send(version);
        this.#confirmed.set(api, version);
        return answer;
      } catch (error) {
        const isRefused = error instanceof AzureError && isVersionRefusal(error.code);
        if (!isRefused || at === versions.length - 1 || this.#confirmed.get(api) === version) throw error;
        this.#refused.set(api, Math.max(at + 1, this.#refused.get(api) ?? 0));
      }
    }
  }
}
