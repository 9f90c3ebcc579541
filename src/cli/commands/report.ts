// The command for auditors.

import { once } from 'node:events';
import { extname } from 'node:path';
import type { Command } from 'commander';
import { FORMATS, type Format } from '../../report/document/blocks.js';
import { type CommonFlags, defineCommand } from '../flags.js';

type ReportFormat = Format | 'csv';

interface ReportFlags extends CommonFlags<ReportFormat> {
  readonly scope?: string;
  readonly out?: string;
  readonly since?: string;
  readonly resources?: boolean;
}

const FORMATS_BY_EXTENSION: Readonly<Record<string, ReportFormat>> = {
  '.html': 'html',
  '.htm': 'html',
  '.md': 'markdown',
  '.csv': 'csv',
  '.json': 'json',
};

export function register(program: Command): void {
  defineCommand(program, 'report', {
    summary: 'Show what is assigned where, with effects, exemptions, roles and compliance',
    examples: [
      'report --out report.html',
      'report --env prod --scope Payments --format csv',
      'report --since last-month.json',
    ],
    formats: [...FORMATS, 'csv'],
  })
    .option('--scope <scope>', 'only this scope, what it inherits and what is beneath it')
    .option('--out <file>', 'write to a file, in the format that its extension names')
    .option('--resources', 'list every non-compliant resource; as CSV, those alone')
    .option('--since <file>', 'say what has changed since an earlier `report --json`')
    .action((flags: ReportFlags, command: Command) => {
      const isChosen = command.getOptionValueSource('format') !== 'default';
      const implied = isChosen ? undefined : FORMATS_BY_EXTENSION[extname(flags.out ?? '').toLowerCase()];
      const format = implied ?? flags.format;
      if (format === 'csv' && flags.since !== undefined)
        command.error('error: --since has no CSV form. Choose another --format.');
      return reportCommand({ ...flags, format });
    });
}

async function reportCommand(flags: ReportFlags): Promise<void> {
  const [{ run }, { report, saveReport }, { renderReport }, { plain }] = await Promise.all([
    import('../run.js'),
    import('../../actions/report.js'),
    import('../../report/tenant/index.js'),
    import('../../report/terminal.js'),
  ]);
  await run(flags, async (invocation) => {
    const { scope, out, format, since, resources } = flags;
    const result = await report({ ...invocation.options, scope, since });
    const style = { ...invocation.style, resources };
    await invocation.diagnose(result.diagnostics, 'condensed');
    if (out === undefined) {
      for (const piece of renderReport(result, format, style)) {
        invocation.print(piece);
        const isRead = !process.stdout.writableNeedDrain || (await once(process.stdout, 'drain').catch(() => false));
        // The reader may leave early, as `head` does.
        if (!isRead) break;
      }
      return result.ok;
    }
    if (!result.ok) return false;
    const saved = await saveReport(out, renderReport(result, format, { ...style, color: false }), invocation.options);
    await invocation.diagnose(saved.diagnostics);
    if (saved.ok) invocation.print(`Wrote ${plain(out)}\n`);
    return saved.ok;
  });
}
