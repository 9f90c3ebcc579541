// The frame of every HTML page.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type Content, html, Markup } from './markup.js';

interface Page {
  readonly title: string;
  /** Beneath the title. */
  readonly summary?: Content;
  readonly body: Markup;
  readonly isInteractive?: boolean;
}

/** What the build makes of `src/page/`. */
function built(name: 'page.css' | 'page.js'): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#built/${name}`), 'utf8');
}

/** One file that needs no other. Its content security policy lets it load nothing, and run only its own script. */
export function renderPage({ title, summary, body, isInteractive }: Page): string {
  const [style, script] = [built('page.css'), isInteractive ? built('page.js') : undefined];
  const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
  const policy = `default-src 'none'; style-src ${hashOf(style)}; script-src ${script ? hashOf(script) : "'none'"}`;
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <title>${title}</title>
    <style>${new Markup(style)}</style>
    </head>
    <body>
    <header><h1>${title}</h1>${summary}</header>
    ${body}
    ${script && html`<script>${new Markup(script)}</script>`}
    </body>
    </html>
  `.source;
}
