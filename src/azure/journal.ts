// A note of this machine's recent writes, so that the next run knows which objects to ask about while lists and
// Resource Graph still lag. It is a hint and never state: losing it costs nothing else, and Azure has the last word.
// It is read and written synchronously, so that an entry is on disk before its request leaves.

import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../model/clock.js';
import { idKey, parseObjectId } from '../model/ids.js';
import { principalOf } from '../model/kinds/assignment.js';
import { bodyHash, isAssignment, isGrant } from '../model/kinds/index.js';
import { stampOf } from '../model/stamp.js';
import type { StoredObject } from './bodies.js';

export interface JournalEntry {
  readonly id: string;
  readonly at: number;
  readonly deleted?: true;
  /** Azure has answered that the write was made. */
  readonly done?: true;
  readonly hash?: string;
  /** Tells an assignment from an earlier one with the same ID and body. */
  readonly principal?: string;
  /** Azure's time for the write, which tells it from an earlier edit that left the stamp as it was. */
  readonly modified?: string;
}

const MEMORY = 30 * 60_000;
// One file for each half hour, so that old entries go without rewriting a file that another process appends to.
const FILE_NAME = /^writes-v1-(\d+)\.jsonl$/;

/** Tells one write of an object from another. EPAC's marks hold no hash. */
function stampHashOf(object: StoredObject): string | undefined {
  return isGrant(object) ? undefined : (stampOf(object)?.hash ?? bodyHash(object));
}

/** Whether `object`, or its absence, is what the write would have left. */
export function agreesWith(entry: JournalEntry, object: StoredObject | undefined): boolean {
  if (entry.deleted || object === undefined) return Boolean(entry.deleted) && object === undefined;
  const samePrincipal = !isAssignment(object) || !entry.principal || entry.principal === principalOf(object);
  const isOlder = Date.parse(modifiedAt(object) ?? '') < Date.parse(entry.modified ?? '');
  return samePrincipal && !isOlder && entry.hash === stampHashOf(object);
}

export function modifiedAt(object: StoredObject): string | undefined {
  return isGrant(object) ? undefined : object.systemData?.lastModifiedAt;
}

export class Journal {
  readonly #folder: string | undefined;
  readonly #clock: Clock;
  readonly #own: JournalEntry[] = [];
  readonly #modified = new Map<string, number>();

  constructor(folder: string | undefined, clock: Clock) {
    this.#folder = folder;
    this.#clock = clock;
  }

  /** The entries of this client, oldest first. They are kept even without a folder. */
  get own(): readonly JournalEntry[] {
    return this.#own;
  }

  /**
   * Azure's time for this client's last write of the object, even one that it has deleted since. While a write is
   * unanswered, any time may be its.
   */
  lastWritten(id: string): number {
    return this.#modified.get(idKey(id)) ?? 0;
  }

  notePut(object: StoredObject, done?: true): void {
    const principal = done && isAssignment(object) ? principalOf(object) : undefined;
    const modified = done && modifiedAt(object);
    this.#modified.set(idKey(object.id), done ? Date.parse(modified ?? '') || 0 : Number.POSITIVE_INFINITY);
    this.#append({ id: object.id, at: this.#clock.now(), done, hash: stampHashOf(object), principal, modified });
  }

  noteDelete(id: string, done?: true): void {
    this.#append({ id, at: this.#clock.now(), done, deleted: true });
  }

  /** The last recent entry of each object, by `idKey`. */
  recent(): ReadonlyMap<string, JournalEntry> {
    const since = this.#clock.now() - MEMORY;
    const stored = this.#lines(since).flatMap((line) => entryIn(line) ?? []);
    const entries = [...stored, ...this.#own].filter(({ at }) => at >= since).sort((a, b) => a.at - b.at);
    return new Map(entries.map((entry) => [idKey(entry.id), entry]));
  }

  #lines(since: number): string[] {
    const folder = this.#folder;
    if (folder === undefined) return [];
    try {
      return readdirSync(folder)
        .sort()
        .flatMap((name) => {
          const period = FILE_NAME.exec(name)?.[1];
          if (period === undefined) return [];
          if ((Number(period) + 1) * MEMORY > since) return readFileSync(join(folder, name), 'utf8').split('\n');
          rmSync(join(folder, name), { force: true });
          return [];
        });
    } catch {
      return [];
    }
  }

  #append(entry: JournalEntry): void {
    this.#own.push(entry);
    if (this.#folder === undefined) return;
    try {
      if (this.#own.length === 1) mkdirSync(this.#folder, { recursive: true });
      // The line break comes first, to end any line that a killed process left unfinished.
      appendFileSync(
        join(this.#folder, `writes-v1-${Math.floor(entry.at / MEMORY)}.jsonl`),
        `\n${JSON.stringify(entry)}`,
      );
    } catch {
      // A write must not fail for want of a hint.
    }
  }
}

function entryIn(line: string): JournalEntry | undefined {
  try {
    const entry = JSON.parse(line);
    return typeof entry.at === 'number' && typeof entry.id === 'string' && parseObjectId(entry.id) ? entry : undefined;
  } catch {
    return undefined;
  }
}
