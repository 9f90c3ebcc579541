// What probes create. No rule matches anything but a probe's own resource group, and no assignment enforces one that does.
import { type ObjectKind, roleDefinitionId } from '../model/ids.js';
import { getPath, type JsonObject } from '../model/json.js';
import type { Sandbox } from './sandbox.js';

const READER = roleDefinitionId('acdd72a7-3385-48ef-bd42-f606fba81ae7');
export const TEXT = { type: 'String' };
export const SIZE = { type: 'String', allowedValues: ['small', 'large'], defaultValue: 'small' };
export const NEVER = { field: 'name', equals: 'edict-probe-matches-nothing' };

export const definitionWithRule = (
  condition: JsonObject,
  then: JsonObject = { effect: 'audit' },
  more: JsonObject = {},
): JsonObject => ({
  properties: { mode: 'All', policyRule: { if: condition, then }, ...more },
});

/** Its rule uses each of the parameters. */
export function definition(parameters: JsonObject = {}, more: JsonObject = {}): JsonObject {
  const uses = Object.keys(parameters).map((name) => ({ value: `[string(parameters('${name}'))]`, equals: 'x' }));
  return definitionWithRule({ allOf: [NEVER, ...uses] }, undefined, { parameters, ...more });
}

export function modifying(effect = 'modify', more: JsonObject = {}): JsonObject {
  const operations = [{ operation: 'add', field: 'tags.probe', value: 'x' }];
  return definitionWithRule(
    NEVER,
    { effect, details: { roleDefinitionIds: [READER], operations } },
    { mode: 'Indexed', ...more },
  );
}

export const set = (policyDefinitions: JsonObject[], more: JsonObject = {}): JsonObject => ({
  properties: { policyDefinitions, ...more },
});

export const member = (
  policyDefinitionId: string,
  policyDefinitionReferenceId = 'one',
  more: JsonObject = {},
): JsonObject => ({
  policyDefinitionId,
  policyDefinitionReferenceId,
  ...more,
});

export const assignment = (policyDefinitionId: string, more: JsonObject = {}): JsonObject => ({
  properties: { policyDefinitionId, enforcementMode: 'DoNotEnforce', ...more },
});

export const withIdentity = ({ location }: Sandbox, body: JsonObject): JsonObject => ({
  ...body,
  identity: { type: 'SystemAssigned' },
  location,
});

export const exemption = (policyAssignmentId: string, more: JsonObject = {}): JsonObject => ({
  properties: { policyAssignmentId, exemptionCategory: 'Waiver', ...more },
});

export const enrollment = (policyAssignmentId: string): JsonObject => ({ properties: { policyAssignmentId } });

export const readerGrant = (principalId: string): JsonObject => ({
  properties: { principalId, roleDefinitionId: READER, principalType: 'ServicePrincipal' },
});

/** Creates an object, and gives its ID. */
export async function create(sandbox: Sandbox, kind: ObjectKind, body: JsonObject, scope?: string): Promise<string> {
  const id = sandbox.newId(kind, scope);
  await sandbox.prepare(id, body);
  return id;
}

export async function createResourceGroup(sandbox: Sandbox): Promise<string> {
  const id = `${sandbox.scope}/resourceGroups/${sandbox.newName()}`;
  await sandbox.prepare(id, { location: sandbox.location });
  return id;
}

/** A definition in a set, which is assigned with an identity. */
export interface Chain {
  readonly definitionId: string;
  readonly setId: string;
  readonly assignmentId: string;
  readonly principalId: string;
  /** Of the assignment. */
  readonly body: JsonObject;
}

export async function createChain(sandbox: Sandbox): Promise<Chain> {
  const definitionId = await create(sandbox, 'definition', modifying());
  const setId = await create(sandbox, 'set', set([member(definitionId)]));
  const assignmentId = sandbox.newId('assignment');
  const body = withIdentity(sandbox, assignment(setId));
  const principalId = String(getPath(await sandbox.prepare(assignmentId, body), 'identity', 'principalId'));
  return { definitionId, setId, assignmentId, principalId, body };
}
