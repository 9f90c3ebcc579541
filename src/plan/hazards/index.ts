import type { HazardAnswer } from '../../model/answers.js';
import { isNamed, POLICY_KINDS, parseObjectId, roleGuid } from '../../model/ids.js';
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
  const { allow } = prospect.situation.desired;
  return findings.map((finding) => ({ ...finding, accepted: allow.some((answer) => accepts(answer, finding)) }));
}

function accepts(answer: HazardAnswer, { kind, objectId, role }: Finding): boolean {
  const objectKind = POLICY_KINDS.find((each) => each === parseObjectId(objectId ?? '')?.kind);
  const name = objectKind && answer[objectKind];
  if (answer.hazard !== kind || objectId === undefined || name === undefined || !isNamed(objectId, name)) return false;
  return answer.role === undefined || (knownRoleNamed(answer.role) ?? roleGuid(answer.role)) === role;
}
