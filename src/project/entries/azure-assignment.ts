import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Field, Located } from '../documents/located.js';
import { azureAssignment } from '../shapes/azure-form.js';
import { conformAzure, exportedScope, unwrapValues } from './azure-entry.js';

/** Rewrites an assignment in Azure's form as the short form, keeping the place of every field. */
export function assignmentFromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const assignment = conformAzure('assignment', entry, azureAssignment, diagnostics);
  const identity = assignment && identityOf(assignment.at('identity'), diagnostics);
  if (assignment === undefined || identity === undefined) return undefined;
  const { policyDefinitionId, location, scope, id } = assignment.value;
  if (scope === '' && !id) {
    diagnostics.warn(assignment.at('scope'), 'blank-value', '"scope" is empty.', 'Give it one, or remove the key.');
  }
  const fields: Field[] = [
    ...assignment.without('id', 'scope', 'policyDefinitionId', 'parameters', 'identity', 'location').fields(),
    [/\/policySetDefinitions\//i.test(policyDefinitionId) ? 'set' : 'policy', assignment.at('policyDefinitionId')],
    ['scopes', exportedScope(assignment)],
    ['parameters', unwrapValues(assignment.at('parameters'))],
    ['identity', identity],
    ['location', assignment.at('location').holding(location || undefined)],
  ];
  return assignment.withFields(fields);
}

/** For the files of other tools, which give an assignment no identity unless it asks for one. Its scope is left out. */
export function assignmentFromSource(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const settings = assignmentFromAzure(entry, diagnostics)?.without('scopes');
  if (settings === undefined || settings.has('identity')) return settings;
  return settings.withFields([...settings.fields(), ['identity', settings.holding('none')]]);
}

function identityOf(identity: Located, diagnostics: Diagnostics): Located | undefined {
  const type = identity.at('type').value;
  if (type === undefined) return identity;
  if (type !== 'UserAssigned') return identity.holding(type === 'None' ? 'none' : 'system');
  const ids = identity.at('userAssignedIdentities').fields();
  if (ids.length === 1) return identity.holding(ids[0]?.[0]);
  const message = `An assignment takes one user-assigned identity, not ${ids.length}.`;
  return diagnostics.error(identity, 'invalid-value', message, 'List exactly one under "userAssignedIdentities".');
}
