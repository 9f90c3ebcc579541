// The frame and the stylesheet of every HTML page.

import { createHash } from 'node:crypto';
import { type Content, html, Markup } from './markup.js';

interface Page {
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

const STYLESHEET = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2330; --quiet: #5b6575; --rule: #dfe3ea; --hover: #eef1f6;
  --good: #16703a; --changed: #1a5fc4; --bad: #b8232f; --warning: #8a5800;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #10141b; --card: #181e28; --ink: #e3e8f0; --quiet: #9aa5b6; --rule: #2c3543; --hover: #222a37;
    --good: #62d08a; --changed: #7db4ff; --bad: #ff8f94; --warning: #ecbd5c;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
:focus-visible { outline: 2px solid var(--changed); outline-offset: -2px; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 Inter, system-ui, "Segoe UI", sans-serif; }
header { padding: 16px 24px; background: var(--card); border-bottom: 1px solid var(--rule); }
header p { margin: 2px 0 0; }
main { min-width: 0; padding: 8px 24px 48px; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 20px; letter-spacing: -.01em; }
h2 { margin: 22px 0 8px; font-size: 15px; }
h3 { margin: 14px 0 4px; font-size: 13px; }
summary { cursor: pointer; }
.good { color: var(--good); }
.changed { color: var(--changed); }
.bad { color: var(--bad); }
.warning { color: var(--warning); }
.quiet { color: var(--quiet); font-weight: 400; }
.strong { font-weight: 600; }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; overflow-x: auto; }
.fold { margin-top: 22px; }
.fold > summary { margin-bottom: 8px; }
.fold > summary h2 { display: inline; }
.items { margin: 0; padding: 0; list-style: none; }
.items > li { padding: 8px 14px; box-shadow: 0 -1px var(--rule); content-visibility: auto; contain-intrinsic-size: auto 48px; }
.headline { display: flex; gap: 10px; align-items: baseline; }
.mark { flex: none; width: 20px; border-radius: 5px; font-weight: 700; text-align: center; }
.mark, .tag { background: color-mix(in srgb, currentColor 11%, transparent); }
.tag { display: inline-block; padding: 1px 8px; border-radius: 10px; font-size: 12px; font-weight: 500; white-space: nowrap; }
.note { margin: 2px 0 0 30px; color: var(--quiet); }
.listing {
  margin: 6px 0 2px; padding: 8px 10px; border: 1px solid var(--rule); border-radius: 6px; background: var(--page);
  font: 12.5px/1.55 ui-monospace, Consolas, "DejaVu Sans Mono", monospace; white-space: pre-wrap;
}
li .listing { margin-left: 30px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 6px 14px; text-align: left; vertical-align: baseline; overflow-wrap: break-word; }
th { color: var(--quiet); font-size: 12px; font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--rule); }

.explorer { display: grid; grid-template-columns: 300px minmax(0, 1fr); align-items: start; }
nav { position: sticky; top: 0; max-height: 100vh; padding: 12px 0 24px 16px; overflow: auto; }
nav ul { margin: 0; padding: 0; list-style: none; }
nav ul ul { margin-left: 11px; padding-left: 3px; border-left: 1px solid var(--rule); }
nav li:focus-visible { outline: none; }
nav li:focus-visible > .node { outline: 2px solid var(--changed); outline-offset: -2px; }
nav [aria-expanded=false] > ul { display: none; }
.legend { display: flex; justify-content: space-between; margin: 12px 8px 6px; font-size: 12px; }
.node { display: flex; gap: 6px; align-items: center; padding: 3px 8px 3px 2px; border-radius: 6px; cursor: pointer; }
.node:hover, .items summary:hover { background: var(--hover); }
[aria-selected] > .node { background: color-mix(in srgb, var(--changed) 14%, transparent); font-weight: 600; }
.node .name { flex: 1; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.node .quiet { font-size: 12px; font-variant-numeric: tabular-nums; }
.twisty { display: grid; flex: none; place-items: center; width: 18px; height: 20px; }
[aria-expanded] > .node .twisty::before, .items summary::before {
  content: ""; width: 6px; height: 6px; border: solid var(--quiet); border-width: 0 1.5px 1.5px 0; rotate: -45deg;
}
[aria-expanded=true] > .node .twisty::before, .items [open] > summary::before { rotate: 45deg; }
.icon { flex: none; width: 10px; height: 10px; border: 2px solid var(--quiet); border-radius: 50%; }
.icon.managementGroup { border: 0; border-radius: 2px; background: var(--changed); }
.icon.subscription { border: 0; background: var(--good); }
.icon.resourceGroup { border-radius: 2px; }
.toolbar {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 8px; align-items: center;
  margin-bottom: -12px; padding: 10px 0; background: var(--page);
}
.where { flex: 1 1 240px; font-size: 12px; }
.where h2 { margin: 0; font-size: 17px; }
input, select { padding: 6px 10px; border: 1px solid var(--rule); border-radius: 6px; background: var(--card); color: inherit; font: inherit; }
.items > li[data-entry] { padding: 0; }
.items summary { position: relative; padding: 8px 14px 8px 32px; list-style: none; }
.items summary::-webkit-details-marker { display: none; }
.items summary::before { position: absolute; top: 15px; left: 13px; }
.items > li.leaf { padding: 8px 14px 8px 32px; }
.inside { padding: 0 14px 12px 32px; }
.inside > p { margin: 2px 0; }
.spread { display: flex; gap: 4px 16px; justify-content: space-between; align-items: center; }
.tags { display: flex; flex-wrap: wrap; flex: none; gap: 4px; justify-content: flex-end; max-width: 46%; }
.remark { white-space: nowrap; }
.remark:not(:empty)::before { content: "· "; color: var(--quiet); }
.small { font-size: 12.5px; }
.inside th:first-child, .inside td:first-child { padding-left: 0; }
.inside td:nth-child(2) { overflow-wrap: anywhere; }
.facts { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px 16px; margin: 6px 0 10px; }
.facts dt { color: var(--quiet); }
.facts dd { margin: 0; }
tr.waived .tag, li.waived .effects .tag { color: var(--quiet); text-decoration: line-through; }
tr.waived td:first-child::after { content: " not in force here"; color: var(--warning); font-size: 12px; }
.effects { display: contents; }
.graph { display: flex; max-height: 80vh; padding: 8px; overflow: auto; align-items: flex-start; }
.graph svg { flex: none; }
.graph path { fill: none; stroke: var(--quiet); stroke-opacity: .4; }
.graph path.settles { stroke-dasharray: 4 3; }
.graph path.lit { stroke: var(--changed); stroke-opacity: 1; stroke-width: 2; }
.graph circle { fill: currentColor; stroke: currentColor; stroke-width: 2; }
.graph circle.twin { fill: var(--card); }
.graph ol { flex: 1; min-width: 280px; margin: 0; padding: 0; list-style: none; }
.graph li { height: 24px; padding: 0 8px; overflow: hidden; line-height: 24px; text-overflow: ellipsis; white-space: nowrap; }
.graph li.lit { background: var(--hover); }
#step-reasons { min-height: 3em; }
@media (max-width: 860px) {
  .explorer { grid-template-columns: minmax(0, 1fr); }
  nav { position: static; max-height: 40vh; padding-right: 16px; }
  main, header { padding-inline: 16px; }
  .toolbar { position: static; }
  .spread { flex-wrap: wrap; }
  .tags { justify-content: flex-start; max-width: 100%; }
}
@media print {
  nav, .toolbar input, .toolbar select { display: none; }
  .explorer { display: block; }
}
`;
