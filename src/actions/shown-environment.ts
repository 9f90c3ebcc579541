import type { Live } from '../model/live.js';
import type { Owner } from '../model/stamp.js';
import type { ShownEnvironment } from '../report/plan/result.js';

/** How a result says where its command ran. */
export function shownEnvironment({ environment: name, owner, root }: Owner, { tenantId }: Live): ShownEnvironment {
  return { name, owner, root, tenantId };
}
