import { isLoopback } from '../../azure/clouds.js';
import type { Connection } from '../connection.js';

/** Microsoft gives about five minutes for a new assignment to take effect. */
const SETTLE_ON_AZURE = 5 * 60_000;

/** In milliseconds. An emulator enforces at once, or after a lag of its own. */
export function settleFor({ azure }: Connection, { settle }: { readonly settle?: number }): number {
  return settle ?? (isLoopback(new URL(azure.origin)) ? 0 : SETTLE_ON_AZURE);
}
