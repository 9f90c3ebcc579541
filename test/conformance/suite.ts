import { literal, queryGraph } from '../../src/azure/index.js';
import { nameOf } from '../../src/model/ids.js';
import { definition, member, set } from './objects.js';
import { PROBES } from './probes.js';
import { ACCEPTED, codeOf, type Sandbox } from './sandbox.js';

const POLL = 5000;
const LONGEST_LAG = 30 * 60_000;

export interface Finding {
  readonly name: string;
  readonly basis: string;
  readonly expected: string;
  readonly observed: string;
}

export interface Report {
  readonly findings: readonly Finding[];
  /** How long each change took to be felt. These are measured, and compared with nothing. */
  readonly lags: Readonly<Record<string, string>>;
  readonly leftovers: readonly string[];
}

const failure = (error: Error): string => `not observed: ${error.message}`;

async function timeUntil(sandbox: Sandbox, isDone: () => Promise<boolean>): Promise<string> {
  const { clock } = sandbox.azure;
  const start = clock.now();
  while (!(await isDone())) {
    if (clock.now() - start > LONGEST_LAG) return 'over 30 minutes';
    await sandbox.wait(POLL);
  }
  return `${Math.round((clock.now() - start) / 1000)} s`;
}

async function measureLags(sandbox: Sandbox): Promise<Report['lags']> {
  const [id, setId] = [sandbox.newId('definition'), sandbox.newId('set')];
  const passes = (request: () => Promise<unknown>) =>
    timeUntil(sandbox, async () => (await codeOf(request())) === ACCEPTED);
  const query = `policyresources | where name =~ ${literal(nameOf(id))} | project id`;
  await sandbox.put(id, definition());
  const [usable, indexed] = await Promise.all([
    passes(() => sandbox.put(setId, set([member(id)]))),
    timeUntil(sandbox, async () => (await queryGraph(sandbox.azure, query)).length > 0),
  ]);
  await sandbox.delete(setId);
  return {
    'A set can hold a new definition': usable,
    'Resource Graph lists a new definition': indexed,
    'A definition can follow its deleted set': await passes(() => sandbox.delete(id)),
  };
}

/** Runs the probes side by side, and then removes what they made, whatever became of them. */
export async function runSuite(sandbox: Sandbox): Promise<Report> {
  const observing = PROBES.map(async ([name, basis, expected, observe]) => {
    return { name, basis, expected, observed: await observe(sandbox).catch(failure) };
  });
  const [lags, ...findings] = await Promise.all([
    measureLags(sandbox).catch((error) => ({ Lag: failure(error) })),
    ...observing,
  ]);
  return { findings, lags, leftovers: await sandbox.cleanUp() };
}

export function differencesIn({ findings }: Report): Finding[] {
  return findings.filter(({ expected, observed }) => expected !== observed);
}

export function describeReport(report: Report): string {
  const differences = differencesIn(report);
  return [
    ...differences.map(
      ({ name, basis, expected, observed }) => `${name} (${basis})\n  expected ${expected}\n  observed ${observed}`,
    ),
    ...Object.entries(report.lags).map(([name, time]) => `${name}: ${time}`),
    ...report.leftovers.map((id) => `Could not remove ${id}`),
    `${report.findings.length - differences.length} as expected, ${differences.length} different`,
  ].join('\n');
}
