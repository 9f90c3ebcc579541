export const STYLESHEET = `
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
.items > li { padding: 8px 14px; }
.items > li:not([hidden]) ~ li { border-top: 1px solid var(--rule); }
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
`;
