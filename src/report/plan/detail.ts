import type { Force } from '../../model/kinds/definition.js';
import type { Block, Item, Line } from '../document/blocks.js';
import { counted, figure, shortened } from '../wording.js';

/** How much of a plan to show. Whatever is left out is counted where it would have stood. */
export interface Detail {
  /** Whether each grant says which policies ask for it. */
  readonly causes: boolean;
  /** Names in one sentence. */
  readonly names: number;
  /** Whether new objects show all their fields, or only those that say what they do, or none. */
  readonly creations: 'all' | 'brief' | 'none';
  /** New objects in the list of changes. */
  readonly newObjects: number;
  /** Lines of one change. */
  readonly lines: number;
  /** Entries in each list but those of the next three. */
  readonly items: number;
  readonly weakenings: number;
  readonly consequences: number;
  readonly hazards: number;
  readonly hazardLines: number;
  /** Lines beneath one weakening or consequence. */
  readonly consequenceLines: number;
  /** The consequences of any lesser force are only counted, unless they are few. */
  readonly leastForce: Force;
  /** Whether examples stay beneath what they show, however many lines that takes. */
  readonly keepsExamples: boolean;
  /** Characters of one line or sentence. */
  readonly width: number;
}

const ALL = Number.POSITIVE_INFINITY;
/** Enough for why a replacement is forced and what it costs. */
const FEWEST_NOTES = 5;

export const EVERYTHING: Detail = {
  causes: true,
  names: ALL,
  creations: 'all',
  newObjects: ALL,
  lines: ALL,
  items: ALL,
  weakenings: ALL,
  consequences: ALL,
  hazards: ALL,
  consequenceLines: ALL,
  leastForce: 'none',
  keepsExamples: true,
  hazardLines: ALL,
  width: ALL,
};

export function fitBlock(block: Block, detail: Detail): Block {
  if (block.type === 'list') return { ...block, items: fitItems(block.items, detail) };
  if (block.type !== 'table' || block.rows.length <= detail.items) return block;
  return { ...block, rows: [...block.rows.slice(0, detail.items), [notShown(block.rows.length - detail.items)]] };
}

function notShown(count: number): string {
  return `… and ${figure(count)} more, not shown`;
}

function fitItems(items: readonly Item[], { items: most, lines, width }: Detail): readonly Item[] {
  if (most === ALL && lines === ALL && width === ALL) return items;
  const fitted = items.slice(0, most).map((item) => ({
    ...item,
    text: shortened(item.text, width),
    aside: item.aside && shortened(item.aside, width),
    notes: fitLines(item.notes?.map((text) => ({ text })) ?? [], Math.max(lines, FEWEST_NOTES), width).map(
      ({ text }) => text,
    ),
    lines: fitLines(item.lines ?? [], lines, width),
  }));
  return items.length > most ? [...fitted, { text: notShown(items.length - most) }] : fitted;
}

export function fitLines(lines: readonly Line[], most: number, width: number): Line[] {
  if (most === 0) return [];
  const fitted = lines.slice(0, most).map((line) => ({ ...line, text: shortened(line.text, width) }));
  return lines.length > most ? [...fitted, { text: `… ${counted(lines.length - most, 'more line')}` }] : fitted;
}
