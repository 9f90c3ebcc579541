// What Azure accepts, but is unlikely to be what the author wants.
import type { Application } from '../language/applications.js';
import { strongTypeMismatch } from '../language/strong-types.js';
import type { Catalog } from '../model/catalog.js';
import { groupBy } from '../model/collections.js';
import { nameOf } from '../model/ids.js';
import { getIgnoringCase, type Json, keyIgnoringCase } from '../model/json.js';
import {
  type Assignment,
  isDeprecated,
  type ParameterDeclaration,
  type ParameterValues,
  type Policy,
  type PolicyObject,
} from '../model/objects.js';
import { fedValuesOf } from './arguments.js';
import { type Fault, show, showAll, showPolicy, warning } from './fault.js';
import { placedReferences } from './references.js';
import type { FutureWorld } from './world.js';

interface TypedValue {
  readonly value: Json;
  readonly declaration: ParameterDeclaration | undefined;
  /** The assigned policy's parameters that it comes from. */
  readonly feeders: readonly string[];
}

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

function strongTypeFaults({ properties }: Assignment, policy: Policy, applications: readonly Application[]): Fault[] {
  const given = properties.parameters ?? {};
  const mismatches = applications
    .filter(({ effect }) => effect !== 'disabled')
    .flatMap((application) => typedValuesOf(application, policy, given))
    .flatMap(({ value, declaration, feeders }) => {
      const mismatch = declaration && strongTypeMismatch(value, declaration);
      const name = mismatch && feeders.map((feeder) => keyIgnoringCase(given, feeder)).find(Boolean);
      return mismatch && name ? [{ ...mismatch, name }] : [];
    });
  // One warning for each kind of value: a placeholder often fills dozens of parameters.
  return [...groupBy(mismatches, ({ expected }) => expected).values()].map((alike) => {
    const { name, value, expected } = alike[0] as (typeof alike)[number];
    const others = [...new Set(alike.map((other) => other.name))].slice(1);
    const likewise = others.length > 0 ? `; likewise ${showAll(others)}` : '';
    const cause = `gives ${show(name)} a value that yields ${show(value)} where its strongType asks for ${expected}${likewise}`;
    const remedy = `Give ${expected}. Azure does not check this, and the policy would not work as meant.`;
    return warning('strong-type-mismatch', `parameters.${name}`, cause, remedy);
  });
}

/** The values that reach a definition, each with its declaration there, and with the set's if it passes unchanged. */
function typedValuesOf(application: Application, policy: Policy, given: ParameterValues): TypedValue[] {
  const declared = (name: string) => getIgnoringCase(policy.properties.parameters, name);
  if (policy.kind === 'definition') {
    return Object.entries(given).map(([name, { value }]) => ({ value, declaration: declared(name), feeders: [name] }));
  }
  return fedValuesOf(application).flatMap((fed): TypedValue[] => {
    const source = fed.feeders.find((feeder) => getIgnoringCase(given, feeder)?.value === fed.value);
    return source === undefined
      ? [fed]
      : [
          { ...fed, feeders: [source] },
          { ...fed, feeders: [source], declaration: declared(source) },
        ];
  });
}

/** Switching off some members of a set is everyday practice, so only a directly assigned definition is judged. */
function disabledEffect(policy: Policy, [application]: readonly Application[]): Fault[] {
  if (policy.kind !== 'definition' || application?.effect !== 'disabled') return [];
  const cause = `does nothing, since the effect of ${showPolicy(policy)} resolves to disabled`;
  return [warning('disabled-effect', 'parameters.effect', cause, 'Choose another effect, or remove the assignment.')];
}
