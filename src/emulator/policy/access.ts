import { memoize } from '../../model/collections.js';
import { idKey, roleDefinitionId, roleGuid } from '../../model/ids.js';
import { type Grant, type Permission, type Role, TYPES } from '../bodies.js';
import { CONTRIBUTOR } from '../state/built-in-roles.js';
import { referenceTo } from '../state/references.js';
import type { World } from '../state/world.js';

/** An assignment's identity, at work for one definition. */
export interface Actor {
  readonly principalId: string;
  /** The GUIDs of the roles that the definition lists. */
  readonly listedRoles: readonly string[];
}

const patterns = new Map<string, RegExp>();

function matches(pattern: string, action: string): boolean {
  const source = (): string => pattern.replace(/[^\w*/]/g, '\\$&').replace(/\*+/g, '.*');
  return memoize(patterns, pattern, () => new RegExp(`^${source()}$`, 'i')).test(action);
}

function permits({ actions = [], notActions = [] }: Permission, action: string): boolean {
  return actions.some((one) => matches(one, action)) && !notActions.some((one) => matches(one, action));
}

/** What identities may do. A new grant takes longer to work than to be listed; a revoked one stops at once. */
export class Access {
  readonly #world: World;
  readonly #inForceFrom = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
    world.watch(({ id, type, before, after, lag }) => {
      if (type !== TYPES.grant || (before && after)) return;
      if (after) this.#inForceFrom.set(idKey(id), world.now() + (world.options.roleDelay ?? 2 * lag));
      else this.#inForceFrom.delete(idKey(id));
    });
  }

  /** The GUIDs of the roles in force at a scope, inherited ones included. */
  rolesAt({ principalId }: Actor, scope: string): string[] {
    const { current } = this.#world;
    const chain = current.chain(scope);
    const isInForce = ({ id, properties }: Grant): boolean =>
      chain.includes(idKey(properties.scope ?? '')) && (this.#inForceFrom.get(idKey(id)) ?? 0) <= this.#world.now();
    const grants = current.referrers<Grant>(referenceTo.grantsOf(principalId)).filter(isInForce);
    return grants.map(({ properties }) => roleGuid(properties.roleDefinitionId ?? ''));
  }

  /** A role whose actions are not known here counts as Contributor if the definition lists it, and else as nothing. */
  allows(actor: Actor, action: string, scope: string): boolean {
    const definitionOf = (guid: string): Role | undefined => this.#world.current.get<Role>(roleDefinitionId(guid));
    return this.rolesAt(actor, scope).some((guid) => {
      const role = definitionOf(guid) ?? (actor.listedRoles.includes(guid) ? definitionOf(CONTRIBUTOR) : undefined);
      return role?.properties.permissions?.some((permission) => permits(permission, action));
    });
  }
}
