// Files as PowerShell reads them: its JSON is looser than JSONC, and the keys of most files are matched with their case.
import type { z } from 'zod';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { undeclared } from '../../model/diagnostics.js';
import { isJsonObject, sameText } from '../../model/json.js';
import { nearest } from '../../model/nearest.js';
import type { Files } from '../documents/files.js';
import { parseJson } from '../documents/json.js';
import { Located, startOf } from '../documents/located.js';
import { type Parsed, SourceText } from '../documents/source-text.js';
import { conform, isRemark } from '../shapes/conform.js';

/** A comment, a text in either kind of quotes, a key without quotes, or white space that JSON does not know. */
const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|(?<![\w$])[\w$]+(?=\s*:)|[^\S\n\t ]/g;
/** Keys that EPAC's exports hold. */
const EXPORTED = /^(displayName|description|friendlyNameToDocumentIfGuid|status|expiresInDays)$/i;

export class EpacDocuments {
  readonly files: Files;
  readonly diagnostics: Diagnostics;
  constructor(files: Files, diagnostics: Diagnostics) {
    this.files = files;
    this.diagnostics = diagnostics;
  }

  /** A file that holds one JSON object. */
  object(file: string, wantedAt?: Located): Located | undefined {
    const source = this.files.text(file, wantedAt);
    if (source === undefined) return undefined;
    const { value, faults, offsets, positions } = parseLoosely(source);
    const before = this.diagnostics.errorCount;
    for (const { offset, code, message, remedy } of faults) {
      const at = new Located(undefined, () => positions.positionAt(offset));
      if (code === 'duplicate-key') this.diagnostics.warn(at, code, `${message} The last one counts.`, remedy);
      else this.diagnostics.error(at, code, message, remedy);
    }
    if (this.diagnostics.errorCount > before) return undefined;
    if (isJsonObject(value)) return positions.locate(value, offsets);
    const remedy = file.startsWith('policyExemptions/')
      ? 'Write { "exemptions": [ … ] }.'
      : 'Restore its content, or delete it.';
    return this.diagnostics.error(startOf(file), 'invalid-value', 'The file does not hold one JSON object.', remedy);
  }

  /**
   * Checks an object against a shape. As in EPAC, a key that is not spelt exactly is left out, and so is a blank option.
   * `vital` names the keys without which a live assignment could look unwanted.
   */
  exactly<Shape extends z.ZodObject>(
    entry: Located,
    shape: Shape,
    vital: readonly string[] = [],
  ): Located<z.infer<Shape>> | undefined {
    const known = Object.keys(shape.shape);
    const fields = entry.fields().filter(([key, field]) => {
      if (!known.includes(key)) return this.#ignore(key, field, known, vital);
      this.files.noteBlank(field, [key], entry.at('name').text);
      return !isBlank(field.value) || !shape.shape[key].safeParse(undefined).success;
    });
    return conform(isJsonObject(entry.value) ? entry.withFields(fields) : entry, shape, 'azure', this.diagnostics);
  }

  /** Doubts each key that is a near miss for one of those that are read. Others are dropped in silence, as by EPAC. */
  checkSpelling(entry: Located, known: readonly string[]): void {
    for (const [key, field] of entry.fields()) {
      const meant = nearest(key, known);
      if (meant !== undefined && !entry.has(meant)) this.#ignore(key, field, known, []);
    }
  }

  #ignore(key: string, field: Located, known: readonly string[], vital: readonly string[]): false {
    const meant = nearest(key, known);
    if ((isRemark(key) || EXPORTED.test(key)) && !sameText(meant, key)) return false;
    const message = `"${key}" is not a known key here, so it is ignored, as EPAC ignores it.`;
    const remedy = meant ? `Did you mean "${meant}"? Letter case matters.` : 'Remove it.';
    this.diagnostics.warn(field, 'unknown-key', message, remedy);
    if (vital.includes(meant ?? ''))
      this.diagnostics.warn(field, 'unknown-key', message, remedy, undeclared('assignment'));
    return false;
  }
}

function isBlank(value: unknown): boolean {
  return value === '' || (Array.isArray(value) && value.length === 0);
}

/** The value of JSON text in a cell of a table. Undefined if it is not JSON. */
export function jsonInCell(text: string): unknown {
  const { value, faults } = parseLoosely(new SourceText('', text));
  return faults.every(({ code }) => code === 'duplicate-key') ? value : undefined;
}

function parseLoosely({ file, text }: SourceText): Parsed & { readonly positions: SourceText } {
  const positions = new SourceText(file, text.replace(TOKEN, standardToken));
  return { ...parseJson(positions.text), positions };
}

function standardToken(token: string): string {
  if (token.startsWith('/')) return token;
  if (!/^["']/.test(token)) return token.trim() === '' ? ' ' : `"${token}"`;
  const inner = token.slice(1, -1).replace(/\\.|["\t\n]/g, (part) => {
    if (part.length === 1) return JSON.stringify(part).slice(1, -1);
    return part === "\\'" ? "'" : part;
  });
  // Line breaks that were inside the text follow it, so that later lines keep their numbers.
  return `"${inner}"${token.includes('\n') ? token.replace(/[^\n]/g, '') : ''}`;
}
