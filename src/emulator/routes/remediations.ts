import { idKey, scopeLevel, subscriptionOf } from '../../model/ids.js';
import { type Remediation, type RemediationProperties, type SentBody, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { activeRemediations, isActive, rowsOf, startRemediation, updated } from '../policy/remediation.js';
import { checkRemediation } from '../rules/remediations.js';
import { checkChangeable, checkScopeExists } from '../rules/scopes.js';
import { REMEDIATION, readShape } from '../shapes.js';
import { indexKey } from '../state/store.js';
import { storedRemediation } from '../stored.js';
import { type Answer, type Call, filterOf, laterPage, ok, page, passes, type Routes } from './call.js';

/** Docs: remediation-structure. The code is our own. */
const MAX_ACTIVE = 100;

function checkScope({ backend, address: { scope } }: Call): void {
  if ((scopeLevel(scope) ?? 'tenant') === 'tenant') refuse('InvalidScope', `There are no remediations at '${scope}'.`);
  checkScopeExists(backend.current, scope);
}

function taskAt(call: Call, id: string): Remediation {
  checkScope(call);
  const task = call.backend.current.get<Remediation>(id);
  if (task === undefined) throw new Refusal(404, 'RemediationNotFound', `The remediation '${id}' could not be found.`);
  return task;
}

function put(call: Call): Answer {
  const { backend, address } = call;
  checkScope(call);
  checkChangeable(backend.current, address.id, 'write');
  const sent = readShape<SentBody<RemediationProperties>>(call.body, REMEDIATION);
  const old = backend.current.get<Remediation>(address.id);
  // Azure/azure-policy#1234
  if (old && isActive(old)) {
    refuse('InvalidUpdateRemediationRequest', 'A remediation may not be changed or replaced while it is active.');
  }
  const write = { backend, address, sent, old, time: backend.nextWriteTime() };
  checkRemediation(write);
  const most = backend.options.maxRemediations ?? MAX_ACTIVE;
  if (activeRemediations(backend).length >= most) {
    refuse('RemediationLimitExceeded', `The tenant has reached its limit of '${most}' concurrent remediations.`);
  }
  const body = storedRemediation(write);
  backend.record([], old ? rowsOf(backend, old) : []);
  backend.commit([{ id: body.id, body }]);
  return { status: old ? 200 : 201, body: startRemediation(call, body) };
}

/** Assumed, since azurerm cancels a task first: an active one cannot be deleted. */
function remove(call: Call): Answer {
  const { backend, address } = call;
  checkScope(call);
  const task = backend.current.get<Remediation>(address.id);
  if (task === undefined) return { status: 204 };
  if (isActive(task)) refuse('InvalidDeleteRemediationRequest', 'A remediation may not be deleted while it is active.');
  backend.record([], rowsOf(backend, task));
  backend.commit([{ id: task.id }]);
  return ok(task);
}

/** The status is from Azure CLI's recorded tests; the code is assumed. */
function cancel(call: Call): Answer {
  const task = taskAt(call, call.address.parent);
  if (!isActive(task)) refuse('InvalidCancelRemediationRequest', 'A completed remediation cannot be cancelled.');
  return ok(updated(call.backend, task, { provisioningState: 'Cancelling' }));
}

/** Assumed: a list reaches down inside a subscription, and never down from a management group. */
function list(call: Call): Answer {
  checkScope(call);
  const { scope, type } = call.address;
  const terms = filterOf(call, ['policyAssignmentId', 'properties/policyAssignmentId']);
  const tasks = call.backend.current.list<Remediation>(
    (subscriptionOf(scope) ? indexKey.under : indexKey.at)(type, scope),
  );
  const matches = ({ properties }: Remediation): boolean =>
    [...terms.keys()].every((name) => passes(terms, name, idKey(properties.policyAssignmentId ?? '')));
  return page(call, tasks.filter(matches));
}

function listDeployments(call: Call): Answer {
  return page(call, rowsOf(call.backend, taskAt(call, call.address.parent)), (row) => row.properties);
}

export const REMEDIATION_ROUTES: Routes = {
  [`GET ${TYPES.remediation}`]: list,
  [`GET ${TYPES.remediation}/*`]: (call) => ok(taskAt(call, call.address.id)),
  [`PUT ${TYPES.remediation}/*`]: put,
  [`DELETE ${TYPES.remediation}/*`]: remove,
  [`POST ${TYPES.remediation}/cancel`]: cancel,
  [`POST ${TYPES.remediation}/listdeployments`]: listDeployments,
  [`GET ${TYPES.remediation}/listdeployments`]: laterPage(listDeployments),
};
