// Built-ins held as text and parsed on first use: the public cloud has some 30 MB of them, and a plan needs few.

import type { BuiltInSummary, BuiltIns } from '../../model/catalog.js';
import { summaryOf } from '../../model/catalog.js';
import type { Policy } from '../../model/kinds/index.js';
import { newestFirst, versionOf } from '../../model/versions.js';
import { textAt } from '../errors.js';

export interface Heading extends BuiltInSummary {
  /** `metadata.version`, which alone changes when a built-in is deprecated. */
  readonly label: string;
  /** When Azure gave the newest body. */
  readonly readAt: number;
}

/** One built-in: its newest body, then any older ones that a pin has asked for. */
export class Volume {
  readonly heading: Heading;
  /** A JSON array of the bodies. */
  readonly bytes: Uint8Array;
  #bodies: readonly Policy[] | undefined;

  constructor(heading: Heading, bytes: Uint8Array) {
    this.heading = heading;
    this.bytes = bytes;
  }

  static of(policy: Policy, readAt: number): Volume {
    const heading = { ...summaryOf(policy), label: textAt(policy.properties.metadata, 'version') ?? '', readAt };
    return new Volume(heading, Buffer.from(JSON.stringify([policy])));
  }

  get key(): string {
    return volumeKey(this.heading.kind, this.heading.name);
  }

  get bodies(): readonly Policy[] {
    this.#bodies ??= JSON.parse(new TextDecoder().decode(this.bytes)) as Policy[];
    return this.#bodies;
  }

  withOlder(policies: readonly Policy[]): Volume {
    const bodies = [...this.bodies, ...policies].sort((a, b) => newestFirst(versionOf(a), versionOf(b)));
    const volume = new Volume(this.heading, Buffer.from(JSON.stringify(bodies)));
    volume.#bodies = bodies;
    return volume;
  }
}

export interface Shelf {
  /** By `volumeKey`. */
  readonly volumes: Map<string, Volume>;
  /** The kinds of which Azure's whole list has been read. */
  readonly complete: Set<Policy['kind']>;
}

export function volumeKey(kind: string, name: string): string {
  return `${kind} ${name.toLowerCase()}`;
}

export function builtInsOf(volumes: ReadonlyMap<string, Volume>): BuiltIns {
  const held = new Map(volumes);
  return {
    summaries: [...held.keys()].sort().map((key) => {
      const { label, readAt, ...summary } = (held.get(key) as Volume).heading;
      return summary;
    }),
    bodies: (kind, name) => held.get(volumeKey(kind, name))?.bodies ?? [],
  };
}
