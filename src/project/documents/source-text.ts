import type { Code } from '../../model/codes.js';
import { LazyPosition, type Position } from '../../model/diagnostics.js';
import { Located, type Path } from './located.js';

/** Where a value starts (for a member, where its key does), and its parts by index or lower-case key. */
export interface OffsetTree {
  readonly offset: number;
  readonly parts?: Map<string | number, OffsetTree>;
}

/** Something that stops a file from being read. */
export interface SyntaxFault {
  readonly offset: number;
  readonly code: Code;
  readonly message: string;
  readonly remedy: string;
}

/** The value is of no use if there are faults. It is undefined for a file that holds only comments. */
export interface Parsed {
  readonly value: unknown;
  readonly faults: readonly SyntaxFault[];
  /** The offsets of the keys that have no value. */
  readonly blanks?: readonly number[];
  /** How many values its aliases stand for. */
  readonly aliased?: number;
  /** They may be worked out only when asked for. */
  readonly offsets: () => OffsetTree;
}

/** Ends parsing at once, where going on would be slow or pointless. */
export class Abandoned extends Error {
  readonly fault: SyntaxFault;

  constructor(fault: SyntaxFault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** What `parse` gives, or the fault for which it gave up. */
export function unlessAbandoned(parse: () => Parsed): Parsed {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    return { value: undefined, faults: [error.fault], offsets: () => ({ offset: 0 }) };
  }
}

export function tooDeep(offset: number): Abandoned {
  const message = `The file is nested more than ${MAX_DEPTH} levels deep.`;
  return new Abandoned({ offset, code: 'too-deep', message, remedy: 'Flatten it.' });
}

export function duplicateKey(offset: number, key: string): SyntaxFault {
  return { offset, code: 'duplicate-key', message: `The key "${key}" is given twice.`, remedy: 'Keep one of them.' };
}

/** A file's text, with line feeds for line ends. */
export class SourceText {
  readonly file: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = text.includes('\r') ? text.replace(/\r+\n|\r/g, '\n') : text;
  }

  positionAt(offset: number): Position {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    const starts = this.#lineStarts;
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file: this.file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** What was parsed from this text, with the places of its parts. */
  locate<T>(value: T, offsets: Parsed['offsets']): Located<T> {
    return new Located(value, (path) => new LazyPosition(() => this.#positionOf(offsets(), path), this.file));
  }

  #positionOf(root: OffsetTree, path: Path): Position {
    let offsets = root;
    for (const step of path) {
      const part = offsets.parts?.get(typeof step === 'string' ? step.toLowerCase() : step);
      if (part === undefined) break;
      offsets = part;
    }
    return this.positionAt(offsets.offset);
  }
}

// Far above any real policy file: the largest known is 0.6 MB and the deepest has 23 levels.
export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_DEPTH = 128;
/** How many values the aliases of one YAML file may stand for, in all. */
export const MAX_ALIASED_VALUES = 1_000_000;
