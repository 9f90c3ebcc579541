import { type HazardAnswer, hasLapsed, kindNamedBy, namesObject } from '../../model/answers.js';
import { parseObjectId, roleGuid } from '../../model/ids.js';
import { knownRoleNamed } from '../../model/roles.js';
import type { Hazard } from '../plan.js';
import type { Gap } from '../proof.js';

import type { Finding, Prospect } from './finding.js';
import { provenGaps, unlistedExemptions } from './gap.js';
import { massDeletion } from './mass-delete.js';
import { adoptions, drifts } from './overwrites.js';
import { privilegedGrants } from './privileged-role.js';
import { abandonedMoves, strandedExemptions, strandedGrants } from './strand.js';

const CHECKS = [
  unlistedExemptions,
  massDeletion,
  adoptions,
  privilegedGrants,
  strandedExemptions,
  abandonedMoves,
  strandedGrants,
  drifts,
];

export function findHazards(prospect: Prospect, gaps: readonly Gap[]): Hazard[] {
  const findings = [...provenGaps(gaps, prospect), ...CHECKS.flatMap((check) => check(prospect))];
  const { desired, now } = prospect.situation;
  return findings.map((finding) => answered(finding, desired.allow, now));
}

export function answered(finding: Finding, allow: readonly HazardAnswer[], now: number): Hazard {
  return { ...finding, accepted: allow.some((answer) => !hasLapsed(answer, now) && accepts(answer, finding)) };
}

function accepts(answer: HazardAnswer, { kind, objectId = '', role }: Finding): boolean {
  const named = kindNamedBy(answer);
  if (answer.hazard !== kind) return false;
  if (named !== undefined && !(named === parseObjectId(objectId)?.kind && namesObject(answer, named, objectId)))
    return false;
  return answer.role === undefined || (knownRoleNamed(answer.role) ?? roleGuid(answer.role)) === role;
}
