// The hierarchy, which chooses the scope.

import { groupBy } from '../model/collections.js';
import type { PageScope } from '../model/page.js';
import { choose } from './address.js';
import { element, figure, find, withAttributes } from './elements.js';

const MAX_CHILDREN_OPEN = 12;
const ITEM = '[role=treeitem]';

export class Tree {
  readonly #all: HTMLElement;
  readonly #items: HTMLElement[] = [];
  readonly #counts = new Map<HTMLElement, HTMLElement>();
  #chosen: HTMLElement;

  constructor(scopes: readonly PageScope[]) {
    const children = groupBy(scopes.entries(), ([, { parent }]) => parent);
    const itemOf = ([at, scope]: [number, PageScope]): HTMLElement => {
      const below = children.get(at) ?? [];
      const item = this.#item(scope);
      this.#items[at] = item;
      if (below.length === 0) return item;
      item.append(withAttributes(element('ul', below.map(itemOf)), { role: 'group' }));
      return withAttributes(item, { 'aria-expanded': String(below.length <= MAX_CHILDREN_OPEN) });
    };
    this.#all = this.#item({ id: '', name: 'All scopes', label: 'All scopes', level: 'all' });
    this.#chosen = this.#all;
    const tree = find('[role=tree]');
    tree.append(this.#all, ...(children.get(undefined) ?? []).map(itemOf));
    tree.addEventListener('click', (event) => this.#onClick(event.target as HTMLElement));
    tree.addEventListener('keydown', (event) => this.#onKey(event));
  }

  /** `counts` is by scope: what the page lists when that one is chosen. */
  show(scope: number | undefined, counts: readonly number[], all: number): void {
    withAttributes(this.#chosen, { 'aria-selected': 'false', tabindex: '-1' });
    this.#chosen = withAttributes(this.#items[scope ?? -1] ?? this.#all, { 'aria-selected': 'true', tabindex: '0' });
    for (let above = parentOf(this.#chosen); above; above = parentOf(above)) above.ariaExpanded = 'true';
    const write = (item: HTMLElement, count = 0): void =>
      this.#counts.get(item)?.replaceChildren(count > 0 ? figure(count) : '');
    write(this.#all, all);
    for (const [at, item] of this.#items.entries()) write(item, counts[at]);
  }

  #item({ id, name, label, level }: PageScope): HTMLElement {
    const count = element('span.quiet.count');
    const node = element(
      'div.node',
      element('span.twisty'),
      element(`span.icon.${level}`),
      element('span.name', label),
      ' ',
      count,
    );
    const item = withAttributes(element('li', node), {
      role: 'treeitem',
      tabindex: '-1',
      'data-id': id,
      'data-name': name,
    });
    node.id = `node-${this.#counts.size}`;
    this.#counts.set(item, count);
    return withAttributes(item, { 'aria-labelledby': node.id });
  }

  #onClick(target: HTMLElement): void {
    const item = target.closest<HTMLElement>(ITEM);
    if (item?.ariaExpanded && target.matches('.twisty')) item.ariaExpanded = String(item.ariaExpanded === 'false');
    else this.#visit(item);
  }

  #onKey(event: KeyboardEvent): void {
    const chosen = this.#chosen;
    const visible = [...document.querySelectorAll<HTMLElement>(ITEM)].filter((item) => item.offsetParent);
    const go = (item: HTMLElement | null | undefined) => () => this.#visit(item, 'tree');
    const set = (expanded: string) => () => chosen.setAttribute('aria-expanded', expanded);
    const act = {
      ArrowDown: go(visible[visible.indexOf(chosen) + 1]),
      ArrowUp: go(visible[visible.indexOf(chosen) - 1]),
      Home: go(visible[0]),
      End: go(visible.at(-1)),
      ArrowRight: chosen.ariaExpanded === 'false' ? set('true') : go(chosen.querySelector<HTMLElement>(ITEM)),
      ArrowLeft: chosen.ariaExpanded === 'true' ? set('false') : go(parentOf(chosen)),
    }[event.key];
    if (!act || event.altKey) return;
    event.preventDefault();
    act();
  }

  #visit(item: HTMLElement | null | undefined, series?: string): void {
    if (!item) return;
    choose({ scope: item.dataset.id }, series);
    item.focus({ preventScroll: true });
    item.firstElementChild?.scrollIntoView({ block: 'nearest' });
  }
}

function parentOf(item: HTMLElement): HTMLElement | null | undefined {
  return item.parentElement?.closest<HTMLElement>(ITEM);
}
