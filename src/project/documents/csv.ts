import { createRequire } from 'node:module';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { Located, startOf } from './located.js';
import type { SourceText } from './source-text.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A title is a cell or two. A fuller row above the header is data, as after sorting a sheet with its header. */
const MAX_TITLE_CELLS = 2;

export interface CsvTable {
  /** The header's cells as written. */
  readonly header: Located<readonly string[]>;
  /** Each has a cell for every column. */
  readonly rows: readonly Located<readonly string[]>[];
  /** Nothing follows the header, not even a row that was refused. */
  readonly isEmpty: boolean;
}

/** The form in which column titles are compared: `Expires on` and `expires_on` are `expiresOn`. */
export function columnKey(title: string): string {
  return title.toLowerCase().replace(/[\s_-]+/g, '');
}

/** Reads a table as spreadsheets save it. The header is the first row that has every one of the `required` columns. */
export function parseTable(
  source: SourceText,
  required: readonly string[],
  diagnostics: Diagnostics,
): CsvTable | undefined {
  const isHeader = (cells: readonly string[]) => required.every((name) => cells.map(columnKey).includes(name));
  const lines = source.text.split('\n');
  for (const delimiter of DELIMITERS) {
    if (!lines.some((line) => isHeader(line.replaceAll('"', '').split(delimiter)))) continue;
    const rows = parseRows(source, delimiter, diagnostics);
    if (rows === undefined) return undefined;
    const header = rows.find((row) => isHeader(row.value));
    if (header) return tableOf(rows, header, diagnostics);
  }
  const remedy = 'Add a header row, separated by commas, semicolons or tabs.';
  diagnostics.error(startOf(source.file), 'csv-header', `No row names the columns ${required.join(' and ')}.`, remedy);
  return undefined;
}

function parseRows(
  { file, text }: SourceText,
  delimiter: string,
  diagnostics: Diagnostics,
): CsvTable['rows'] | undefined {
  // Most projects have no table, so it is loaded only here.
  const { CsvError, parse }: typeof import('csv-parse/sync') = createRequire(import.meta.url)('csv-parse/sync');
  const options = { delimiter, relax_column_count: true, skip_empty_lines: true, trim: delimiter !== '\t' };
  const rows: Located<readonly string[]>[] = [];
  let end = 0;
  const nextLine = (): number => {
    const lines = text.split('\n');
    return lines.findIndex((line, index) => index >= end && line !== '') + 1;
  };
  try {
    parse(text, {
      ...options,
      on_record(record: string[], { lines }) {
        const line = lines - record.join('').split('\n').length + 1;
        const cells = record.map((cell) => cell.trim());
        rows.push(new Located(cells, () => ({ file, line, column: 1 })));
        end = lines;
        return null;
      },
    });
    return rows.filter((row) => row.value.some(Boolean));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const place = new Located(undefined, () => ({ file, line: nextLine(), column: 1 }));
    const remedy = 'A cell that holds a quote must begin and end with one, and have its own quotes doubled.';
    return diagnostics.error(place, 'syntax', 'This row has a quote that is not closed, or not opened.', remedy);
  }
}

function tableOf(all: CsvTable['rows'], header: CsvTable['header'], diagnostics: Diagnostics): CsvTable {
  const before = diagnostics.errorCount;
  const start = all.indexOf(header);
  const titles = header.value;
  for (const row of all.slice(0, start)) {
    if (row.value.filter(Boolean).length < Math.min(MAX_TITLE_CELLS + 1, titles.filter(Boolean).length)) continue;
    diagnostics.error(row, 'csv-header', 'This row is above the header.', 'Move it below the header, or remove it.');
  }
  const keys = titles.map(columnKey);
  for (const title of titles.filter((text, index) => text !== '' && keys.indexOf(columnKey(text)) < index)) {
    diagnostics.error(header, 'duplicate-key', `The column "${title}" is given twice.`, 'Keep one of them.');
  }
  const width = titles.findLastIndex(Boolean) + 1;
  const rows = all.slice(start + 1).filter((row) => {
    if (row.value.length < width) return diagnostics.error(row, 'csv-row', ...shortRow(row.value, width));
    const stray = row.value.find((cell, index) => cell !== '' && !titles[index]);
    if (stray === undefined) return !titles.every((title, index) => title === (row.value[index] ?? ''));
    const remedy = 'Put quotes around a cell that holds the separator, or give the column a title.';
    diagnostics.error(row, 'csv-row', `The cell "${stray}" is under no column.`, remedy);
    return false;
  });
  const whole = rows.map((row) => row.holding(titles.map((_, index) => row.value[index] ?? '')));
  return { header, rows: whole, isEmpty: rows.length === 0 && diagnostics.errorCount === before };
}

/** A row that ends early is not one with blank cells: the limits that it lacks may have been cut off. */
function shortRow(cells: readonly string[], width: number): [message: string, remedy: string] {
  if (/^([<=>|])\1{6}/.test(cells[0] ?? '')) return ['This is the mark of a merge conflict.', 'Resolve the conflict.'];
  const message = `This row has ${cells.length} of the header's ${width} cells.`;
  return [message, 'Complete it. A cell that is meant to be blank still needs its separator.'];
}

/** Excel shows a generated reference ID as 1.62794E+19, and saves it so. */
export function isRoundedByExcel(cell: Located<string>, diagnostics: Diagnostics): boolean {
  if (!/^\d([.,]\d+)?E\+\d+$/i.test(cell.value)) return false;
  const remedy = 'Format the column as text, and enter the ID again.';
  diagnostics.error(cell, 'inexact-number', `A spreadsheet has rounded this reference ID to ${cell.value}.`, remedy);
  return true;
}
