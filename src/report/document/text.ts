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
  const margin = title.length > 0 ? '  ' : '';
  switch (block.type) {
    case 'heading':
      return [paint.strong(plain(block.text))];
    case 'paragraph':
      return [block.tone ? paint[block.tone](plain(block.text)) : plain(block.text)];
    case 'list':
      return title.concat(block.items.map((item) => itemText(item, margin, paint)));
    case 'table':
      return title.concat(tableLines(block, paint).map((line) => margin + line));
    case 'listing':
      return block.lines.map((line) => listingLine(line, paint));
  }
}

function itemText({ mark, text, aside, notes = [], lines = [] }: Item, margin: string, paint: Palette): string {
  const lead = mark ? `${paint[MARK_TONES[mark]](mark)} ` : '';
  const parts = [margin + lead + plain(text) + (aside ? `  ${paint.quiet(plain(aside))}` : '')];
  for (const note of notes) parts.push(plain(note));
  for (const line of lines) parts.push(listingLine(line, paint));
  return parts.join(`\n${margin}${mark ? '    ' : '  '}`);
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
