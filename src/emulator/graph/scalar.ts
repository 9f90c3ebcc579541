// The tokens and scalar expressions of Resource Graph's queries.

import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { Refusal } from '../errors.js';
import { Tokens } from '../tokens.js';

export type Row = JsonObject;

export interface Scalar {
  /** The column name that it gets when none is given. */
  readonly name?: string;
  readonly constant?: true;
  /** Set when it reads no column but `type`. */
  readonly byType?: boolean;
  /** For a condition: false if no row of this type can meet it. */
  readonly admits?: (type: string) => boolean;
  readonly of: (row: Row) => Json;
}

type Test = (left: Json, right: Json) => boolean;

const TOKEN =
  /\s*(?:\/\/.*|('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d+(?:\.\d+)?|mv-expand|project-away|!?in~|!?[A-Za-z_]\w*|[=!<>]=|[=!]~|[|(),.[\]=<>])|$)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

const lower = (value: Json): string => textOf(value).toLowerCase();

const numeric = (test: (a: number, b: number) => boolean): Test => {
  return (a, b) => typeof a === 'number' && typeof b === 'number' && test(a, b);
};
const POSITIVE_TESTS: readonly (readonly [string, string, Test])[] = [
  ['==', '!=', (a, b) => textOf(a) === textOf(b)],
  ['=~', '!~', (a, b) => lower(a) === lower(b)],
  ['startswith', '!startswith', (a, b) => lower(a).startsWith(lower(b))],
  ['endswith', '!endswith', (a, b) => lower(a).endsWith(lower(b))],
  ['contains', '!contains', (a, b) => lower(a).includes(lower(b))],
  ['has', '!has', (a, b) => hasTerm(lower(a), lower(b))],
];
const TESTS = new Map<string, Test>([
  ...POSITIVE_TESTS.flatMap(([name, negated, test]): [string, Test][] => [
    [name, test],
    [negated, (a, b) => !test(a, b)],
  ]),
  ['<', numeric((a, b) => a < b)],
  ['<=', numeric((a, b) => a <= b)],
  ['>', numeric((a, b) => a > b)],
  ['>=', numeric((a, b) => a >= b)],
]);

/** Those that take more than one argument. */
const VARIADIC_FUNCTIONS = new Map<string, (values: readonly Json[]) => Json>([
  ['strcat', (values) => values.map(textOf).join('')],
  ['replace_string', ([text = '', old = '', next = '']) => textOf(text).split(textOf(old)).join(textOf(next))],
]);

const FUNCTIONS = new Map<string, (value: Json) => Json>([
  ['not', (value) => value !== true],
  ['tostring', textOf],
  ['tolower', lower],
  ['toupper', (value) => textOf(value).toUpperCase()],
  ['array_length', (value) => (isJsonArray(value) ? value.length : null)],
  ['strlen', (value) => textOf(value).length],
  ['isempty', (value) => textOf(value) === ''],
  ['isnotempty', (value) => textOf(value) !== ''],
  ['isnull', (value) => value === null],
  ['isnotnull', (value) => value !== null],
]);

/** Resource Graph puts the telling code in `details` (microsoft/ARI#199). */
export function badQuery(message: string, code = 'InvalidQuery'): never {
  const summary = 'Please provide below info when asking for support: see details.';
  throw new Refusal(400, 'BadRequest', summary, { members: { details: [{ code, message }] } });
}

/** The text of a string literal, or undefined for any other token. */
function stringIn(token: string): string | undefined {
  if (!/^['"]/.test(token)) return undefined;
  return token.slice(1, -1).replace(/\\(u[0-9a-fA-F]{4}|.)/g, (_match, escaped: string) => {
    return escaped.length > 1
      ? String.fromCharCode(Number.parseInt(escaped.slice(1), 16))
      : (ESCAPES[escaped] ?? escaped);
  });
}

export function tokensOf(query: string): Tokens {
  return new Tokens(query, TOKEN, badQuery);
}

export function textOf(value: Json): string {
  if (value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

export function admitsType(condition: Scalar, type: string): boolean {
  return condition.byType ? condition.of({ type }) === true : (condition.admits?.(type) ?? true);
}

/** Reads one expression over rows that have these columns. */
export function parseScalar(tokens: Tokens, columns: readonly string[]): Scalar {
  return parseJoined(tokens, 'or', () => parseJoined(tokens, 'and', () => parseComparison(tokens, columns)));
}

/** `has` finds whole terms, which end at any character that is no letter or digit. */
function hasTerm(text: string, term: string): boolean {
  const joins = (a = '', b = ''): boolean => /^[\p{L}\p{N}]{2}$/u.test(a + b);
  for (let at = text.indexOf(term); at >= 0 && at < text.length; at = text.indexOf(term, at + 1)) {
    if (!joins(text[at - 1], term[0]) && !joins(term.at(-1), text[at + term.length])) return true;
  }
  return term === '';
}

/** Unlike nearly everything else in Azure, keys here are matched with their case. */
function memberOf(value: Json, key: Json): Json {
  if (isJsonArray(value)) return (typeof key === 'number' ? value.at(key) : undefined) ?? null;
  return isJsonObject(value) && typeof key === 'string' && Object.hasOwn(value, key) ? (value[key] ?? null) : null;
}

function constant(value: Json): Scalar {
  return { constant: true, byType: true, of: () => value };
}

function parseAtom(tokens: Tokens, columns: readonly string[]): Scalar {
  const token = tokens.next();
  const text = stringIn(token);
  if (text !== undefined) return constant(text);
  if (/^(-?\d|true$|false$)/.test(token)) return constant(/\d/.test(token) ? Number(token) : token === 'true');
  const variadic = VARIADIC_FUNCTIONS.get(token);
  if (variadic && tokens.accept('(')) {
    const parts = tokens.list(() => parseScalar(tokens, columns));
    tokens.expect(')');
    return { of: (row) => variadic(parts.map((part) => part.of(row))) };
  }
  if (token === '(' || tokens.accept('(')) {
    const apply = token === '(' ? undefined : (FUNCTIONS.get(token) ?? badQuery(`Unknown function '${token}'.`));
    const inner = parseScalar(tokens, columns);
    tokens.expect(')');
    return apply ? { name: inner.name, byType: inner.byType, of: (row) => apply(inner.of(row)) } : inner;
  }
  const name = token === '[' ? stringIn(tokens.next()) : token;
  if (token === '[') tokens.expect(']');
  if (name === undefined || !columns.includes(name)) badQuery(`Failed to resolve scalar expression named '${name}'.`);
  return { name, byType: name === 'type', of: (row) => memberOf(row, name) };
}

function parsePath(tokens: Tokens, columns: readonly string[]): Scalar {
  let path = parseAtom(tokens, columns);
  while (tokens.peek() === '.' || tokens.peek() === '[') {
    const dotted = tokens.next() === '.';
    const key = dotted ? constant(tokens.name()) : parseScalar(tokens, columns);
    if (!dotted) tokens.expect(']');
    const target = path;
    path = { name: `${target.name}_${textOf(key.of({}))}`, of: (row) => memberOf(target.of(row), key.of(row)) };
  }
  return path;
}

function parseMembership(tokens: Tokens, columns: readonly string[], left: Scalar): Scalar {
  const operator = tokens.next();
  const fold = operator.endsWith('~') ? lower : textOf;
  tokens.expect('(');
  const items = tokens.list(() => parseAtom(tokens, columns));
  tokens.expect(')');
  if (!items.every((item) => item.constant)) badQuery(`The list of '${operator}' must hold literals.`);
  const listed = new Set(items.map((item) => fold(item.of({}))));
  return { byType: left.byType, of: (row) => listed.has(fold(left.of(row))) !== operator.startsWith('!') };
}

function parseComparison(tokens: Tokens, columns: readonly string[]): Scalar {
  const left = parsePath(tokens, columns);
  if (/^!?in~?$/.test(tokens.peek() ?? '')) return parseMembership(tokens, columns, left);
  const test = TESTS.get(tokens.peek() ?? '');
  if (test === undefined) return left;
  tokens.next();
  const right = parsePath(tokens, columns);
  return { byType: left.byType && right.byType, of: (row) => test(left.of(row), right.of(row)) };
}

function parseJoined(tokens: Tokens, word: 'and' | 'or', parsePart: () => Scalar): Scalar {
  const parts = tokens.list(parsePart, word);
  const method = word === 'and' ? 'every' : 'some';
  if (parts.length === 1 && parts[0]) return parts[0];
  return {
    admits: (type) => parts[method]((part) => admitsType(part, type)),
    of: (row) => parts[method]((part) => part.of(row) === true),
  };
}
