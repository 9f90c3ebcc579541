// A subscription that has not registered Microsoft.PolicyInsights has no compliance data, which looks like nothing to fix.
import { isRegistered, unlessRefused } from '../azure/index.js';
import type { ComplianceSession } from './session.js';

/** A subscription whose registration may not be read counts as registered. */
export async function unregisteredAmong(
  session: ComplianceSession,
  subscriptions: readonly string[],
): Promise<string[]> {
  const answers = await Promise.all(subscriptions.map((each) => unlessRefused(isRegistered(session, each))));
  return subscriptions.filter((_, index) => answers[index] === false);
}
