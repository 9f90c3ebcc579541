// The requests that bring built-ins from Resource Manager: one, a list, or the older version that a pin selects.

import { BuiltInEntry, entryKey } from '../catalog/built-in-store.js';
import { addTo, memoize } from '../model/collections.js';
import { COLLECTIONS, objectId, parseObjectId, TENANT_SCOPE } from '../model/ids.js';
import { type JsonObject, sameText } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { type Read, referenceReads } from '../model/live.js';
import { listedVersions, matchesPin, parsePin, versionOf } from '../model/versions.js';
import { objectFrom } from './bodies.js';
import type { Azure, AzureRequest } from './client.js';
import { unlessRefused } from './errors.js';

export type Kind = Policy['kind'];

export interface Wanted {
  readonly kind: Kind;
  readonly name: string;
  readonly key: string;
  readonly pin?: string;
}

/** Pages come one after another, so the thousands of definitions are listed by type, side by side, as AzGovViz lists them. */
const LIST_QUERIES: Readonly<Record<Kind, readonly Readonly<Record<string, string>>[]>> = {
  definition: [{ $filter: "policyType eq 'BuiltIn'" }, { $filter: "policyType eq 'Static'" }],
  set: [{}],
};

export function wantedFrom(id: string, pin?: string): Wanted | undefined {
  const { kind, name = '', scope } = parseObjectId(id) ?? {};
  const isPolicy = scope === TENANT_SCOPE && (kind === 'definition' || kind === 'set');
  return isPolicy ? { kind, name, key: entryKey(kind, name), pin } : undefined;
}

export function wantedBy(read: Read): Wanted | undefined {
  return read.what === 'builtIn' ? wantedFrom(read.id, read.pin) : undefined;
}

/** The version to fetch for a pin: none if a body that is held fits it, or if Azure lists none that does. */
function versionLacking(entry: BuiltInEntry, pinText: string | undefined): string | undefined {
  const pin = parsePin(pinText ?? '');
  if (!pin || matchesPin(entry.header.version, pin)) return undefined;
  const best = listedVersions(entry.bodies[0] as Policy).find((version) => matchesPin(version, pin));
  return entry.bodies.some((body) => sameText(versionOf(body), best)) ? undefined : best;
}

export class BuiltInRequests {
  readonly #azure: Azure;
  readonly #signal: AbortSignal | undefined;
  /** By key. */
  readonly #expected = new Map<string, Wanted[]>();
  /** By key and version. */
  readonly #versions = new Map<string, Promise<Policy[]>>();

  constructor(azure: Azure, signal: AbortSignal | undefined) {
    this.#azure = azure;
    this.#signal = signal;
  }

  /** The older versions that these pin are asked for as soon as a list shows their newest. */
  expect(wanted: readonly Wanted[]): void {
    for (const each of wanted) if (each.pin) addTo(this.#expected, each.key, each);
  }

  /** Undefined if Azure says that there is none. */
  async one({ kind, name }: Wanted): Promise<BuiltInEntry | undefined> {
    const id = objectId(kind, TENANT_SCOPE, name);
    const policy = (await this.#azure.get(id, { signal: this.#signal })) as Policy | undefined;
    if (policy === undefined) return undefined;
    this.expect(referenceReads(policy).flatMap((read) => wantedBy(read) ?? []));
    return BuiltInEntry.of(policy, this.#azure.clock.now());
  }

  /** By key. Azure may have policies of other types too, so only `one` can say that a built-in does not exist. */
  async list(kind: Kind): Promise<Map<string, BuiltInEntry>> {
    const path = `/providers/Microsoft.Authorization/${COLLECTIONS[kind]}`;
    // Its pages go before requests that can be made side by side.
    const request = { path, api: kind, priority: 1, signal: this.#signal };
    const lists = await Promise.all(LIST_QUERIES[kind].map((query) => this.#entriesIn({ ...request, query })));
    return new Map(lists.flat().map((entry) => [entry.key, entry]));
  }

  /** The bodies that the pins select and the entry lacks, if Azure serves them. Each is asked for once. */
  async older(entry: BuiltInEntry, wanted: readonly Wanted[]): Promise<Policy[]> {
    const id = objectId(entry.header.kind, TENANT_SCOPE, entry.header.name);
    const fetchVersion = async (version: string) => {
      const route = { ...this.#azure.routeOf(id), path: `${id}/versions/${version}`, signal: this.#signal };
      const policy = await unlessRefused(this.#azure.send(route).then(({ body }) => objectFrom(body, id) as Policy));
      return policy ? [{ ...policy, properties: { version, ...policy.properties } } as Policy] : [];
    };
    const lacking = new Set(wanted.flatMap(({ pin }) => versionLacking(entry, pin) ?? []));
    const asked = [...lacking].map((version) =>
      memoize(this.#versions, `${entry.key} ${version}`, () => fetchVersion(version)),
    );
    return (await Promise.all(asked)).flat();
  }

  async #entriesIn(request: AzureRequest): Promise<BuiltInEntry[]> {
    const { clock } = this.#azure;
    const entries: BuiltInEntry[] = [];
    const takeIn = async (page: readonly JsonObject[]): Promise<void> => {
      // The pause lets the request for the next page leave first.
      await clock.sleep(0, this.#signal);
      for (const item of page) {
        const entry = BuiltInEntry.of(objectFrom(item) as Policy, clock.now());
        const pins = this.#expected.get(entry.key);
        // A fault shows to whoever waits for the same version.
        if (pins) this.older(entry, pins).catch(() => {});
        entries.push(entry);
      }
    };
    const pages = this.#azure.pages(request);
    for (let page = await pages.next(); !page.done; ) [page] = await Promise.all([pages.next(), takeIn(page.value)]);
    return entries;
  }
}
