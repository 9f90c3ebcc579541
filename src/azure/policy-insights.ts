// The requests to Microsoft.PolicyInsights: compliance data, scans and remediation tasks.

import { idKey } from '../model/ids.js';
import { getPath, type Json, type JsonObject } from '../model/json.js';
import type { Azure } from './client.js';
import { textAt } from './errors.js';

export interface Caller {
  readonly azure: Azure;
  readonly signal?: AbortSignal;
}

export interface RemediationTask {
  readonly id: string;
  readonly scope: string;
  readonly properties: JsonObject;
}

/** What Azure last made of one resource under one member. All text is in lower case, but for the resource's ID. */
export interface PolicyState {
  readonly resourceId: string;
  readonly assignmentId: string;
  readonly referenceId: string;
  readonly effect: string;
  readonly state: string;
  readonly location: string;
  /** Milliseconds since the epoch. */
  readonly judgedAt: number;
}

const PROVIDER = 'providers/Microsoft.PolicyInsights';
const NAMING_SINCE = '2024-10-01';
const SELECTED =
  'resourceId,policyAssignmentId,policyDefinitionReferenceId,policyDefinitionAction,complianceState,resourceLocation,timestamp';

/** The latest states at and below a scope, of one assignment or of all. */
export async function* statesAt(
  { azure, signal }: Caller,
  scope: string,
  assignmentId?: string,
): AsyncGenerator<PolicyState> {
  const $filter = assignmentId && `policyAssignmentId eq '${idKey(assignmentId).replaceAll("'", "''")}'`;
  const pages = azure.pages({
    method: 'POST',
    path: `${scope}/${PROVIDER}/policyStates/latest/queryResults`,
    api: 'policyState',
    query: { $select: SELECTED, ...($filter && { $filter }) },
    signal,
  });
  for await (const page of pages) {
    for (const row of page) {
      const lower = (key: string): string => textAt(row, key)?.toLowerCase() ?? '';
      yield {
        resourceId: textAt(row, 'resourceId') ?? '',
        assignmentId: idKey(lower('policyAssignmentId')),
        referenceId: lower('policyDefinitionReferenceId'),
        effect: lower('policyDefinitionAction'),
        state: lower('complianceState'),
        location: lower('resourceLocation'),
        judgedAt: Date.parse(textAt(row, 'timestamp') ?? ''),
      };
    }
  }
}

/** Scans a subscription or resource group to the end. `pause` is told what `Retry-After` asks, in milliseconds. */
export async function scanCompliance<Wait extends { pause(asked: number): Promise<void> }>(
  { azure, signal }: Caller,
  scope: string,
  beginWait: () => Wait,
): Promise<Wait> {
  const path = `${scope}/${PROVIDER}/policyStates/latest/triggerEvaluation`;
  let answer = await azure.send({ method: 'POST', path, api: 'policyState', signal });
  const wait = beginWait();
  for (let link = answer.headers.location; answer.status === 202 && link; link = answer.headers.location ?? link) {
    await wait.pause(Number(answer.headers['retry-after']) * 1000 || 0);
    answer = await azure.send({ link, signal });
  }
  return wait;
}

/** Whether tasks take `filters.resourceIds`. An older version may pass over that filter, and so fix more. */
export function canNameResources({ azure }: Caller): boolean {
  return (azure.versions.served.remediation ?? NAMING_SINCE) >= NAMING_SINCE;
}

/** Whether a subscription has registered the provider. Without that it has no compliance data. */
export async function isRegistered({ azure, signal }: Caller, subscription: string): Promise<boolean> {
  const { body } = await azure.send({ path: `${subscription}/${PROVIDER}`, api: 'resourceGroup', signal });
  return !/^(Not|Un)Regist/i.test(textAt(body, 'registrationState') ?? '');
}

export function taskId(scope: string, name: string): string {
  return `${scope}/${PROVIDER}/remediations/${name}`;
}

export async function listTasks({ azure, signal }: Caller, scope: string): Promise<RemediationTask[]> {
  return (await azure.list({ path: `${scope}/${PROVIDER}/remediations`, api: 'remediation', signal })).map(taskFrom);
}

export async function getTask({ azure, signal }: Caller, id: string): Promise<RemediationTask> {
  return taskFrom((await azure.send({ path: id, api: 'remediation', signal })).body);
}

export async function putTask({ azure, signal }: Caller, id: string, properties: JsonObject): Promise<RemediationTask> {
  return taskFrom(
    (await azure.send({ method: 'PUT', path: id, api: 'remediation', body: { properties }, signal })).body,
  );
}

/** One row for each resource that a task has taken up. */
export function listTaskDeployments({ azure, signal }: Caller, id: string): Promise<JsonObject[]> {
  return azure.list({ method: 'POST', path: `${id}/listDeployments`, api: 'remediation', signal });
}

function taskFrom(body: Json | undefined): RemediationTask {
  const id = textAt(body, 'id') ?? '';
  const scope = id.replace(/\/providers\/Microsoft\.PolicyInsights\/remediations\/[^/]*$/i, '');
  return { id, scope, properties: (getPath(body, 'properties') ?? {}) as JsonObject };
}
