import { measure, median } from '../measure.js';
import { atMost, type Scenario } from '../rows.js';
import { MAIN } from '../site.js';

export const startUp: Scenario = async (report) => {
  const node = (...args: string[]) => median(21, () => measure([process.execPath, ...args], '.', {}));
  const bare = await node('--eval', '0');
  const help = await node(MAIN, '--help');
  if (help.code !== 0) throw new Error(help.output);
  report('A bare `node`', bare);
  report('`edict --help`', help, atMost(3, help.seconds / bare.seconds, '× that'));
};
