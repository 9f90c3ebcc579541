// The part of OData that queries over policy states use. Names and text values ignore case.

import { compareText, groupBy } from '../../model/collections.js';
import { getIgnoringCase, type Json, type JsonObject, keyIgnoringCase } from '../../model/json.js';
import { refuse } from '../errors.js';
import { Tokens } from '../tokens.js';

type Transformation = (rows: readonly JsonObject[]) => readonly JsonObject[];
type Test = (row: JsonObject) => boolean;

const TOKEN = /\s*(?:('(?:[^']|'')*'|\d[\w:.+-]*|\$?\w+|[(),/])|$)/y;
const ORDERINGS = new Map<string, (order: number) => boolean>([
  ['eq', (order) => order === 0],
  ['ne', (order) => order !== 0],
  ['gt', (order) => order > 0],
  ['ge', (order) => order >= 0],
  ['lt', (order) => order < 0],
  ['le', (order) => order <= 0],
]);

function compare(a: Json | undefined, b: Json | undefined): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  return compareText(String(a).toLowerCase(), String(b).toLowerCase());
}

/** One query option. It knows which columns the rows have when they reach it. */
export class ODataOption {
  readonly #tokens: Tokens;
  readonly #fail: (message: string) => never;
  columns: readonly string[];

  constructor(name: string, text: string, columns: readonly string[]) {
    this.#fail = (message) => refuse('InvalidQueryString', `The option '${name}' is invalid. ${message}`);
    this.#tokens = new Tokens(text, TOKEN, this.#fail);
    this.columns = columns;
  }

  read(part: 'filter' | 'select' | 'orderby' | 'apply'): Transformation {
    const step = this[part]();
    if (this.#tokens.peek() !== undefined) this.#fail(`Unexpected '${this.#tokens.peek()}'.`);
    return step;
  }

  filter(): Transformation {
    const test = this.#either();
    return (rows) => rows.filter(test);
  }

  select(): Transformation {
    const names = this.#tokens.list(() => this.#column());
    this.columns = names;
    return (rows) => rows.map((row) => Object.fromEntries(names.map((name) => [name, row[name]])));
  }

  orderby(): Transformation {
    const keys = this.#tokens.list(() => {
      const name = this.#column();
      return { name, sign: !this.#tokens.accept('asc') && this.#tokens.accept('desc') ? -1 : 1 };
    });
    return (rows) =>
      rows.toSorted((a, b) => keys.reduce((found, { name, sign }) => found || sign * compare(a[name], b[name]), 0));
  }

  apply(): Transformation {
    const steps = [this.#transformation()];
    while (this.#tokens.accept('/')) steps.push(this.#transformation());
    return (rows) => steps.reduce((result, step) => step(result), rows);
  }

  #transformation(): Transformation {
    if (this.#tokens.accept('filter')) return this.#bracketed(() => this.filter());
    if (this.#tokens.peek() === 'aggregate') return this.#grouping([], this.#counter());
    this.#tokens.expect('groupby');
    return this.#bracketed(() => {
      const names = this.#bracketed(() => this.#tokens.list(() => this.#column()));
      return this.#grouping(names, this.#tokens.accept(',') ? this.#counter() : undefined);
    });
  }

  /** The name that `aggregate($count as NAME)` gives. */
  #counter(): string {
    this.#tokens.expect('aggregate');
    return this.#bracketed(() => {
      this.#tokens.expect('$count');
      this.#tokens.expect('as');
      return this.#tokens.name();
    });
  }

  #grouping(names: readonly string[], counter: string | undefined): Transformation {
    this.columns = counter ? [...names, counter] : names;
    return (rows) => {
      const groups = [...groupBy(rows, (row) => JSON.stringify(names.map((name) => row[name]))).values()];
      return (names.length === 0 ? [rows] : groups).map((group) => ({
        ...Object.fromEntries(names.map((name) => [name, group[0]?.[name]])),
        ...(counter && { [counter]: group.length }),
      }));
    };
  }

  #either(): Test {
    const all = (): Test => {
      const parts = this.#tokens.list(() => this.#comparison(), 'and');
      return (row) => parts.every((part) => part(row));
    };
    const parts = this.#tokens.list(all, 'or');
    return (row) => parts.some((part) => part(row));
  }

  #comparison(): Test {
    if (this.#tokens.accept('not')) {
      const inner = this.#comparison();
      return (row) => !inner(row);
    }
    if (this.#tokens.peek() === '(') return this.#bracketed(() => this.#either());
    const name = this.#column();
    const holds = ORDERINGS.get(this.#tokens.next()) ?? this.#fail('Expected eq, ne, gt, ge, lt or le.');
    const token = this.#tokens.next();
    if (!/^('|\d|(true|false|null)$)/.test(token)) this.#fail(`Expected a value but found '${token}'.`);
    const text = token.startsWith("'") ? token.slice(1, -1).replaceAll("''", "'") : token;
    const value = /^\d+$/.test(token) ? Number(token) : text;
    return (row) => holds(compare(getIgnoringCase(row, name), value));
  }

  #column(): string {
    const name = this.#tokens.name();
    const known = keyIgnoringCase(Object.fromEntries(this.columns.map((column) => [column, true])), name);
    return known ?? this.#fail(`Could not find a property named '${name}'.`);
  }

  #bracketed<T>(read: () => T): T {
    this.#tokens.expect('(');
    const inner = read();
    this.#tokens.expect(')');
    return inner;
  }
}
