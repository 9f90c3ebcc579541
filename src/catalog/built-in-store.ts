// Built-ins held as text and parsed on first use: the public cloud has some 30 MB of them, and a plan needs few.

import { textIn } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { type BuiltInSummary, type BuiltIns, summaryOf } from '../model/policy-lookup.js';
import { newestFirst, versionOf } from '../model/versions.js';

export interface BuiltInHeader extends BuiltInSummary {
  /** `metadata.version`, which alone changes when a built-in is deprecated. */
  readonly label: string;
  /** When Azure gave the newest body. */
  readonly readAt: number;
}

/** One built-in: its newest body, then any older ones that a pin has asked for. */
export class BuiltInEntry {
  readonly header: BuiltInHeader;
  /** A JSON array of the bodies. */
  readonly bytes: Uint8Array;
  #bodies: readonly Policy[] | undefined;

  constructor(header: BuiltInHeader, bytes: Uint8Array) {
    this.header = header;
    this.bytes = bytes;
  }

  static of(policy: Policy, readAt: number): BuiltInEntry {
    const header = { ...summaryOf(policy), label: textIn(policy.properties.metadata, 'version') ?? '', readAt };
    return new BuiltInEntry(header, Buffer.from(JSON.stringify([policy])));
  }

  get key(): string {
    return entryKey(this.header.kind, this.header.name);
  }

  get bodies(): readonly Policy[] {
    this.#bodies ??= JSON.parse(new TextDecoder().decode(this.bytes)) as Policy[];
    return this.#bodies;
  }

  withOlder(policies: readonly Policy[]): BuiltInEntry {
    const bodies = [...this.bodies, ...policies].sort((a, b) => newestFirst(versionOf(a), versionOf(b)));
    const entry = new BuiltInEntry(this.header, Buffer.from(JSON.stringify(bodies)));
    entry.#bodies = bodies;
    return entry;
  }
}

export interface BuiltInStore {
  /** By `entryKey`. */
  readonly entries: Map<string, BuiltInEntry>;
  /** The kinds of which Azure's whole list has been read. */
  readonly complete: Set<Policy['kind']>;
}

export function entryKey(kind: string, name: string): string {
  return `${kind} ${name.toLowerCase()}`;
}

export function builtInsOf(entries: ReadonlyMap<string, BuiltInEntry>): BuiltIns {
  const held = new Map(entries);
  let summaries: readonly BuiltInSummary[] | undefined;
  return {
    // Each round of reads makes one of these, and few runs name a built-in by anything but its ID.
    get summaries() {
      summaries ??= [...held.keys()].sort().map((key) => {
        const { label, readAt, ...summary } = (held.get(key) as BuiltInEntry).header;
        return summary;
      });
      return summaries;
    },
    bodies: (kind, name) => held.get(entryKey(kind, name))?.bodies ?? [],
  };
}

/** For built-ins that are all there are. */
export function storeOf({ summaries, bodies }: BuiltIns, readAt: number): BuiltInStore {
  const entries = summaries.map(({ kind, name }) => {
    const [newest, ...older] = bodies(kind, name);
    const entry = BuiltInEntry.of(newest as Policy, readAt);
    return older.length > 0 ? entry.withOlder(older) : entry;
  });
  return { entries: new Map(entries.map((entry) => [entry.key, entry])), complete: new Set(['definition', 'set']) };
}

export function isComplete({ complete }: BuiltInStore): boolean {
  return complete.has('definition') && complete.has('set');
}
