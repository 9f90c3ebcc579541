import { flatMapEach, type Work } from '../../model/work.js';
import type { Hazard } from '../plan.js';
import { provenGaps, unlistedAttachments } from './gap.js';
import { answered, type PlannedRun } from './hazard.js';
import { massDeletion } from './mass-delete.js';
import { adoptions, drifts } from './overwrites.js';
import { privilegedGrants } from './privileged-role.js';
import {
  abandonedMoves,
  enrollmentsOfRenamedMembers,
  strandedAttestations,
  strandedEnrollments,
  strandedExemptions,
  strandedGrants,
} from './strand.js';
import { weakenings } from './weaken/index.js';

const CHECKS = [
  provenGaps,
  unlistedAttachments,
  massDeletion,
  adoptions,
  privilegedGrants,
  strandedExemptions,
  strandedEnrollments,
  enrollmentsOfRenamedMembers,
  strandedAttestations,
  abandonedMoves,
  strandedGrants,
  drifts,
];

export function* findHazards(run: PlannedRun): Work<Hazard[]> {
  const { desired, now } = run.context;
  const raised = [...(yield* weakenings(run)), ...(yield* flatMapEach(CHECKS, (check) => check(run)))];
  return raised.map((hazard) => answered(hazard, desired.allow, now));
}
