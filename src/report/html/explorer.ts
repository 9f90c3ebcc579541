// The page that a plan and a report share: the hierarchy beside entries that it and the filters narrow down.
import { groupBy } from '../../model/collections.js';
import { idKey, nameOf, type ScopeLevel, scopeLevel } from '../../model/ids.js';
import type { Places } from '../places.js';
import { plainJson, type Tone } from '../terminal.js';
import { figure } from '../wording.js';
import { EXPLORER_SCRIPT } from './explorer-script.js';
import { type Content, html, Markup } from './markup.js';
import { renderPage } from './page.js';

export interface Label {
  readonly text: string;
  readonly tone: Tone;
}

/** How an entry stands at a scope. It holds beneath that scope too, until a lower one says otherwise. */
export interface Placement {
  /** The `id` of the entry's element. */
  readonly entry: string;
  /** Whether this is the entry's own scope. */
  readonly home?: boolean;
  readonly tag?: Label;
  /** The rows of the entry's table that are not in force. */
  readonly waived?: readonly number[] | 'all';
}

export interface Branch {
  readonly id: string;
  readonly parent?: string;
  readonly count: number;
  readonly placements: readonly Placement[];
  /** What is said of entries at this very scope, by their `id`. */
  readonly remarks?: Readonly<Record<string, Label>>;
}

export interface Facet {
  /** Entries and rows give their values in the attribute `data-NAME`. */
  readonly name: string;
  readonly label: string;
  readonly options: readonly (readonly [value: string, label: string])[];
}

interface Explorer {
  readonly title: string;
  readonly summary: Content;
  readonly places: Places;
  readonly branches: readonly Branch[];
  /** What the number beside each scope counts. */
  readonly counting: string;
  /** Whether choosing a scope also shows the entries beneath it. */
  readonly looksBeneath: boolean;
  readonly facets: readonly Facet[];
  /** Above the filters, which never hide it. */
  readonly lead?: Content;
  readonly content: Content;
}

const LEVEL_NAMES: Readonly<Record<ScopeLevel, string>> = {
  tenant: 'tenant',
  managementGroup: 'management group',
  subscription: 'subscription',
  resourceGroup: 'resource group',
  resource: 'resource',
};
const MAX_CHILDREN_OPEN = 12;

export function renderExplorer(explorer: Explorer): string {
  const { title, summary, branches, looksBeneath, lead, content } = explorer;
  const data = plainJson({
    looksBeneath,
    branches: branches.map(({ placements, remarks }) => ({ placements, remarks })),
  });
  const body = html`<div class="explorer">
    <nav aria-label="Hierarchy">${treeOf(explorer)}</nav>
    <main>
    ${lead}
    ${toolbarOf(explorer)}
    ${content}
    <p id="nothing" class="quiet" hidden>Nothing matches.</p>
    </main>
    </div>
    <script type="application/json" id="data">${new Markup(data.replaceAll('<', '\\u003c'))}</script>`;
  return renderPage({ title, summary, body, script: EXPLORER_SCRIPT });
}

/** A titled list of entries, which hides itself when the filters leave none. */
export function sectionOf(title: string, entries: readonly Markup[]): Content {
  const heading = html`<h2>${title} <span class="quiet shown">${figure(entries.length)}</span></h2>`;
  return entries.length > 0 && html`<section>${heading}<ul class="card items">${entries}</ul></section>`;
}

export function tagOf(text: string, tone: Tone = 'quiet'): Markup {
  return html`<span class="tag ${tone}">${text}</span>`;
}

function toolbarOf({ facets }: Explorer): Markup {
  const select = ({ name, label, options }: Facet): Content =>
    options.length > 1 &&
    html`<select data-facet="${name}" aria-label="${label}"><option value="">${label}: any</option>${options.map(
      ([value, text]) => html`<option value="${value}">${text}</option>`,
    )}</select>`;
  return html`<div class="toolbar" role="search">
    <div class="where" aria-live="polite"><h2 id="scope-name">All scopes</h2><div id="scope-id" class="quiet"></div></div>
    <input id="search" type="search" aria-label="Search" placeholder="Search (press /)" autocomplete="off">
    ${facets.map(select)}
    </div>`;
}

function treeOf({ branches, places, counting }: Explorer): Markup {
  const known = new Set(branches.map(({ id }) => idKey(id)));
  const children = groupBy(branches.entries(), ([, { parent = '' }]) =>
    known.has(idKey(parent)) ? idKey(parent) : '',
  );
  const itemOf = ([index, { id, count }]: [number, Branch]): Markup => {
    const below = children.get(idKey(id)) ?? [];
    const level = scopeLevel(id) ?? 'resource';
    const name = places.name(id);
    const expanded = below.length > 0 && html` aria-expanded="${String(below.length <= MAX_CHILDREN_OPEN)}"`;
    const label = `${name}, ${LEVEL_NAMES[level]}, ${count} ${counting}`;
    return html`<li role="treeitem" tabindex="-1" aria-label="${label}" data-branch="${index}" data-id="${id}" data-name="${name}"${expanded}>
      <div class="node"><span class="twisty"></span><span class="icon ${level}"></span><span class="name">${
        level.startsWith('resource') ? nameOf(id) : name
      }</span><span class="quiet">${count > 0 && figure(count)}</span></div>
      ${below.length > 0 && html`<ul role="group">${below.map(itemOf)}</ul>`}</li>`;
  };
  return html`<p class="legend quiet"><span>Hierarchy</span><span>${counting}</span></p>
    <ul role="tree" aria-label="Scopes">
    <li role="treeitem" tabindex="0" aria-selected="true" data-id="" data-name="All scopes"><div class="node"><span class="twisty"></span><span class="name">All scopes</span></div></li>
    ${children.get('')?.map(itemOf)}
    </ul>`;
}
