import type { Catalog } from '../../model/catalog.js';
import { idKey, nameOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Exemption, isExpired, isExpiring, NOTICE_DAYS } from '../../model/kinds/exemption.js';
import { type Live, readKey } from '../../model/live.js';
import { type DoctorFinding, finding, quoted } from './finding.js';

/** Its assignment has been asked for by ID, unless a list showed it. */
export function exemptionFindings(exemption: Exemption, live: Live, catalog: Catalog, now: number): DoctorFinding[] {
  return [...danglingFindings(exemption, live, catalog), ...expiryFindings(exemption, now)];
}

function expiryFindings(exemption: Exemption, now: number): DoctorFinding[] {
  const { id, properties } = exemption;
  const subject = `This exemption from "${nameOf(properties.policyAssignmentId)}"`;
  if (isExpired(exemption, now)) {
    const message = `${subject} expired on ${properties.expiresOn}, so its scope is evaluated and remediated again.`;
    return [finding('exemption-expired', id, message, 'Remove it, or give it a later expiresOn.')];
  }
  if (!isExpiring(properties.expiresOn, now)) return [];
  const message = `${subject} expires on ${properties.expiresOn}, within ${NOTICE_DAYS} days.`;
  return [finding('exemption-expiring', id, message, 'Renew it, or bring its scope into line by then.')];
}

function danglingFindings({ id, properties }: Exemption, live: Live, catalog: Catalog): DoctorFinding[] {
  const { policyAssignmentId, policyDefinitionReferenceIds = [] } = properties;
  const assignment = live.objects.get(idKey(policyAssignmentId));
  if (assignment?.kind !== 'assignment') {
    if (live.outcomes.get(readKey({ what: 'object', id: policyAssignmentId }))?.status !== 'absent') return [];
    const message = `This exemption is dangling: its assignment ${policyAssignmentId} does not exist.`;
    return [
      finding('exemption-dangling', id, message, 'Remove it, or write it anew for the assignment that took its place.'),
    ];
  }
  const match = catalog(assignment.properties.policyDefinitionId, assignment.properties.definitionVersion);
  if (match?.fit !== 'exact') return [];
  const members = match.policy.kind === 'set' ? match.policy.properties.policyDefinitions : [];
  const gone = policyDefinitionReferenceIds.filter(
    (name) => !members.some((each) => sameText(each.policyDefinitionReferenceId, name)),
  );
  if (gone.length === 0) return [];
  const message = `This exemption is dangling: it names ${quoted(gone)}, which "${nameOf(assignment.id)}" has no member for.`;
  return [finding('exemption-dangling', id, message, "Give it the members' present reference IDs, or remove it.")];
}
