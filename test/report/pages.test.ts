import { expect, it } from 'vitest';
import { SHOP, vault } from '../compliance/tenant.js';
import { filesOf } from '../support/policies.js';
import { group } from '../support/workspace.js';
import { AUDITED, audited } from './audited.js';
import { AWKWARD, outputsWith } from './awkward.js';
import { describeInChromium } from './chromium.js';
import { livedIn, reportAs, shown } from './scenes.js';

const visible = async (page, selector) =>
  (await page.locator(`${selector}:visible`).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
const titles = (page, section) => visible(page, `#${section} li .strong`);
const choose = (page, name) => page.click(`[data-name="${name}"] > .node .name`);
const filter = (page, name, value) => page.selectOption(`[data-filter=${name}]`, value);
const countAt = (page, name) => page.innerText(`[data-name="${name}"] > .node .count`);
/** Follows a link, and waits until the page shows where it leads. */
const follow = (page, act) =>
  Promise.all([
    page.evaluate(() => new Promise((shown) => addEventListener('hashchange', () => shown(true), { once: true }))),
    act(),
  ]);
const click = (page, selector) => follow(page, () => page.click(selector));
const widthOf = (page) => page.evaluate(() => document.documentElement.scrollWidth);
const PHONE = { viewport: { width: 360, height: 700 } };

describeInChromium("a report's page", (open) => {
  const openReport = async (options, settings) =>
    open(reportAs(await (await audited(settings)).report(), 'html'), options);

  it('leads from a control in the summary to the resources that fail it, and the policy that each fails', async () => {
    const page = await openReport();
    expect(await visible(page, '.tile')).toContainEqual(expect.stringMatching(/^4 Non-compliant resources/));
    await click(page, '.bar:has-text("FI-2")');
    expect(await page.innerText('#resources .shown')).toBe('2 non-compliant');
    await page.click('#resources summary:has-text("Payments/app/bare")');
    await page.waitForSelector('.outcome');
    expect(await visible(page, '.outcome')).toEqual([
      expect.stringMatching(/^non-compliant Vaults need a cost centre Audit in baseline/),
    ]);
    expect(await titles(page, 'policies')).toEqual(['Vaults need a cost centre']);
  });

  it('counts at a scope only what is there, in the tree as in the list, with the exemptions beneath it', async () => {
    const page = await openReport();
    await choose(page, 'online');
    expect([await countAt(page, 'online'), await page.innerText('#resources .shown')]).toEqual([
      '1',
      '1 non-compliant',
    ]);
    expect(await titles(page, 'exemptions')).toEqual(['migration at Shop/old']);
    await filter(page, 'state', 'nonCompliant');
    expect(await titles(page, 'assignments')).toEqual(['baseline']);
    await filter(page, 'effect', 'Audit');
    expect([await countAt(page, 'online'), await countAt(page, 'corp'), await titles(page, 'assignments')]).toEqual([
      '',
      '2',
      [],
    ]);
  });

  it('says why a resource is exempt, and why an identity holds a role', async () => {
    const page = await openReport();
    await page.fill('#search', 'old/waived');
    await click(page, 'text=by which exemption?');
    expect(await visible(page, '#exemptions li')).toEqual([
      expect.stringMatching(
        /in 19 days.*Covers Vaults need an owner Reach 1 resource group Reason Until the shop has moved Ticket SEC-12 Metadata approvedBy: the board/,
      ),
    ]);
    await click(page, '.clear');
    await filter(page, 'role', 'Owner');
    expect(await visible(page, '#roles li')).toEqual([
      expect.stringMatching(/^Owner for team at online privileged.*Needed by "Add the team"/),
    ]);
    expect(await titles(page, 'policies')).toEqual(['Add the team']);
  });

  it.each([
    ['enforced', 'no', ['Management/app/logs'], ['trial'], ['forever at platform']],
    ['type', 'microsoft.operationalinsights/workspaces', ['Management/app/logs'], ['trial'], ['forever at platform']],
    ['ends', 'month', ['Shop/old/waived'], ['baseline'], ['migration at Shop/old']],
    ['owner', 'others', [], [], []],
  ])('filters every part by %s', async (name, value, resources, assignments, exemptions) => {
    const page = await openReport();
    await filter(page, name, value);
    const parts = await Promise.all(['resources', 'assignments', 'exemptions', 'roles'].map((id) => titles(page, id)));
    expect(parts).toEqual([resources, assignments, exemptions, []]);
  });

  it('shows how each assignment stands at the chosen scope, and no idle Deny in red', async () => {
    const page = await open(reportAs(await (await livedIn()).report(), 'html'));
    await choose(page, 'Payments');
    expect(await visible(page, '#assignments li')).toEqual([
      expect.stringMatching(/^logs .*inherited not enforced DeployIfNotExists/),
      expect.stringMatching(/^Guard rails .*inherited exempt from 1 policy 1 Deny 1 Audit/),
    ]);
    expect([await visible(page, '#policies .waived'), await visible(page, '#assignments .tag.bad')]).toEqual([
      ['Deny'],
      [],
    ]);
    await choose(page, 'landing-zones');
    expect(await visible(page, '#assignments .tag.bad')).toEqual(['1 Deny']);
  });

  it('keeps every choice in the address, through Back and a reload', async () => {
    const page = await openReport();
    const state = async () => [
      await page.innerText('#scope-name'),
      await page.inputValue('[data-filter=effect]'),
      await page.inputValue('#search'),
      await titles(page, 'resources'),
    ];
    await choose(page, 'corp');
    await filter(page, 'effect', 'Deny');
    await page.locator('#search').pressSequentially('bare');
    await page.reload();
    expect(await state()).toEqual(['corp', 'Deny', 'bare', ['Payments/app/bare']]);
    expect(page.url()).toContain(`#scope=${group('corp')}&effect=Deny&q=bare`);
    await follow(page, () => page.goBack());
    expect((await state()).slice(0, 3)).toEqual(['corp', 'Deny', '']);
    await follow(page, () => page.goBack());
    expect(await state()).toEqual([
      'corp',
      '',
      '',
      ['Payments/app/bare', 'Payments/app/costless', 'Payments/app/good'],
    ]);
  });

  it('works by keyboard alone, and never hides the focus behind the toolbar', async () => {
    const resources = Array.from({ length: 40 }, (_, at) => vault(SHOP, `kv${at}`));
    const page = await openReport({ viewport: { width: 1280, height: 600 } }, { resources });
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return page.innerText('#scope-name');
    };
    expect(await press('Tab', 'ArrowDown', 'ArrowRight')).toBe('landing-zones');
    expect(await press('ArrowLeft', 'ArrowDown')).toBe('platform');
    expect(await press('Home', '/')).toBe('All scopes');
    await page.focus('#resources .more');
    await press('Enter');
    expect(await titles(page, 'resources')).toHaveLength(46);
    await page.focus('[data-section=roles]');
    await follow(page, () => press('Enter'));
    for (let step = 0; step < 30; step++) {
      await press('Shift+Tab');
      const gap = () =>
        document.activeElement.getBoundingClientRect().top -
        document.querySelector('.toolbar').getBoundingClientRect().bottom;
      expect(await page.evaluate(gap)).toBeGreaterThanOrEqual(0);
    }
  });

  it('follows the dark setting, fits a phone, and prints what is chosen, whole and on white', async () => {
    const resources = Array.from({ length: 40 }, (_, at) => vault(SHOP, `kv${at}`));
    const page = await openReport({ ...PHONE, colorScheme: 'dark' }, { resources });
    const brightness = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    expect([(await brightness()) < 50, await widthOf(page)]).toEqual([true, 360]);
    await filter(page, 'effect', 'Modify');
    await page.emulateMedia({ media: 'print' });
    await page.pdf();
    expect([await brightness(), await visible(page, '.chip')]).toEqual([255, ['Effect: Modify']]);
    expect(await titles(page, 'resources')).toHaveLength(42);
  });

  it('shows its text where no script runs', async () => {
    const page = await openReport({ javaScriptEnabled: false });
    expect(await page.innerText('body')).toMatch(/Payments\/app\/bare.*SEC-12/s);
  });
});

describeInChromium("a plan's page", (open) => {
  async function openPlan(options) {
    const resources = Array.from({ length: 46 }, (_, at) => vault(SHOP, `kv${at}`));
    const { workspace } = await audited({ deployed: false, resources });
    workspace.write(
      filesOf({
        ...AUDITED,
        exemptions: [
          ...AUDITED.exemptions,
          { name: 'soon', scope: 'Management', assignment: 'trial', expiresOn: '2027-01-09' },
        ],
      }),
    );
    const result = await workspace.plan({ impact: true });
    return { result, page: await open(shown(result, 'html'), options) };
  }

  it('sums it up, and leads to every denied resource, by scope and by search', async () => {
    const { page } = await openPlan();
    expect(await visible(page, '.tile')).toEqual(
      expect.arrayContaining([
        '1 New or changed Denies that are enforced',
        '48 Resources newly denied on their next write',
      ]),
    );
    await click(page, '.tile:has-text("newly denied")');
    await page.click('#impact .resources .more');
    expect(await titles(page, 'impact')).toHaveLength(48);
    await choose(page, 'corp');
    expect(await titles(page, 'impact')).toEqual(['Payments/app/bare']);
    await choose(page, 'All scopes');
    await page.fill('#search', 'kv45');
    await page.click('#impact summary');
    await page.waitForSelector('.outcome');
    expect(await visible(page, '.outcome')).toEqual([
      expect.stringMatching(/baseline at landing-zones: owner tags.owner is missing/),
    ]);
  });

  it('filters every part, the steps too, and counts in the tree what the list shows', async () => {
    const { page, result } = await openPlan();
    await click(page, '[data-section=steps]');
    expect(await page.innerText('#steps .shown')).toBe(String(result.plan.steps.length));
    expect(await visible(page, '#steps .note')).toContainEqual(
      expect.stringContaining(result.plan.steps.at(-1).after[0].reason),
    );
    await filter(page, 'role', 'Owner');
    expect(await visible(page, '#steps .headline')).toEqual(
      [/definition add-tag/, /assignment team/, /Grant Owner/].map((each) => expect.stringMatching(each)),
    );
    expect(await visible(page, '#hazards .headline')).toHaveLength(1);
    await filter(page, 'role', '');
    await choose(page, 'platform');
    expect(await page.innerText('#changes .shown')).toBe(`${await countAt(page, 'platform')} of 11`);
    expect(await page.innerText('#consequences .shown')).toMatch(/^0 of /);
  });

  it('links to its warnings, and can be read on a phone', async () => {
    const { page } = await openPlan(PHONE);
    await click(page, '[data-section=warnings]');
    expect(await visible(page, '#warnings .headline')).toEqual([expect.stringContaining('within 30 days')]);
    await click(page, '[data-section=steps]');
    expect(await widthOf(page)).toBe(360);
  });

  it('shows HTML in names as text, as does a report', async () => {
    const [, plan, report] = (await outputsWith(AWKWARD.HTML)).html;
    for (const html of [plan, report]) {
      const page = await open(html);
      expect(await page.innerText('.explorer main')).toContain(AWKWARD.HTML);
      expect(await page.locator('img, [onerror]').count()).toBe(0);
    }
  });
});
