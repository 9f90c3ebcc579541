import type { Diagnostic } from '../model/diagnostics.js';
import type { Counts } from '../model/kinds/index.js';
import { diagnosticBlocks } from './diagnostics.js';
import type { Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { counted, countsText, listed } from './wording.js';

interface Validation {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly counts?: Counts;
}

export function renderValidation(result: Validation, format: Format, style: Style): string {
  if (format === 'json') return renderJson('validate', result);
  const { ok, diagnostics, counts = {} } = result;
  const declared = countsText(counts);
  const found = ['error', 'warning'].flatMap((severity) => {
    const { length } = diagnostics.filter((diagnostic) => diagnostic.severity === severity);
    return length > 0 ? counted(length, severity) : [];
  });
  const text = ok ? `Valid: ${declared}${found.map((each) => `; ${each}`).join('')}.` : `Not valid: ${listed(found)}.`;
  const blocks = [
    { type: 'paragraph', text, tone: ok ? 'good' : 'bad' } as const,
    ...(format === 'text' ? [] : diagnosticBlocks(diagnostics)),
  ];
  return renderDocument({ title: 'Edict validation', blocks }, format, style);
}
