import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { alzProject } from '../../test/support/alz.js';
import { resourcesIn } from '../../test/support/alz-resources.js';
import { launchChromium } from '../../test/support/chromium.js';
import { BUILT_INS } from '../../test/support/corpus.js';
import { subscriptionsUnder } from '../large-estate.js';
import { median } from '../measure.js';
import { atLeast, atMost, type Scenario } from '../rows.js';
import { EMPTY_PLAN, withSite } from '../site.js';
import { FIRST_APPLY } from './alz.js';

const [SUBSCRIPTIONS, RESOURCES] = [400, 50_000];

export const largeReport: Scenario = (report) => {
  const { tenant, files } = alzProject();
  const added = subscriptionsUnder(['corp', 'online', 'corp', 'sandbox'], SUBSCRIPTIONS - tenant.subscriptions.length);
  const subscriptions = [...tenant.subscriptions, ...added];
  const resources = [...tenant.resources, ...resourcesIn(added, RESOURCES)];
  return withSite({ ...tenant, subscriptions, resources }, async (site) => {
    site.write(files);
    await site.serve('--built-ins', BUILT_INS);
    await site.edict(FIRST_APPLY);
    await site.edict(EMPTY_PLAN);
    const plan = await median(3, () => site.edict(EMPTY_PLAN, 'warm'));
    report('Plan no changes on ALZ at 400 subscriptions', plan);
    const page = join(site.directory, 'report.html');
    const within = (run: typeof plan) => [
      atMost(20, run.seconds / plan.seconds, '× that'),
      atMost(1024, run.mebibytes, 'MiB'),
    ];
    const first = await site.edict(['report', '--out', page], 'warm');
    report(
      'Report on 50,000 resources, which the emulator must first judge',
      first,
      atMost(20, first.cpuSeconds / plan.cpuSeconds, '× its CPU'),
    );
    const again = await site.edict(['report', '--out', page], 'warm');
    const { shown, loading, filtering } = await tryPage(page);
    report(
      `The same again, as a page of ${Math.round(statSync(page).size / 2 ** 20)} MiB`,
      again,
      ...within(again),
      atLeast(RESOURCES / 2, shown, 'named'),
      atMost(3, loading, 's to open'),
      atMost(0.3, filtering, 's for the slowest filter'),
    );
    const json = await site.edict(['report', '--out', '../report.json'], 'warm');
    report('As JSON', json, ...within(json));
    const since = await site.edict(['report', '--since', '../report.json'], 'warm');
    report('Since that', since, ...within(since));
  });
};

/** In seconds, each up to the next frame. */
async function tryPage(path: string) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    const timed = async (act: () => Promise<unknown>): Promise<number> => {
      const start = performance.now();
      await act();
      await page.evaluate('new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))');
      return (performance.now() - start) / 1000;
    };
    const loading = await timed(() => page.goto(pathToFileURL(path).href));
    const shown = Number((await page.innerText('#resources .shown')).replace(/\D/g, ''));
    const times = [];
    for (const state of ['effect=Deny', 'q=storage+tls', 'q=s', 'type=microsoft.keyvault/vaults', 'enforced=no', ''])
      times.push(await timed(() => page.evaluate(`location.hash = '${state}'`)));
    return { shown, loading, filtering: Math.max(...times) };
  } finally {
    await browser.close();
  }
}
