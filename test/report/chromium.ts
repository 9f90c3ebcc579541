import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { executablePath, launchChromium } from '../support/chromium.js';
import { scratchFolder } from '../support/scratch.js';

/** A suite that opens pages from disk. `body` is given `open(html)`; a page that errs or fetches anything fails its test. */
export function describeInChromium(name, body) {
  if (executablePath === undefined)
    process.stderr.write(`Skipping "${name}": it needs Chromium on PATH, or its path in CHROMIUM.\n`);
  describe.runIf(executablePath)(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await launchChromium();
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
