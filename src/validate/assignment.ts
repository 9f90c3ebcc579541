// The rules that an assignment must meet by itself. Those that depend on its policy are in assigned-policy.ts.
import { scopeLevel } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { MOST_NOT_SCOPES } from '../model/limits.js';
import { type Assignment, hasIdentity } from '../model/objects.js';
import { error, type Fault, overLimit, repeatsIn, show, showAll } from './fault.js';
import { overrideFaults } from './overrides.js';
import { malformedPin } from './pins.js';
import { RESOURCE_SELECTOR_KINDS, resourceSelectorFaults } from './selectors.js';

const ASSIGNMENT_TYPES = ['NotSpecified', 'System', 'SystemHidden', 'Custom'];

export function assignmentFaults(assignment: Assignment): Fault[] {
  const { definitionVersion, resourceSelectors } = assignment.properties;
  return [
    ...malformedPin(definitionVersion, 'definitionVersion'),
    ...unknownType(assignment),
    ...identityLocation(assignment),
    ...userIdentityFaults(assignment),
    ...notScopeCount(assignment),
    ...emptyMessages(assignment),
    ...duplicateMessages(assignment),
    ...overrideFaults(assignment),
    ...resourceSelectorFaults(resourceSelectors ?? [], RESOURCE_SELECTOR_KINDS),
  ];
}

function unknownType({ properties: { assignmentType: type } }: Assignment): Fault[] {
  if (!type || ASSIGNMENT_TYPES.some((known) => sameText(known, type))) return [];
  const remedy = `Leave it out, or use one of ${showAll(ASSIGNMENT_TYPES)}.`;
  return [error('unknown-assignment-type', 'assignmentType', `has the unknown assignmentType ${show(type)}`, remedy)];
}

function identityLocation(assignment: Assignment): Fault[] {
  const location = assignment.location?.trim();
  if (!hasIdentity(assignment) || (location && !sameText(location, 'global'))) return [];
  const cause = `has an identity, which needs a region, but ${location ? 'its location is "global"' : 'no location'}`;
  const remedy = 'Set location to a region such as "westeurope", here or on the environment in edict.yaml.';
  return [error('location-required', 'location', cause, remedy)];
}

function userIdentityFaults({ identity }: Assignment): Fault[] {
  if (identity?.type !== 'UserAssigned') return [];
  const ids = Object.keys(identity.userAssignedIdentities ?? {});
  const isIdentity = (id: string) =>
    scopeLevel(id) === 'resource' && /\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i.test(id);
  if (ids.length === 1 && ids.every(isIdentity)) return [];
  const cause = `needs exactly one user-assigned identity, and names ${showAll(ids) || 'none'}`;
  return [error('invalid-identity', 'identity', cause, "Give one identity's full resource ID.")];
}

function notScopeCount({ properties }: Assignment): Fault[] {
  return overLimit(properties.notScopes?.length ?? 0, 'notScopes', {
    code: 'too-many-not-scopes',
    most: MOST_NOT_SCOPES,
    of: 'notScopes',
    remedy: 'Exclude a higher scope, assign it at lower ones, or use exemptions.',
  });
}

function emptyMessages({ properties }: Assignment): Fault[] {
  return (properties.nonComplianceMessages ?? []).flatMap(({ message }, index) =>
    message
      ? []
      : [error('invalid-message', `nonComplianceMessages.${index}`, 'has an empty message', 'Write or remove it.')],
  );
}

function duplicateMessages({ properties }: Assignment): Fault[] {
  const members = (properties.nonComplianceMessages ?? []).map((entry) => entry.policyDefinitionReferenceId ?? '');
  return repeatsIn(members).map(([index, member]) =>
    error(
      'invalid-message',
      `nonComplianceMessages.${index}`,
      member === '' ? 'has more than one default message' : `has more than one message for the member ${show(member)}`,
      'Keep one of them.',
    ),
  );
}
