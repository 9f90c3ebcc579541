// The summary's figures and charts. Each bar says its numbers in words too, and is a link to what it counts.

import { type Child, element, link, withAttributes } from './elements.js';
import type { Choices } from './filter.js';

export const MAX_BARS = 8;

export interface Segment {
  readonly count: number;
  readonly tone: string;
}

export interface Bar {
  readonly label: string;
  readonly aside?: string;
  readonly text: string;
  readonly segments: readonly Segment[];
  readonly choices: Choices;
}

export function tile(choices: Choices, value: string, label: string, tone: string, note?: string): HTMLElement {
  return link(
    choices,
    'a.card.tile',
    element(`span.value.${tone}`, value),
    ' ',
    element('span', label),
    ' ',
    note && element('span.quiet.small', note),
  );
}

/** The segments fill the bar, or with `whole`, that many would. */
export function meter(segments: readonly Segment[], whole = sumOf(segments)): HTMLElement {
  const parts = segments
    .filter(({ count }) => count > 0)
    .map(({ count, tone }) => {
      const part = element(`span.${tone}`);
      part.style.width = `${(100 * count) / whole}%`;
      return part;
    });
  return withAttributes(element('span.meter', parts), { 'aria-hidden': 'true' });
}

/** With `shares`, every bar is full. Otherwise their lengths compare. */
export function chart(title: string, bars: readonly Bar[], { shares = false, note = '' } = {}): Child {
  const longest = Math.max(1, ...bars.map(({ segments }) => sumOf(segments)));
  const rows = bars.map(({ label, aside, text, segments, choices }) =>
    link(
      choices,
      'a.bar',
      element('span.label', label, aside && element('span.quiet.small', ` ${aside}`)),
      ' ',
      element('span.quiet.small', text),
      meter(segments, shares ? undefined : longest),
    ),
  );
  return (
    bars.length > 0 &&
    element('figure.card.chart', element('figcaption', title, ' ', element('span.quiet.small', note)), rows)
  );
}

function sumOf(segments: readonly Segment[]): number {
  return segments.reduce((sum, { count }) => sum + count, 0);
}
