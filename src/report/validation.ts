import type { Diagnostic } from '../model/diagnostics.js';
import type { Counts } from '../model/kinds/index.js';
import { diagnosticsFor, severityCounts } from './diagnostics.js';
import type { Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { countsText, listed } from './wording.js';

interface Validation {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly counts?: Counts;
}

export function renderValidation(result: Validation, format: Format, style: Style): string {
  if (format === 'json') return renderJson('validate', result);
  const { ok, diagnostics, counts = {} } = result;
  const declared = countsText(counts);
  const found = severityCounts(diagnostics, ['error', 'warning']);
  const text = ok ? `Valid: ${declared}${found.map((each) => `; ${each}`).join('')}.` : `Not valid: ${listed(found)}.`;
  const blocks = [
    { type: 'paragraph', text, tone: ok ? 'good' : 'bad' } as const,
    ...diagnosticsFor(format, diagnostics),
  ];
  return renderDocument({ title: 'Edict validation', blocks }, format, style);
}
