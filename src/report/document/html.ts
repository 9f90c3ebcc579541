import { type Content, html, type Markup } from '../html/markup.js';
import { type Block, type Item, isShown, type Line, MARK_TONES, type Mark } from './blocks.js';

export function blocksAsHtml(blocks: readonly Block[]): Markup {
  return html`${blocks.filter(isShown).map(blockOf)}`;
}

function blockOf(block: Block): Markup {
  const title = 'title' in block && block.title !== undefined && html`<h2>${block.title}</h2>`;
  switch (block.type) {
    case 'heading':
      return html`<h2>${block.text}</h2>`;
    case 'paragraph':
      return html`<p class="${block.tone}">${block.text}</p>`;
    case 'list': {
      const list = html`<ul class="card items">${block.items.map((item) => html`<li>${itemAsHtml(item)}</li>`)}</ul>`;
      if (!block.folded) return html`${title}${list}`;
      return html`<details class="fold"><summary>${title}</summary>${list}</details>`;
    }
    case 'table':
      return html`${title}<div class="card">${tableAsHtml(block.columns, block.rows)}</div>`;
    case 'listing':
      return listingAsHtml(block.lines);
  }
}

function itemAsHtml({ mark, text, aside, notes = [], lines = [] }: Item): Markup {
  const headline = html`${mark && markAsHtml(mark)}<span>${text} ${aside && html`<span class="quiet">${aside}</span>`}</span>`;
  return html`<div class="headline">${headline}</div>${notes.map((note) => html`<p class="note">${note}</p>`)}${lines.length > 0 && listingAsHtml(lines)}`;
}

function tableAsHtml(columns: readonly string[], rows: readonly (readonly Content[])[]): Markup {
  const head = html`<thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>`;
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<table>${head}<tbody>${body}</tbody></table>`;
}

function markAsHtml(mark: Mark): Markup {
  return html`<span class="mark ${MARK_TONES[mark]}">${mark}</span>`;
}

/** Lines with the same mark share an element, as a plan can hold tens of thousands. */
function listingAsHtml(lines: readonly Line[]): Markup {
  const starts = lines.flatMap(({ mark }, index) => (index > 0 && lines[index - 1]?.mark === mark ? [] : index));
  const runs = starts.map((start, index) => {
    const run = lines.slice(start, starts[index + 1]);
    const mark = run[0]?.mark;
    return html`<div class="${mark && MARK_TONES[mark]}">${run.map(({ text }) => html`${mark && `${mark} `}${text}\n`)}</div>`;
  });
  return html`<div class="listing">${runs}</div>`;
}
