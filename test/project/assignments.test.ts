import { describe, expect, test } from 'vitest';
import { positionOf } from '../../src/model/diagnostics.js';
import { faultsOf, placeless, read, readClean } from './reading.js';

const assignmentsOf = async (text, options = {}, files = {}) =>
  (await readClean({ 'assignments/a.yaml': text, ...files }, options)).assignments;
const IDENTITY = '/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i';

describe('assignments', () => {
  test.each([
    ['under', 'parameters: "${map}"\nenvironments: { local: { parameters: { b: 3 } } }', 3],
    ['over', 'parameters: { b: 3, c: 1 }\nenvironments: { local: { parameters: "${map}" } }', 2],
  ])("a variable that holds a map merges %s an environment's", async (_, text, b) => {
    const [{ properties }] = await assignmentsOf(`policy: p\n${text}`, { variables: { map: { a: '${kept}', b: 2 } } });
    expect(properties.parameters).toMatchObject({ a: { value: '${kept}' }, b: { value: b } });
  });

  test('in the short form, in any case', async () => {
    const assignments = await assignmentsOf(`Set: s
enforcementmode: donotenforce
identity: System
notScopes: sandbox
parameters: { days: 7, answer: no }
roles: [Reader, { role: Owner, scope: hub }]
previously: old
remediation: no
overrides: [{ kind: POLICYEFFECT, value: Deny, selectors: [{ kind: resourcelocation, in: [we] }] }]
`);
    expect(placeless(assignments)).toEqual([
      {
        name: 'a',
        policy: { kind: 'set', text: 's' },
        properties: {
          enforcementMode: 'DoNotEnforce',
          parameters: { days: { value: 7 }, answer: { value: 'no' } },
          overrides: [{ kind: 'policyEffect', value: 'Deny', selectors: [{ kind: 'resourceLocation', in: ['we'] }] }],
        },
        notScopes: [{ text: 'sandbox' }],
        identity: 'system',
        roles: [{ role: 'Reader' }, { role: 'Owner', scope: { text: 'hub' } }],
        effects: [],
        previously: ['old'],
        remediation: false,
      },
    ]);
    expect(positionOf(assignments[0].origin, 'parameters.answer')).toEqual({
      file: 'assignments/a.yaml',
      line: 5,
      column: 24,
    });
  });

  test('as the portal exports them, with settings of ours beside', async () => {
    const exported = {
      id: '/subscriptions/s/providers/Microsoft.Authorization/policyAssignments/exported',
      location: 'uksouth',
      identity: { type: 'userassigned', userAssignedIdentities: { [IDENTITY]: { principalId: 'p' } } },
      properties: {
        policyDefinitionId: '/providers/Microsoft.Authorization/policySetDefinitions/x',
        definitionVersion: '',
        enforcementMode: null,
        instanceId: 'i',
        description: 'cleared here',
        selfServeExemptionSettings: { enabled: true },
        parameters: { a: { value: '${a}' }, b: { value: 2 } },
      },
      previously: ['old'],
      environments: { local: { description: null, parameters: { b: 3 } } },
    };
    const [assignment] = await assignmentsOf(exported, { variables: { a: [1] } });
    expect(placeless(assignment)).toMatchObject({
      name: 'exported',
      scope: { text: '/subscriptions/s' },
      policy: { kind: 'set' },
      identity: IDENTITY,
      location: 'uksouth',
      previously: ['old'],
    });
    expect(assignment.properties).toEqual({
      selfServeExemptionSettings: { enabled: true },
      parameters: { a: { value: [1] }, b: { value: 3 } },
    });
  });

  const rings = `policy: p
description: base
parameters: { effect: Audit, keep: 1, drop: 2, workspace: "\${onlyInProd}" }
notScopes: [x]
scopes:
  - corp
  - scope: online
    parameters: { effect: Deny, keep: null }
    environments: { prod: false }
environments:
  local:
    description: null
    notScopes: [y]
    parameters: { Drop: null, workspace: w }
`;
  test('take settings from the environment, then from the scope', async () => {
    const [corp, online] = await assignmentsOf(rings);
    expect(corp.properties).toEqual({
      parameters: { effect: { value: 'Audit' }, keep: { value: 1 }, workspace: { value: 'w' } },
    });
    expect(online.properties).toEqual({ parameters: { effect: { value: 'Deny' }, workspace: { value: 'w' } } });
    expect([corp, online].map(({ scope, notScopes }) => [scope.text, scope.position.line, notScopes[0].text])).toEqual([
      ['corp', 6, 'y'],
      ['online', 7, 'y'],
    ]);
    const lines = [corp, online].flatMap(({ origin }) =>
      ['effect', 'workspace'].map((name) => positionOf(origin, `parameters.${name}`).line),
    );
    expect(lines).toEqual([3, 14, 8, 14]);
  });

  test.each([
    ['a scope left out of an environment', rings, ['corp']],
    ['an entry left out', 'policy: "${unset}"\nenvironments: { prod: no }', []],
    ['an entry left out by a variable', 'policy: p\nenvironments: { prod: "${on}" }', []],
    ['no scopes', 'policy: p\nscopes: []', []],
    ['scopes from a variable', 'policy: p\nscopes: ${ring}', ['a', 'b']],
    ['scopes cleared to the root', 'policy: p\nscopes: [a]\nenvironments: { prod: { scopes: null } }', [undefined]],
  ])('are placed for %s', async (_, text, scopes) => {
    const given = Object.entries({ onlyInProd: 'w', ring: ['a', 'b'], on: 'false' }).filter(([name]) =>
      text.includes(`{${name}}`),
    );
    const assignments = await assignmentsOf(text, { environment: 'prod', variables: Object.fromEntries(given) });
    expect(assignments.map(({ scope }) => scope?.text)).toEqual(scopes);
  });

  test.each([
    [[], undefined],
    [['we'], [{ kind: 'policyEffect', value: 'Deny', selectors: [{ kind: 'resourceLocation', in: ['we'] }] }]],
  ])('override in the regions %j', async (regions, overrides) => {
    const text =
      'policy: p\noverrides: [{ kind: policyEffect, value: Deny, selectors: [{ kind: resourceLocation, in: "${regions}" }] }]';
    const [assignment] = await assignmentsOf(text, { variables: { regions } });
    expect(assignment.properties.overrides).toEqual(overrides);
  });

  test('take effects from a table, and single ones over it', async () => {
    const text = 'set: s\neffects: effects.csv\nenvironments: { local: { effects: { Vaults: Audit, disks: null } } }';
    const table = 'Member;Effect;Why\nvaults;Deny;x\nsql;Disabled;\ndisks;Deny;\n';
    const [{ effects }] = await assignmentsOf(text, {}, { 'assignments/effects.csv': table });
    expect(
      effects.map(({ member, effect, position }) => `${member} ${effect} ${position.file}:${position.line}`),
    ).toEqual(['sql Disabled assignments/effects.csv:3', 'Vaults Audit assignments/a.yaml:3']);
  });

  test.each([
    ['both a policy and a set', 'policy: p\nset: s', 'invalid-value', 2],
    ['neither', 'name: a', 'missing-key', 1],
    ['blank scopes', 'policy: p\nscopes:\n# - corp', 'invalid-value', 2],
    ['settings without a scope', 'policy: p\nscopes: [{ description: x }]', 'missing-key', 2],
    ['an unknown identity', 'policy: p\nidentity: mine', 'invalid-value', 2],
    ['an unknown environment', 'policy: p\nenvironments: { prd: false }', 'unknown-environment', 2],
    [
      'a slip for another environment',
      'policy: p\nenvironments: { prod: { enforcementMode: Off } }',
      'invalid-value',
      2,
    ],
    ['one parameter in two cases', 'policy: p\nparameters:\n  a: 1\n  A: 2', 'duplicate-key', 4],
    ['a missing table of effects', 'set: s\neffects: none.csv', 'unreadable', 2],
    ['a nameless entry in a list', '- policy: p', 'missing-key', 1],
  ])('refuse %s', async (_, text, code, line) => {
    expect(await faultsOf({ 'assignments/a.yaml': text })).toEqual([`error ${code} assignments/a.yaml:${line}`]);
  });

  test('report every fault at once, each once, with the nearest key', async () => {
    const { diagnostics } = await read({
      'assignments/a.yaml': 'policy: p\nscopes: [a, b]\nparamters: {}\nenforcementMode: DoNotEnforced',
    });
    expect(diagnostics.map(({ line, remedy }) => [line, remedy])).toEqual([
      [3, 'Did you mean "parameters"?'],
      [4, 'Did you mean "DoNotEnforce"?'],
    ]);
  });

  test.each([
    ['assignments', 'policy: p\nscope: corp', 'scopes'],
    ['assignments', 'policy: p\nenvironment: { prod: false }', 'environments'],
    ['exemptions', 'assignment: a\nscope: corp\nenvironment: { prod: false }', 'environments'],
  ])('suggest a key that says where an entry goes, in %s: %j', async (folder, text, key) => {
    const { diagnostics } = await read({ [`${folder}/a.yaml`]: text });
    expect(diagnostics.map(({ remedy }) => remedy)).toEqual([`Did you mean "${key}"?`]);
  });

  test('keep a parameter named __proto__ as data', async () => {
    const [{ properties }] = await assignmentsOf('policy: p\nparameters: { __proto__: { x: 1 } }');
    expect(JSON.stringify(properties.parameters)).toBe('{"__proto__":{"value":{"x":1}}}');
  });
});

test('effects keep the order in which they are written, though a control is named by a number', async () => {
  const { assignments } = await readClean({ 'assignments/a.yaml': 'set: s\neffects:\n  "d*": Audit\n  "3": Deny' });
  expect(assignments[0].effects.map(({ member }) => member)).toEqual(['d*', '3']);
});
