// What Azure refuses of definitions, sets, assignments, exemptions and grants.

import { getPath, type JsonObject } from '../../model/json.js';
import {
  assignment,
  type Chain,
  create,
  createChain,
  createResourceGroup,
  definition,
  definitionWithRule,
  exemption,
  member,
  modifying,
  NEVER,
  readerGrant,
  SIZE,
  set,
  TEXT,
  withIdentity,
} from '../objects.js';
import { ACCEPTED, codeOf, type Observe, type Probe } from '../probe.js';
import type { Sandbox } from '../sandbox.js';

const values = (name: string, value: string | number): JsonObject => ({ parameters: { [name]: { value } } });

const defining =
  (body: JsonObject): Observe =>
  (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('definition'), body));

const updating =
  (before: JsonObject, after: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(await create(sandbox, 'definition', before), after));

const creatingSet =
  (body: (id: string) => JsonObject, parameters?: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('set'), body(await create(sandbox, 'definition', definition(parameters)))));

const assigning =
  (body: JsonObject, more?: JsonObject): Observe =>
  async (sandbox) =>
    codeOf(sandbox.put(sandbox.newId('assignment'), assignment(await create(sandbox, 'definition', body), more)));

/** The last request that `act` makes is the one observed, so it is handed back unsent. */
const inChain =
  (act: (sandbox: Sandbox, chain: Chain) => Promise<() => Promise<unknown>> | (() => Promise<unknown>)): Observe =>
  async (sandbox) =>
    codeOf((await act(sandbox, await createChain(sandbox)))());

const exempting = (more: JsonObject): Observe =>
  inChain((sandbox, chain) => () => sandbox.put(sandbox.newId('exemption'), exemption(chain.assignmentId, more)));

async function deletingAssigned(sandbox: Sandbox, scope?: string): Promise<string> {
  const id = await create(sandbox, 'definition', definition());
  await create(sandbox, 'assignment', assignment(id), scope);
  return codeOf(sandbox.delete(id));
}

async function principalAfter(sandbox: Sandbox, isDeleted: boolean): Promise<string> {
  const { assignmentId, body, principalId } = await createChain(sandbox);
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
  ['Deleting an assigned definition', 'known', 'InvalidDeletePolicyDefinitionRequest', deletingAssigned],
  [
    'Deleting a definition that is assigned at a lower scope',
    'assumed',
    'InvalidDeletePolicyDefinitionRequest',
    async (sandbox) => deletingAssigned(sandbox, await createResourceGroup(sandbox)),
    'subscription',
  ],
  [
    'Reading an exemption and a grant after their assignment is deleted',
    'known',
    ACCEPTED,
    inChain(async (sandbox, chain) => {
      const ids = [
        await create(sandbox, 'exemption', exemption(chain.assignmentId)),
        await create(sandbox, 'grant', readerGrant(chain.principalId)),
      ];
      await sandbox.delete(chain.assignmentId).then(() => sandbox.wait());
      return () => Promise.all(ids.map((id) => sandbox.get(id)));
    }),
  ],
];

const versioned = (version?: string): JsonObject => definition({}, { version });

const DEFINITIONS: readonly Probe[] = [
  ['Raising a version', 'known', ACCEPTED, updating(versioned('1.0.0'), versioned('2.0.0'))],
  ['Lowering a version', 'assumed', ACCEPTED, updating(versioned('2.0.0'), versioned('1.0.0'))],
  ['Leaving a version out', 'assumed', ACCEPTED, updating(versioned('2.0.0'), versioned())],
  [
    'Updating an assignment pinned to 1.*.* after its definition has reached 2.0.0',
    'assumed',
    'PolicyDefinitionVersionNotFound',
    async (sandbox) => {
      const definitionId = await create(sandbox, 'definition', versioned('1.0.0'));
      const body = assignment(definitionId, { definitionVersion: '1.*.*' });
      const id = await create(sandbox, 'assignment', body);
      await sandbox.prepare(definitionId, versioned('2.0.0'));
      return codeOf(sandbox.put(id, body));
    },
  ],
  ['A malformed rule', 'known', 'InvalidPolicyRule', defining(definitionWithRule({ field: 'name' }))],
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
    defining(definitionWithRule(NEVER, undefined, { parameters: { p: TEXT } })),
  ],
  [
    'An undeclared parameter',
    'known',
    'InvalidPolicyParameters',
    defining(definitionWithRule({ field: 'name', equals: "[parameters('p')]" })),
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
  ['An empty set', 'known', 'InvalidCreatePolicySetDefinitionRequest', creatingSet(() => set([]))],
  ['A missing member', 'known', 'PolicyDefinitionNotFound', creatingSet((id) => set([member(`${id}-missing`)]))],
  [
    'One reference ID twice',
    'known',
    'DuplicateReferencesInPolicySet',
    creatingSet((id) => set([member(id), member(id)])),
  ],
  [
    'Reference IDs that differ in case',
    'assumed',
    'DuplicateReferencesInPolicySet',
    creatingSet((id) => set([member(id), member(id, 'ONE')])),
  ],
  [
    'One definition under two reference IDs',
    'known',
    ACCEPTED,
    creatingSet((id) => set([member(id), member(id, 'two')])),
  ],
  [
    'A value for a parameter that the member lacks',
    'known',
    'UndefinedPolicyParameter',
    creatingSet((id) => set([member(id, 'one', values('p', 'x'))])),
  ],
  [
    "No value for a member's required parameter",
    'assumed',
    'MissingPolicyParameter',
    creatingSet((id) => set([member(id)]), { p: TEXT }),
  ],
  [
    'An undeclared group',
    'known',
    'InvalidPolicySetDefinitionGroups',
    creatingSet((id) => set([member(id, 'one', { groupNames: ['g'] })])),
  ],
  [
    'An unused set parameter',
    'known',
    'UnusedPolicyParameters',
    creatingSet((id) => set([member(id)], { parameters: { p: TEXT } })),
  ],
  [
    'Dropping a set parameter',
    'known',
    'InvalidPolicySetParameterUpdate',
    async (sandbox) => {
      const id = await create(sandbox, 'definition', definition({ p: SIZE }));
      const before = set([member(id, 'one', values('p', "[parameters('p')]"))], { parameters: { p: SIZE } });
      return codeOf(sandbox.put(await create(sandbox, 'set', before), set([member(id)])));
    },
  ],
  [
    'Dropping a member that an exemption names',
    'assumed',
    ACCEPTED,
    inChain(async (sandbox, chain) => {
      await create(sandbox, 'exemption', exemption(chain.assignmentId, { policyDefinitionReferenceIds: ['one'] }));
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
      const location = sandbox.location === 'eastus' ? 'westus' : 'eastus';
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

const PRINCIPAL = { kind: 'userPrincipalId', in: ['00000000-0000-4000-8000-000000000000'] };

async function selectorReadBack(sandbox: Sandbox): Promise<string> {
  const assignmentId = await create(
    sandbox,
    'assignment',
    assignment(await create(sandbox, 'definition', definition())),
  );
  const resourceSelectors = [{ name: 'probe', selectors: [PRINCIPAL] }];
  const { body } = await sandbox.get(
    await create(sandbox, 'exemption', exemption(assignmentId, { resourceSelectors })),
  );
  return JSON.stringify(body).includes(PRINCIPAL.kind) ? 'shown' : 'hidden';
}

const DEPENDANTS: readonly Probe[] = [
  ["An exemption's selector of principals, read back", 'assumed', 'shown', selectorReadBack],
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
        await create(sandbox, 'exemption', exemption(chain.assignmentId)),
        await create(sandbox, 'assignment', chain.body),
      ];
      return () => sandbox.put(id, exemption(other));
    }),
  ],

  [
    'A grant again under another name',
    'known',
    'RoleAssignmentExists',
    inChain(async (sandbox, { principalId }) => {
      await create(sandbox, 'grant', readerGrant(principalId));
      return () => sandbox.put(sandbox.newId('grant'), readerGrant(principalId));
    }),
  ],
  [
    'A grant again under its own name',
    'known',
    ACCEPTED,
    inChain(async (sandbox, { principalId }) => {
      const id = await create(sandbox, 'grant', readerGrant(principalId));
      return () => sandbox.put(id, readerGrant(principalId));
    }),
  ],
];

export const INTEGRITY: readonly Probe[] = [...DELETING, ...DEFINITIONS, ...SETS, ...ASSIGNMENTS, ...DEPENDANTS];
