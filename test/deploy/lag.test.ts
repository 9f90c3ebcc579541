import { expect, it } from 'vitest';
import { AzureError } from '../../src/azure/errors.js';
import { patienceFor } from '../../src/deploy/executor/lag.js';
import { assignmentId, definitionId } from '../support/policies.js';

const INVALID = 'InvalidCreatePolicyAssignmentRequest';
const body = { kind: 'assignment', id: assignmentId('a'), properties: { policyDefinitionId: definitionId('d') } };
const step = { action: 'write', kind: 'assignment', objectId: body.id, body };
/** As on a first deployment, the run has just written the definition. */
const known = { get: () => undefined, wrote: () => true };

it.each([
  [
    'a name that holds the word "version"',
    'InvalidPolicyAssignmentName',
    "The name 'deny-tls-version' is too long.",
    0,
  ],
  ['a mode that takes no messages', INVALID, "Non-compliance messages are not supported in mode 'X.Data'.", 0],
  ['a name that holds a telling phrase', INVALID, "The description of 'tags out of scope' is too long.", 0],
  ['an identity that does not exist', 'FailedIdentityOperation', "The user assigned identity 'x' was not found.", 0],
  ['writes that get in the way of each other', 'Conflict', 'Reworded.', 6],
  ['a fault in its own parameters', 'UnusedPolicyParameters', "The policy 'd' has defined parameters 'effect'.", 0],
  ['a parameter that the earlier body lacks', 'UndefinedPolicyParameter', 'Reworded.', 6],
  ['a member that the earlier body lacks', INVALID, 'The reference IDs used in messages do not exist in the set.', 6],
  ['a definition that has not spread', 'PolicyDefinitionNotFound', 'Reworded.', 15],
  ['a set that has not spread, whatever the code', INVALID, "The policy set definition 's' could not be found.", 15],
  ['a hierarchy that has not spread', INVALID, "The policy definition in 'a' is out of scope.", 35],
])('a refusal for %s', async (_name, code, message, minutes) => {
  expect(await patienceFor(step, new AzureError({ status: 400, code, message }), known, 0)).toBe(minutes * 60_000);
});
