import { type ParseError, parse as parseJsonc } from 'jsonc-parser';
import { isJsonArray, type Json } from '../../model/json.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import type { Arguments, FunctionTable } from './arguments.js';
import { asArray, asInteger, asText, checkLength, MANY, toText } from './arguments.js';

export const STRING_FUNCTIONS: FunctionTable = {
  base64: [1, 1, ([text]) => toBase64(asText(text))],
  base64ToJson: [1, 1, ([text]) => parseJson(fromBase64(asText(text)))],
  base64ToString: [1, 1, ([text]) => fromBase64(asText(text))],
  dataUri: [1, 1, ([value]) => `data:text/plain;charset=utf-8;base64,${toBase64(toText(value))}`],
  dataUriToString: [1, 1, ([uri]) => fromDataUri(asText(uri))],
  endsWith: [2, 2, ([text, end]) => asText(text).toLowerCase().endsWith(asText(end).toLowerCase())],
  format: [1, MANY, ([pattern, ...values]) => format(asText(pattern), values)],
  join: [2, 2, ([items, separator]) => joinText(asArray(items), asText(separator))],
  json: [1, 1, ([text]) => parseJson(asText(text))],
  padLeft: [2, 3, padLeft],
  replace: [3, 3, ([text, old, fresh]) => replace(asText(text), asText(old), asText(fresh))],
  split: [2, 2, ([text, by]) => split(asText(text), isJsonArray(by) ? by.map(asText) : [asText(by)])],
  startsWith: [2, 2, ([text, start]) => asText(text).toLowerCase().startsWith(asText(start).toLowerCase())],
  string: [1, 1, ([value]) => toText(value)],
  substring: [1, 3, substring],
  toLower: [1, 1, ([text]) => recased(asText(text), 'toLowerCase')],
  toUpper: [1, 1, ([text]) => recased(asText(text), 'toUpperCase')],
  trim: [1, 1, ([text]) => asText(text).trim()],
  uri: [2, 2, ([base, relative]) => joinUri(asText(base), asText(relative))],
  uriComponent: [1, 1, ([text]) => encodeURIComponent(asText(text)).replace(/[!'()*]/g, percentEncoded)],
  uriComponentToString: [1, 1, ([text]) => percentDecoded(asText(text))],
};

export function joinText(items: readonly Json[], separator: string): string {
  const texts = items.map(toText);
  checkLength(texts.reduce((length, text) => length + text.length + separator.length, 0));
  return texts.join(separator);
}

function toBase64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function fromBase64(text: string): string {
  const compact = text.replace(/\s/g, '');
  if (compact.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(compact)) {
    throw new ExpressionError('the text is not base64');
  }
  return Buffer.from(compact, 'base64').toString();
}

/** .NET maps one character to one, so `ß` does not become `SS`. */
function recased(text: string, method: 'toLowerCase' | 'toUpperCase'): string {
  const whole = text[method]();
  if (whole.length === text.length) return whole;
  return Array.from(text, (each) => (each[method]().length === each.length ? each[method]() : each)).join('');
}

function fromDataUri(uri: string): string {
  const [, head, body] = /^data:([^,]*),(.*)$/is.exec(uri) ?? [];
  if (head === undefined || body === undefined) throw new ExpressionError('the text is not a data URI');
  return /;base64$/i.test(head) ? fromBase64(body) : percentDecoded(body);
}

function percentEncoded(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
}

function percentDecoded(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

function joinUri(base: string, relative: string): string {
  if (!URL.canParse(relative, base)) throw new ExpressionError('the base is not an absolute URI');
  return new URL(relative, base).href;
}

/** Azure's reader also takes single quotes, comments and trailing commas. */
function parseJson(text: string): Json {
  // A quote that is never closed takes the rest, or each later one would search it again.
  const quoted = text.replace(/"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|["'].*/gs, (whole, inner?: string) =>
    inner === undefined ? whole : `"${inner.replace(/\\.|"/gs, (part) => REQUOTED.get(part) ?? part)}"`,
  );
  const errors: ParseError[] = [];
  const value: Json = parseJsonc(quoted, errors, { allowTrailingComma: true });
  if (errors.length > 0) throw new ExpressionError('the text is not JSON');
  return value;
}

const REQUOTED = new Map([
  ['"', '\\"'],
  ["\\'", "'"],
]);

function padLeft([value, width, filler = ' ']: Arguments): string {
  if (asText(filler).length !== 1) throw new ExpressionError('the padding must be one character');
  checkLength(asInteger(width));
  return (typeof value === 'number' ? String(value) : asText(value)).padStart(asInteger(width), asText(filler));
}

function replace(text: string, old: string, fresh: string): string {
  if (old === '') throw new ExpressionError('the text to replace is empty');
  const pieces = text.split(old);
  checkLength(text.length + (pieces.length - 1) * (fresh.length - old.length));
  return pieces.join(fresh);
}

function split(text: string, delimiters: readonly string[]): string[] {
  const used = delimiters.filter((delimiter) => delimiter !== '');
  const [only] = used;
  if (only === undefined) return [text];
  if (used.length === 1) return text.split(only);
  return text.split(new RegExp(used.map((delimiter) => delimiter.replace(/\W/g, '\\$&')).join('|')));
}

function substring([value, from = 0, count]: Arguments): string {
  const [text, start] = [asText(value), asInteger(from)];
  const length = count === undefined ? text.length - start : asInteger(count);
  if (start < 0 || length < 0 || start + length > text.length) {
    throw new ExpressionError(`index ${start} and length ${length} lie outside a string of length ${text.length}`);
  }
  return text.slice(start, start + length);
}

/** .NET composite formatting: `{index[,width][:specifier]}`, with doubled braces for literal ones. */
function format(pattern: string, values: Arguments): string {
  let length = 0;
  const item = /\{\{|\}\}|\{(\d+) *(?:, *(-?\d+) *)?(?::([^{}]*))?\}|[{}]/g;
  return pattern.replace(item, (whole, index?: string, width = '0', specifier = '') => {
    if (whole === '{{' || whole === '}}') return whole.charAt(0);
    if (index === undefined) throw new ExpressionError('a brace in the pattern has no partner');
    const value = values[Number(index)];
    if (value === undefined) throw new ExpressionError(`there is no value for {${index}}`);
    const text = typeof value === 'number' && specifier ? formatNumber(value, specifier) : toText(value);
    length += Math.max(text.length, Math.abs(Number(width)));
    checkLength(length);
    return Number(width) < 0 ? text.padEnd(-Number(width)) : text.padStart(Number(width));
  });
}

function formatNumber(value: number, specifier: string): string {
  const [, letter = '', count] = /^([a-z])(\d{1,2})?$/i.exec(specifier) ?? [];
  const decimals = Math.min(20, Number(count ?? 2));
  const fixed = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const padded = (width: number) => (value < 0 ? '-' : '') + String(Math.abs(Math.round(value))).padStart(width, '0');
  switch (letter.toUpperCase()) {
    case 'D':
      return padded(Number(count ?? 0));
    case 'F':
      return value.toFixed(decimals);
    case 'N':
      return value.toLocaleString('en-US', fixed);
    case 'P':
      return `${(value * 100).toLocaleString('en-US', fixed)} %`;
    case 'X': {
      const hex = BigInt.asUintN(64, BigInt(asInteger(value))).toString(16);
      return (letter === 'X' ? hex.toUpperCase() : hex).padStart(Number(count ?? 0), '0');
    }
    default:
      if (/^0+$/.test(specifier)) return padded(specifier.length);
      throw new UnknownValue(`The number format "${specifier}" is not supported.`);
  }
}
