// What is amiss with the policy that an assignment applies.
import { effectiveRules } from '../../effective/rules.js';
import type { Catalog } from '../../model/catalog.js';
import { subjectOf } from '../../model/diagnostics.js';
import { nameOf } from '../../model/ids.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { rolesListedBy } from '../../model/kinds/definition.js';
import { excuseFor, reportFailure } from '../failed-reads.js';
import { whyUnread } from '../policies.js';
import { remediatingMembers } from '../remediation/targets.js';
import type { Site } from '../site.js';
import { type DoctorFinding, finding, note, quoted } from './finding.js';

export function missingPolicies(site: Site, assignment: Assignment, catalog: Catalog): DoctorFinding[] {
  return effectiveRules(assignment, catalog).missing.flatMap((id) => {
    const failure = whyUnread(site.tenant.live, id);
    if (failure === undefined) {
      const remedy = 'Restore the policy, or remove what refers to it.';
      return [finding('policy-missing', assignment.id, `It applies ${id}, which does not exist.`, remedy)];
    }
    const what = `${id}, so "${nameOf(assignment.id)}" is not fully checked`;
    const message = `Could not read ${what}: ${failure.code}: ${failure.message}`;
    if (excuseFor(site, id, failure))
      site.report({ severity: 'warning', code: 'unchecked-policy', message, subject: subjectOf(assignment.id) });
    else reportFailure(site, what, failure);
    return [];
  });
}

/** Switching off some members of a set is everyday practice: it is a finding only if none is left that remediates. */
export function disabledMembers(assignment: Assignment, catalog: Catalog): DoctorFinding[] {
  const acting = new Set(remediatingMembers(assignment, catalog).map(({ referenceId }) => referenceId));
  const { rules } = effectiveRules(assignment, catalog);
  const off = rules.filter(
    ({ effect, referenceId }) => effect === 'disabled' && referenceId && !acting.has(referenceId),
  );
  const names = off.flatMap(({ definition, referenceId = '' }) =>
    rolesListedBy(definition).length > 0 ? referenceId : [],
  );
  // An assignment that is disabled as a whole is among the checks that `validate` makes.
  if (names.length === 0 || off.length === rules.length) return [];
  const message = `The effect is disabled for ${quoted(names)}, so ${acting.size === 0 ? 'it remediates nothing' : 'they are not remediated'}.`;
  const remedy = 'If that is not intended, give the effect parameter or the override another value.';
  return [(acting.size === 0 ? finding : note)('disabled-effect', assignment.id, message, remedy)];
}

/** Why an assignment in good order may still fix nothing. */
export function idleness(assignment: Assignment, catalog: Catalog): DoctorFinding[] {
  const { id } = assignment;
  if (remediatingMembers(assignment, catalog).length === 0) {
    const effects = [...new Set(effectiveRules(assignment, catalog).rules.flatMap(({ effect }) => effect ?? []))];
    const remedy = 'Only the effects DeployIfNotExists and Modify remediate.';
    return effects.some((effect) => effect !== 'disabled')
      ? [note('does-not-remediate', id, `Its effects are ${quoted(effects)}.`, remedy)]
      : [];
  }
  const message = 'It is not enforced, so new resources are left as they are.';
  return isEnforcing(assignment) ? [] : [note('not-enforced', id, message, 'It is remediated only when it is named.')];
}
