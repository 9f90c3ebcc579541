import { diagnosticBlocks } from '../diagnostics.js';
import type { Format } from '../document/blocks.js';
import { renderDocument } from '../document/index.js';
import { renderJson } from '../json.js';
import type { Style } from '../terminal.js';
import { reportAsCsv } from './csv.js';
import { reportBlocks } from './document.js';
import { reportAsHtml } from './html.js';
import { Reading } from './reading.js';
import type { ShownReport } from './result.js';

/** The pieces of the output, in order. Without a report, only JSON has anything to say. */
export function renderReport(result: ShownReport, format: Format | 'csv', style: Style): Iterable<string> {
  if (format === 'json') return [renderJson('report', result)];
  if (result.report === undefined) return [];
  const reading = new Reading(result.report, result);
  if (format === 'csv') return reportAsCsv(reading);
  // Its readers must know of holes in it, but not of advice about the project's files.
  const caveats = diagnosticBlocks(result.diagnostics.filter(({ file }) => file === undefined));
  if (format === 'html') return [reportAsHtml(reading, caveats)];
  const blocks =
    format === 'text' ? reportBlocks(reading, style.verbose ?? false) : [...caveats, ...reportBlocks(reading, true)];
  return [renderDocument({ title: reading.title, blocks }, format, style)];
}
