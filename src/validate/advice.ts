// What Azure accepts, but is unlikely to be what the author wants.
import type { Application } from '../language/applications.js';
import { strongTypeMismatch } from '../language/strong-types.js';
import type { Catalog } from '../model/catalog.js';
import { uniqueBy } from '../model/collections.js';
import { nameOf } from '../model/ids.js';
import { getIgnoringCase, keyIgnoringCase } from '../model/json.js';
import { type Assignment, isDeprecated, type Policy, type PolicyObject } from '../model/objects.js';
import { fedValuesOf } from './arguments.js';
import { type Fault, show, showAll, showPolicy, warning } from './fault.js';
import { placedReferences } from './references.js';
import type { FutureWorld } from './world.js';

export function adviceOn(object: PolicyObject, { catalog, applicationsOf }: FutureWorld): Fault[] {
  if (object.kind === 'set') return deprecatedPolicies(object, catalog);
  if (object.kind !== 'assignment') return [];
  const policy = catalog(object.properties.policyDefinitionId, object.properties.definitionVersion)?.policy;
  if (policy === undefined) return [];
  const applications = applicationsOf(object);
  return [
    ...deprecatedPolicies(object, catalog),
    ...strongTypeFaults(object, policy, applications),
    ...disabledEffect(policy, applications),
  ];
}

function deprecatedPolicies(object: PolicyObject, catalog: Catalog): Fault[] {
  const deprecated = placedReferences(object).filter(({ id }) => {
    const newest = catalog(id)?.policy;
    return newest !== undefined && isDeprecated(newest);
  });
  const [first] = deprecated;
  if (first === undefined) return [];
  const names = [...new Set(deprecated.map(({ id }) => nameOf(id)))];
  const cause = `uses the deprecated ${names.length > 1 ? 'policies' : 'policy'} ${showAll(names)}`;
  const remedy = 'A deprecated policy keeps working but is no longer maintained: move to its successor, or drop it.';
  return [warning('deprecated-policy', first.field, cause, remedy)];
}

/** Judges the values that the assignment gives, by the set's declarations and then by those of the members they feed. */
function strongTypeFaults({ properties }: Assignment, policy: Policy, applications: readonly Application[]): Fault[] {
  const given = properties.parameters ?? {};
  const direct = Object.entries(given).map(([name, { value }]) => {
    const declaration = getIgnoringCase(policy.properties.parameters, name);
    return { name, mismatch: declaration && strongTypeMismatch(value, declaration) };
  });
  const fed = applications.flatMap(fedValuesOf).map(({ value, declaration, feeders }) => {
    const mismatch = strongTypeMismatch(value, declaration);
    return { name: mismatch && feeders.map((feeder) => keyIgnoringCase(given, feeder)).find(Boolean), mismatch };
  });
  const faults = [...direct, ...fed].flatMap(({ name, mismatch }) => {
    if (!name || !mismatch) return [];
    const cause = `gives ${show(name)} a value that yields ${show(mismatch.value)} where ${mismatch.expected} belongs`;
    const remedy = `Give ${mismatch.expected}. Azure does not check this, and the policy would not work as meant.`;
    return [warning('strong-type-mismatch', `parameters.${name}`, cause, remedy)];
  });
  return uniqueBy(faults, ({ field = '' }) => field);
}

/** Switching off some members of a set is everyday practice, so only a directly assigned definition is judged. */
function disabledEffect(policy: Policy, [application]: readonly Application[]): Fault[] {
  if (policy.kind !== 'definition' || application?.effect !== 'disabled') return [];
  const cause = `does nothing, since the effect of ${showPolicy(policy)} resolves to disabled`;
  return [warning('disabled-effect', 'parameters.effect', cause, 'Choose another effect, or remove the assignment.')];
}
