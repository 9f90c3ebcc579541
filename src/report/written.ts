import type { Diagnostic } from '../model/diagnostics.js';
import type { FoundSource } from '../model/found-source.js';
import { parseObjectId } from '../model/ids.js';
import type { Counts } from '../model/kinds/index.js';
import { diagnosticsFor } from './diagnostics.js';
import { type Block, type Format, limited } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { countsText } from './wording.js';

const MAX_SOURCES_SHOWN = 30;

interface WrittenProject {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly files?: readonly string[];
  readonly sources?: readonly FoundSource[];
  readonly environments?: Readonly<Record<string, Counts>>;
  readonly leftOut?: readonly { readonly id: string; readonly reason: string }[];
}

interface WritingCommand {
  readonly command: 'init' | 'import' | 'convert';
  /** As the user gave it. */
  readonly directory: string;
}

export function renderWritten(result: WrittenProject, writing: WritingCommand, format: Format, style: Style): string {
  if (format === 'json') return renderJson(writing.command, result);
  const blocks: Block[] = [
    ...(result.files
      ? contents(result, writing)
      : [{ type: 'paragraph', text: 'Nothing was written.', tone: 'bad' } as const]),
    ...(result.ok ? nextSteps(result, writing) : []),
    ...diagnosticsFor(format, result.diagnostics),
  ];
  return renderDocument({ title: `Edict ${writing.command}`, blocks }, format, style);
}

function contents(
  { files = [], environments = {}, leftOut = [], sources = [] }: WrittenProject,
  { command, directory }: WritingCommand,
): Block[] {
  const shown = command === 'init' ? files.filter((file) => !file.startsWith('.schemas/')) : [];
  const holdings = Object.entries(environments).map(([name, counts]) => ({
    text: `${name}: ${countsText(counts)}`,
  }));
  const found = sources
    .toSorted((a, b) => Number(a.isAside) - Number(b.isAside))
    .map(({ entry, layout, isAside }) => ({
      text: [Object.values(entry)[0]].flat().join(', '),
      aside: isAside ? `${layout}; switched off` : layout,
    }));
  const omissions = leftOut.map(({ id, reason }) => {
    const { kind, name, scope } = parseObjectId(id) ?? {};
    return { text: `${kind} ${name}`, aside: scope, notes: [reason] };
  });
  return [
    {
      type: 'list',
      title: `Wrote ${directory === '.' ? 'this folder' : directory}`,
      items: [...shown.map((text) => ({ mark: '+', text }) as const), ...holdings],
    },
    { type: 'list', title: 'Found', items: limited(found, MAX_SOURCES_SHOWN, 'source') },
    { type: 'list', title: 'Left as they are in Azure', items: omissions },
  ];
}

function nextSteps(
  { files = [], environments = {}, sources }: WrittenProject,
  { command, directory }: WritingCommand,
): Block[] {
  if (!files.includes('edict.yaml')) {
    return [{ type: 'paragraph', text: 'The comment at the top of the pipeline says how to let it sign in.' }];
  }
  const [first, second] = Object.keys(environments);
  const chosen = second === undefined ? '' : ` --env ${first}`;
  const trial = sources ? ['validate', 'plan', 'apply --allow adopt'] : ['test', 'plan', 'apply'];
  const steps = command === 'init' ? trial : [`plan${chosen}`, `apply${chosen} --allow adopt`];
  const entering = directory === '.' ? [] : [`cd ${/^[\w./\\:-]+$/.test(directory) ? directory : `"${directory}"`}`];
  const lines = [...entering, ...steps.map((step) => `edict ${step}`)];
  return [{ type: 'list', title: 'Next', items: lines.map((text) => ({ text })) }];
}
