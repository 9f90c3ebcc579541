import { setFlagsFromString } from 'node:v8';

/** Suits V8 to a command that runs once. Call it after loading: a changed flag voids the code cache of Node's modules. */
export function tuneRuntime(): void {
  // By default the heap may quadruple between collections, which takes a large plan past a gigabyte.
  setFlagsFromString('--heap-growing-percent=60');
  // Node 20 spends nearly half of a short run on optimising code that is almost done. Later releases lack the flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
}
