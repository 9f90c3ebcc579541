// What `catalog update` prints.

import type { Diagnostic } from '../model/diagnostics.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { counted, listed } from './wording.js';

interface CatalogUpdate {
  readonly diagnostics: readonly Diagnostic[];
  readonly catalog?: Readonly<
    Record<'file' | 'source', string> & Record<'definitions' | 'sets' | 'aliases' | 'roles', number>
  >;
}

export function renderCatalogUpdate(result: CatalogUpdate, format: Format, style: Style): string {
  if (format === 'json') return renderJson('catalog update', result);
  const { catalog, diagnostics } = result;
  const blocks: Block[] = diagnosticsFor(format, diagnostics);
  if (catalog) {
    const { definitions, sets, aliases, roles, source, file } = catalog;
    const counts = [
      counted(definitions, 'definition'),
      counted(sets, 'set'),
      counted(aliases, 'alias'),
      counted(roles, 'role'),
    ];
    blocks.push({ type: 'paragraph', tone: 'good', text: `Wrote ${listed(counts)} from ${source} to ${file}.` });
  }
  return renderDocument({ title: 'Catalogue', blocks }, format, style);
}
