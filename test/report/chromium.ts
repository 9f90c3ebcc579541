import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A suite that opens pages from disk. `body` is given `open(html)`; a page that errs or fetches anything fails its test. */
export function describeInChromium(name, body) {
  if (executablePath === undefined) {
    process.stderr.write(`Skipping "${name}": it needs Chromium on PATH, or its path in CHROMIUM.\n`);
    describe.skip(name, () => {});
    return;
  }
  describe(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: QUIET });
    });
    afterAll(() => browser?.close());
    body(async (html, options = {}) => {
      const file = join(scratchFolder(), 'page.html');
      writeFileSync(file, html);
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
      const faults = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => faults.push(message.text()));
      await page.route(/^(?!file:)/, (route) => {
        faults.push(`fetched ${route.request().url()}`);
        return route.abort();
      });
      onTestFinished(async () => {
        await page.close();
        expect(faults).toEqual([]);
      });
      await page.goto(pathToFileURL(file).href);
      return page;
    });
  });
}
