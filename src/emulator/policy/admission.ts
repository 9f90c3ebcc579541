// What enforced policies do to a request that writes or deletes a resource.

import type { MemberVerdict } from '../../effective/evaluator.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import { getPath, isJsonArray, type JsonObject, sameText } from '../../model/json.js';
import type { Body } from '../bodies.js';
import { Refusal } from '../errors.js';
import type { Evaluation } from './evaluation.js';

function messageFor({ member: { assignment, referenceId } }: MemberVerdict): string | undefined {
  const messages = assignment.properties.nonComplianceMessages ?? [];
  const of = (wanted: string | undefined) => messages.find((one) => sameText(one.policyDefinitionReferenceId, wanted));
  return (of(referenceId) ?? of(undefined))?.message;
}

function violationOf({ member: { assignment, definition, referenceId }, effect, reason }: MemberVerdict): JsonObject {
  const info = {
    policyAssignmentId: assignment.id,
    policyAssignmentName: nameOf(assignment.id),
    policyAssignmentScope: scopeOf(assignment.id),
    policyDefinitionId: definition.id,
    policyDefinitionName: nameOf(definition.id),
    policyDefinitionReferenceId: referenceId,
    policyDefinitionEffect: effect,
    evaluationDetails: reason && { reason },
  };
  return { type: 'PolicyViolation', info };
}

/** The shape is documented (azure-resource-manager/troubleshooting/error-policy-requestdisallowedbypolicy). */
function disallowed({ name }: Body, denials: readonly MemberVerdict[]): Refusal {
  const named = ({ id }: { readonly id: string }): JsonObject => ({ name: nameOf(id), id });
  const identifiers = denials.map(({ member }) => ({
    policyAssignment: named(member.assignment),
    policyDefinition: named(member.definition),
  }));
  const reasons = denials.flatMap((denial) => messageFor(denial) ?? []).join("', '");
  const because = reasons && ` Reasons: '${reasons}'.`;
  const message = `Resource '${name}' was disallowed by policy.${because} Policy identifiers: '${JSON.stringify(identifiers)}'.`;
  const members = { target: name, additionalInfo: denials.map(violationOf) };
  return new Refusal(403, 'RequestDisallowedByPolicy', message, { members });
}

/** The body after every enforced `modify` and `append`, unless it is denied. What cannot be evaluated lets it pass. */
export function admitWrite({ evaluator, context }: Evaluation, body: Body, apiVersion: string | undefined): Body {
  const { resource, denials } = evaluator.admit(body, { ...context, requestContext: apiVersion ? { apiVersion } : {} });
  if (denials.length > 0) throw disallowed(body, denials);
  return resource as Body;
}

/** What keeps a resource group from going is documented (governance/policy/concepts/effect-deny-action). */
export function admitDelete(evaluation: Evaluation, body: Body, contents: readonly string[]): void {
  const protects = (verdict: MemberVerdict): boolean =>
    verdict.effect === 'denyaction' &&
    verdict.triggered &&
    verdict.enforced &&
    isJsonArray(getPath(verdict.member.rule.details, 'actionNames'));
  const inside = contents
    .flatMap((id) => evaluation.verdictsOn(id))
    .filter(({ member }) => member.rule.blocksGroupDeletion);
  const denials = [...evaluation.verdictsOn(body.id), ...inside].filter(protects);
  if (denials.length > 0) throw disallowed(body, denials);
}
