// The page is built only through `element`, which never parses text as markup.

import type { PageAssignment, PageLine } from '../model/page.js';
import { addressWith } from './address.js';
import type { Choices } from './filter.js';

export type Child = Node | string | false | undefined | readonly Child[];

/** `name` is a tag and its classes, as in `div.card.items`. */
export function element(name: string, ...children: readonly Child[]): HTMLElement {
  const [tag = 'div', ...classes] = name.split('.');
  const made = document.createElement(tag);
  if (classes.length > 0) made.className = classes.join(' ');
  made.append(...nodesOf(children));
  return made;
}

export function nodesOf(child: Child): (Node | string)[] {
  if (child === false || child === undefined) return [];
  return typeof child === 'string' || child instanceof Node ? [child] : child.flatMap(nodesOf);
}

export function withAttributes(target: HTMLElement, attributes: Readonly<Record<string, string>>): HTMLElement {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

export function find<T extends HTMLElement = HTMLElement>(selector: string, within: ParentNode = document): T {
  const found = within.querySelector<T>(selector);
  if (found === null) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** To the page as it is now, with these changes. */
export function link(changes: Choices, name: string, ...children: readonly Child[]): HTMLElement {
  return withAttributes(element(name, ...children), { href: addressWith(changes) });
}

export function tag({ text, tone = 'quiet' }: PageLine): HTMLElement {
  return element(`span.tag.${tone}`, text);
}

export function detailList(details: PageAssignment['details']): HTMLElement {
  const rows = details.map(([term, lines]) => [
    element('dt', term),
    element(
      'dd',
      lines.map((line) => element('div', line)),
    ),
  ]);
  return element('dl.facts', rows);
}

export function figure(count: number): string {
  return count.toLocaleString('en');
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}
