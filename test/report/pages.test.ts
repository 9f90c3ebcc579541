import { expect, it } from 'vitest';
import { subscription } from '../support/workspace.js';
import { AWKWARD, outputsWith } from './awkward.js';
import { describeInChromium } from './chromium.js';
import { guard, livedIn, planOf, reportAs, shown, waiver } from './scenes.js';

const visible = async (page, selector) =>
  (await page.locator(`${selector}:visible`).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
const choose = (page, name) => page.click(`[data-name="${name}"] > .node .name`);

describeInChromium('the pages', (open) => {
  const openReport = async (options) => open(reportAs(await (await livedIn()).report(), 'html'), options);

  it('show what is in force at the chosen scope, and remember it in the address', async () => {
    const page = await openReport();
    await choose(page, 'Payments');
    await page.reload();
    expect(page.url()).toContain(`#${subscription(2)}`);
    expect(await visible(page, '[data-entry]')).toEqual([
      expect.stringMatching(/^logs .*inherited from contoso .*not enforced DeployIfNotExists$/),
      expect.stringMatching(/^Guard rails .*inherited from landing-zones .*exempt from 1 policy 1 Deny 1 Audit$/),
      expect.stringMatching(/^lapsed .*not ours Waiver expired /),
      expect.stringMatching(/^partial .*expires 2027-01-20, in 19 days$/),
    ]);
    await page.click('text=Guard rails');
    await page.waitForSelector('tr.waived');
    expect(await visible(page, 'tr.waived')).toEqual(['a a Deny']);
    await choose(page, 'landing-zones');
    expect(await visible(page, 'tr.waived')).toEqual([]);
    expect(await visible(page, '.origin')).toEqual(['inherited from', 'assigned here, at']);
  });

  it('are searched and walked by keyboard alone', async () => {
    const page = await openReport();
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return page.innerText('#scope-name');
    };
    expect(await press('Tab', 'ArrowDown', 'ArrowRight')).toBe('landing-zones');
    expect(await press('ArrowLeft', 'ArrowDown')).toBe('platform');
    expect(await press('Home', '/')).toBe('All scopes');
    await page.keyboard.type('RAILS audit');
    expect(await visible(page, 'summary .strong')).toEqual(['Guard rails']);
    await page.fill('#search', 'log analytics');
    expect(await visible(page, 'summary .strong')).toEqual(['logs']);
    await page.fill('#search', 'no such thing');
    expect(await page.isVisible('#nothing')).toBe(true);
  });

  it('filter policies by effect, and fill in a table that assignments share', async () => {
    const { workspace, report } = await livedIn();
    workspace.write({ 'assignments/more.json': { name: 'more', policy: 'c', scopes: ['corp', 'online'] } });
    await workspace.deploy();
    const page = await open(reportAs(await report(), 'html'));
    await choose(page, 'Shop');
    await page.selectOption('[data-facet=effect]', 'Deny');
    for (const summary of await page.locator('summary:visible').all()) await summary.click();
    await expect.poll(() => visible(page, 'tbody tr'), { timeout: 60_000 }).toEqual(['a a Deny', 'c c Deny']);
  });

  it('follow the dark setting, and fit a phone', async () => {
    const page = await openReport({ viewport: { width: 380, height: 700 } });
    const brightness = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    expect(await brightness()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await brightness()).toBeLessThan(50);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(380);
  });

  it('filter a plan, and draw every step and edge of it', async () => {
    const result = await planOf(
      guard(),
      guard({ parameter: 'label', exemptions: [{ ...waiver('new', 'Shop'), expiresOn: '2027-06-30' }] }),
    );
    const page = await open(shown(result, 'html'));
    await page.selectOption('[data-facet=action]', 'create');
    await choose(page, 'online');
    expect(await visible(page, '.headline')).toEqual(['+ create exemption new at Shop']);
    await choose(page, 'corp');
    expect(await visible(page, '.headline')).toEqual([]);
    const { steps } = result.plan;
    expect(await page.locator('.graph circle').count()).toBe(steps.length);
    expect(await page.locator('.graph path').count()).toBe(steps.flatMap(({ after }) => after).length);
    await page.focus(`.graph li[data-id="${steps.length - 1}"]`);
    expect(await page.locator('.graph path.lit').count()).toBe(steps.at(-1).after.length);
    expect(await page.innerText('#step-reasons')).toContain(steps.at(-1).after[0].reason);
  });

  it('show HTML in names as text', async () => {
    const [, plan, report] = (await outputsWith(AWKWARD.HTML)).html;
    for (const html of [plan, report]) {
      const page = await open(html);
      expect(await page.textContent('body')).toContain(AWKWARD.HTML);
      expect(await page.locator('img, [onerror]').count()).toBe(0);
    }
  });
});
