// A command's output, in whichever format is asked for.

import { html } from '../html/markup.js';
import { renderPage } from '../html/page.js';
import { plainJson, type Style } from '../terminal.js';
import type { Document, Format } from './blocks.js';
import { blocksAsHtml } from './html.js';
import { documentAsMarkdown } from './markdown.js';
import { blocksAsText } from './text.js';

/** Rises when a field is removed or changes its meaning, but not when one is added. See docs/json.md. */
const FORMAT_VERSION = 1;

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

/** A command's result as JSON. `command` tells a reader which fields to expect. */
export function renderJson(command: string, result: object): string {
  return `${plainJson({ formatVersion: FORMAT_VERSION, command, ...result }, 2)}\n`;
}
