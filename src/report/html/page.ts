import { createHash } from 'node:crypto';
import { type Content, html, Markup } from './markup.js';
import { STYLESHEET } from './stylesheet.js';

export interface Page {
  readonly title: string;
  /** Beneath the title. */
  readonly summary?: Content;
  readonly body: Markup;
  /** Edict's own code, never data. */
  readonly script?: string;
}

/** One file that needs no other. Its content security policy lets it load nothing, and run only its own script. */
export function renderPage({ title, summary, body, script }: Page): string {
  const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
  const policy = `default-src 'none'; style-src ${hashOf(STYLESHEET)}; script-src ${script ? hashOf(script) : "'none'"}`;
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <title>${title}</title>
    <style>${new Markup(STYLESHEET)}</style>
    </head>
    <body>
    <header><h1>${title}</h1>${summary}</header>
    ${body}
    ${script && html`<script>${new Markup(script)}</script>`}
    </body>
    </html>
  `.source;
}
