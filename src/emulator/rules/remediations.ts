import { parseObjectId, scopeLevel, scopeOf } from '../../model/ids.js';
import type { Remediation, RemediationProperties } from '../bodies.js';
import { refuse } from '../errors.js';
import type { TenantView } from '../state/view.js';
import type { WriteRequest } from '../stored.js';
import { unknownReferenceId } from './assignments.js';
import { assignmentOrRefuse } from './attachments.js';
import { required } from './limits.js';

const INVALID = 'InvalidCreateRemediationRequest';

/** The ranges are documented (docs: remediation-structure; the REST spec). That they share this code is assumed. */
function checkRanges({ resourceCount, parallelDeployments, failureThreshold, filters }: RemediationProperties): void {
  const ranges = [
    ['resourceCount', resourceCount, 1, 50_000],
    ['parallelDeployments', parallelDeployments, 1, 30],
    ['failureThreshold.percentage', failureThreshold?.percentage, 0, 1],
    ['number of filters.resourceIds', filters?.resourceIds?.length, 1, 100],
  ] as const;
  for (const [name, value, least, most] of ranges) {
    if (value !== undefined && (value < least || value > most || (least === 1 && !Number.isInteger(value)))) {
      refuse(INVALID, `The ${name} is '${value}'. It must be from ${least} to ${most}.`);
    }
  }
}

function checkAgainstAssignment(view: TenantView, { address, sent: { properties } }: WriteRequest<Remediation>): void {
  const assignment = assignmentOrRefuse(view, required(properties.policyAssignmentId, 'policyAssignmentId'));
  // Assumed.
  if (!view.covers(scopeOf(assignment.id), address.scope)) {
    refuse(
      INVALID,
      `The remediation is out of scope: it must be at or under the policy assignment '${assignment.id}'.`,
    );
  }
  const { policyDefinitionId = '', definitionVersion } = assignment.properties;
  const referenceId = properties.policyDefinitionReferenceId;
  // gettek/terraform-azurerm-policy-as-code#49
  if (!referenceId && parseObjectId(policyDefinitionId)?.kind === 'set') {
    const rule = 'Remediations must specify a single policy definition reference ID within the policy set definition.';
    refuse(INVALID, `The policy assignment '${assignment.id}' assigns a policy set definition. ${rule}`);
  }
  const assigned = view.pinned(policyDefinitionId, definitionVersion)?.policy;
  // Assumed.
  if (referenceId && assigned && unknownReferenceId(assigned, [referenceId])) {
    refuse(INVALID, `The reference ID '${referenceId}' does not exist in '${policyDefinitionId}'.`);
  }
}

export function checkRemediation(write: WriteRequest<Remediation>): void {
  const { name = '', scope } = write.address;
  const { properties } = write.sent;
  // As azurerm checks it. The code is assumed.
  if (name.length > 260 || /[%^#/\\&?]/.test(name)) {
    refuse('InvalidRemediationName', `The name '${name}' is too long, or holds one of %^#/\\&?.`);
  }
  checkRanges(properties);
  if (properties.resourceDiscoveryMode === 'ReEvaluateCompliance') {
    const mode = "The resource discovery mode 'ReEvaluateCompliance'";
    // hashicorp/terraform-provider-azurerm#17007
    if (scopeLevel(scope) === 'managementGroup') {
      refuse(INVALID, `${mode} is only supported for remediations at subscription scope and below.`);
    }
    if (properties.filters?.resourceIds) refuse(INVALID, `${mode} cannot be used with a filter of resource IDs.`);
  }
  write.backend.checkWithLag((view) => checkAgainstAssignment(view, write));
}
