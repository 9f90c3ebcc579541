import { diagnosticBlocks } from '../diagnostics.js';
import type { Format } from '../document/blocks.js';
import { renderDocument, renderJson } from '../document/index.js';
import type { Style } from '../terminal.js';
import { reportAsCsv } from './csv.js';
import { reportBlocks } from './document.js';
import { reportAsHtml } from './html.js';
import { ReportLookup, type ReportResult } from './lookup.js';

/** The pieces of the output, in order. Without a report, only JSON has anything to say. */
export function renderReport(result: ReportResult, format: Format | 'csv', style: Style): Iterable<string> {
  if (format === 'json') return [renderJson('report', result)];
  if (result.report === undefined) return [];
  const lookup = new ReportLookup(result.report, result);
  if (format === 'csv') return reportAsCsv(lookup);
  // Its readers must know of holes in it, but not of advice about the project's files.
  const caveats = diagnosticBlocks(result.diagnostics.filter(({ file }) => file === undefined));
  if (format === 'html') return [reportAsHtml(lookup, caveats)];
  const blocks =
    format === 'text' ? reportBlocks(lookup, style.verbose ?? false) : [...caveats, ...reportBlocks(lookup, true)];
  return [renderDocument({ title: lookup.title, blocks }, format, style)];
}
