// A document says what to show, in raw text. Only its renderers know a format's syntax, and so only they escape.

import type { Tone } from '../terminal.js';
import { counted } from '../wording.js';

export const FORMATS = ['text', 'json', 'markdown', 'html'] as const;
export type Format = (typeof FORMATS)[number];

export interface Document {
  readonly title: string;
  readonly blocks: readonly Block[];
}

export type Block = Heading | Paragraph | List | Table | Listing;

interface Heading {
  readonly type: 'heading';
  readonly text: string;
}

interface Paragraph {
  readonly type: 'paragraph';
  readonly text: string;
  readonly tone?: Tone;
}

/** A list with no items is not shown, nor is its title. */
export interface List {
  readonly type: 'list';
  readonly title?: string;
  readonly items: readonly Item[];
  /** Closed until the reader opens it, in the formats that can. It needs a title. */
  readonly folded?: boolean;
}

/** A table with no rows is not shown, nor is its title. */
export interface Table {
  readonly type: 'table';
  readonly title?: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** Lines in a fixed-width font, to be read or copied as they are. */
interface Listing {
  readonly type: 'listing';
  readonly lines: readonly Line[];
}

/** Added, changed, replaced, removed; needs attention; passed, failed. */
export type Mark = '+' | '~' | '±' | '-' | '!' | '✓' | '✗';

export interface Line {
  readonly mark?: Mark;
  readonly text: string;
}

export interface Item extends Line {
  /** Follows the text, less prominently. */
  readonly aside?: string;
  /** Sentences beneath the text. */
  readonly notes?: readonly string[];
  /** A listing beneath those. */
  readonly lines?: readonly Line[];
}

export const MARK_TONES: Readonly<Record<Mark, Tone>> = {
  '+': 'good',
  '~': 'changed',
  '±': 'warning',
  '-': 'bad',
  '!': 'warning',
  '✓': 'good',
  '✗': 'bad',
};

export function isShown(block: Block): boolean {
  if (block.type === 'list') return block.items.length > 0;
  if (block.type === 'table') return block.rows.length > 0;
  return block.type !== 'listing' || block.lines.length > 0;
}

/** The first `most` items, and a count of the rest. */
export function limited(items: readonly Item[], most: number, noun: string): readonly Item[] {
  if (items.length <= most + 1) return items;
  return [...items.slice(0, most), { text: `… and ${counted(items.length - most, `more ${noun}`)}` }];
}
