import type { Diagnostic } from '../model/diagnostics.js';
import { diagnosticsFor, severityCounts } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { counted, listed } from './wording.js';

interface ShownLint {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly checked?: number;
}

/** Notes are many, so they wait for `--verbose`. That a check could not be made is always said. */
export function shownFindings(diagnostics: readonly Diagnostic[], { verbose }: Style): readonly Diagnostic[] {
  return verbose
    ? diagnostics
    : diagnostics.filter(({ severity, code }) => severity !== 'note' || code === 'no-catalog');
}

export function renderLint(result: ShownLint, format: Format, style: Style): string {
  if (format === 'json') return renderJson('lint', result);
  const { ok, diagnostics, checked } = result;
  const shown = shownFindings(diagnostics, style);
  const found = severityCounts(diagnostics, ['error', 'warning', 'note']);
  const hint = shown.length < diagnostics.length ? ' --verbose shows the notes.' : '';
  const text =
    checked === undefined
      ? 'Nothing could be checked.'
      : `Checked ${counted(checked, 'object')}: ${listed(found) || 'no findings'}.${hint}`;
  const blocks: Block[] = [{ type: 'paragraph', text, tone: ok ? 'good' : 'bad' }, ...diagnosticsFor(format, shown)];
  return renderDocument({ title: 'Edict lint', blocks }, format, style);
}
