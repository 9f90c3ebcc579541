import { diagnosticBlocks } from '../diagnostics.js';
import type { Format } from '../document/blocks.js';
import { renderDocument } from '../document/index.js';
import { renderJson } from '../json.js';
import type { Style } from '../terminal.js';
import { reportAsCsv } from './csv.js';
import { reportBlocks } from './document.js';
import { reportAsHtml } from './html.js';
import { Reading } from './reading.js';
import type { ShownReport } from './report.js';

/** The pieces of the output, in order. Without a report, only JSON has anything to say. */
export function renderReport(result: ShownReport, format: Format | 'csv', style: Style): Iterable<string> {
  if (format === 'json') return [renderJson('report', result)];
  if (result.report === undefined) return [];
  const reading = new Reading(result.report, result);
  if (format === 'csv') return reportAsCsv(reading);
  if (format === 'html') return [reportAsHtml(reading, result)];
  const blocks =
    format === 'text'
      ? reportBlocks(reading, style.verbose ?? false)
      : [...reportBlocks(reading, true), ...diagnosticBlocks(result.diagnostics)];
  return [renderDocument({ title: reading.title, blocks }, format, style)];
}
