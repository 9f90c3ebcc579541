import { describe, expect, it } from 'vitest';
import { connect } from '../../src/azure/index.js';
import { rig, SUB } from '../emulator/rig.js';
import { Sandbox } from './sandbox.js';
import { describeReport, differencesIn, runSuite } from './suite.js';

async function probe({ signal, onWrite, ...options } = {}) {
  const written = new Set();
  const note = ({ id }) => {
    written.add(id);
    onWrite?.(written.size);
  };
  const { emulator, clock } = await rig({ lag: 20_000, graphLag: 40_000, onWrite: note, ...options });
  const azure = await connect({
    cloud: 'AzureCloud',
    endpoint: 'http://127.0.0.1',
    transport: emulator.fetch,
    clock,
    random: () => 0.5,
  });
  const report = await runSuite(new Sandbox(azure, { scope: SUB, location: 'westeurope', settle: 60_000, signal }));
  expect(written.size).toBeGreaterThan(0);
  return { report, left: [...written].filter((id) => emulator.get(id)) };
}

describe('the conformance suite', () => {
  it('finds no difference on the emulator, measures its lag, and leaves nothing', async () => {
    const { report, left } = await probe();
    expect([differencesIn(report), report.leftovers, left]).toEqual([[], [], []]);
    expect(Object.values(report.lags)).toEqual(['20 s', '40 s', '20 s']);
  });

  it('reports each difference, and what it could not remove', async () => {
    const intercept = ({ method, id, body }) => {
      if (body?.properties?.expiresOn) return { status: 400, code: 'AnotherCode' };
      return method === 'DELETE' && /resourceGroups\/[^/]+$/.test(id)
        ? { status: 409, code: 'ScopeLocked' }
        : undefined;
    };
    const { report, left } = await probe({ intercept });
    const text = describeReport(report);
    expect(text).toContain(
      'An exemption that has expired (assumed)\n  expected InvalidCreatePolicyExemptionRequest\n  observed AnotherCode',
    );
    expect(text).toMatch(/, 1 different$/);
    expect([left.length, report.leftovers.toSorted()]).toEqual([2, left.toSorted()]);
  });

  it('cleans up when it is interrupted', async () => {
    const interruption = new AbortController();
    const onWrite = (count) => count === 90 && interruption.abort(new Error('Interrupted.'));
    const { report, left } = await probe({ signal: interruption.signal, onWrite });
    expect(describeReport(report)).toContain('not observed: Interrupted.');
    expect(left).toEqual([]);
  });
});
