// The behaviours of Azure that the emulator models. Each probe prepares objects of its own, and observes one thing.
import { nameOf } from '../../src/model/ids.js';
import { getPath, type JsonObject } from '../../src/model/json.js';
import {
  assignment,
  definition,
  exemption,
  made,
  madeChain,
  madeGroup,
  member,
  modifying,
  NEVER,
  readerGrant,
  ruled,
  SIZE,
  set,
  TEXT,
  withIdentity,
} from './objects.js';
import { ACCEPTED, codeOf, INSIGHTS_VERSION, type Sandbox } from './sandbox.js';

type Observe = (sandbox: Sandbox) => Promise<string>;
type Chain = Awaited<ReturnType<typeof madeChain>>;

/** `known` has evidence from Azure's documentation or from a real answer. `assumed` is the emulator's own reading. */
export type Probe = readonly [name: string, basis: 'known' | 'assumed', expected: string, observe: Observe];

const INSIGHTS = '/providers/Microsoft.PolicyInsights';
const LONGEST_SCAN = 3_600_000;
const values = (name: string, value: string | number): JsonObject => ({ parameters: { [name]: { value } } });

const defining =
  (body: JsonObject): Observe =>
  (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('definition'), body));

const updating =
  (before: JsonObject, after: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(await made(sandbox, 'definition', before), after));

const gathering =
  (body: (id: string) => JsonObject, parameters?: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('set'), body(await made(sandbox, 'definition', definition(parameters)))));

const assigning =
  (body: JsonObject, more?: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('assignment'), assignment(await made(sandbox, 'definition', body), more)));

/** The last request that `act` makes is the one observed, so it is handed back unsent. */
const inChain =
  (act: (sandbox: Sandbox, chain: Chain) => Promise<() => Promise<unknown>> | (() => Promise<unknown>)): Observe =>
  async (sandbox) =>
    codeOf((await act(sandbox, await madeChain(sandbox)))());

const exempting = (more: JsonObject): Observe =>
  inChain((sandbox, chain) => () => sandbox.put(sandbox.newId('exemption'), exemption(chain.assignmentId, more)));

function remediate(sandbox: Sandbox, properties: JsonObject) {
  return sandbox.put(`${sandbox.options.scope}${INSIGHTS}/remediations/${sandbox.newName()}`, { properties });
}

async function deletingAssigned(sandbox: Sandbox, scope?: string): Promise<string> {
  const id = await made(sandbox, 'definition', definition());
  await made(sandbox, 'assignment', assignment(id), scope);
  return codeOf(sandbox.delete(id));
}

async function stateAfterScan(sandbox: Sandbox, group: string, assignmentId: string): Promise<string> {
  const states = { method: 'POST', apiVersion: INSIGHTS_VERSION } as const;
  const path = `${group}${INSIGHTS}/policyStates/latest`;
  const deadline = sandbox.azure.clock.now() + LONGEST_SCAN;
  const link = (await sandbox.send({ ...states, path: `${path}/triggerEvaluation` })).headers.location ?? '';
  while ((await sandbox.send({ link })).status === 202) {
    if (sandbox.azure.clock.now() > deadline) throw new Error('The scan did not end within an hour.');
    await sandbox.wait();
  }
  const query = { $filter: `policyAssignmentId eq '${assignmentId}'` };
  const [row] = await sandbox.azure.list({ ...states, path: `${path}/queryResults`, query });
  return String(row?.complianceState ?? 'no state');
}

async function exemptionAfterRecreation(sandbox: Sandbox): Promise<string> {
  const group = await madeGroup(sandbox);
  const body = assignment(await made(sandbox, 'definition', ruled({ field: 'name', equals: nameOf(group) })));
  const id = await made(sandbox, 'assignment', body);
  await made(sandbox, 'exemption', exemption(id), group);
  await sandbox.delete(id);
  await sandbox.wait();
  await sandbox.prepare(id, body);
  return stateAfterScan(sandbox, group, id);
}

async function principalAfter(sandbox: Sandbox, isDeleted: boolean): Promise<string> {
  const { assignmentId, body, principalId } = await madeChain(sandbox);
  if (isDeleted) await sandbox.delete(assignmentId).then(() => sandbox.wait());
  const stored = await sandbox.prepare(assignmentId, isDeleted ? body : { ...body, identity: undefined });
  return getPath(stored, 'identity', 'principalId') === principalId ? 'the same' : 'another';
}

const DELETING: readonly Probe[] = [
  [
    'Deleting a definition that a set holds',
    'known',
    'InvalidDeletePolicyDefinitionRequest',
    inChain((sandbox, chain) => () => sandbox.delete(chain.definitionId)),
  ],
  [
    'Deleting an assigned set',
    'known',
    'InvalidDeletePolicySetDefinitionRequest',
    inChain((sandbox, chain) => () => sandbox.delete(chain.setId)),
  ],
  ['Deleting an assigned definition', 'assumed', 'InvalidDeletePolicyDefinitionRequest', deletingAssigned],
  [
    'Deleting a definition that is assigned at a lower scope',
    'assumed',
    'InvalidDeletePolicyDefinitionRequest',
    async (sandbox) => deletingAssigned(sandbox, await madeGroup(sandbox)),
  ],
  [
    'Reading an exemption and a grant after their assignment is deleted',
    'known',
    ACCEPTED,
    inChain(async (sandbox, chain) => {
      const ids = [
        await made(sandbox, 'exemption', exemption(chain.assignmentId)),
        await made(sandbox, 'grant', readerGrant(chain.principalId)),
      ];
      await sandbox.delete(chain.assignmentId).then(() => sandbox.wait());
      return () => Promise.all(ids.map((id) => sandbox.get(id)));
    }),
  ],
];

const DEFINITIONS: readonly Probe[] = [
  ['A malformed rule', 'known', 'InvalidPolicyRule', defining(ruled({ field: 'name' }))],
  ['An unknown mode', 'known', 'InvalidPolicyDefinitionMode', defining(definition({}, { mode: 'Some' }))],
  [
    'An unknown key in a parameter',
    'known',
    'InvalidRequestContent',
    defining(definition({ p: { ...TEXT, value: 'x' } })),
  ],
  [
    'An unused parameter',
    'known',
    'UnusedPolicyParameters',
    defining(ruled(NEVER, undefined, { parameters: { p: TEXT } })),
  ],
  [
    'An undeclared parameter',
    'known',
    'InvalidPolicyParameters',
    defining(ruled({ field: 'name', equals: "[parameters('p')]" })),
  ],
  [
    'A default of the wrong type',
    'assumed',
    'InvalidPolicyParameterType',
    defining(definition({ p: { type: 'Array', defaultValue: 'x' } })),
  ],
  [
    '21 parameters',
    'assumed',
    'PolicyLimitExceeded',
    defining(definition(Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`p${n}`, TEXT])))),
  ],
  ['Dropping a parameter', 'known', 'InvalidPolicyParameterUpdate', updating(definition({ p: TEXT }), definition())],
  [
    'Renaming a parameter',
    'known',
    'InvalidPolicyParameterUpdate',
    updating(definition({ p: TEXT }), definition({ q: TEXT })),
  ],
  [
    'Adding a parameter without a default',
    'known',
    'InvalidPolicyParameterUpdate',
    updating(definition(), definition({ p: TEXT })),
  ],
  ['Adding a parameter with a default', 'known', ACCEPTED, updating(definition(), definition({ p: SIZE }))],
  [
    'Retyping a parameter',
    'assumed',
    'InvalidPolicyParameterUpdate',
    updating(definition({ p: TEXT }), definition({ p: { type: 'Array' } })),
  ],
  [
    'Widening allowed values',
    'assumed',
    ACCEPTED,
    updating(definition({ p: { ...SIZE, allowedValues: ['small'] } }), definition({ p: SIZE })),
  ],
  [
    'Narrowing allowed values',
    'assumed',
    'InvalidPolicyParameterUpdate',
    updating(definition({ p: SIZE }), definition({ p: { ...SIZE, allowedValues: ['small'] } })),
  ],
  [
    'Removing a default',
    'assumed',
    'InvalidPolicyParameterUpdate',
    updating(definition({ p: { ...TEXT, defaultValue: 'x' } }), definition({ p: TEXT })),
  ],
  [
    'Dropping a parameter under a new major version',
    'assumed',
    'InvalidPolicyParameterUpdate',
    updating(definition({ p: TEXT }), definition({}, { version: '2.0.0' })),
  ],
];

const SETS: readonly Probe[] = [
  ['An empty set', 'known', 'InvalidCreatePolicySetDefinitionRequest', gathering(() => set([]))],
  ['A missing member', 'known', 'PolicyDefinitionNotFound', gathering((id) => set([member(`${id}-missing`)]))],
  [
    'One reference ID twice',
    'known',
    'DuplicateReferencesInPolicySet',
    gathering((id) => set([member(id), member(id)])),
  ],
  [
    'Reference IDs that differ in case',
    'assumed',
    'DuplicateReferencesInPolicySet',
    gathering((id) => set([member(id), member(id, 'ONE')])),
  ],
  [
    'One definition under two reference IDs',
    'known',
    ACCEPTED,
    gathering((id) => set([member(id), member(id, 'two')])),
  ],
  [
    'A value for a parameter that the member lacks',
    'known',
    'UndefinedPolicyParameter',
    gathering((id) => set([member(id, 'one', values('p', 'x'))])),
  ],
  [
    "No value for a member's required parameter",
    'assumed',
    'MissingPolicyParameter',
    gathering((id) => set([member(id)]), { p: TEXT }),
  ],
  [
    'An undeclared group',
    'known',
    'InvalidPolicySetDefinitionGroups',
    gathering((id) => set([member(id, 'one', { groupNames: ['g'] })])),
  ],
  [
    'An unused set parameter',
    'known',
    'UnusedPolicyParameters',
    gathering((id) => set([member(id)], { parameters: { p: TEXT } })),
  ],
  [
    'Dropping a set parameter',
    'known',
    'InvalidPolicySetParameterUpdate',
    async (sandbox) => {
      const id = await made(sandbox, 'definition', definition({ p: SIZE }));
      const before = set([member(id, 'one', values('p', "[parameters('p')]"))], { parameters: { p: SIZE } });
      return codeOf(sandbox.put(await made(sandbox, 'set', before), set([member(id)])));
    },
  ],
  [
    'Dropping a member that an exemption names',
    'assumed',
    ACCEPTED,
    inChain(async (sandbox, chain) => {
      await made(sandbox, 'exemption', exemption(chain.assignmentId, { policyDefinitionReferenceIds: ['one'] }));
      return () => sandbox.put(chain.setId, set([member(chain.definitionId, 'two')]));
    }),
  ],
];

const EFFECT = { effect: { ...TEXT, allowedValues: ['Audit', 'Modify'], defaultValue: 'Audit' } };

const ASSIGNMENTS: readonly Probe[] = [
  [
    'Assigning with an unknown parameter',
    'known',
    'UndefinedPolicyParameter',
    assigning(definition(), values('p', 'x')),
  ],
  ['Assigning without a required parameter', 'assumed', 'MissingPolicyParameter', assigning(definition({ p: TEXT }))],
  [
    'Assigning a number to a string',
    'known',
    'InvalidPolicyParameterType',
    assigning(definition({ p: TEXT }), values('p', 1)),
  ],
  [
    'Assigning an allowed value in another case',
    'known',
    'PolicyParameterValueNotAllowed',
    assigning(definition({ p: SIZE }), values('p', 'Small')),
  ],
  ['Assigning modify without an identity', 'known', 'ResourceIdentityRequired', assigning(modifying())],
  [
    'The same with Audit as the chosen effect',
    'assumed',
    'ResourceIdentityRequired',
    assigning(modifying("[parameters('effect')]", { parameters: EFFECT })),
  ],
  [
    "Changing an assignment's definition",
    'known',
    'InvalidPolicyDefinitionIdUpdate',
    inChain(
      (sandbox, chain) => () => sandbox.put(chain.assignmentId, withIdentity(sandbox, assignment(chain.definitionId))),
    ),
  ],
  [
    "Changing an assignment's location",
    'known',
    'InvalidLocationUpdate',
    inChain((sandbox, chain) => {
      const location = sandbox.options.location === 'eastus' ? 'westus' : 'eastus';
      return () => sandbox.put(chain.assignmentId, { ...chain.body, location });
    }),
  ],
  [
    'The principal after an update that leaves the identity out',
    'known',
    'the same',
    (sandbox) => principalAfter(sandbox, false),
  ],
  ['The principal after deleting and creating again', 'known', 'another', (sandbox) => principalAfter(sandbox, true)],
];

const DEPENDANTS: readonly Probe[] = [
  [
    'An exemption from a missing assignment',
    'assumed',
    'PolicyAssignmentNotFound',
    (sandbox) => codeOf(sandbox.put(sandbox.newId('exemption'), exemption(sandbox.newId('assignment')))),
  ],
  [
    'An exemption of an unknown member',
    'assumed',
    'InvalidPolicyDefinitionReference',
    exempting({ policyDefinitionReferenceIds: ['two'] }),
  ],
  [
    'An exemption that has expired',
    'assumed',
    'InvalidCreatePolicyExemptionRequest',
    exempting({ expiresOn: '2020-01-01T00:00:00Z' }),
  ],
  [
    "Changing an exemption's assignment",
    'assumed',
    'InvalidPolicyAssignmentIdUpdate',
    inChain(async (sandbox, chain) => {
      const [id, other] = [
        await made(sandbox, 'exemption', exemption(chain.assignmentId)),
        await made(sandbox, 'assignment', chain.body),
      ];
      return () => sandbox.put(id, exemption(other));
    }),
  ],
  [
    'An exempt resource group after its assignment is created again',
    'assumed',
    'NonCompliant',
    exemptionAfterRecreation,
  ],
  [
    'A grant again under another name',
    'known',
    'RoleAssignmentExists',
    inChain(async (sandbox, { principalId }) => {
      await made(sandbox, 'grant', readerGrant(principalId));
      return () => sandbox.put(sandbox.newId('grant'), readerGrant(principalId));
    }),
  ],
  [
    'A grant again under its own name',
    'assumed',
    ACCEPTED,
    inChain(async (sandbox, { principalId }) => {
      const id = await made(sandbox, 'grant', readerGrant(principalId));
      return () => sandbox.put(id, readerGrant(principalId));
    }),
  ],
  [
    'Remediating a set without a reference ID',
    'known',
    'InvalidCreateRemediationRequest',
    inChain((sandbox, chain) => () => remediate(sandbox, { policyAssignmentId: chain.assignmentId })),
  ],
  [
    'Remediating with no compliance data',
    'known',
    'Succeeded',
    async (sandbox) => {
      const policyAssignmentId = (await madeChain(sandbox)).assignmentId;
      const { body } = await remediate(sandbox, { policyAssignmentId, policyDefinitionReferenceId: 'one' });
      return String(getPath(body, 'properties', 'provisioningState'));
    },
  ],
  [
    "Reading one's permissions at a subscription",
    'assumed',
    ACCEPTED,
    (sandbox) =>
      codeOf(
        sandbox.send({
          path: `${sandbox.options.scope}/providers/Microsoft.Authorization/permissions`,
          apiVersion: '2022-04-01',
        }),
      ),
  ],
];

export const PROBES: readonly Probe[] = [...DELETING, ...DEFINITIONS, ...SETS, ...ASSIGNMENTS, ...DEPENDANTS];
