// Bodies in Azure's wire form, which a test can write to a project's files or send to the emulator as they are.

export const group = (name) => `/providers/Microsoft.Management/managementGroups/${name}`;
export const ROOT = group('contoso');
export const CORP = group('corp');
export const ONLINE = group('online');
export const PAYMENTS = '/subscriptions/11111111-1111-4111-8111-111111111111';
export const SHOP = '/subscriptions/22222222-2222-4222-8222-222222222222';
export const APP = `${PAYMENTS}/resourceGroups/app`;
export const CONTRIBUTOR = '/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c';

export const TENANT = {
  tenantId: '99999999-9999-4999-8999-999999999999',
  managementGroups: [
    { id: 'contoso', parent: null },
    { id: 'corp', parent: 'contoso' },
    { id: 'online', parent: 'contoso' },
  ],
  subscriptions: [
    { id: PAYMENTS.split('/')[2], displayName: 'Payments', parent: 'corp' },
    { id: SHOP.split('/')[2], displayName: 'Shop', parent: 'online' },
  ],
  resources: [{ id: APP, location: 'westeurope' }],
};

const COLLECTIONS = {
  definition: 'policyDefinitions',
  set: 'policySetDefinitions',
  assignment: 'policyAssignments',
  exemption: 'policyExemptions',
};

export const idOf = (kind, name, scope = ROOT) =>
  `${scope}/providers/Microsoft.Authorization/${COLLECTIONS[kind]}/${name}`;

function body(kind, defaults, { name = kind, scope = ROOT, identity, location, ...properties } = {}) {
  const id = idOf(kind, name, scope);
  return { kind, name, scope, id, identity, location, properties: { ...defaults, ...properties } };
}

export const range = (length, make = (index) => index) => Array.from({ length }, (_, index) => make(index));
export const wrap = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
export const use = (name) => `[parameters('${name}')]`;

export const IS_VAULT = { field: 'type', equals: 'Microsoft.KeyVault/vaults' };
export const EFFECT = { type: 'String', allowedValues: ['Audit', 'Deny', 'Disabled'], defaultValue: 'Audit' };
export const MODIFY = {
  effect: 'modify',
  details: { roleDefinitionIds: [CONTRIBUTOR], operations: [{ operation: 'add', field: 'tags.a', value: 'b' }] },
};
export const SYSTEM = { identity: { type: 'SystemAssigned' }, location: 'westeurope' };

export const definition = (changes) =>
  body('definition', { mode: 'All', policyRule: { if: IS_VAULT, then: { effect: 'audit' } } }, changes);
export const testing = (condition, changes) =>
  definition({ policyRule: { if: condition, then: { effect: 'audit' } }, ...changes });
export const doing = (then, changes) => definition({ policyRule: { if: IS_VAULT, then }, ...changes });
export const withEffect = (changes) => doing({ effect: use('effect') }, { parameters: { effect: EFFECT }, ...changes });

/** A definition that uses each parameter that it declares. */
export const declaring = (parameters, changes) =>
  testing(
    { allOf: [IS_VAULT, ...Object.keys(parameters).map((name) => ({ value: use(name), exists: true }))] },
    { parameters, ...changes },
  );

export const member = (changes, values) => ({
  policyDefinitionId: idOf('definition', 'definition'),
  policyDefinitionReferenceId: 'first',
  ...(values && { parameters: wrap(values) }),
  ...changes,
});
export const set = (changes) => body('set', { policyDefinitions: [member()] }, changes);
export const assignment = (changes) =>
  body('assignment', { policyDefinitionId: idOf('definition', 'definition') }, changes);
export const setAssignment = (changes) => assignment({ policyDefinitionId: idOf('set', 'set'), ...changes });
export const exemption = (changes) =>
  body(
    'exemption',
    { policyAssignmentId: idOf('assignment', 'assignment'), exemptionCategory: 'Waiver' },
    { scope: PAYMENTS, ...changes },
  );
