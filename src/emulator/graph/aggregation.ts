import { groupBy } from '../../model/collections.js';
import type { Json } from '../../model/json.js';
import type { Tokens } from '../tokens.js';
import { parseScalar, type Row, textOf } from './scalar.js';
import { compare, computing, type Operator, parseLabel, type Stage } from './stage.js';
import { badQuery } from './tokens.js';

const AGGREGATES = new Map<string, (values: readonly Json[]) => Json>([
  ['count', (values) => values.length],
  ['countif', (values) => values.filter((value) => value === true).length],
  ['dcount', (values) => new Set(values.map(textOf)).size],
  ['sum', (values) => values.reduce((total: number, value) => total + Number(value), 0)],
  ['min', (values) => values.toSorted(compare)[0] ?? null],
  ['max', (values) => values.toSorted(compare).at(-1) ?? null],
]);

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

function grouping(keys: Stage, aggregates: readonly ReturnType<typeof parseAggregate>[]): Stage {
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

export const summarize: Operator = (tokens, columns) => {
  const aggregates = tokens.peek() === 'by' ? [] : tokens.list(() => parseAggregate(tokens, columns));
  return grouping(tokens.accept('by') ? computing(false)(tokens, columns) : { columns: [], run: () => [] }, aggregates);
};

export const distinct: Operator = (tokens, columns) => grouping(computing(false)(tokens, columns), []);
