import { html } from '../html/markup.js';
import { renderPage } from '../html/page.js';
import type { Style } from '../terminal.js';
import type { Document, Format } from './blocks.js';
import { blocksAsHtml } from './html.js';
import { documentAsMarkdown } from './markdown.js';
import { blocksAsText } from './text.js';

/** Text has no title: whoever reads it has just typed the command. */
export function renderDocument(document: Document, format: Exclude<Format, 'json'>, style: Style): string {
  switch (format) {
    case 'text':
      return blocksAsText(document.blocks, style);
    case 'markdown':
      return documentAsMarkdown(document);
    case 'html':
      return renderPage({ title: document.title, body: html`<main>${blocksAsHtml(document.blocks)}</main>` });
  }
}
