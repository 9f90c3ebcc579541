// The search, the filters and the links to sections. They always show what the address says.

import type { PageData } from '../model/page.js';
import { addressWith, choose } from './address.js';
import { element, find, link, withAttributes } from './elements.js';
import type { Filter } from './filter.js';

const selects = (): HTMLSelectElement[] => [...document.querySelectorAll<HTMLSelectElement>('select[data-filter]')];

export function startToolbar(): void {
  const [search, toolbar] = [find<HTMLInputElement>('#search'), find('.toolbar')];
  search.addEventListener('input', () => choose({ q: search.value }, 'search'));
  for (const select of selects()) {
    const name = select.dataset.filter ?? '';
    select.addEventListener('change', () => choose({ [name]: select.value }));
  }
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search || event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    search.focus();
  });
  // Whatever gets the focus, or is scrolled to, must clear the toolbar.
  new ResizeObserver(reserveRoom).observe(toolbar);
}

export function reserveRoom(): void {
  document.documentElement.style.setProperty('--toolbar', `${find('.toolbar').offsetHeight}px`);
}

export function showToolbar({ scopes, filters }: PageData, { choices, scope }: Filter): void {
  const search = find<HTMLInputElement>('#search');
  if (search.value !== (choices.q ?? '')) search.value = choices.q ?? '';
  for (const select of selects()) select.value = choices[select.dataset.filter ?? ''] ?? '';
  find('#scope-name').textContent =
    scope === undefined ? 'All scopes' : (scopes[scope]?.name ?? `${choices.scope}, which is not in this page`);
  const active = Object.entries(choices).filter(([name]) => name !== 'scope' && name !== 'section');
  const chips = active.map(([name, value]) => {
    const { label = name === 'q' ? 'Search' : name, options = [] } = filters.find((each) => each.name === name) ?? {};
    const text = `${label}: ${options.find(([each]) => each === value)?.[1] ?? value}`;
    return withAttributes(link({ [name]: undefined }, 'a.chip', text), { 'aria-label': `${text}. Remove` });
  });
  const isFiltered = chips.length > 0 || scope !== undefined;
  find('#active').replaceChildren(
    ...chips,
    isFiltered ? withAttributes(element('a.clear', 'Show everything'), { href: '#section=summary' }) : '',
  );
  for (const each of document.querySelectorAll<HTMLAnchorElement>('a[data-section]'))
    each.href = addressWith({ section: each.dataset.section });
}
