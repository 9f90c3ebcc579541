// Runs every probe, and removes what they made. The report holds nothing that names the tenant or anything in it.
import { AzureError } from '../azure/index.js';
import { scopeLevel } from '../model/ids.js';
import { type Basis, type Probe, printableCode } from './probe.js';
import { COMPLIANCE } from './probes/compliance.js';
import { ENROLLMENTS } from './probes/enrollments.js';
import { INTEGRITY } from './probes/integrity.js';
import { SERVICES } from './probes/services.js';
import { isNotServed, type Sandbox } from './sandbox.js';
import { LONGEST_LAG, TIMINGS, timeToUse } from './timings.js';

const PROBES = [...INTEGRITY, ...ENROLLMENTS, ...COMPLIANCE, ...SERVICES];

export interface ProbeOutcome {
  readonly name: string;
  readonly basis: Basis;
  /** `skipped`: it does not apply to this scope or cloud. `failed`: it could not be carried out. */
  readonly status: 'agrees' | 'differs' | 'skipped' | 'failed';
  readonly expected: string;
  /** What Azure did, or why that was not seen. */
  readonly observed: string;
}

export interface Timing {
  readonly name: string;
  /** Absent if it was not seen to happen. */
  readonly milliseconds?: number;
}

export interface ConformanceReport {
  readonly probes: readonly ProbeOutcome[];
  readonly timings: readonly Timing[];
  /** The version of each API that was served. */
  readonly apiVersions: Readonly<Record<string, string>>;
  /** What could not be removed, as paths from the scope. */
  readonly leftovers: readonly string[];
}

/** `leastSettle` is in milliseconds. Whatever becomes of the probes, it cleans up. */
export async function runSuite(
  sandbox: Sandbox,
  leastSettle: number,
  progress: (message: string) => void,
): Promise<ConformanceReport> {
  const cleanUp = async (): Promise<string[]> => {
    progress('Removing what was created');
    return (await sandbox.cleanUp()).map((id) => id.slice(sandbox.scope.length + 1));
  };
  progress('Measuring the lag');
  const lag = await timeToUse(sandbox).catch(async (error) => {
    await cleanUp();
    throw error;
  });
  sandbox.settle = Math.max(leastSettle, 2 * (lag ?? LONGEST_LAG / 2));
  progress(`Running ${PROBES.length} probes`);
  const measuring = Object.entries(TIMINGS).map(async ([name, measure]) => ({
    name,
    milliseconds: await measure(sandbox).catch(() => undefined),
  }));
  const probes = await Promise.all(PROBES.map((probe) => outcomeOf(probe, sandbox)));
  const timings = [{ name: 'A set can hold a new definition', milliseconds: lag }, ...(await Promise.all(measuring))];
  return { probes, timings, apiVersions: sandbox.azure.versions.served, leftovers: await cleanUp() };
}

async function outcomeOf([name, basis, expected, observe, needs]: Probe, sandbox: Sandbox): Promise<ProbeOutcome> {
  const outcome = (status: ProbeOutcome['status'], observed: string): ProbeOutcome => ({
    name,
    basis,
    status,
    expected,
    observed,
  });
  if (needs && scopeLevel(sandbox.scope) !== needs) return outcome('skipped', `it needs a ${needs}`);
  try {
    const observed = await observe(sandbox);
    return outcome(observed === expected ? 'agrees' : 'differs', observed);
  } catch (error) {
    if (isNotServed(error)) return outcome('skipped', 'this cloud does not have it');
    if (sandbox.signal?.aborted) return outcome('failed', 'interrupted');
    return outcome('failed', error instanceof AzureError && error.status > 0 ? printableCode(error.code) : 'no answer');
  }
}
