import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { positionOf } from '../../src/model/diagnostics.js';
import { ALZ_LIBRARY, describeWithCorpus, expectedPath } from '../support/corpus.js';
import { placeless, RULE, read, readClean, SETTINGS } from './reading.js';

const FAKE = '/providers/Microsoft.Management/managementGroups/placeholder';
const BUILT_IN = '/providers/Microsoft.Authorization/policyDefinitions/abc';
const LIBRARY = {
  'lib/old.alz_policy_definition.json': { name: 'rule', properties: { version: '1.9.0', policyRule: RULE } },
  'lib/new.alz_policy_definition.json': { name: 'rule', properties: { version: '1.10.0', policyRule: RULE } },
  'lib/s.alz_policy_set_definition.json': {
    name: 'rules',
    properties: {
      policyDefinitions: [
        { policyDefinitionId: FAKE + BUILT_IN.replace('abc', 'rule') },
        { policyDefinitionId: BUILT_IN },
      ],
    },
  },
  'lib/deny.alz_policy_assignment.json': {
    name: 'Deny',
    location: '${default_location}',
    properties: {
      policyDefinitionId: `${FAKE}/providers/Microsoft.Authorization/policySetDefinitions/rules`,
      scope: FAKE,
      parameters: { effect: { value: 'Deny' }, region: { value: '${default_location}' } },
      nonComplianceMessages: [{ message: 'It {enforcementMode} be so.' }],
    },
  },
  'lib/logs.alz_policy_assignment.json': {
    name: 'Logs',
    identity: { type: 'SystemAssigned' },
    properties: { policyDefinitionId: BUILT_IN },
  },
  'lib/root.alz_archetype_definition.yaml':
    'name: root\npolicy_definitions: [rule]\npolicy_set_definitions: [rules]\npolicy_assignments: [Deny, Logs]\nrole_definitions: [any]',
  'lib/zone.alz_archetype_override.yaml':
    'name: zone\nbase_archetype: root\npolicy_assignments_to_remove: [Logs]\npolicy_definitions_to_remove: [rule]\npolicy_set_definitions_to_remove: [rules]',
  'lib/a.alz_architecture_definition.yaml':
    'name: a\nmanagement_groups: [{ id: alz, archetypes: [root] }, { id: corp, parent_id: alz, archetypes: [zone, empty] }]',
  'lib/alz_policy_default_values.yaml':
    'defaults: [{ default_name: workspace, policy_assignments: [{ policy_assignment_name: Logs, parameter_names: [target] }] }]',
};
const VALUES = 'values: { workspace: w }';
/** The source's lines start at line 8. */
const projectWith = (lines, files = {}, folders = 'lib') => ({
  ...LIBRARY,
  'edict.yaml': `${SETTINGS}sources:\n  - alz: ${folders}\n    groups: { alz: contoso }\n${lines.map((line) => `    ${line}\n`).join('')}`,
  ...files,
});
const patched = (...patches) => projectWith([VALUES, 'patches:', ...patches.map((patch) => `- ${patch}`)]);
const summary = ({ assignments }) =>
  assignments.map(({ name, scope, properties }) => `${name} ${scope.text} ${properties.enforcementMode ?? ''}`.trim());

describe('an ALZ library', () => {
  test.each([
    ['[a, b]', ['Deny contoso', 'Logs contoso', 'Deny a', 'Deny b']],
    ['false', ['Deny contoso', 'Logs contoso']],
  ])('maps a group to %s', async (mapped, expected) => {
    const files = projectWith([VALUES]);
    files['edict.yaml'] = files['edict.yaml'].replace('alz: contoso', `alz: contoso, corp: ${mapped}`);
    expect(summary(await readClean(files))).toEqual(expected);
  });

  test.each([
    ['one that will do', 'logs-01', undefined],
    ['a placeholder', 'someone@replace_me', /"workspace" \(string\), for Logs/],
    ['an empty list', [], /"workspace" \(array\)/],
  ])('lacks a value where the assignment has %s', async (_, value, message) => {
    const file = 'lib/logs.alz_policy_assignment.json';
    const properties = { policyDefinitionId: BUILT_IN, parameters: { target: { value } } };
    const { diagnostics } = await read(projectWith([], { [file]: { ...LIBRARY[file], properties } }));
    expect(diagnostics).toMatchObject(message ? [{ message: expect.stringMatching(message) }] : []);
  });

  test('is placed by its architecture, with plain names and values', async () => {
    const project = placeless(await readClean(projectWith([VALUES])));
    const scope = { text: 'contoso', group: true };
    expect(project.definitions).toEqual([
      { name: 'rule', scope, properties: { version: '1.10.0', mode: 'All', policyRule: RULE } },
    ]);
    expect(project.sets[0].members.map(({ policy }) => policy)).toEqual(['rule', BUILT_IN]);
    expect(project.assignments).toMatchObject([
      {
        scope,
        policy: { kind: 'set', text: 'rules' },
        identity: 'none',
        properties: {
          parameters: { region: { value: 'westeurope' } },
          nonComplianceMessages: [{ message: 'It must be so.' }],
        },
      },
      { scope, policy: { text: BUILT_IN }, identity: 'system', properties: { parameters: { target: { value: 'w' } } } },
      { name: 'Deny', scope: { text: 'corp' } },
    ]);
    expect(project.assignments[0].location).toBeUndefined();
  });

  test.each([
    [
      'a list with no value',
      { 'lib/zone.alz_archetype_override.yaml': 'name: zone\nbase_archetype: root\npolicy_assignments_to_remove:' },
      'blank-value',
    ],
    [
      'a default value for nearly the name of an assignment',
      { 'lib/alz_policy_default_values.yaml': LIBRARY['lib/alz_policy_default_values.yaml'].replace('Logs', 'Log') },
      'unknown-key',
    ],
  ])('doubts %s', async (_, files, code) => {
    const { diagnostics } = await read(projectWith([VALUES], files));
    expect(diagnostics).toMatchObject([{ code, file: Object.keys(files)[0] }]);
  });

  test('names a value that it needs', async () => {
    const { diagnostics } = await read(projectWith([]));
    expect(diagnostics).toMatchObject([
      { code: 'missing-value', line: 6, message: expect.stringMatching(/"workspace".*Logs/) },
    ]);
  });

  test.each([
    ['removed', 'patches: [{ assignment: Logs, remove: true }]', 2],
    ['given the parameter', 'patches: [{ assignment: Logs, parameters: { Target: w } }]', 3],
    ['given the value by the environment', 'environments: { local: { values: { workspace: w } } }', 3],
    ['left out with its source', 'environments: { local: false }', 0],
  ])('needs no value for an assignment %s', async (_, line, count) => {
    expect((await readClean(projectWith([line]))).assignments).toHaveLength(count);
  });

  test('builds on a library listed before it', async () => {
    const files = {
      'own/alz_library_metadata.json': { dependencies: [{ path: 'platform/alz', ref: '1' }] },
      'own/b.alz_architecture_definition.yaml': 'name: b\nmanagement_groups: [{ id: alz, archetypes: [zone] }]',
    };
    expect(summary(await readClean(projectWith(['architecture: b'], files, '[lib, own]')))).toEqual(['Deny contoso']);
    expect((await read(projectWith([], files, 'own'))).diagnostics).toMatchObject([{ code: 'missing-dependency' }]);
  });

  test('lets a later folder redefine a name only on request', async () => {
    const files = { 'own/z.alz_archetype_override.yaml': 'name: zone\nbase_archetype: empty' };
    expect((await read(projectWith([VALUES], files, '[lib, own]'))).diagnostics).toMatchObject([
      { code: 'invalid-library' },
    ]);
    const project = await readClean(projectWith([VALUES, 'overwrite: true'], files, '[lib, own]'));
    expect(summary(project)).toEqual(['Deny contoso', 'Logs contoso']);
  });

  test('lets a later folder redefine a default value only on request, and then forgets the earlier', async () => {
    const defaults = [{ default_name: 'workspace', policy_assignments: [] }];
    const files = { 'own/alz_policy_default_values.json': { defaults } };
    const readWith = (...lines) => read(projectWith([VALUES, ...lines], files, '[lib, own]'));
    expect((await readWith()).diagnostics).toMatchObject([{ code: 'invalid-library' }]);
    const valuesIn = ({ project }) =>
      JSON.stringify(project.assignments.find(({ name }) => name === 'Logs').properties);
    expect(valuesIn(await read(projectWith([VALUES])))).toContain('target');
    expect(valuesIn(await readWith('overwrite: true'))).not.toContain('target');
  });

  const ZONE = 'lib/zone.alz_archetype_override.yaml';
  test.each([
    ['a missing folder', projectWith([], {}, 'gone'), 'unreadable'],
    ['an unknown architecture', projectWith(['architecture: b']), 'unknown-architecture'],
    ['an unknown value', projectWith(['values: { workspace: w, worksapce: w }']), 'unknown-value'],
    ['an unknown group', projectWith([VALUES, 'environments: { local: { groups: { crop: x } } }']), 'unknown-group'],
    [
      'an assignment that it lacks',
      projectWith([VALUES], {
        'lib/logs.alz_policy_assignment.json': null,
        [ZONE]: 'name: zone\nbase_archetype: empty',
      }),
      'invalid-library',
    ],
    ['an override of itself', projectWith([VALUES], { [ZONE]: 'name: zone\nbase_archetype: zone' }), 'invalid-library'],
    [
      'a misspelt list',
      projectWith([VALUES], { [ZONE]: 'name: zone\nbase_archetype: empty\npolicy_assignment_to_add: [Deny]' }),
      'unknown-key',
    ],
    ['a patch of nothing', patched('{ assignment: Denny, remove: true }'), 'unmatched-patch'],
    ['a patch at one wrong place', patched('{ assignment: Logs, at: [alz, corp], remove: true }'), 'unmatched-patch'],
    ['a patch at a blank place', patched('{ assignment: Logs, at: null, remove: true }'), 'invalid-value'],
    ['a slip in a patch', patched('{ assignment: Deny, enforcement: Default }'), 'unknown-key'],
  ])('refuses %s', async (_, files, code) => {
    expect((await read(files)).diagnostics).toMatchObject([{ severity: 'error', code }]);
  });
});

describe('patches', () => {
  test.each([
    [
      'everywhere',
      ['{ assignment: deny, enforcementMode: Enroll }'],
      ['Deny contoso Enroll', 'Logs contoso', 'Deny corp Enroll'],
    ],
    [
      "at the library's name for a group",
      ['{ assignment: Deny, at: alz, remove: true }'],
      ['Logs contoso', 'Deny corp'],
    ],
    ['by pattern at our name for it', ['{ assignment: "*", at: [contoso], remove: true }'], ['Deny corp']],
    [
      'in another environment',
      ['{ assignment: Deny, remove: true, environments: { local: false } }'],
      ['Deny contoso', 'Logs contoso', 'Deny corp'],
    ],
    ['in this environment', ['{ assignment: Deny, environments: { local: { remove: true } } }'], ['Logs contoso']],
    [
      'to new scopes, in order',
      [
        '{ assignment: Deny, scopes: [a, { scope: b, enforcementMode: Enroll }] }',
        '{ assignment: Deny, at: a, name: Other }',
      ],
      ['Other a', 'Deny b Enroll', 'Logs contoso'],
    ],
  ])('apply %s', async (_, patches, expected) => {
    expect(summary(await readClean(patched(...patches)))).toEqual(expected);
  });

  test('merge parameters, reword messages and own the place of what they change', async () => {
    const patch =
      '{ assignment: Deny, enforcementMode: DoNotEnforce, parameters: { added: 1 }, environments: { local: { parameters: { region: null } } } }';
    const [{ properties, origin }] = (await readClean(patched(patch))).assignments;
    expect(properties.parameters).toEqual({ effect: { value: 'Deny' }, added: { value: 1 } });
    expect(properties.nonComplianceMessages).toEqual([{ message: 'It should be so.' }]);
    expect(positionOf(origin, 'parameters.added')).toMatchObject({ file: 'edict.yaml', line: 10 });
    expect(positionOf(origin, 'parameters.effect').file).toBe('lib/deny.alz_policy_assignment.json');
  });
});

describeWithCorpus("Microsoft's ALZ library", () => {
  test('gives the independently computed assignments', async () => {
    const expected = JSON.parse(readFileSync(expectedPath('alz-expected.json'), 'utf8'));
    const source = JSON.stringify({ alz: ALZ_LIBRARY, values: expected.sampleDefaults });
    const { project, diagnostics } = await read({ 'edict.yaml': `${SETTINGS}sources: [${source}]` });
    expect(diagnostics).toEqual([]);
    expect([project.definitions.length, project.sets.length]).toEqual([149, 42]);
    const last = (id) => id.split('/').at(-1);
    const found = project.assignments.map(({ scope, name, policy, identity, properties }) =>
      [
        scope.text,
        name,
        last(policy.text),
        identity === 'system',
        properties.enforcementMode ?? 'Default',
        properties.definitionVersion,
      ].join(),
    );
    const wanted = expected.assignments.map((one) =>
      [
        one.managementGroup,
        one.name,
        last(one.definitionId),
        one.identityType !== 'None',
        one.enforcementMode,
        one.definitionVersion,
      ].join(),
    );
    expect(found.sort()).toEqual(wanted.sort());
  });
});
