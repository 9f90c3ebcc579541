// Edits and new files for a project that exists. They are saved together, and only if the project then means what it should.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { computeIn, resolveLive, type Session } from '../deploy/session.js';
import { encodingOf } from '../disk/decoding.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import { type Diagnostic, hasErrors, type Position } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { stableJson } from '../model/json.js';
import { comparableForm } from '../model/kinds/index.js';
import { DOCUMENT_EXTENSIONS, extensionOf } from '../project/documents/files.js';
import { type ReadOptions, readProject } from '../project/index.js';
import { validate } from '../validate/index.js';
import { exists, writeNewFiles } from './files.js';
import { FileNames } from './names.js';
import { entryAt, type WrittenEntry } from './text-edit.js';
import { withSchemaLines } from './tooling.js';

const BYTE_ORDER_MARK = '\uFEFF';

/** What the files come to. */
export interface Outcome {
  readonly desired?: Desired;
  readonly diagnostics: readonly Diagnostic[];
}

export class Revision {
  readonly project: DeclaredProject;
  readonly #session: Session;
  readonly #options: ReadOptions;
  readonly #names = new FileNames();
  readonly #added = new Map<string, string>();
  readonly #edited = new Map<string, Buffer>();

  constructor(session: Session, project: DeclaredProject, options: ReadOptions) {
    this.project = project;
    this.#session = session;
    this.#options = options;
  }

  /** What keeps a new entry out of the project's other environments. */
  get onlyHere(): { environments?: string[] } {
    const { environmentNames = [], environment } = this.project;
    return environmentNames.length > 1 ? { environments: [environment.name] } : {};
  }

  async freePath(folder: string, title: string, ending: string): Promise<string> {
    for (;;) {
      const stem = this.#names.reserve(folder, title);
      const taken = await Promise.all(DOCUMENT_EXTENSIONS.map((each) => exists(this.#pathOf(stem + each))));
      if (!taken.includes(true)) return stem + ending;
    }
  }

  add(file: string, text: string): void {
    this.#added.set(file, text);
  }

  adds(file: string): boolean {
    return this.#added.has(file);
  }

  /** The entry at a place, as it is edited so far. `with` gives the bytes of the whole file. */
  async entryAt({ file, line, column }: Position) {
    if (!DOCUMENT_EXTENSIONS.includes(extensionOf(file))) return undefined;
    const bytes = this.#edited.get(file) ?? (await readFile(this.#pathOf(file)));
    const encoding = encodingOf(bytes);
    const whole = iconv.decode(bytes, encoding, { stripBOM: false });
    const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
    const text = whole.slice(mark.length);
    const offset = text.split('\n', line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
    const entry = entryAt(text, /\.jsonc?$/i.test(file), offset);
    const edited = (...edit: Parameters<WrittenEntry['with']>): Buffer | undefined => {
      const result = entry?.with(...edit);
      return result === undefined ? undefined : iconv.encode(mark + result, encoding, { addBOM: false });
    };
    return entry && { value: entry.value, with: edited };
  }

  keep(file: string, bytes: Buffer): void {
    this.#edited.set(file, bytes);
  }

  /** With the edits so far, and perhaps one more. */
  async outcome(...more: (readonly [file: string, bytes: Buffer])[]): Promise<Outcome> {
    const read = await readProject({ ...this.#options, unsaved: new Map([...this.#edited, ...more]) });
    if (read.project === undefined || hasErrors(read.diagnostics)) return { diagnostics: read.diagnostics };
    const { desired, live, diagnostics } = await resolveLive(this.#session, read.project);
    const found = [...read.diagnostics, ...diagnostics, ...(await computeIn(this.#session, validate(desired, live)))];
    return { desired: hasErrors(found) ? undefined : desired, diagnostics: found };
  }

  /** A text that differs if what the other environments assign or exempt does. */
  async otherEnvironments(...more: (readonly [file: string, bytes: Buffer])[]): Promise<string> {
    const { environmentNames = [], environment } = this.project;
    const unsaved = new Map([...this.#edited, ...more]);
    const others = environmentNames.filter((name) => name !== environment.name);
    const read = await Promise.all(others.map((name) => readProject({ ...this.#options, environment: name, unsaved })));
    const declared = read.map(({ project }) => [project?.assignments, project?.exemptions, project?.enrollments]);
    return JSON.stringify(declared, (_, value) => (value?.file && value.line && value.column ? undefined : value));
  }

  /** Gives the files that it wrote. If `accepts` says no, or anything fails, all are as they were. */
  async save(accepts: (outcome: Outcome) => boolean): Promise<string[] | undefined> {
    const hasSchemas = await exists(this.#pathOf('.schemas'));
    const made = await writeNewFiles(this.project.directory, hasSchemas ? withSchemaLines(this.#added) : this.#added);
    const originals = new Map<string, Buffer>();
    let isSaved = false;
    try {
      if (!accepts(await this.outcome())) return undefined;
      for (const [file, bytes] of this.#edited) {
        // Noted first, as a write that fails may have emptied the file.
        originals.set(file, await readFile(this.#pathOf(file)));
        await writeFile(this.#pathOf(file), bytes);
      }
      isSaved = true;
      return [...this.#added.keys(), ...this.#edited.keys()];
    } finally {
      if (!isSaved) {
        for (const path of made) await rm(path, { recursive: true, force: true });
        for (const [file, bytes] of originals) await writeFile(this.#pathOf(file), bytes);
      }
    }
  }

  #pathOf(file: string): string {
    return join(this.project.directory, file);
  }
}

/** The keys of the objects that one of the two lacks, or has otherwise. */
export function differing(before: Desired, after: Desired): string[] {
  const formsOf = ({ objects }: Desired): Map<string, string> =>
    new Map(objects.map(({ object }) => [idKey(object.id), stableJson(comparableForm(object))]));
  const [a, b] = [formsOf(before), formsOf(after)];
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key) !== b.get(key));
}
