import { stringify } from 'csv-stringify/sync';
import { plain } from './terminal.js';

/** Without it, Excel reads UTF-8 as a legacy code page. */
const BYTE_ORDER_MARK = '\ufeff';

export function headerLine(columns: readonly string[]): string {
  return `${BYTE_ORDER_MARK}${cells(columns)}\r\n`;
}

/** A spreadsheet runs a cell that begins like a formula, also after spaces, and some split cells at semicolons. */
export function cells(values: readonly (string | undefined)[]): string {
  const texts = values.map((value = '') => plain(value).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'"));
  return stringify([texts], { eof: false });
}
