import { compareText } from '../../model/collections.js';
import type { Json } from '../../model/json.js';
import type { Tokens } from '../tokens.js';
import { parseScalar, type Row, type Scalar, textOf } from './scalar.js';
import { badQuery } from './tokens.js';

/** What stands between two pipes of a query. */
export interface Stage {
  readonly columns: readonly string[];
  readonly run: (rows: readonly Row[]) => readonly Row[];
  /** Only a filter has this. It is false if no row of the type can pass. */
  readonly admits?: (type: string) => boolean;
}

export type Operator = (tokens: Tokens, columns: readonly string[]) => Stage;

/** The name before an equals sign, if there is one. */
export function parseLabel(tokens: Tokens): string | undefined {
  if (tokens.peek(1) !== '=') return undefined;
  const label = tokens.name();
  tokens.expect('=');
  return label;
}

export function parseColumn(
  tokens: Tokens,
  columns: readonly string[],
  position = 0,
): Scalar & { readonly name: string } {
  const given = parseLabel(tokens);
  const scalar = parseScalar(tokens, columns);
  return { ...scalar, name: given ?? scalar.name ?? `Column${position + 1}` };
}

export function computing(keepsOthers: boolean): Operator {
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

export function compare(a: Json, b: Json): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compareText(textOf(a), textOf(b));
}
