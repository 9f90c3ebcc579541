// What `modify` and `deployIfNotExists` do to an existing resource, as the assignment's identity.

import type { CompiledRule } from '../../effective/evaluator.js';
import type { Outcome } from '../../language/evaluate.js';
import { describeFault, evaluateTemplate } from '../../language/template/index.js';
import { roleGuid } from '../../model/ids.js';
import { type JsonObject, sameJson } from '../../model/json.js';
import { addressOf } from '../address.js';
import { type Assignment, type Policy, principalOf, rolesOf, type TreeNode, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { checkScopeExists } from '../rules/scopes.js';
import type { Services } from '../services.js';
import { derivedGuid } from '../state/backend.js';
import { writeAny } from '../writes.js';
import { type Actor, authorize, authorizeWrite } from './access.js';

/** Our own code, for what Azure could do and the emulator cannot. */
const UNSUPPORTED = 'EmulatorCannotEvaluate';

function valueOrRefuse<T>(outcome: Outcome<T>): T {
  return outcome.known ? outcome.value : refuse(outcome.failed ? 'InvalidPolicyRule' : UNSUPPORTED, outcome.reason);
}

function actorOf({ backend }: Services, { assignment, definition }: CompiledRule): Actor {
  const stored = backend.current.get<Assignment>(assignment.id);
  const principalId = stored && principalOf(stored);
  if (principalId) return { principalId, listedRoles: rolesOf(definition as unknown as Policy).map(roleGuid) };
  const message = `The policy assignment '${assignment.id}' has no resource identity to make the change with.`;
  throw new Refusal(403, 'PolicyAuthorizationFailed', message);
}

function modify(services: Services, member: CompiledRule, id: string, resource: JsonObject): void {
  const { backend, evaluation, access } = services;
  const actor = actorOf(services, member);
  const altered = valueOrRefuse(member.rule.alter(resource, { ...evaluation.context, policy: member.policy }));
  if (altered.conflict) refuse('PolicyModifyConflict', altered.conflict);
  const address = addressOf(id);
  const onlyTags = sameJson({ ...resource, tags: null }, { ...altered.resource, tags: null });
  const tagging = 'Microsoft.Resources/tags/write';
  if (!onlyTags) authorizeWrite(services, actor, id, altered.resource);
  else if (!access.allows(actor, `${address.spelledType}/write`, id)) authorize(access, actor, tagging, id);
  const node = address.type === TYPES.subscription ? backend.current.get<TreeNode>(id) : undefined;
  if (node) backend.commit([{ id, body: { ...node, tags: altered.resource.tags as JsonObject } }]);
  else writeAny(services, address, altered.resource, undefined);
}

function deploy(services: Services, member: CompiledRule, resource: JsonObject, name: string): void {
  const { backend, evaluation } = services;
  const actor = actorOf(services, member);
  const deployment = valueOrRefuse(member.rule.deployment(resource, { ...evaluation.context, policy: member.policy }));
  authorize(services.access, actor, 'Microsoft.Resources/deployments/write', deployment.scope);
  checkScopeExists(backend.current, deployment.scope);
  const { resources, faults } = evaluateTemplate({
    ...deployment,
    name,
    tenantId: backend.tenantId,
    now: backend.now(),
    newGuid: () => derivedGuid('template', backend.nextWriteTime()),
    lookup: (id) => evaluation.resource(id),
  });
  const fault = faults.find(({ failed }) => failed) ?? faults[0];
  if (fault) refuse(fault.failed ? 'InvalidTemplate' : UNSUPPORTED, describeFault(fault));
  for (const { id, body } of resources) authorizeWrite(services, actor, id, body);
  // `dependsOn` is not read: it is enough that a parent comes before its children.
  const depth = ({ id }: { readonly id: string }): number => id.split('/').length;
  for (const { id, body, apiVersion } of resources.toSorted((a, b) => depth(a) - depth(b))) {
    writeAny(services, addressOf(id), body, apiVersion);
  }
}

/** Gives what stopped the remediation, if anything did. `choose` finds the rule among those that apply to the resource. */
export function remediateResource(
  services: Services,
  resourceId: string,
  deploymentName: string,
  choose: (member: CompiledRule) => boolean,
): Refusal | undefined {
  const { backend, evaluation, compliance } = services;
  try {
    checkScopeExists(backend.current, resourceId);
    const resource = evaluation.resource(resourceId) ?? {};
    for (const { member, effect, triggered } of evaluation.verdictsOn(resourceId)) {
      if (!triggered || !choose(member)) continue;
      if (effect === 'modify') modify(services, member, String(resource.id), resource);
      if (effect === 'deployifnotexists') deploy(services, member, resource, deploymentName);
    }
    backend.jobs.after(backend.lagAt(resourceId), () => compliance.evaluated(resourceId));
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** After a write, each enforced `deployIfNotExists` acts by itself. Nobody is told of a failure. */
export function deployAfterWrite(services: Services, resourceId: string): void {
  const { backend, evaluation } = services;
  const due = evaluation
    .verdictsOn(resourceId)
    .filter(({ member, triggered, enforced }) => triggered && enforced && member.rule.effect === 'deployifnotexists');
  for (const { member } of due) {
    const isSame = (other: CompiledRule): boolean => sameJson(other.policy, member.policy);
    backend.jobs.queue(backend.lagAt(resourceId), () =>
      remediateResource(services, resourceId, 'PolicyDeployment', isSame),
    );
  }
}
