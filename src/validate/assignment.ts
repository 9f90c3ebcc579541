// The rules that an assignment must meet by itself. Those that depend on its policy are in assigned-policy.ts.

import { BY_MEMBER } from '../effective/selectors.js';
import { groupBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey, isGuid } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { type Assignment, hasIdentity, isVersionOverride, type Override } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { MAX_NOT_SCOPES, MAX_OVERRIDES } from '../model/limits.js';
import { error, type Fault, overLimit, repeatsIn, show, showAll } from './fault.js';
import { malformedPin } from './pins.js';
import { resourceSelectorFaults, selectorFaults } from './selectors.js';

export function assignmentFaults(assignment: Assignment): Fault[] {
  const { definitionVersion, resourceSelectors } = assignment.properties;
  return [
    ...malformedPin(definitionVersion, 'definitionVersion'),
    ...identityLocation(assignment),
    ...notScopeCount(assignment),
    ...emptyMessages(assignment),
    ...duplicateMessages(assignment),
    ...overrideFaults(assignment),
    ...resourceSelectorFaults(resourceSelectors),
  ];
}

function identityLocation(assignment: Assignment): Fault[] {
  const location = assignment.location?.trim();
  if (!hasIdentity(assignment) || (location && !sameText(location, 'global'))) return [];
  const cause = `has an identity, which needs a region, but ${location ? 'its location is "global"' : 'no location'}`;
  const remedy = 'Set location to a region such as "westeurope", here or on the environment in edict.yaml.';
  return [error('location', 'location-required', cause, remedy)];
}

function notScopeCount({ properties }: Assignment): Fault[] {
  return overLimit(properties.notScopes?.length ?? 0, 'notScopes', {
    code: 'too-many-not-scopes',
    most: MAX_NOT_SCOPES,
    of: 'notScopes',
    remedy: 'Exclude a higher scope, assign it at lower ones, or use exemptions.',
  });
}

function emptyMessages({ properties }: Assignment): Fault[] {
  return (properties.nonComplianceMessages ?? []).flatMap(({ message }, index) =>
    message
      ? []
      : [error(`nonComplianceMessages.${index}`, 'invalid-message', 'has an empty message', 'Write or remove it.')],
  );
}

function duplicateMessages({ properties }: Assignment): Fault[] {
  const members = (properties.nonComplianceMessages ?? []).map((entry) => entry.policyDefinitionReferenceId ?? '');
  return repeatsIn(members).map(([index, member]) =>
    error(
      `nonComplianceMessages.${index}`,
      'invalid-message',
      member === '' ? 'has more than one default message' : `has more than one message for the member ${show(member)}`,
      'Keep one of them.',
    ),
  );
}

/** For each assignment, the roles that it needs and that no grant could name. */
export function malformedRoles({ grants }: Desired): (object: PolicyObject) => Fault[] {
  const malformed = grants.filter(({ role }) => !isGuid(role));
  const byAssignment = groupBy(malformed, ({ assignmentId }) => idKey(assignmentId));
  return ({ id }) =>
    (byAssignment.get(idKey(id)) ?? []).map(({ role, neededBy }) =>
      error(
        'policyDefinitionId',
        'invalid-role',
        `needs the role ${show(role)}, which is not a GUID, for ${showAll(neededBy)}`,
        'In roleDefinitionIds, write "/providers/Microsoft.Authorization/roleDefinitions/" and the GUID of the role.',
      ),
    );
}

/** The rules that an assignment's overrides must meet by themselves. */
function overrideFaults({ properties }: Assignment): Fault[] {
  const overrides = properties.overrides ?? [];
  const remedy = 'Merge those with one effect, or set effects through parameters.';
  return [
    ...overLimit(overrides.length, 'overrides', {
      code: 'too-many-overrides',
      most: MAX_OVERRIDES,
      of: 'overrides',
      remedy,
    }),
    ...overrides.flatMap((override, index) => overrideShapeFaults(override, `overrides.${index}`)),
  ];
}

function overrideShapeFaults(override: Override, field: string): Fault[] {
  const selecting = (kinds: readonly string[]) => selectorFaults(override.selectors ?? [], kinds, `${field}.selectors`);
  if (!isVersionOverride(override)) return selecting([BY_MEMBER, 'resourceLocation']);
  return [...selecting(['resourceLocation']), ...malformedPin(override.value, `${field}.value`)];
}
