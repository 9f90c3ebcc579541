import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../../disk/output-file.js';
import { idKey } from '../../model/ids.js';
import { isJsonObject } from '../../model/json.js';
import type { Body } from '../bodies.js';
import { EmulatorError, messageOf, Refusal } from '../errors.js';

const FORMAT = 1;
const SPARE_LINES = 1000;

/** An ID with its new body, or with null for a deletion. */
type Saved = readonly [id: string, body: Body | null];

function isSaved(value: unknown): value is Saved {
  if (!Array.isArray(value) || typeof value[0] !== 'string') return false;
  const body: unknown = value[1];
  if (!isJsonObject(body)) return body === null;
  return [body.id, body.name, body.type].every((text) => typeof text === 'string') && isJsonObject(body.properties);
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/**
 * What has been written on top of the tenant file: a header, a snapshot, and then one line for each later request.
 * A line is appended before its request is answered, and counts only once its line break is there.
 */
export class StateFile {
  readonly #directory: string;
  readonly #path: string;
  readonly #isSeeded: (id: string) => boolean;
  readonly #saved = new Map<string, Saved>();
  #lines = 0;
  #bytes = 0;
  #appendable = false;

  constructor(directory: string, isSeeded: (id: string) => boolean) {
    this.#directory = directory;
    this.#path = join(directory, 'state.jsonl');
    this.#isSeeded = isSeeded;
  }

  load(): Iterable<Saved> {
    const content = this.#read();
    if (content === undefined) return [];
    const [header = '', ...lines] = content.toString('utf8').split('\n');
    const format = parseLine(header);
    if (!isJsonObject(format) || typeof format.version !== 'number') throw this.#damaged(1);
    if (format.version !== FORMAT) {
      const message = `${this.#path} has format ${format.version}, and this version of Edict reads format ${FORMAT}.`;
      throw new EmulatorError('emulator-state-version', message, 'Upgrade Edict, or delete the file to start afresh.');
    }
    this.#appendable = lines.pop() === '';
    for (const [index, line] of lines.entries()) {
      const changes = parseLine(line);
      if (!Array.isArray(changes) || !changes.every(isSaved)) throw this.#damaged(index + 2);
      this.#note(changes);
    }
    this.#bytes = content.length;
    return this.#saved.values();
  }

  /** A write that cannot be saved is refused, with a status that no client retries. */
  append(changes: readonly Saved[]): void {
    try {
      this.#append(changes);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      this.#appendable = false;
      throw new Refusal(409, 'EmulatorStateNotSaved', `Cannot save to ${this.#path}: ${messageOf(error)}`);
    }
  }

  #append(changes: readonly Saved[]): void {
    if (this.#size() !== this.#bytes) {
      const message = `Another process has changed ${this.#path}. Let it finish, then start again.`;
      throw new Refusal(409, 'EmulatorStateChanged', message);
    }
    if (!this.#appendable || this.#lines > 2 * this.#saved.size + SPARE_LINES) this.#writeSnapshot();
    const line = `${JSON.stringify(changes)}\n`;
    try {
      appendFileSync(this.#path, line);
    } catch (error) {
      // A full disk can leave part of a line, which is no other process's doing.
      this.#bytes = this.#size();
      throw error;
    }
    this.#bytes += Buffer.byteLength(line);
    this.#note(changes);
  }

  #size(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }

  #read(): Buffer | undefined {
    try {
      return readFileSync(this.#path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      const message = `Cannot read ${this.#path}: ${messageOf(error)}`;
      throw new EmulatorError('emulator-state-unreadable', message, 'Name a folder that you can write to.', error);
    }
  }

  #note(changes: readonly Saved[]): void {
    this.#lines++;
    for (const change of changes) {
      const [id, body] = change;
      if (body === null && !this.#isSeeded(id)) this.#saved.delete(idKey(id));
      else this.#saved.set(idKey(id), change);
    }
  }

  #writeSnapshot(): void {
    const lines = [{ version: FORMAT }, ...[...this.#saved.values()].map((change) => [change])];
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    mkdirSync(this.#directory, { recursive: true });
    replaceFile(this.#path, text, { fsync: true });
    this.#bytes = Buffer.byteLength(text);
    this.#lines = this.#saved.size;
    this.#appendable = true;
  }

  #damaged(line: number): EmulatorError {
    const remedy = 'Restore the file, or delete it to start again from the tenant file.';
    return new EmulatorError('emulator-state-damaged', `${this.#path}:${line} is not saved emulator state.`, remedy);
  }
}
