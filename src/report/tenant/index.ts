import { diagnosticBlocks } from '../diagnostics.js';
import type { Format } from '../document/blocks.js';
import { renderDocument, renderJson } from '../document/index.js';
import type { Style } from '../terminal.js';
import { reportAsCsv, resourcesAsCsv } from './csv.js';
import { reportBlocks } from './document.js';
import { reportAsHtml } from './html.js';
import { ReportLookup, type ReportResult } from './lookup.js';
import { sinceBlocks } from './since.js';

interface ReportStyle extends Style {
  /** Every non-compliant resource, with every policy that it fails. */
  readonly resources?: boolean;
}

/** The pieces of the output, in order. Without a report, only JSON has anything to say. */
export function renderReport(result: ReportResult, format: Format | 'csv', style: ReportStyle): Iterable<string> {
  if (format === 'json') return [renderJson('report', result)];
  if (result.report === undefined) return [];
  const lookup = new ReportLookup(result.report, result);
  const { verbose = false, resources = false } = style;
  if (format === 'csv') return resources ? resourcesAsCsv(lookup) : reportAsCsv(lookup);
  // Its readers must know of holes in it, but not of advice about the project's files.
  const caveats = diagnosticBlocks(result.diagnostics.filter(({ file }) => file === undefined));
  if (format === 'html') return [reportAsHtml(lookup, caveats)];
  const blocks = result.since
    ? sinceBlocks(result.since, lookup, verbose || resources)
    : reportBlocks(lookup, verbose || format === 'markdown', resources);
  const document = { title: lookup.title, blocks: format === 'text' ? blocks : [...caveats, ...blocks] };
  return [renderDocument(document, format, style)];
}
