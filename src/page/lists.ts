// A list shows its first rows and makes more on demand, so the page stays quick however long it is.

import type { PageEntry, PageLine } from '../model/page.js';
import { type Child, element, figure, find, nodesOf } from './elements.js';

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const PRINTED_ROWS = 2000;

/** The rows that are open, by their text, so that they stay so when the filters change. */
const opened = new Map<string, boolean>();
/** By a list's button: shows rows up to this many. */
const growing = new WeakMap<Element, (most: number) => void>();

export function list<T>(items: readonly T[], rowOf: (item: T) => Child, first = FIRST_ROWS): Child {
  if (items.length === 0) return element('p.quiet.nothing', 'Nothing matches.');
  const [rows, more] = [element('ul.card.items'), element('button.more')];
  const grow = (most: number): void => {
    rows.append(...items.slice(rows.childElementCount, most).map((item) => element('li', rowOf(item))));
    const left = items.length - rows.childElementCount;
    more.hidden = left === 0;
    more.textContent = `${figure(left)} more`;
  };
  more.addEventListener('click', () => {
    const last = rows.lastElementChild;
    grow(rows.childElementCount + MORE_ROWS);
    const next = last?.nextElementSibling as HTMLElement;
    next.tabIndex = -1;
    next.focus();
  });
  growing.set(more, grow);
  grow(items.length > first + 5 ? first : items.length);
  return [rows, more];
}

/** A printed page cannot be expanded by its reader. */
export function expandForPrint(): void {
  for (const button of document.querySelectorAll('button.more')) growing.get(button)?.(PRINTED_ROWS);
  for (const fold of document.querySelectorAll<HTMLDetailsElement>('details.fold')) fold.open = true;
}

export function fillSection(id: string, shown: string, content: Child): void {
  const section = document.getElementById(id);
  if (section === null) return;
  find('.shown', section).textContent = shown;
  find('.rows', section).replaceChildren(...nodesOf(content));
}

/** "12", or under a filter, "3 of 12". */
export function shareOf(shown: number, all: number): string {
  return shown === all ? figure(all) : `${figure(shown)} of ${figure(all)}`;
}

/** What is inside is made when it is first opened. */
export function fold(key: string, summary: Child, inside: () => Child, isOpen = false): HTMLElement {
  const details = element('details', element('summary', summary)) as HTMLDetailsElement;
  const fill = (): void => {
    if (details.open && details.childElementCount === 1) details.append(element('div.inside', inside()));
  };
  details.open = opened.get(key) ?? isOpen;
  details.firstElementChild?.addEventListener('click', () => opened.set(key, !details.open));
  details.addEventListener('toggle', fill);
  fill();
  return details;
}

export function entryRow({ mark, tone, text, aside, notes = [], lines, folded }: PageEntry): Child {
  const head = [
    element(
      'div.headline',
      mark && element(`span.mark.${tone}`, mark),
      element('span', `${text} `, aside && element('span.quiet', aside)),
    ),
    notes.map((note) => element('p.note', note)),
  ];
  return lines
    ? fold(text, head, () => element('div.listing', lines.map(listingLine)), !folded)
    : element('div.leaf', head);
}

function listingLine({ mark, tone, text }: PageLine): HTMLElement {
  return element(tone ? `div.${tone}` : 'div', mark ? `${mark} ${text}` : text);
}
