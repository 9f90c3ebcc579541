// A run that is killed or partial never reaches its "after", so that is worked out from the files.
import { membersOf, policyFinder } from './coverage.js';
import {
  attachmentsOf,
  byId,
  canonical,
  hasExpired,
  isOurs,
  kindOf,
  lower,
  POLICY_KINDS,
  scopeOf,
  targetOf,
} from './objects.js';

/** The policy that an attachment's assignment has in a state, and the definitions behind the members that it names. */
function bearingOf(attachment, state, tenant) {
  const assignment = byId(state.assignments).get(targetOf(attachment));
  if (!assignment) return undefined;
  if (kindOf(attachment.id) === 'enrollments' && assignment.properties.enforcementMode !== 'Enroll') return undefined;
  const members = membersOf(assignment, policyFinder(state, tenant));
  const named = (attachment.properties.policyDefinitionReferenceIds ?? []).map((name) =>
    lower(members.find(({ referenceId }) => referenceId === lower(name))?.definition.id ?? 'no member'),
  );
  return named.includes('no member') ? undefined : canonical([lower(assignment.properties.policyDefinitionId), named]);
}

/** Whether the files leave someone's attachment with the same assignment, policy and members. */
export function isUndisturbed(attachment, baseline, wanted, tenant) {
  const bearing = attachment.attached && bearingOf(attachment, baseline, tenant);
  return Boolean(bearing) && bearing === bearingOf(attachment, wanted, tenant);
}

/** Our objects as the files have them, beside everyone else's. */
export function withOthers(wanted, state, owner) {
  const entries = POLICY_KINDS.map((kind) => {
    const ids = byId(wanted[kind]);
    return [kind, [...wanted[kind], ...state[kind].filter((body) => !isOurs(body, owner) && !ids.has(lower(body.id)))]];
  });
  return Object.fromEntries(entries);
}

/** Adds, for each of the files' `policy` entries, an exemption from every assignment above that applies the policy. */
export function withPolicyExemptions(wanted, baseline, { owner, tenant }) {
  const state = withOthers(wanted, baseline, owner);
  const findPolicy = policyFinder(state, tenant);
  const yielded = wanted.policyExemptions.flatMap(({ id, policyId, properties }) => {
    const chain = tenant.chain(scopeOf(id));
    return state.assignments.flatMap((assignment, index) => {
      const isWhole = lower(assignment.properties.policyDefinitionId) === lower(policyId);
      const members = membersOf(assignment, findPolicy).filter((one) => lower(one.definition.id) === lower(policyId));
      if (!chain.includes(scopeOf(assignment.id)) || (!isWhole && members.length === 0)) return [];
      const target = {
        policyAssignmentId: assignment.id,
        policyDefinitionReferenceIds: isWhole ? undefined : members.map(({ referenceId }) => referenceId),
      };
      return { id: `${id}-for-${index}`, properties: { ...properties, ...target }, attached: true, takesAnyName: true };
    });
  });
  return { ...wanted, exemptions: [...wanted.exemptions, ...yielded] };
}

/**
 * The files do not say what becomes of someone's attachment whose assignment is renamed or changes its members. Its
 * scope is `unsure`, and is judged only in runs that finish.
 */
export function predict(wanted, baseline, before, { owner, tenant, now }) {
  const after = withOthers(wanted, baseline, owner);
  const [present, ours] = [byId(attachmentsOf(before)), attachmentsOf(wanted)];
  const theirs = attachmentsOf(after).filter((one) => !ours.includes(one) && !hasExpired(one, now));
  const disturbed = theirs.filter((one) => {
    const current = present.get(lower(one.id));
    return !current || targetOf(current) !== targetOf(one) || !isUndisturbed(one, baseline, after, tenant);
  });
  return { after, unsure: disturbed.map(({ id }) => scopeOf(id)) };
}
