import { escapeHtml } from '../html/markup.js';
import { plain } from '../terminal.js';
import { type Block, type Document, type Item, isShown, type Line, type List, type Mark } from './blocks.js';

/** GitHub makes links, mentions and emoji of these even when they are escaped, but not inside a code span. */
const LINKED = /@|:\/\/|www\.|#\d|\bGH-\d|(?<![a-z\d]):[\w+-]+:|\$.*\$/i;
/** The marks that a `diff` listing has a colour for. */
const DIFF_MARKS: Partial<Record<Mark, string>> = { '~': '!', '±': '!' };

export function documentAsMarkdown({ title, blocks }: Document): string {
  const parts = [`## ${inline(title)}`, ...blocks.filter(isShown).map(blockOf)];
  return `${parts.join('\n\n')}\n`;
}

function blockOf(block: Block): string {
  switch (block.type) {
    case 'heading':
      return `### ${inline(block.text)}`;
    case 'paragraph': {
      const text = inline(block.text);
      if (block.tone === 'warning' || block.tone === 'bad') return `> **${text}**`;
      return block.tone === 'strong' ? `**${text}**` : text;
    }
    case 'list':
      return listOf(block);
    case 'table': {
      const row = (cells: readonly string[]): string => `| ${cells.map((cell) => inline(cell)).join(' | ')} |`;
      const rule = `|${' --- |'.repeat(block.columns.length)}`;
      return titled(block.title, [row(block.columns), rule, ...block.rows.map(row)].join('\n'));
    }
    case 'listing':
      return fenced(block.lines).join('\n');
  }
}

function titled(title: string | undefined, body: string): string {
  return title ? `### ${inline(title)}\n\n${body}` : body;
}

function listOf({ title, items, folded }: List): string {
  const body = items.map(itemOf).join('\n');
  if (!folded || !title) return titled(title, body);
  const summary = plain(title)
    .split(' ')
    .map((word) => (LINKED.test(word) ? `<code>${escapeHtml(word)}</code>` : escapeHtml(word)));
  return `<details><summary>${summary.join(' ')}</summary>\n\n${body}\n\n</details>`;
}

function itemOf({ mark, text, aside, notes = [], lines = [] }: Item): string {
  return [
    `- ${mark ? `\`${mark}\` ` : ''}${inline(aside ? `${text} · ${aside}` : text)}`,
    ...notes.map((note) => `  - ${inline(note)}`),
    ...(lines.length > 0 ? fenced(lines).map((line) => `  ${line}`) : []),
  ].join('\n');
}

function fenced(lines: readonly Line[]): string[] {
  const texts = lines.map(({ mark, text }) => (mark ? `${DIFF_MARKS[mark] ?? mark} ${plain(text)}` : plain(text)));
  const fence = backticksAround(texts.join('\n'), 3);
  return [fence + (lines.some(({ mark }) => mark) ? 'diff' : ''), ...texts, fence];
}

/** Text that shows as it is written, in a heading, a list or a table's cell. */
function inline(text: string): string {
  return plain(text)
    .trim()
    .replace(/\S+/g, (word) => word.split('|').map(literal).join('\\|'))
    .replace(/^(?:[-+=]|\d+[.)](?!\S))/, (start) => `${start.slice(0, -1)}\\${start.slice(-1)}`);
}

function literal(word: string): string {
  if (!LINKED.test(word)) return word.replace(/[\\`*[\]<>&~#$]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
  const ticks = backticksAround(word, 1);
  return word.includes('`') ? `${ticks} ${word} ${ticks}` : ticks + word + ticks;
}

function backticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
