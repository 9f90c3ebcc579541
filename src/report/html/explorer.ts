// The page that a plan and a report share: the hierarchy beside sections that it and the filters narrow down.

import type { PageData, PageFilter } from '../../model/page.js';
import type { Block } from '../document/blocks.js';
import { blocksAsHtml } from '../document/html.js';
import { plain } from '../terminal.js';
import { type Content, html, Markup } from './markup.js';
import { renderPage } from './page.js';

/** The script fills it. */
export interface Section {
  readonly id: string;
  readonly title: string;
  /** In the bar of links. Without it, the section has no link. */
  readonly link?: string;
  /** Beneath its rows, whatever the filters. */
  readonly blocks?: readonly Block[];
  readonly folded?: boolean;
}

export function sectionNamed(name: string, more: Partial<Section> = {}): Section {
  return { id: name.toLowerCase(), title: name, link: name, ...more };
}

interface Explorer {
  readonly title: string;
  /** Above the filters, which never hide it. */
  readonly lead: readonly Block[];
  /** What the number beside each scope counts. */
  readonly counting: string;
  readonly sections: readonly Section[];
  readonly data: PageData;
  /** For a viewer that runs no scripts. */
  readonly fallback: readonly Block[];
}

export function renderExplorer({ title, lead, counting, sections, data, fallback }: Explorer): string {
  const json = JSON.stringify(data, (_, value) => (typeof value === 'string' ? plain(value) : value));
  const links = sections.map(({ id, link }) => link && html`<a data-section="${id}">${link}</a>`);
  const body = html`<div class="explorer" hidden>
    <nav aria-label="Hierarchy">
    <p class="legend quiet"><span>Hierarchy</span><span>${counting}</span></p>
    <ul role="tree" aria-label="Scopes"></ul>
    </nav>
    <main>
    <div class="toolbar">
    <div class="controls" role="search">
    <input id="search" type="search" aria-label="Search" placeholder="Search (press /)" autocomplete="off">
    ${data.filters.map(selectOf)}
    </div>
    <div class="where"><strong id="scope-name" aria-live="polite"></strong><span id="active"></span></div>
    <nav class="links" aria-label="Sections"><a data-section="summary">Summary</a>${links}</nav>
    </div>
    <section id="summary" tabindex="-1" aria-label="Summary"></section>
    ${sections.map(sectionOf)}
    </main>
    </div>
    <noscript><main>${blocksAsHtml(fallback)}</main></noscript>
    <script type="application/json" id="data">${new Markup(json.replaceAll('<', '\\u003c'))}</script>`;
  return renderPage({ title, summary: blocksAsHtml(lead), body, isInteractive: true });
}

function selectOf({ name, label, options, unlisted }: PageFilter): Content {
  const choices = options.map(([value, text]) => html`<option value="${value}">${text}</option>`);
  return (
    !unlisted &&
    options.length > 0 &&
    html`<select data-filter="${name}" aria-label="${label}" autocomplete="off"><option value="">${label}: any</option>${choices}</select>`
  );
}

function sectionOf({ id, title, blocks = [], folded }: Section): Markup {
  const heading = html`<h2>${title} <span class="quiet shown"></span></h2>`;
  const content = html`<div class="rows"></div>${blocksAsHtml(blocks)}`;
  return html`<section id="${id}" tabindex="-1">${
    folded ? html`<details class="fold"><summary>${heading}</summary>${content}</details>` : [heading, content]
  }</section>`;
}
