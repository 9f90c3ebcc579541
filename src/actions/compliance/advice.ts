import { type DoctorFinding, finding } from '../../compliance/doctor/finding.js';
import type { Desired } from '../../model/desired.js';
import type { Live } from '../../model/live.js';
import type { PolicyObject } from '../../model/objects.js';
import { adviceOn } from '../../validate/advice.js';
import { futureWorld } from '../../validate/world.js';

const NO_CHANGE: Desired = {
  ownership: { owner: '', environment: '', root: '', adoptFrom: [] },
  objects: [],
  grants: [],
  othersGrants: [],
  kept: { ids: [], scopes: [], grantsOf: [] },
  expired: [],
  allow: [],
};

/** What `validate` would warn of if these live objects were files. */
export function advise(objects: readonly PolicyObject[], live: Live): DoctorFinding[] {
  const world = futureWorld(NO_CHANGE, live);
  return objects.flatMap((object) =>
    adviceOn(object, world).map(({ code, message, remedy = '' }) => finding(code, object.id, `It ${message}.`, remedy)),
  );
}
