import { type Body, TYPES, typeOf } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { referenceTo } from '../state/references.js';
import type { World } from '../state/world.js';

/**
 * Seen for a definition in a set (hashicorp/terraform#24351) and for an assigned set
 * (Azure/terraform-azurerm-caf-enterprise-scale#419). Assumed for an assigned definition, and that the refusal
 * outlasts the reference by the lag.
 */
export function checkPolicyDelete(world: World, policy: Body): void {
  const [current] = world.current.referrers(policy.id);
  const referrer = current ?? world.store.recentReferrer(policy.id);
  if (referrer === undefined) return;
  const [code, noun] = typeOf(policy) === TYPES.set ? ['PolicySet', 'policy set'] : ['Policy', 'policy'];
  const holder = typeOf(referrer) === TYPES.assignment ? 'policy assignment' : 'policy set definition';
  const message = `The ${noun} definition '${policy.name}' cannot be deleted. It is referenced by the ${holder} '${referrer.id}'.`;
  throw new Refusal(400, `InvalidDelete${code}DefinitionRequest`, message, current ? {} : { transient: 'lag' });
}

/** The code is documented (role-based-access-control/troubleshooting); the status is assumed. */
export function checkRoleDelete(world: World, role: Body): void {
  if (role.properties.type === 'BuiltInRole') refuse('InvalidRoleDefinition', 'A built-in role cannot be deleted.');
  if (world.current.referrers(referenceTo.role(role.id)).length > 0) {
    throw new Refusal(409, 'RoleDefinitionHasAssignments', 'There are existing role assignments referencing the role.');
  }
}
