import { expect, it } from 'vitest';
import { importTenant, plan } from '../../src/index.js';
import { idKey, parseObjectId, subscriptionOf } from '../../src/model/ids.js';
import { describeWithCorpus } from '../support/corpus.js';
import { errorsOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { pathOf, readRecordings } from './recordings.js';
import { replay } from './replay.js';

/** The exchanges that differ, by reason. docs/conformance.md gives the same list. */
const DIFFERENT = {
  'An object that was there before the scenario lacks fields that Azure, and the emulator, now fill in': [
    'c7n-policy-assignment-test-test-find-by-name 0',
    'cli-policyset-default-older 19',
    'cli-policyset-default-older 5',
    'cli-policyset-grouping-older 6',
    'fluent-manage-policy-assignment-test 4',
    'fluent-manage-policy-definition-test 6',
    'ps-exemption-reads 0',
  ],
  'The built-in has changed since the recording': [
    'cli-policy-insights-remediation-complete 0',
    'cli-policy-insights-remediation-complete 2',
    'cli-policy-non-compliance-messages-older 1',
  ],
  'The list inherits from a parent group that the scenario does not name': [
    'net-can-crud-policy-definition-at-management-group-2019 2',
    'net-can-crud-policy-set-definition-at-management-group-2019 12',
    'net-can-crud-policy-set-definition-at-management-group-2019 3',
  ],
  'The recorded list was cut short, so the emulator has no next page': ['cli-create-policy-assignment-random-older 6'],
  "The emulator's parser gives fewer details of a malformed query": ['graph-query-error 0'],
  'Resource Graph gave the code InvalidQuery in 2019, and gives BadRequest in the later recording': [
    'net-resources-malformed-query-test 0',
  ],
};

describeWithCorpus("Azure's recorded traffic", () => {
  it('is answered alike by the emulator, but for the exchanges that are listed', async () => {
    const results = [];
    for (const recording of readRecordings()) results.push(...(await replay(recording)));
    const different = results.filter(({ differences }) => differences.length > 0);
    expect(different.map(({ exchange }) => exchange).sort()).toEqual(Object.values(DIFFERENT).flat().sort());
    expect([results.length, results.filter(({ hasOutcome }) => !hasOutcome).length]).toEqual([602, 1]);
  });

  it('holds no accepted body that fails to import and plan empty', async () => {
    const [faults, accepted] = [[], []];
    for (const recording of readRecordings()) {
      await replay(recording, async (emulator, exchange, index) => {
        const id = pathOf(exchange).replace(/\/versions\/[^/]+$/i, '');
        const kind = parseObjectId(id)?.kind;
        if (exchange.method !== 'PUT' || exchange.status >= 300 || !kind || kind === 'grant') return;
        accepted.push(id);
        const found = await faultsInTakingOver(emulator, id);
        faults.push(...found.map((fault) => `${recording.name} ${index}: ${fault}`));
      });
    }
    expect(faults).toEqual([]);
    expect(accepted.length).toBeGreaterThanOrEqual(129);
  }, 300_000);
});

async function faultsInTakingOver(emulator, id) {
  const clock = new VirtualClock(Date.parse('2018-01-01T00:00:00Z'));
  const options = {
    directory: scratchFolder(),
    endpoint: 'http://127.0.0.1',
    transport: emulator.fetch,
    clock,
    cacheDirectory: false,
  };
  const imported = await importTenant({ ...options, root: subscriptionOf(id) ?? parseObjectId(id).scope });
  if (!imported.ok) return errorsOf(imported).map(({ message }) => message);
  const planned = await plan(options);
  if (!planned.ok) return errorsOf(planned).map(({ message }) => message);
  const { changes } = planned.plan;
  return [
    ...(changes.some((change) => idKey(change.id) === idKey(id))
      ? []
      : [`${id} was left out: ${JSON.stringify(imported.leftOut.filter((each) => idKey(each.id) === idKey(id)))}`]),
    ...changes
      .filter(({ kind, adopts, diffs }) => kind !== 'grant' && (!adopts || diffs?.length > 0))
      .map(({ action, name, diffs }) => `${action} ${name} ${JSON.stringify(diffs)}`),
  ];
}
