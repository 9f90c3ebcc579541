import { generateCase } from './generator/case.js';
import { runCase } from './running/run-case.js';

/** Whole transitions first, since each one that goes makes every later trial shorter. */
function inOrder(labels) {
  const rank = (label) => [/^t\d+$/, /^weather/, /^t\d+\./, /^[^.]+$/, /./].findIndex((pattern) => pattern.test(label));
  return labels.toReversed().sort((a, b) => rank(a) - rank(b));
}

/** Leaves out one part after another, for as long as the case still breaks the contract in the same way. */
export async function shrink(failure) {
  const [{ kind }] = failure.breaches;
  let smallest = failure;
  for (let size = -1; size !== smallest.simulated.without.length; ) {
    size = smallest.simulated.without.length;
    for (const label of inOrder(smallest.simulated.labels)) {
      if (!smallest.simulated.labels.includes(label)) continue;
      const simulated = generateCase(failure.simulated.seed, [...smallest.simulated.without, label]);
      const isSame = JSON.stringify(partsOf(simulated)) === JSON.stringify(partsOf(smallest.simulated));
      const outcome = isSame ? undefined : await runCase(simulated);
      if (outcome?.breaches[0]?.kind === kind) smallest = { ...outcome, simulated };
    }
  }
  return smallest;
}

const partsOf = ({ weather, transitions }) => [weather, transitions];
