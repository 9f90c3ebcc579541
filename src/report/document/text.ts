import { type Palette, paletteOf, plain, type Style } from '../terminal.js';
import { type Block, type Item, isShown, type Line, MARK_TONES, type Table } from './blocks.js';

export function blocksAsText(blocks: readonly Block[], style: Style): string {
  const paint = paletteOf(style);
  // A plan may have 100,000 lines, so its pieces are joined only once.
  const pieces: string[] = [];
  const write: Writer = (margin, line) => pieces.push(margin, line, '\n');
  for (const block of blocks.filter(isShown)) {
    if (pieces.length > 0) pieces.push('\n');
    writeBlock(block, paint, write);
  }
  return pieces.join('');
}

type Writer = (margin: string, line: string) => void;

function writeBlock(block: Block, paint: Palette, write: Writer): void {
  const title = 'title' in block && block.title;
  const margin = title ? '  ' : '';
  if (title) write('', paint.strong(plain(title)));
  switch (block.type) {
    case 'heading':
      write('', paint.strong(plain(block.text)));
      break;
    case 'paragraph':
      write('', block.tone ? paint[block.tone](plain(block.text)) : plain(block.text));
      break;
    case 'list':
      for (const item of block.items) writeItem(item, margin, paint, write);
      break;
    case 'table':
      for (const line of tableLines(block, paint)) write(margin, line);
      break;
    case 'listing':
      for (const line of block.lines) write('', listingLine(line, paint));
  }
}

function writeItem(
  { mark, text, aside, notes = [], lines = [] }: Item,
  margin: string,
  paint: Palette,
  write: Writer,
): void {
  const lead = mark ? `${paint[MARK_TONES[mark]](mark)} ` : '';
  write(margin + lead, plain(text) + (aside ? `  ${paint.quiet(plain(aside))}` : ''));
  const indent = margin + (mark ? '    ' : '  ');
  for (const note of notes) write(indent, plain(note));
  for (const line of lines) write(indent, listingLine(line, paint));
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
