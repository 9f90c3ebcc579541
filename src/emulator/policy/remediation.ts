// The life of a remediation task. Defaults are documented (docs: remediation-structure); the timing is assumed.

import type { CompiledRule } from '../../effective/evaluator.js';
import { compareText } from '../../model/collections.js';
import { idKey, normalLocation, resourceGroupOf, sameId, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { addressOf } from '../address.js';
import { type Remediation, type RemediationRow, TYPES } from '../bodies.js';
import type { Services } from '../services.js';
import { type Backend, derivedGuid, timeText } from '../state/backend.js';
import { indexKey } from '../state/store.js';
import type { PolicyState } from './compliance.js';
import { remediateResource } from './remediate-resource.js';

const DEFAULTS = { resourceCount: 500, parallelDeployments: 10 };
const WAITING = 'NotStarted';

export function isActive({ properties }: Remediation): boolean {
  return /^(Accepted|Evaluating|Running|Cancelling)$/.test(properties.provisioningState ?? '');
}

export function rowsOf({ current }: Backend, task: Remediation): RemediationRow[] {
  return current.list<RemediationRow>(indexKey.at(TYPES.remediationRow, task.id));
}

/** Saves a task's progress together with the rows that have changed. */
export function updated(
  backend: Backend,
  task: Remediation,
  changes: Remediation['properties'],
  rows: readonly RemediationRow[] = [],
): Remediation {
  const body = { ...task, properties: { ...task.properties, ...changes, lastUpdatedOn: timeText(backend.now()) } };
  backend.record([body, ...rows]);
  return body;
}

function targetsOf({ compliance }: Services, { id, properties }: Remediation): PolicyState[] {
  const { policyAssignmentId = '', policyDefinitionReferenceId = '', filters, resourceCount } = properties;
  const locations = filters?.locations?.map(normalLocation) ?? [];
  const resourceIds = filters?.resourceIds?.map(idKey);
  const isTarget = (state: PolicyState): boolean =>
    sameId(state.policyAssignmentId, policyAssignmentId) &&
    state.complianceState === 'NonCompliant' &&
    sameText(state.policyDefinitionReferenceId, policyDefinitionReferenceId) &&
    /^(modify|deployifnotexists)$/.test(state.policyDefinitionAction) &&
    (locations.length === 0 || locations.includes(state.resourceLocation)) &&
    (resourceIds?.includes(state.resourceId) ?? true);
  const targets = compliance.statesAt(addressOf(id).scope).filter(isTarget);
  return targets
    .sort((a, b) => compareText(a.resourceId, b.resourceId))
    .slice(0, resourceCount ?? DEFAULTS.resourceCount);
}

/** With no compliance data the task succeeds at once, having done nothing (Azure CLI's recorded tests). */
function discover(services: Services, task: Remediation): Remediation {
  const time = timeText(services.backend.now());
  const rows = targetsOf(services, task).map(({ resourceId, resourceLocation }, index): RemediationRow => {
    const name = String(index).padStart(5, '0');
    const row = { remediatedResourceId: resourceId, resourceLocation, status: WAITING };
    const properties = { ...row, createdOn: time, lastUpdatedOn: time };
    return { id: `${task.id}/deployments/${name}`, name, type: TYPES.remediationRow, properties };
  });
  const deploymentStatus = { totalDeployments: rows.length, successfulDeployments: 0, failedDeployments: 0 };
  const provisioningState = rows.length === 0 ? 'Succeeded' : 'Accepted';
  const discovered = updated(services.backend, task, { provisioningState, deploymentStatus }, rows);
  if (rows.length > 0) queueBatch(services, discovered, rows);
  return discovered;
}

function deployRow(services: Services, { properties: task }: Remediation, row: RemediationRow): RemediationRow {
  const { remediatedResourceId: resourceId } = row.properties;
  const name = `PolicyDeployment_${derivedGuid(task.correlationId ?? '', resourceId)}`;
  const isMeant = ({ assignment, referenceId = '' }: CompiledRule): boolean =>
    sameId(assignment.id, task.policyAssignmentId ?? '') &&
    sameText(referenceId, task.policyDefinitionReferenceId ?? '');
  const refusal = remediateResource(services, resourceId, name, isMeant);
  const home = resourceGroupOf(resourceId) ?? subscriptionOf(resourceId);
  const outcome = {
    status: refusal ? 'Failed' : 'Succeeded',
    deploymentId: `${home}/providers/Microsoft.Resources/deployments/${name}`,
    error: refusal && { code: refusal.code, message: refusal.message, ...refusal.extras.members },
    lastUpdatedOn: timeText(services.backend.now()),
  };
  return { ...row, properties: { ...row.properties, ...outcome } };
}

/** Assumed: a task that had both successes and failures, and stayed within its threshold, ends as `Complete`. */
function runBatch(services: Services, task: Remediation, waiting: readonly RemediationRow[]): void {
  const { parallelDeployments = DEFAULTS.parallelDeployments, failureThreshold, deploymentStatus } = task.properties;
  const done = waiting.slice(0, parallelDeployments).map((row) => deployRow(services, task, row));
  const count = (status: string): number => done.filter(({ properties }) => properties.status === status).length;
  const { totalDeployments = 0, successfulDeployments = 0, failedDeployments = 0 } = deploymentStatus ?? {};
  const [succeeded, failed] = [successfulDeployments + count('Succeeded'), failedDeployments + count('Failed')];
  const rest = waiting.slice(parallelDeployments);
  const hasFailed = failed === totalDeployments || failed > totalDeployments * (failureThreshold?.percentage ?? 1);
  const ending = failed > 0 ? 'Complete' : 'Succeeded';
  const progress = {
    provisioningState: hasFailed ? 'Failed' : rest.length > 0 ? 'Running' : ending,
    statusMessage: failed > 0 ? `${failed} of ${totalDeployments} deployments failed.` : undefined,
    deploymentStatus: { totalDeployments, successfulDeployments: succeeded, failedDeployments: failed },
  };
  const next = updated(services.backend, task, progress, done);
  if (isActive(next)) queueBatch(services, next, rest);
}

/** Goes on with a task unless it has since been cancelled, deleted or replaced. */
function proceed({ backend }: Services, { id, properties }: Remediation, step: (task: Remediation) => void): void {
  const task = backend.current.get<Remediation>(id);
  if (task === undefined || task.properties.correlationId !== properties.correlationId) return;
  if (task.properties.provisioningState === 'Cancelling') updated(backend, task, { provisioningState: 'Canceled' });
  else step(task);
}

function queueBatch(services: Services, task: Remediation, waiting: readonly RemediationRow[]): void {
  const { backend } = services;
  const duration = backend.options.deploymentDuration ?? backend.lagAt(task.id) / 100;
  backend.jobs.queue(duration, () => proceed(services, task, (latest) => runBatch(services, latest, waiting)));
}

/** Sets a stored task going, or going again after a restart. Gives it as the answer to its PUT shows it. */
export function startRemediation(services: Services, task: Remediation): Remediation {
  const { backend, compliance } = services;
  const waiting = rowsOf(backend, task).filter(({ properties }) => properties.status === WAITING);
  if (waiting.length > 0) queueBatch(services, task, waiting);
  else if (task.properties.resourceDiscoveryMode !== 'ReEvaluateCompliance') return discover(services, task);
  else {
    if (task.properties.provisioningState === 'Accepted') updated(backend, task, { provisioningState: 'Evaluating' });
    compliance.scan(addressOf(task.id).scope, () => proceed(services, task, (latest) => discover(services, latest)));
  }
  return task;
}

export function activeRemediations({ current }: Backend): Remediation[] {
  return current.list<Remediation>(indexKey.ofType(TYPES.remediation)).filter(isActive);
}
