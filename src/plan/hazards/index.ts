import type { Hazard } from '../plan.js';
import { provenGaps, unlistedExemptions } from './gap.js';
import { answered, type PlannedRun } from './hazard.js';
import { massDeletion } from './mass-delete.js';
import { adoptions, drifts } from './overwrites.js';
import { privilegedGrants } from './privileged-role.js';
import { abandonedMoves, strandedExemptions, strandedGrants } from './strand.js';
import { weakenings } from './weaken/index.js';

const CHECKS = [
  weakenings,
  provenGaps,
  unlistedExemptions,
  massDeletion,
  adoptions,
  privilegedGrants,
  strandedExemptions,
  abandonedMoves,
  strandedGrants,
  drifts,
];

export function findHazards(run: PlannedRun): Hazard[] {
  const { desired, now } = run.context;
  return CHECKS.flatMap((check) => check(run)).map((hazard) => answered(hazard, desired.allow, now));
}
