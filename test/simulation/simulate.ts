import { generateCase } from './generator/case.js';
import { runCase } from './running/run-case.js';
import { Tally } from './tally.js';

/** Runs the cases of consecutive seeds, or only up to the first failure that `stopsAt` accepts. */
export async function simulate({ from = 1, cases, stopsAt = () => false }) {
  const tally = new Tally();
  const failures = [];
  for (let seed = from; seed < from + cases; seed++) {
    const simulated = generateCase(seed);
    const outcome = await runCase(simulated, tally);
    if (outcome.breaches.length === 0) continue;
    failures.push({ ...outcome, simulated });
    if (stopsAt(failures.at(-1))) break;
  }
  return { tally, failures };
}
