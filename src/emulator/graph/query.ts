import { isJsonArray, isJsonObject, type Json } from '../../model/json.js';
import type { Tokens } from '../tokens.js';
import { distinct, summarize } from './aggregation.js';
import { admitsType, parseScalar, type Row } from './scalar.js';
import { compare, computing, type Operator, parseColumn, type Stage } from './stage.js';
import { badQuery, tokensOf } from './tokens.js';

/** Resource Graph's default for `mv-expand`, and its most (docs: query-language). */
const EXPANSION = { usual: 128, most: 2000 };

export interface Query extends Required<Stage> {
  /** In lower case. */
  readonly table: string;
  /** Whether it has `take` or `limit`, which rule paging out. */
  readonly limited: boolean;
}

/** Without `asc`, Kusto sorts downwards. */
const order: Operator = (tokens, columns) => {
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

function parseCount(tokens: Tokens): number {
  const token = tokens.next();
  return /^\d+$/.test(token) ? Number(token) : badQuery(`Expected a number but found '${token}'.`);
}

function itemsOf(value: Json): readonly Json[] {
  if (isJsonObject(value)) return Object.entries(value).map((entry) => Object.fromEntries([entry]));
  return isJsonArray(value) ? value : [value];
}

const expand: Operator = (tokens, columns) => {
  const column = parseColumn(tokens, columns);
  const limit = tokens.accept('limit') ? parseCount(tokens) : EXPANSION.usual;
  if (limit > EXPANSION.most) badQuery(`The limit of mv-expand is at most ${EXPANSION.most}.`);
  const expanded = (row: Row): Row[] =>
    itemsOf(column.of(row))
      .slice(0, limit)
      .map((item) => ({ ...row, [column.name]: item }));
  return { columns: [...new Set([...columns, column.name])], run: (rows) => rows.flatMap(expanded) };
};

const take: Operator = (tokens, columns) => {
  const count = parseCount(tokens);
  return { columns, run: (rows) => rows.slice(0, count) };
};

const where: Operator = (tokens, columns) => {
  const condition = parseScalar(tokens, columns);
  const admits = (type: string): boolean => admitsType(condition, type);
  return { columns, admits, run: (rows) => rows.filter((row) => condition.of(row) === true) };
};

const projectAway: Operator = (tokens, columns) => {
  const dropped = tokens.list(() => tokens.name());
  const kept = columns.filter((name) => !dropped.includes(name));
  return { columns: kept, run: (rows) => rows.map((row) => Object.fromEntries(kept.map((name) => [name, row[name]]))) };
};

const OPERATORS = new Map<string, Operator>([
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

/** Compiles a query over a table that has these columns. */
export function parseQuery(text: string, tableColumns: readonly string[]): Query {
  const tokens = tokensOf(text);
  const table = tokens.name().toLowerCase();
  const stages: Stage[] = [];
  let columns = tableColumns;
  let limited = false;
  while (tokens.peek() !== undefined) {
    tokens.expect('|');
    const name = tokens.next();
    const operator = OPERATORS.get(name) ?? badQuery(`The emulator does not know the operator '${name}'.`);
    const stage = operator(tokens, columns);
    stages.push(stage);
    columns = stage.columns;
    limited ||= operator === take;
  }
  const firstOther = stages.findIndex((stage) => stage.admits === undefined);
  const filters = firstOther < 0 ? stages : stages.slice(0, firstOther);
  const admits = (type: string): boolean => filters.every((stage) => stage.admits?.(type));
  return { table, columns, limited, admits, run: (rows) => stages.reduce((result, stage) => stage.run(result), rows) };
}
