import { expect, it } from 'vitest';
import { assignment, csv, definition, deployed, effect, naming, planned, set, ZONES } from './repository.js';

const HEADER = ['name', 'referencePath', 'prodEffect', 'prodParameters', 'why'];
const CHOICE = effect('Audit', 'Deny', 'Disabled');
const passing = (name) => ({ effect: `[parameters('${name}')]` });
const overriding = (value, ...ids) => [
  { kind: 'policyEffect', value, selectors: [{ kind: 'policyDefinitionReferenceId', in: ids }] },
];

const POLICIES = {
  ...definition('exposed', {
    parameters: { effect: effect('audit', 'deny', 'Disabled'), size: { type: 'Integer', defaultValue: 1 } },
  }),
  ...definition('inner', { parameters: { effect: CHOICE } }),
  ...definition('fixed'),
  ...set(
    'first',
    { a: ['exposed', { ...passing('e'), size: "[parameters('size')]" }], b: 'inner', c: 'fixed' },
    { parameters: { e: effect('audit', 'deny'), size: { type: 'Integer', defaultValue: 1 } } },
  ),
};

function repositoryWith(rows, node = {}, more = {}) {
  const tree = assignment(
    'a',
    { policySetName: 'first' },
    { parameterFile: 'table.csv', parameterSelector: 'prod', ...node },
  );
  const table = csv(HEADER, ...rows.map((cells) => HEADER.map((_, index) => cells[index] ?? '')));
  return { files: { ...POLICIES, ...tree, 'policyAssignments/tables/table.csv': table, ...more } };
}

it.each([
  [
    'an exposed effect is a parameter, in its allowed spelling',
    [['exposed', '', 'DENY']],
    {},
    { parameters: { e: { value: 'deny' } } },
  ],
  [
    'one that the set does not allow is an override',
    [['exposed', '', 'disabled']],
    {},
    { overrides: overriding('Disabled', 'a') },
  ],
  [
    'overrides follow the rows',
    [
      ['fixed', '', 'Deny'],
      ['inner', '', 'deny'],
    ],
    {},
    { overrides: overriding('Deny', 'c', 'b') },
  ],
  [
    'the default changes nothing, and JSON survives it',
    [['exposed', '', 'Audit']],
    { parameters: { e: 'deny' } },
    { parameters: { e: { value: 'deny' } } },
  ],
  [
    'the earliest row gives a value',
    [
      ['inner', '', 'Audit', '{"size": 2}'],
      ['exposed', '', 'Audit', '{size: 3}'],
    ],
    {},
    { parameters: { size: { value: 2 } } },
  ],
  [
    'the branch wins over the rows',
    [['exposed', '', 'Audit', '{"size": 2}']],
    { parameters: { size: 4 } },
    { parameters: { size: { value: 4 } } },
  ],
  [
    'a column gives messages',
    [
      ['inner', '', 'Audit', '', 'Because'],
      ['fixed', '', 'Audit'],
      ['', '', 'x'],
    ],
    { nonComplianceMessageColumn: 'why' },
    { nonComplianceMessages: [{ message: 'Because', policyDefinitionReferenceId: 'b' }] },
  ],
])('%s', async (_, rows, node, expected) => {
  const { parameters, overrides, nonComplianceMessages } = (await planned(repositoryWith(rows, node))).body(
    'assignment',
  );
  expect({ parameters, overrides, nonComplianceMessages }).toEqual(expected);
});

const BOTH = {
  definitionEntry: undefined,
  definitionEntryList: ['first', 'second'].map((name) => ({ policySetName: name, assignment: naming(name) })),
};

it('a policy in two sets denies only in the first', async () => {
  const second = set(
    'second',
    { x: ['inner', passing('e')] },
    { parameters: { e: effect('Disabled', 'Audit', 'Deny') } },
  );
  const result = await deployed(repositoryWith([['inner', '', 'Deny']], BOTH, second));
  expect(result.body('assignment', 'firsta').overrides).toEqual(overriding('Deny', 'b'));
  expect(result.body('assignment', 'seconda').parameters).toEqual({ e: { value: 'Audit' } });
});

it('a policy that one set holds twice goes by its path in every set', async () => {
  const second = set('second', { x: 'inner', y: ['inner', { effect: 'Deny' }] });
  const rows = [
    ['inner', '', 'Deny'],
    ['inner', 'second//x', 'Deny'],
    ['inner', 'second\\\\y', 'Disabled'],
  ];
  const result = await planned(repositoryWith(rows, BOTH, second));
  expect(result.body('assignment', 'firsta').overrides).toBeUndefined();
  expect(result.body('assignment', 'seconda').overrides).toEqual(overriding('Disabled', 'y'));
  expect(result.findings).toContain('warning epac-stale-table');
});

it('overrides are cut into runs of fifty', async () => {
  const ids = Array.from({ length: 51 }, (_, index) => `m${index}`);
  const many = set('first', Object.fromEntries(ids.map((id) => [id, 'inner'])));
  const result = await planned(
    repositoryWith(
      ids.map((id) => ['inner', `first\\\\${id}`, 'Deny']),
      {},
      many,
    ),
  );
  expect(result.body('assignment').overrides).toEqual([
    ...overriding('Deny', ...ids.slice(0, 50)),
    ...overriding('Deny', 'm50'),
  ]);
});

it.each([
  [
    'the first deprecated row is disabled for a child of the node that names the file',
    true,
    [...overriding('Disabled', 'x'), ...overriding('Deny', 'y')],
  ],
  ['none is for that node itself', false, overriding('Deny', 'x', 'y')],
])('%s', async (_, hasChild, expected) => {
  const old = (name) => definition(name, { parameters: { effect: CHOICE }, metadata: { version: '1.0.0-deprecated' } });
  const children = [{ nodeName: 'c', parameterSelector: 'prod', scope: { prod: [ZONES] } }];
  const node = hasChild ? { children, scope: undefined, parameterSelector: undefined } : {};
  const more = { ...old('one'), ...old('two'), ...set('first', { x: 'one', y: 'two' }) };
  const result = await planned(
    repositoryWith(
      [
        ['one', '', 'Deny'],
        ['two', '', 'Deny'],
      ],
      node,
      more,
    ),
  );
  expect(result.body('assignment').overrides).toEqual(expected);
});

it.each([
  [
    'an unknown policy',
    [
      ['inner', '', 'Deny'],
      ['nobody', '', 'Deny'],
    ],
    'unknown-policy',
  ],
  [
    'a repeated row',
    [
      ['inner', '', 'Deny'],
      ['Inner', '', 'Audit'],
    ],
    'duplicate-key',
  ],
  [
    'a blank effect',
    [
      ['inner', '', 'Deny'],
      ['fixed', '', ''],
    ],
    'effect-not-allowed',
  ],
  [
    'an effect that the policy cannot have',
    [
      ['inner', '', 'Deny'],
      ['fixed', '', 'Modify'],
    ],
    'effect-not-allowed',
  ],
  [
    'values that are not JSON',
    [
      ['inner', '', 'Deny'],
      ['fixed', '', 'Audit', '{"size"'],
    ],
    'invalid-value',
  ],
])('%s is an error at its row', async (_, rows, code) => {
  const { plan, diagnostics } = await planned(repositoryWith(rows));
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toMatchObject([
    { code, file: 'policyAssignments/tables/table.csv', line: 3 },
  ]);
  expect(plan).toBeUndefined();
});
