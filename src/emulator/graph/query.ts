// Resource Graph's queries: a table, and the tabular operators that follow it between pipes.

import { compareText, groupBy, uniqueBy } from '../../model/collections.js';
import { isJsonArray, isJsonObject, type Json } from '../../model/json.js';
import type { Tokens } from '../tokens.js';
import { admitsType, badQuery, parseScalar, type Row, type Scalar, textOf, tokensOf } from './scalar.js';

/** What stands between two pipes of a query. */
interface TabularOperator {
  readonly columns: readonly string[];
  readonly run: (rows: readonly Row[]) => readonly Row[];
  /** Only a filter has this. It is false if no row of the type can pass. */
  readonly admits?: (type: string) => boolean;
}

type OperatorParser = (tokens: Tokens, columns: readonly string[]) => TabularOperator;

export interface Query extends Required<TabularOperator> {
  /** In lower case. */
  readonly table: string;
  /** Whether it has `take` or `limit`, which rule paging out. */
  readonly limited: boolean;
}

const AGGREGATES = new Map<string, (values: readonly Json[]) => Json>([
  ['count', (values) => values.length],
  ['countif', (values) => values.filter((value) => value === true).length],
  ['dcount', (values) => new Set(values.map(textOf)).size],
  ['make_set', (values) => uniqueBy(values, textOf)],
  ['sum', (values) => values.reduce((total: number, value) => total + Number(value), 0)],
  ['min', (values) => values.toSorted(compare)[0] ?? null],
  ['max', (values) => values.toSorted(compare).at(-1) ?? null],
]);

const summarize: OperatorParser = (tokens, columns) => {
  const aggregates = tokens.peek() === 'by' ? [] : tokens.list(() => parseAggregate(tokens, columns));
  return grouping(tokens.accept('by') ? computing(false)(tokens, columns) : { columns: [], run: () => [] }, aggregates);
};

const distinct: OperatorParser = (tokens, columns) => grouping(computing(false)(tokens, columns), []);

/** Resource Graph's default for `mv-expand`, and its most (docs: query-language). */
const EXPANSION = { usual: 128, most: 2000 };

/** Without `asc`, Kusto sorts downwards. */
const order: OperatorParser = (tokens, columns) => {
  tokens.expect('by');
  const keys = tokens.list(() => {
    const key = parseScalar(tokens, columns);
    return { key, sign: !tokens.accept('desc') && tokens.accept('asc') ? 1 : -1 };
  });
  const run = (rows: readonly Row[]): Row[] =>
    rows
      .map((row) => ({ row, values: keys.map(({ key }) => key.of(row)) }))
      .sort((a, b) =>
        keys.reduce((found, { sign }, n) => found || sign * compare(a.values[n] ?? null, b.values[n] ?? null), 0),
      )
      .map(({ row }) => row);
  return { columns, run };
};

const expand: OperatorParser = (tokens, columns) => {
  const column = parseColumn(tokens, columns);
  const limit = tokens.accept('limit') ? parseCount(tokens) : EXPANSION.usual;
  if (limit > EXPANSION.most) badQuery(`The limit of mv-expand is at most ${EXPANSION.most}.`);
  const expanded = (row: Row): Row[] =>
    itemsOf(column.of(row))
      .slice(0, limit)
      .map((item) => ({ ...row, [column.name]: item }));
  return { columns: [...new Set([...columns, column.name])], run: (rows) => rows.flatMap(expanded) };
};

const take: OperatorParser = (tokens, columns) => {
  const count = parseCount(tokens);
  return { columns, run: (rows) => rows.slice(0, count) };
};

const where: OperatorParser = (tokens, columns) => {
  const condition = parseScalar(tokens, columns);
  const admits = (type: string): boolean => admitsType(condition, type);
  return { columns, admits, run: (rows) => rows.filter((row) => condition.of(row) === true) };
};

const projectAway: OperatorParser = (tokens, columns) => {
  const dropped = tokens.list(() => tokens.name());
  const kept = columns.filter((name) => !dropped.includes(name));
  return { columns: kept, run: (rows) => rows.map((row) => Object.fromEntries(kept.map((name) => [name, row[name]]))) };
};

const OPERATORS = new Map<string, OperatorParser>([
  ['where', where],
  ['project', computing(false)],
  ['extend', computing(true)],
  ['project-away', projectAway],
  ['summarize', summarize],
  ['distinct', distinct],
  ['order', order],
  ['sort', order],
  ['mv-expand', expand],
  ['take', take],
  ['limit', take],
  ['count', () => ({ columns: ['Count'], run: (rows) => [{ Count: rows.length }] })],
]);

/** The name before an equals sign, if there is one. */
function parseLabel(tokens: Tokens): string | undefined {
  if (tokens.peek(1) !== '=') return undefined;
  const label = tokens.name();
  tokens.expect('=');
  return label;
}

function parseColumn(tokens: Tokens, columns: readonly string[], position = 0): Scalar & { readonly name: string } {
  const given = parseLabel(tokens);
  const scalar = parseScalar(tokens, columns);
  return { ...scalar, name: given ?? scalar.name ?? `Column${position + 1}` };
}

function computing(keepsOthers: boolean): OperatorParser {
  return (tokens, columns) => {
    let position = 0;
    const added = tokens.list(() => parseColumn(tokens, columns, position++));
    const names = added.map(({ name }) => name);
    if (new Set(names).size < names.length) badQuery(`A column is named twice in '${names.join(', ')}'.`);
    const computed = (row: Row): Row => Object.fromEntries(added.map((column) => [column.name, column.of(row)]));
    return {
      columns: keepsOthers ? [...new Set([...columns, ...names])] : names,
      run: (rows) => rows.map((row) => (keepsOthers ? { ...row, ...computed(row) } : computed(row))),
    };
  };
}

function compare(a: Json, b: Json): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compareText(textOf(a), textOf(b));
}

/** Compiles a query over a table that has these columns. */
export function parseQuery(text: string, tableColumns: readonly string[]): Query {
  const tokens = tokensOf(text);
  const table = tokens.name().toLowerCase();
  const operators: TabularOperator[] = [];
  let columns = tableColumns;
  let limited = false;
  while (tokens.peek() !== undefined) {
    tokens.expect('|');
    const name = tokens.next();
    const operator = OPERATORS.get(name) ?? badQuery(`The emulator does not know the operator '${name}'.`);
    const each = operator(tokens, columns);
    operators.push(each);
    columns = each.columns;
    limited ||= operator === take;
  }
  const firstOther = operators.findIndex((each) => each.admits === undefined);
  const filters = firstOther < 0 ? operators : operators.slice(0, firstOther);
  const admits = (type: string): boolean => filters.every((each) => each.admits?.(type));
  return { table, columns, limited, admits, run: (rows) => operators.reduce((result, each) => each.run(result), rows) };
}

function parseAggregate(tokens: Tokens, columns: readonly string[]) {
  const given = parseLabel(tokens);
  const name = tokens.name();
  const aggregate = AGGREGATES.get(name) ?? badQuery(`The emulator does not know the aggregation '${name}'.`);
  tokens.expect('(');
  const argument = name === 'count' ? undefined : parseScalar(tokens, columns);
  tokens.expect(')');
  const of = (rows: readonly Row[]): Json => aggregate(rows.map((row) => argument?.of(row) ?? null));
  return { name: given ?? `${name}_${argument?.name ?? ''}`, of };
}

function grouping(keys: TabularOperator, aggregates: readonly ReturnType<typeof parseAggregate>[]): TabularOperator {
  const run = (rows: readonly Row[]): Row[] => {
    const keyed = keys.run(rows);
    if (keyed.some((row) => Object.values(row).some((value) => typeof value === 'object'))) {
      badQuery("A group key is of type 'dynamic'. Use an explicit cast, such as tostring().");
    }
    const groups = [...groupBy(rows.keys(), (index) => JSON.stringify(keyed[index])).values()];
    return (keys.columns.length === 0 ? [[...rows.keys()]] : groups).map((indexes) => {
      const members = indexes.map((index) => rows[index] ?? {});
      return {
        ...keyed[indexes[0] ?? 0],
        ...Object.fromEntries(aggregates.map(({ name, of }) => [name, of(members)])),
      };
    });
  };
  return { columns: [...keys.columns, ...aggregates.map(({ name }) => name)], run };
}

function parseCount(tokens: Tokens): number {
  const token = tokens.next();
  return /^\d+$/.test(token) ? Number(token) : badQuery(`Expected a number but found '${token}'.`);
}

function itemsOf(value: Json): readonly Json[] {
  if (isJsonObject(value)) return Object.entries(value).map((entry) => Object.fromEntries([entry]));
  return isJsonArray(value) ? value : [value];
}
