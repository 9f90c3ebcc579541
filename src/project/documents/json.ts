import { printParseErrorCode, visit } from 'jsonc-parser';
import { MAX_DEPTH } from './limits.js';
import { duplicateKey, type Parsed, type Spot, type SyntaxFault, tooDeep } from './source-text.js';

/** JSON, with comments and trailing commas allowed. Plain JSON is parsed natively, and again only for positions. */
export function parseJson(text: string): Parsed {
  const value = parsePlain(text);
  if (value === undefined) return new JsonReader(text).read();
  let spot: Spot | undefined;
  return { value, faults: [], spot: () => (spot ??= new JsonReader(text).read().spot()) };
}

/** Undefined unless `JSON.parse` loses nothing. It hides duplicate keys, which leave fewer keys than colons. */
function parsePlain(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return countKeys(value, 1) === countColons(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** NaN for a value that is too deep or holds a number that may have been rounded. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value === 'number') return isExact(value) ? 0 : Number.NaN;
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > MAX_DEPTH) return Number.NaN;
  const parts = Object.values(value);
  let count = Array.isArray(value) ? 0 : parts.length;
  for (const part of parts) count += countKeys(part, depth + 1);
  return count;
}

function countColons(text: string): number {
  let count = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (character === '\\') index++;
    else if (character === ':' && !quoted) count++;
  }
  return count;
}

function isExact(value: number): boolean {
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

interface Container {
  readonly parts: Map<string | number, Spot>;
  readonly value: unknown[] | object;
}

class JsonReader {
  readonly #text: string;
  readonly #faults: SyntaxFault[] = [];
  readonly #open: Container[] = [];
  #key = { name: '', offset: 0 };
  #root: { value: unknown; spot: Spot } = { value: undefined, spot: { offset: 0 } };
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
        onError: (code, offset) => this.#fail(printParseErrorCode(code), offset),
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    );
    const { value, spot } = this.#root;
    return { value, faults: this.#faults, spot: () => spot };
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

  #add(value: unknown, spot: Spot): void {
    const container = this.#open.at(-1);
    if (container === undefined) {
      this.#root = { value, spot };
    } else if (Array.isArray(container.value)) {
      container.parts.set(container.value.push(value) - 1, spot);
    } else {
      const { name, offset } = this.#key;
      if (Object.hasOwn(container.value, name) && !this.#broken) this.#faults.push(duplicateKey(offset, name));
      // Plain assignment would take `__proto__` for the prototype.
      Object.defineProperty(container.value, name, { value, enumerable: true, writable: true, configurable: true });
      container.parts.set(name.toLowerCase(), { ...spot, offset });
    }
  }

  /** Only the first syntax error is reported: the rest follow from it. */
  #fail(code: string, offset: number): void {
    if (this.#broken) return;
    this.#broken = true;
    const cause = code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();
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
