import { visit } from 'jsonc-parser';
import { causeOf } from '../../disk/lenient-json.js';
import { offsetsInStrictJson } from './json-offsets.js';
import type { OffsetTree, Parsed, SyntaxFault } from './source-text.js';
import { duplicateKey, MAX_DEPTH, tooDeep, unlessAbandoned } from './source-text.js';

/** JSON, with comments and trailing commas allowed. */
export function parseJson(text: string): Parsed {
  const value = faultlessValueOf(text);
  if (value === undefined) return unlessAbandoned(() => new JsonReader(text).read());
  const offsets = offsetsInStrictJson(text);
  return { value, faults: [], offsets: () => offsets };
}

/** Most files are strict JSON whose places nobody asks for, and `JSON.parse` reads those ten times as fast. */
function faultlessValueOf(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    // A key that is given twice is in the text more often than in the value.
    return keysIn(value, 0) === keysWritten(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Not a number if the value is too deep, or has a number that is not exact. */
function keysIn(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) return typeof value === 'number' && !isExact(value) ? Number.NaN : 0;
  if (depth >= MAX_DEPTH) return Number.NaN;
  const parts = Object.values(value);
  let count = Array.isArray(value) ? 0 : parts.length;
  for (const part of parts) if (typeof part !== 'string') count += keysIn(part, depth + 1);
  return count;
}

/** Outside its texts, strict JSON has one colon for each key. */
function keysWritten(json: string): number {
  return json.replace(ALL_BUT_COLONS, '').length;
}

const ALL_BUT_COLONS = /"[^"\\]*(?:\\.[^"\\]*)*"|[^":]+/gs;

const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|\/\*[\s\S]*?\*\//g;

/** Azure lets a text run over several lines. The line ends move behind it, so that later lines keep their numbers. */
export function withTextsOnOneLine(json: string): string {
  return json.replace(STRING_OR_COMMENT, (token) => {
    if (!token.startsWith('"')) return token;
    const isExpression = token.startsWith('"[') && token.endsWith(']"');
    const escaped = token.replace(/[\n\t]/g, (space) => (isExpression ? ' ' : JSON.stringify(space).slice(1, -1)));
    return escaped + token.replace(/[^\n]/g, '');
  });
}

/** What a file holds, for telling its sort. Undefined if it is not JSON. */
export function jsonValueOf(text: string): unknown {
  const { value, faults } = parseJson(withTextsOnOneLine(text.replace(/\r+\n/g, '\n')));
  return faults.some(({ code }) => code === 'syntax') ? undefined : value;
}

function isExact(value: number): boolean {
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

interface Container {
  readonly parts: Map<string | number, OffsetTree>;
  readonly value: unknown[] | object;
}

class JsonReader {
  readonly #text: string;
  readonly #faults: SyntaxFault[] = [];
  readonly #open: Container[] = [];
  #key = { name: '', offset: 0 };
  #root: { value: unknown; offsets: OffsetTree } = { value: undefined, offsets: { offset: 0 } };
  #broken = false;

  constructor(text: string) {
    this.#text = text;
  }

  read(): Parsed {
    const close = () => void this.#open.pop();
    visit(
      this.#text,
      {
        onObjectBegin: (offset) => this.#begin({}, offset),
        onArrayBegin: (offset) => this.#begin([], offset),
        onObjectEnd: close,
        onArrayEnd: close,
        onObjectProperty: (name, offset) => {
          this.#key = { name, offset };
        },
        onLiteralValue: (value, offset, length) => this.#literal(value, offset, length),
        onError: (code, offset) => this.#fail(causeOf(code), offset),
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    );
    const { value, offsets } = this.#root;
    return { value, faults: this.#faults, offsets: () => offsets };
  }

  #begin(value: Container['value'], offset: number): void {
    if (this.#open.length >= MAX_DEPTH) throw tooDeep(offset);
    const parts: Container['parts'] = new Map();
    this.#add(value, { offset, parts });
    this.#open.push({ parts, value });
  }

  #literal(value: unknown, offset: number, length: number): void {
    if (typeof value === 'number' && !isExact(value) && !this.#broken) {
      const message = `The number ${this.#text.slice(offset, offset + length)} is too large to be kept exactly.`;
      this.#faults.push({ offset, code: 'inexact-number', message, remedy: 'Put it in quotes.' });
    }
    this.#add(value, { offset });
  }

  #add(value: unknown, offsets: OffsetTree): void {
    const container = this.#open.at(-1);
    if (container === undefined) {
      this.#root = { value, offsets };
    } else if (Array.isArray(container.value)) {
      container.parts.set(container.value.push(value) - 1, offsets);
    } else {
      const { name, offset } = this.#key;
      if (Object.hasOwn(container.value, name) && !this.#broken) this.#faults.push(duplicateKey(offset, name));
      // Plain assignment would take `__proto__` for the prototype.
      if (name === '__proto__')
        Object.defineProperty(container.value, name, { value, enumerable: true, writable: true, configurable: true });
      else (container.value as Record<string, unknown>)[name] = value;
      container.parts.set(name.toLowerCase(), { offset, parts: offsets.parts });
    }
  }

  /** Only the first syntax error is reported: the rest follow from it. */
  #fail(cause: string, offset: number): void {
    if (this.#broken) return;
    this.#broken = true;
    const remedy = remedyFor(this.#text.slice(offset, offset + 7));
    this.#faults.push({ offset, code: 'syntax', message: `This is not valid JSON: ${cause}.`, remedy });
  }
}

function remedyFor(found: string): string {
  if (found === '') return 'The file ends early. Check that it was saved whole.';
  if (/^[“”‘’']/.test(found)) return 'Use straight double quotes.';
  if (/^[^\S\n\t ]/.test(found)) return 'Replace the non-breaking space here with a plain one.';
  if (found.startsWith('```')) return 'Remove the ``` lines, which are Markdown.';
  if (found === '<<<<<<<') return 'Resolve the merge conflict.';
  return 'Check the commas, quotes and brackets at and just before this place.';
}
