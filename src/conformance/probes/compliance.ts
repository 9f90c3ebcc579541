// Scans and remediation tasks.
import { scanCompliance, statesAt, taskId } from '../../azure/index.js';
import { nameOf, subscriptionOf, subscriptionScope } from '../../model/ids.js';
import { getPath, type JsonObject, sameJson } from '../../model/json.js';
import { assignment, create, createChain, createResourceGroup, definitionWithRule, exemption } from '../objects.js';
import { ACCEPTED, codeOf, type Probe, printableCode } from '../probe.js';
import type { Sandbox } from '../sandbox.js';

const LONGEST_SCAN = 30 * 60_000;
const SHORTEST_PAUSE = 1000;
const NO_SUBSCRIPTION = subscriptionScope('00000000-0000-4000-8000-000000000000');
/** Microsoft gives five minutes for a new assignment to take effect. */
const ASSIGNMENT_DELAY = 5 * 60_000;
const MOST_RESOURCES = 50_000;

async function remediate(sandbox: Sandbox, policyAssignmentId: string, more: JsonObject = {}): Promise<JsonObject> {
  const id = taskId(sandbox.scope, sandbox.newName());
  const { body } = await sandbox.put(id, { properties: { policyAssignmentId, ...more } });
  return getPath(body, 'properties') as JsonObject;
}

async function stateAfterScan(sandbox: Sandbox, group: string, assignmentId: string): Promise<string> {
  const { clock } = sandbox.azure;
  const deadline = clock.now() + LONGEST_SCAN;
  const pause = (asked: number): Promise<void> =>
    clock.now() > deadline
      ? Promise.reject(new Error('The scan did not end.'))
      : sandbox.wait(Math.max(asked, SHORTEST_PAUSE));
  await scanCompliance(sandbox, group, () => ({ pause }));
  for await (const { state } of statesAt(sandbox, group, assignmentId)) return printableCode(state);
  return 'no state';
}

async function exemptionAfterRecreation(sandbox: Sandbox): Promise<string> {
  const group = await createResourceGroup(sandbox);
  const body = assignment(
    await create(sandbox, 'definition', definitionWithRule({ field: 'name', equals: nameOf(group) })),
  );
  const id = await create(sandbox, 'assignment', body);
  await create(sandbox, 'exemption', exemption(id), group);
  await sandbox.delete(id).then(() => sandbox.wait());
  await sandbox.prepare(id, body);
  return stateAfterScan(sandbox, group, id);
}

/** The rule is assigned only to the probe's own group, whose name is too short for the condition that is skipped. */
async function writeWithSkippedFailure(sandbox: Sandbox): Promise<string> {
  const group = await createResourceGroup(sandbox);
  const guarded = [
    { value: "[length(field('name'))]", greater: 80 },
    { value: "[substring(field('name'), 70, 10)]", equals: 'never' },
  ];
  const id = await create(sandbox, 'definition', definitionWithRule({ allOf: guarded }));
  await create(sandbox, 'assignment', assignment(id, { enforcementMode: 'Default' }), group);
  await sandbox.wait(sandbox.settle > 0 ? ASSIGNMENT_DELAY : 0);
  return codeOf(sandbox.put(group, { location: sandbox.location, tags: { probe: 'written' } }));
}

async function limitsReadBack(sandbox: Sandbox): Promise<string> {
  const group = `${subscriptionOf(sandbox.scope) ?? NO_SUBSCRIPTION}/resourcegroups/${sandbox.prefix}`;
  const resourceIds = [`${group}/providers/microsoft.storage/storageaccounts/none`.toLowerCase()];
  const limits = { filters: { resourceIds }, resourceCount: MOST_RESOURCES };
  const { assignmentId } = await createChain(sandbox);
  const stored = await remediate(sandbox, assignmentId, { policyDefinitionReferenceId: 'one', ...limits });
  const isKept = sameJson(getPath(stored, 'filters', 'resourceIds'), resourceIds);
  return isKept && stored.resourceCount === MOST_RESOURCES ? 'kept' : 'dropped';
}

export const COMPLIANCE: readonly Probe[] = [
  [
    'An exempt resource group after its assignment is created again',
    'assumed',
    'noncompliant',
    exemptionAfterRecreation,
    'subscription',
  ],
  [
    'Remediating a set without a reference ID',
    'known',
    'InvalidCreateRemediationRequest',
    async (sandbox) => codeOf(remediate(sandbox, (await createChain(sandbox)).assignmentId)),
  ],
  [
    'Remediating with no compliance data',
    'known',
    'Succeeded',
    async (sandbox) => {
      const { assignmentId } = await createChain(sandbox);
      return printableCode(
        (await remediate(sandbox, assignmentId, { policyDefinitionReferenceId: 'one' })).provisioningState,
      );
    },
  ],
  ['A write on which only a skipped condition fails', 'assumed', ACCEPTED, writeWithSkippedFailure, 'subscription'],
  ["A task's list of resources and its count of 50,000, read back", 'assumed', 'kept', limitsReadBack],
];
