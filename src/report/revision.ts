// What `exempt` and `pull` wrote.
import type { Diagnostic } from '../model/diagnostics.js';
import { titleOf } from '../model/names.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { counted } from './wording.js';

interface Shown {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly files?: readonly string[];
  readonly objects?: readonly {
    kind: string;
    id: string;
    displayName?: string;
    file: string;
    keys?: readonly string[];
  }[];
  readonly exemptions?: readonly string[];
  readonly expiresOn?: string;
}

export function renderRevision(command: 'exempt' | 'pull', result: Shown, format: Format, style: Style): string {
  if (format === 'json') return renderJson(command, result);
  const { files, objects = [], exemptions, expiresOn } = result;
  const asideOf = (file: string): string =>
    exemptions
      ? `${counted(exemptions.length, 'exemption')} until ${expiresOn}`
      : objects
          .filter((each) => each.file === file)
          .map(
            ({ kind, id, displayName, keys }) =>
              `${kind} ${titleOf({ id, properties: { displayName } })}${keys ? `: ${keys.join(', ')}` : ''}`,
          )
          .join('; ');
  const apply = objects.some(({ keys }) => !keys) ? 'edict apply --allow adopt' : 'edict apply';
  const byHand = result.diagnostics.some(({ code }) => code === 'edit-by-hand')
    ? ', make the edits that were left'
    : '';
  const written: Block[] = files?.length
    ? [
        { type: 'list', title: 'Written', items: files.map((text) => ({ text, aside: asideOf(text) || undefined })) },
        {
          type: 'paragraph',
          tone: 'strong',
          text: `Azure is as it was. Review the files${byHand}, then run \`${apply}\`.`,
        },
      ]
    : [{ type: 'paragraph', text: 'No file was written.' }];
  const blocks = [...written, ...diagnosticsFor(format, result.diagnostics)];
  return renderDocument({ title: `edict ${command}`, blocks }, format, style);
}
