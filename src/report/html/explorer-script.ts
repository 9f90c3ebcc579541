/** Runs in the browser. It only shows, hides and copies what the page already holds, and never parses text as markup. */
export const EXPLORER_SCRIPT = String.raw`
'use strict';
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const { looksBeneath, branches } = JSON.parse(one('#data').textContent);
const [search, tree, facets, nodes] = [one('#search'), one('[role=tree]'), all('[data-facet]'), all('[role=treeitem]')];
const MAX_OPENED_BY_SEARCH = 6;
const parentOf = (node) => node.parentElement.closest('[role=treeitem]');
let chosen = nodes[0];

// Entries with the same rows share one table, which is copied in when it is first looked at.
const tables = new Map(all('[data-table]').map((holder) => {
  const rows = all('tbody tr', holder).map((row) => ({ data: row.dataset, text: wordsIn(row) }));
  return [holder.dataset.table, { table: holder.firstElementChild, rows }];
}));
const entries = all('[data-entry]').map((element) => ({
  element,
  details: one('details', element),
  overall: { text: one('.remark', element)?.textContent, tone: one('.remark', element)?.classList[2] },
  holder: one('[data-rows]', element),
  rows: tables.get(one('[data-rows]', element)?.dataset.rows)?.rows ?? [],
}));

function wordsIn(element) {
  if (element.nodeType === Node.TEXT_NODE) return element.data.toLowerCase();
  return element.matches('[data-rows], .standing') ? '' : [...element.childNodes].map(wordsIn).join(' ');
}

// What bears on the chosen scope, by entry. Undefined when all scopes are shown.
function standings() {
  if (chosen === nodes[0]) return undefined;
  const lineage = [];
  for (let node = chosen; node; node = parentOf(node)) lineage.unshift(node);
  const found = new Map();
  for (const node of [...lineage, ...(looksBeneath ? all('[role=treeitem]', chosen) : [])]) {
    for (const each of branches[node.dataset.branch].placements) found.set(each.entry, { ...each, here: each.home && node === chosen });
  }
  return found;
}

// Which rows have what the entry itself lacks; undefined if it lacks nothing. Its heading is tried before its whole text.
function hitsIn(entry, words, unmet) {
  const hitsBeside = (text) => {
    const lacking = words.filter((word) => !text.includes(word));
    const isHit = (row) => lacking.every((word) => row.text.includes(word)) && unmet.every(([name, value]) => row.data[name] === value);
    return lacking.length + unmet.length > 0 ? entry.rows.map(isHit) : undefined;
  };
  if (words.length === 0) return hitsBeside('');
  const hits = hitsBeside((entry.heading ??= wordsIn(one('summary', entry.element) ?? entry.element)));
  return hits === undefined || hits.includes(true) ? hits : hitsBeside((entry.text ??= wordsIn(entry.element)));
}

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = facets.filter((facet) => facet.value).map((facet) => [facet.dataset.facet, facet.value]);
  const found = standings();
  for (const entry of entries) {
    const { element } = entry;
    entry.standing = found?.get(element.id);
    const unmet = wanted.filter(([name, value]) => !element.dataset[name]?.split(' ').includes(value));
    entry.hits = hitsIn(entry, words, unmet);
    element.hidden = (found && !entry.standing) || (entry.hits !== undefined && !entry.hits.includes(true));
  }
  const shown = entries.filter(({ element }) => !element.hidden);
  for (const entry of shown) {
    const opens = words.length > 0 && shown.length <= MAX_OPENED_BY_SEARCH;
    if (entry.details && (opens ? !entry.details.open : entry.openedBySearch)) entry.details.open = entry.openedBySearch = opens;
    showStanding(entry);
    showRows(entry);
  }
  for (const section of all('main section')) {
    const count = all('[data-entry]:not([hidden])', section).length;
    section.hidden = count === 0;
    one('.shown', section).textContent = count.toLocaleString('en');
  }
  one('#nothing').hidden = shown.length > 0 || entries.length === 0;
}

function showStanding({ element, standing, overall }) {
  const origin = one('.origin', element);
  if (!origin) return;
  origin.textContent = standing ? (standing.here ? 'assigned here, at' : 'inherited from') : 'at';
  showLabel(element, 'tag', standing?.tag);
  showLabel(element, 'remark', standing ? branches[chosen.dataset.branch].remarks[element.id] : overall);
  element.classList.toggle('waived', standing?.waived === 'all');
}

function showLabel(element, kind, label) {
  const place = one('.standing.' + kind, element);
  place.hidden = !label?.text;
  place.textContent = label?.text ?? '';
  place.className = ['standing', kind, label?.tone].join(' ');
}

function showRows({ details, holder, hits, standing }) {
  if (!holder || !details.open) return;
  if (!holder.firstElementChild) holder.append(tables.get(holder.dataset.rows).table.cloneNode(true));
  const waived = standing?.waived ?? [];
  all('tbody tr', holder).forEach((row, index) => {
    row.hidden = hits !== undefined && !hits[index];
    row.classList.toggle('waived', waived === 'all' || waived.includes(index));
  });
}

function choose(node) {
  chosen.removeAttribute('aria-selected');
  chosen.tabIndex = -1;
  chosen = node;
  node.setAttribute('aria-selected', 'true');
  node.tabIndex = 0;
  for (let above = parentOf(node); above; above = parentOf(above)) above.setAttribute('aria-expanded', 'true');
  one('#scope-name').textContent = node.dataset.name;
  one('#scope-id').textContent = node.dataset.id;
  refresh();
}

function visit(node) {
  if (!node) return;
  choose(node);
  node.focus({ preventScroll: true });
  one('.node', node).scrollIntoView({ block: 'nearest' });
  history.replaceState(null, '', '#' + encodeURI(node.dataset.id));
}

function followAddress() {
  const wanted = location.hash.slice(1).toLowerCase();
  choose(nodes.find((node) => encodeURI(node.dataset.id).toLowerCase() === wanted) ?? nodes[0]);
}

tree.addEventListener('click', ({ target }) => {
  const node = target.closest('[role=treeitem]');
  const expanded = node?.getAttribute('aria-expanded');
  if (expanded && target.matches('.twisty')) node.setAttribute('aria-expanded', String(expanded === 'false'));
  visit(node);
});

tree.addEventListener('keydown', (event) => {
  const visible = nodes.filter((node) => node.offsetParent);
  const at = visible.indexOf(chosen);
  const expanded = chosen.getAttribute('aria-expanded');
  const act = {
    ArrowDown: () => visit(visible[at + 1]),
    ArrowUp: () => visit(visible[at - 1]),
    Home: () => visit(visible[0]),
    End: () => visit(visible.at(-1)),
    ArrowRight: () => (expanded === 'false' ? chosen.setAttribute('aria-expanded', 'true') : visit(one('li', chosen))),
    ArrowLeft: () => (expanded === 'true' ? chosen.setAttribute('aria-expanded', 'false') : visit(parentOf(chosen))),
  }[event.key];
  if (!act || event.altKey) return;
  event.preventDefault();
  act();
});

document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});
for (const control of [search, ...facets]) control.addEventListener('input', refresh);
for (const entry of entries) entry.details?.addEventListener('toggle', () => showRows(entry));
window.addEventListener('hashchange', followAddress);
followAddress();

// In the graph of steps, pointing at one lights up what it waits for and what waits for it.
function trace(step) {
  for (const lit of all('.graph .lit')) lit.classList.remove('lit');
  const { id } = step.dataset;
  for (const edge of all('.graph [data-from="' + id + '"], .graph [data-to="' + id + '"]')) {
    edge.classList.add('lit');
    for (const end of [edge.dataset.from, edge.dataset.to]) one('.graph li[data-id="' + end + '"]').classList.add('lit');
  }
  one('#step-reasons').textContent = step.title;
}
for (const step of all('.graph li')) {
  for (const type of ['mouseenter', 'focus']) step.addEventListener(type, () => trace(step));
  step.addEventListener('keydown', (event) => {
    const next = { ArrowDown: step.nextElementSibling, ArrowUp: step.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}
`;
