// Built-in definitions and sets, with their versions.

import { idKey, objectId } from '../../model/ids.js';
import { type Policy, type PolicyProperties, typeOf } from '../bodies.js';
import { byNewest, FIRST_VERSION, isVersion, versionList, versionOf } from '../versions.js';

/** Gives a built-in the members that the service adds to Microsoft's published files. */
export function builtInBody(name: string, properties: PolicyProperties): Policy {
  const isSet = properties.policyDefinitions !== undefined;
  const noted = String(properties.metadata?.version).replace(/-deprecated$/i, '');
  const version = properties.version ?? (isVersion(noted) ? noted : FIRST_VERSION);
  return {
    properties: { policyType: 'BuiltIn', ...properties, version },
    id: objectId(isSet ? 'set' : 'definition', '', name),
    type: `Microsoft.Authorization/${isSet ? 'policySetDefinitions' : 'policyDefinitions'}`,
    name,
  };
}

/** The definitions and sets at the tenant's own scope, each with every body that is known of it. */
export class BuiltInVersions {
  readonly #bodies = new Map<string, readonly Policy[]>();
  #changes = 0;

  get generation(): number {
    return this.#changes;
  }

  /** Replaces a body of the same version. */
  add(policy: Policy): void {
    const others = this.bodiesOf(policy.id).filter((other) => versionOf(other) !== versionOf(policy));
    const bodies = [policy, ...others].sort((a, b) => byNewest(versionOf(a), versionOf(b)));
    const versions = versionList(bodies.flatMap((body) => [versionOf(body), ...(body.properties.versions ?? [])]));
    const [newest = policy, ...older] = bodies;
    this.#bodies.set(idKey(policy.id), [{ ...newest, properties: { ...newest.properties, versions } }, ...older]);
    this.#changes++;
  }

  /** Newest first. */
  bodiesOf(id: string): readonly Policy[] {
    return this.#bodies.get(idKey(id)) ?? [];
  }

  list(type: string): Policy[] {
    return [...this.#bodies.values()].flatMap(([newest]) => (newest && typeOf(newest) === type ? [newest] : []));
  }
}
