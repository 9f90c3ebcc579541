import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { decodeText, encodingOf } from '../../disk/decoding.js';
import { isUnfetchedSubmodule } from '../../disk/git.js';
import { filesMatching, starsOnly } from '../../disk/glob.js';
import { pathBetween } from '../../disk/paths.js';
import { Budget, sizeOf } from '../../model/budget.js';
import { compareText } from '../../model/collections.js';
import type { Blank } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Position } from '../../model/diagnostics.js';
import { isJsonArray } from '../../model/json.js';
import { parseJson, withTextsOnOneLine } from './json.js';
import { Located, startOf } from './located.js';
import { MAX_FILE_BYTES, type Parsed, SourceText } from './source-text.js';
import { parseYaml } from './yaml.js';

export const DOCUMENT_EXTENSIONS: readonly string[] = ['.json', '.jsonc', '.yaml', '.yml'];

/** A letter beyond ASCII as UTF-8 writes it, byte by byte. Text in Windows-1252 has no such run. */
const UTF_8_LETTER = /[\xC2-\xDE][\x80-\xBF]|[\xE0-\xF4][\x80-\xBF]{2}/;

const LIMITS = /^(expiresOn|policyDefinitionReferenceIds|resourceSelectors|selectors|in|notIn)$/i;

export function extensionOf(file: string): string {
  return extname(file).toLowerCase();
}

/** Reads files by their path from the project's folder. Whatever cannot be read is an error, never an absence. */
export class Files {
  readonly directory: string;
  readonly budget = new Budget();
  /** The absolute path of each file that has been read or listed. */
  readonly seen = new Set<string>();
  readonly blanks: Blank[] = [];
  /** The folders that were read as libraries, by name. */
  readonly libraries: string[] = [];
  readonly #hidden = new Set<string>();
  readonly #diagnostics: Diagnostics;
  /** The places of the YAML keys that have no value, by file. */
  readonly #valueless = new Map<string, readonly Position[]>();

  readonly #unsaved: ReadonlyMap<string, Buffer>;

  /** `unsaved` holds what some of the files are to be read as, by name. */
  constructor(directory: string, diagnostics: Diagnostics, unsaved: ReadonlyMap<string, Buffer> = new Map()) {
    this.directory = directory;
    this.#unsaved = unsaved;
    this.#diagnostics = diagnostics;
  }

  /** Either kind of slash will do, so that a project written on Windows runs in a Linux pipeline. */
  absolute(path: string): string {
    return resolve(this.directory, path.replaceAll('\\', '/'));
  }

  /** The path as diagnostics show it. */
  nameOf(path: string): string {
    return pathBetween(this.directory, this.absolute(path)) || '.';
  }

  /** Every file at any depth, sorted, but for hidden ones. `wantedAt` is blamed if the folder cannot be read. */
  list(folder: string, wantedAt: Located = startOf(folder)): string[] {
    return this.#walk(this.nameOf(folder), wantedAt, []);
  }

  /** The hidden entries that `list` has passed over in a folder. */
  hiddenIn(folder: string): string[] {
    return [...this.#hidden].filter((file) =>
      `./${file}`.startsWith(`./${this.nameOf(folder)}/`.replace('././', './')),
    );
  }

  /** The files that fit a pattern, or lie in a folder that does. */
  matching(pattern: string): string[] {
    const options = { cwd: this.directory, caseSensitiveMatch: false, dot: true };
    // Brackets and braces are in folders' names more often than they are meant as syntax.
    const path = pattern.replaceAll('\\', '/');
    const literal = filesMatching(starsOnly(path), options);
    return literal.length > 0 ? literal : filesMatching(path, options);
  }

  text(file: string, wantedAt: Located = startOf(file)): SourceText | undefined {
    const bytes = this.#attempt(file, wantedAt, (path) => {
      const stats = statSync(path);
      if (!stats.isFile()) throw new Error('it is not a file');
      if (stats.size <= MAX_FILE_BYTES) return this.#unsaved.get(file) ?? readFileSync(path);
      const message = `The file is larger than ${MAX_FILE_BYTES / 1024 / 1024} MB.`;
      return this.#diagnostics.error(startOf(file), 'too-large', message, 'Split it into several files.');
    });
    if (bytes === undefined) return undefined;
    this.seen.add(this.absolute(file));
    const encoding = encodingOf(bytes);
    const text = decodeText(bytes, encoding);
    const source = new SourceText(file, text);
    this.budget.spend(sizeOf(text), () => `the file ${file}`, startOf(file).position);
    if (text.includes('\0')) {
      const message = 'The file is not text in UTF-8 or UTF-16.';
      return this.#diagnostics.error(startOf(file), 'encoding', message, 'Save it as UTF-8.');
    }
    if (encoding !== 'windows-1252') return source;
    const garbled = bytes.toString('latin1').search(UTF_8_LETTER);
    if (garbled >= 0) {
      const at = new Located(undefined, () => source.positionAt(text.slice(0, garbled).replace(/\r+\n/g, '\n').length));
      const message =
        'The file is UTF-8 but for some bytes, so all of it was read as Windows-1252, which garbles this text.';
      const remedy = 'Open it as UTF-8, retype what shows as \uFFFD, and save it.';
      this.#diagnostics.warn(at, 'mixed-encoding', message, remedy);
    } else if (extensionOf(file) !== '.csv') {
      const message = 'The file is not UTF-8, so it was read as Windows-1252.';
      this.#diagnostics.warn(startOf(file), 'encoding', message, 'Save it as UTF-8.');
    }
    return source;
  }

  /** A file's text, to tell whether it concerns us. Empty if it cannot be read, or is too large. */
  peek(file: string): string {
    try {
      const path = this.absolute(file);
      return statSync(path).size > MAX_FILE_BYTES ? '' : decodeText(this.#unsaved.get(file) ?? readFileSync(path));
    } catch {
      return '';
    }
  }

  /** A JSON or YAML file. Undefined, with a finding, if it cannot be read or holds nothing. */
  document(file: string, wantedAt?: Located): Located | undefined {
    const source = this.text(file, wantedAt);
    return source && this.parse(source);
  }

  /** In `lenient` JSON, as in Azure, the last of two equal keys counts. */
  parse(written: SourceText, syntax: Syntax = syntaxOf(written.file)): Located | undefined {
    const [source, parsed] = syntax === 'yaml' ? [written, parseYaml(written.text)] : parseAsAzure(written);
    const { value, offsets, blanks = [], aliased = 0 } = parsed;
    const repeats = parsed.faults.filter(({ code }) => syntax === 'lenient' && code === 'duplicate-key');
    const faults = parsed.faults.filter((fault) => !repeats.includes(fault));
    for (const { offset, message, remedy } of repeats)
      this.#diagnostics.warn(source.positionAt(offset), 'repeated-key', `${message} The last counts.`, remedy);
    this.budget.spend(aliased, () => `the aliases of ${source.file}`, startOf(source.file).position);
    this.#valueless.set(
      source.file,
      blanks.map((offset) => source.positionAt(offset)),
    );
    for (const { offset, code, message, remedy } of faults) {
      this.#diagnostics.error(new Located(undefined, () => source.positionAt(offset)), code, message, remedy);
    }
    if (faults.length > 0) return undefined;
    if (value !== undefined && value !== null) return source.locate(value, offsets);
    // Commenting everything out may be deliberate, whereas a blank file may be a save that failed.
    const report = /^\s*(#|\/[/*])/m.test(source.text) ? 'warn' : 'error';
    const remedy = 'Restore its content, delete it, or write [] to declare nothing.';
    return this.#diagnostics[report](startOf(source.file), 'empty-file', 'The file declares nothing.', remedy);
  }

  /** For a key that tools leave blank where they have nothing to say, so that only the live object can tell a slip. */
  noteBlank(at: Located, path: readonly string[], name: string): void {
    const isEmpty = at.value === '' || (isJsonArray(at.value) && at.value.length === 0);
    if (at.value === null || (isEmpty && LIMITS.test(path.at(-1) ?? '')))
      this.blanks.push({ position: at.position, path, name });
  }

  /** Whether a key was left with no value, as against one that says `null`. */
  isBlank({ position: { file, line, column } }: Located): boolean {
    return this.#valueless.get(file)?.some((blank) => blank.line === line && blank.column === column) ?? false;
  }

  #walk(folder: string, wantedAt: Located, around: readonly string[]): string[] {
    const found = this.#attempt(folder, wantedAt, (path) => ({
      real: realpathSync(path),
      entries: readdirSync(path, { withFileTypes: true }),
    }));
    if (found === undefined || around.includes(found.real)) return [];
    const visible = found.entries.filter(({ name }) => !name.startsWith('.'));
    for (const { name } of found.entries)
      if (name.startsWith('.')) this.#hidden.add(folder === '.' ? name : `${folder}/${name}`);
    if (visible.length === 0 && isUnfetchedSubmodule(found.real)) {
      const message = `${folder} is a git submodule that has not been fetched, so it only looks empty.`;
      this.#diagnostics.error(wantedAt, 'empty-submodule', message, 'Run `git submodule update --init --recursive`.');
    }
    return visible
      .sort((a, b) => compareText(a.name, b.name))
      .flatMap((entry) => {
        const file = folder === '.' ? entry.name : `${folder}/${entry.name}`;
        const target = entry.isSymbolicLink() ? this.#attempt(file, startOf(file), (path) => statSync(path)) : entry;
        if (target === undefined) return [];
        if (!target.isDirectory()) this.seen.add(this.absolute(file));
        return target.isDirectory() ? this.#walk(file, startOf(file), [...around, found.real]) : [file];
      });
  }

  #attempt<T>(file: string, wantedAt: Located, read: (path: string) => T): T | undefined {
    try {
      return read(resolve(this.directory, file));
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const cause = CAUSES.get(code) ?? message;
      const remedy = 'Check the path and its permissions.';
      return this.#diagnostics.error(wantedAt, 'unreadable', `Cannot read ${file}: ${cause}.`, remedy);
    }
  }
}

const CAUSES = new Map<string | undefined, string>([
  ['ENOENT', 'it does not exist'],
  ['EACCES', 'permission is denied'],
  ['ENOTDIR', 'it is not a folder'],
]);

type Syntax = 'json' | 'lenient' | 'yaml';

/** A quote that is missing looks like a text of several lines, and is best reported where it is. */
function parseAsAzure(source: SourceText): [SourceText, Parsed] {
  const isBroken = ({ faults }: Parsed): boolean => faults.some(({ code }) => code === 'syntax');
  const parsed = parseJson(source.text);
  if (!isBroken(parsed)) return [source, parsed];
  const joined = new SourceText(source.file, withTextsOnOneLine(source.text));
  const again = parseJson(joined.text);
  return isBroken(again) ? [source, parsed] : [joined, again];
}

function syntaxOf(file: string): Syntax {
  return extensionOf(file).startsWith('.json') ? 'json' : 'yaml';
}
