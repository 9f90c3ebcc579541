import { type Measured, measure, median } from '../measure.js';
import { atMost, type Scenario } from '../rows.js';
import { MAIN } from '../site.js';

const node = (...args: string[]): Promise<Measured> => median(21, () => measure([process.execPath, ...args], '.', {}));

/** The unit of several targets. A machine's speed drifts, so each scenario measures it again. */
export const bareNode = (): Promise<Measured> => node('--eval', '0');

export const startUp: Scenario = async (report) => {
  const bare = await bareNode();
  const help = await node(MAIN, '--help');
  if (help.code !== 0) throw new Error(help.output);
  report('A bare `node`', bare);
  report('`edict --help`', help, atMost(3, help.seconds / bare.seconds, '× that'));
};
