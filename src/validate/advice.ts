// What Azure accepts, but is unlikely to be what the author wants.
import type { Application } from '../language/applications.js';
import { strongTypeMismatch } from '../language/strong-types.js';
import type { Catalog } from '../model/catalog.js';
import { uniqueBy } from '../model/collections.js';
import { nameOf } from '../model/ids.js';
import { getIgnoringCase, keyIgnoringCase } from '../model/json.js';
import { type Assignment, isDeprecated, type Member, type Policy, type PolicyObject } from '../model/objects.js';
import { majorOf, parsePin, versionOf } from '../model/versions.js';
import { fedValuesOf } from './arguments.js';
import { type Fault, note, show, showAll, showPolicy, warning } from './fault.js';
import type { FutureWorld } from './world.js';

/** A reference to a policy, with the field of the member or assignment that makes it. */
type Use = Pick<Member, 'policyDefinitionId' | 'definitionVersion'> & { readonly prefix: string };

export function adviceOn(object: PolicyObject, { catalog, applicationsOf }: FutureWorld): Fault[] {
  if (object.kind === 'set') {
    const members = object.properties.policyDefinitions;
    const uses = members.map((member, index) => ({ ...member, prefix: `policyDefinitions.${index}.` }));
    return [...deprecatedPolicies(uses, catalog), ...newerVersions(uses, catalog)];
  }
  if (object.kind !== 'assignment') return [];
  const uses = [{ ...object.properties, prefix: '' }];
  const policy = catalog(object.properties.policyDefinitionId, object.properties.definitionVersion)?.policy;
  if (policy === undefined) return [];
  const applications = applicationsOf(object);
  return [
    ...deprecatedPolicies(uses, catalog),
    ...newerVersions(uses, catalog),
    ...strongTypeFaults(object, policy, applications),
    ...disabledEffect(policy, applications),
  ];
}

function deprecatedPolicies(uses: readonly Use[], catalog: Catalog): Fault[] {
  const deprecated = uses.filter(({ policyDefinitionId }) => {
    const newest = catalog(policyDefinitionId)?.policy;
    return newest !== undefined && isDeprecated(newest);
  });
  const [first] = deprecated;
  if (first === undefined) return [];
  const names = [...new Set(deprecated.map(({ policyDefinitionId }) => nameOf(policyDefinitionId)))];
  const cause = `uses the deprecated ${names.length > 1 ? 'policies' : 'policy'} ${showAll(names)}`;
  const remedy = 'A deprecated policy keeps working but is no longer maintained: move to its successor, or drop it.';
  return [warning('deprecated-policy', `${first.prefix}policyDefinitionId`, cause, remedy)];
}

function newerVersions(uses: readonly Use[], catalog: Catalog): Fault[] {
  const outdated = uses.flatMap(({ policyDefinitionId: id, definitionVersion: pinned = '', prefix }) => {
    const [pin, newest] = [parsePin(pinned), catalog(id)?.policy];
    if (!pin || !newest || majorOf(versionOf(newest)) <= pin.major) return [];
    if (catalog(id, pinned)?.fit === 'unavailable') return [];
    return [{ prefix, text: `${show(nameOf(id))} to ${pinned} while ${versionOf(newest)} exists` }];
  });
  const [first] = outdated;
  if (first === undefined) return [];
  const cause = `pins ${[...new Set(outdated.map(({ text }) => text))].join(', ')}`;
  const remedy = 'A new major version may take other parameters: review it, then move definitionVersion.';
  return [note('newer-version', `${first.prefix}definitionVersion`, cause, remedy)];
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
