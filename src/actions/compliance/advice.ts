import { type DoctorFinding, finding } from '../../compliance/doctor/finding.js';
import { desiredOf } from '../../model/desired.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import { NOBODY } from '../../model/stamp.js';
import { adviceOn } from '../../validate/advice.js';
import { desiredState } from '../../validate/desired-state.js';

/** What `validate` would warn of if these live objects were files. */
export function advise(objects: readonly PolicyObject[], live: Live): DoctorFinding[] {
  const state = desiredState(desiredOf(NOBODY), live);
  return objects.flatMap((object) =>
    adviceOn(object, state).map(({ code, message, remedy = '' }) => finding(code, object.id, `It ${message}.`, remedy)),
  );
}
