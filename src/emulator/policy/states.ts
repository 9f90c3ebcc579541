import type { MemberVerdict } from '../../effective/evaluator.js';
import { idKey, nameOf, resourceGroupOf, scopeOf, subscriptionOf } from '../../model/ids.js';
import { addressOf } from '../address.js';
import type { Body } from '../bodies.js';
import { type Backend, timeText } from '../state/backend.js';
import { indexKey } from '../state/store.js';
import { type Evaluation, isJudgedType } from './evaluation.js';

const STATE_NAMES = {
  compliant: 'Compliant',
  nonCompliant: 'NonCompliant',
  notApplicable: 'Unknown',
  exempt: 'Exempt',
  unknown: 'Unknown',
  error: 'Error',
} as const;

/** One rule's verdict on one resource, as a row of `policyStates`. Assumed: names and IDs are in lower case. */
export type PolicyState = ReturnType<typeof stateOf>;

function factsOf({ id, location = '' }: Body, timestamp: string) {
  const resourceId = idKey(id);
  return {
    timestamp,
    resourceId,
    subscriptionId: nameOf(subscriptionOf(resourceId) ?? ''),
    resourceGroup: nameOf(resourceGroupOf(resourceId) ?? ''),
    resourceType: addressOf(id).spelledType,
    resourceLocation: location,
  };
}

function stateOf(facts: ReturnType<typeof factsOf>, { state, effect = '', member }: MemberVerdict) {
  const policyAssignmentId = idKey(member.assignment.id);
  const policyDefinitionId = idKey(member.definition.id);
  const policySetDefinitionId = idKey(String(member.policy.setDefinitionId));
  return {
    ...facts,
    policyAssignmentId,
    policyAssignmentName: nameOf(policyAssignmentId),
    policyAssignmentScope: scopeOf(member.assignment.id),
    policyDefinitionId,
    policyDefinitionName: nameOf(policyDefinitionId),
    policyDefinitionAction: effect,
    policyDefinitionReferenceId: member.referenceId?.toLowerCase() ?? '',
    policySetDefinitionId,
    policySetDefinitionName: nameOf(policySetDefinitionId),
    complianceState: STATE_NAMES[state],
    isCompliant: state === 'compliant' || state === 'exempt',
  };
}

export const STATE_COLUMNS: readonly string[] = [
  'timestamp',
  'resourceId',
  'subscriptionId',
  'resourceGroup',
  'resourceType',
  'resourceLocation',
  'policyAssignmentId',
  'policyAssignmentName',
  'policyAssignmentScope',
  'policyDefinitionId',
  'policyDefinitionName',
  'policyDefinitionAction',
  'policyDefinitionReferenceId',
  'policySetDefinitionId',
  'policySetDefinitionName',
  'complianceState',
  'isCompliant',
] satisfies (keyof PolicyState)[];

/** What tells one state from another. */
export function stateKey({ resourceId, policyAssignmentId, policyDefinitionReferenceId }: PolicyState): string {
  return `${resourceId} ${policyAssignmentId} ${policyDefinitionReferenceId}`;
}

/** Evaluates a subscription and everything in it, as they are now. */
export function evaluateSubscription(backend: Backend, evaluation: Evaluation, subscription: string): PolicyState[] {
  const timestamp = timeText(backend.now());
  return backend.current.list(indexKey.allIn(subscription)).flatMap((body) => {
    const verdicts = isJudgedType(body.type.toLowerCase()) ? evaluation.verdictsOn(body.id) : [];
    if (verdicts.length === 0) return [];
    const facts = factsOf(body, timestamp);
    return verdicts.map((verdict) => stateOf(facts, verdict));
  });
}
