import { type Palette, paletteOf, plain, type Style } from '../terminal.js';
import { type Block, type Item, isShown, type Line, MARK_TONES, type Table } from './blocks.js';

export function blocksAsText(blocks: readonly Block[], style: Style): string {
  const paint = paletteOf(style);
  return blocks
    .filter(isShown)
    .map((block) => `${linesOf(block, paint).join('\n')}\n`)
    .join('\n');
}

function linesOf(block: Block, paint: Palette): string[] {
  const title = 'title' in block && block.title ? [paint.strong(plain(block.title))] : [];
  const indented = (lines: string[]): string[] => (title.length > 0 ? lines.map((line) => `  ${line}`) : lines);
  switch (block.type) {
    case 'heading':
      return [paint.strong(plain(block.text))];
    case 'paragraph':
      return [block.tone ? paint[block.tone](plain(block.text)) : plain(block.text)];
    case 'list':
      return [...title, ...indented(block.items.flatMap((item) => itemLines(item, paint)))];
    case 'table':
      return [...title, ...indented(tableLines(block, paint))];
    case 'listing':
      return block.lines.map((line) => listingLine(line, paint));
  }
}

function itemLines({ mark, text, aside, notes = [], lines = [] }: Item, paint: Palette): string[] {
  const indent = mark ? '    ' : '  ';
  return [
    (mark ? `${paint[MARK_TONES[mark]](mark)} ` : '') + plain(text) + (aside ? `  ${paint.quiet(plain(aside))}` : ''),
    ...notes.map((note) => indent + plain(note)),
    ...lines.map((line) => indent + listingLine(line, paint)),
  ];
}

function listingLine({ mark, text }: Line, paint: Palette): string {
  return mark ? paint[MARK_TONES[mark]](`${mark} ${plain(text)}`) : plain(text);
}

function tableLines({ columns, rows }: Table, paint: Palette): string[] {
  const cells = [columns, ...rows].map((row) => row.map(plain));
  const widths = columns.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  return cells.map((row, index) => {
    const line = row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
    return index === 0 ? paint.quiet(line.trimEnd()) : line.trimEnd();
  });
}
