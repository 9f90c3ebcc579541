import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readProject } from '../../src/project/index.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { faultsOf, RULE, readClean, SETTINGS } from './reading.js';

const JSON_TEXT = '{\n  "policy": "p",\n  "description": "é: \\"x\\""\n}';

describe('files as people save them', () => {
  test.each([
    ['a byte-order mark', 'a.json', `\ufeff${JSON_TEXT}`],
    ['UTF-16', 'a.json', Buffer.from(`\ufeff${JSON_TEXT}`, 'utf16le')],
    ['big-endian UTF-16 without a mark', 'a.json', Buffer.from(JSON_TEXT, 'utf16le').swap16()],
    ['CRLF', 'a.yml', 'policy: p\r\ndescription: |-\r\n  é: "x"\r\n'],
    ['comments and a trailing comma', 'a.json', `// why\n${JSON_TEXT.replace('\n}', ', /* more */ }')}`],
    ['several documents', 'a.yaml', `---\nname: a\npolicy: p\ndescription: 'é: "x"'\n---\n`],
    ['a merge key', 'a.yaml', `<<: &common { policy: p, description: other }\ndescription: 'é: "x"'`],
  ])('with %s', async (_, name, content) => {
    const { assignments } = await readClean({ [`Assignments/${name}`]: content });
    expect(assignments).toMatchObject([{ name: 'a', policy: { text: 'p' }, properties: { description: 'é: "x"' } }]);
  });

  test('a version is text as written', async () => {
    const { sets } = await readClean({ 'sets/s.yaml': 'name: 007\nmetadata: { version: 1.10 }\nmembers: [p]' });
    expect(sets).toMatchObject([{ name: '007', properties: { metadata: { version: '1.10' } } }]);
  });

  const laughs = Array.from({ length: 9 }, (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(10)}]`);
  test.each([
    ['a cut-off file', 'a.json', '{ "policy": "p",\n', 'syntax', 2],
    ['a blank file', 'a.yaml', '\n', 'empty-file', 1],
    ['a duplicate key in JSON', 'a.json', '{ "policy": "p",\n"policy": "q" }', 'duplicate-key', 2],
    ['a duplicate key spelt with an escape', 'a.json', '{ "policy": "p",\n"polic\\u0079": "q" }', 'duplicate-key', 2],
    ['a duplicate key in YAML', 'a.yaml', 'policy: p\npolicy: q', 'duplicate-key', 2],
    ['an unquoted expression', 'a.yaml', "policy: p\nparameters:\n  a: [parameters('x')]", 'unquoted-expression', 3],
    ['one that does not parse', 'a.yaml', "policy: p\ndescription: [split('a', ':')[0]]", 'unquoted-expression', 2],
    ['a number that YAML would change', 'a.yaml', 'policy: p\nparameters: { tls: 1.10 }', 'inexact-number', 2],
    [
      'a number that JSON would round',
      'a.json',
      '{ "parameters": { "a": 16279426196674304703 } }',
      'inexact-number',
      1,
    ],
    ['an unquoted wildcard', 'a.yaml', 'policy: p\nnotScopes: [*-sandbox]', 'syntax', 2],
    ['a no-break space as indentation', 'a.yaml', 'policy: p\nparameters:\n\u00a0\u00a0a: b', 'syntax', 3],
    ['one after a key', 'a.yaml', 'policy: p\nparameters: { a:\u00a0b }', 'syntax', 2],
    ['an alias of itself', 'a.yaml', 'metadata: &m { a: *m }', 'syntax', 1],
    ['too many aliases', 'a.yaml', ['a0: &a0 [x]', ...laughs].join('\n'), 'too-many-aliases', 7],
    ['deep JSON', 'a.json', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'too-deep', 1],
    ['deep YAML', 'a.yaml', `${'{a: '.repeat(5000)}${'}'.repeat(5000)}`, 'too-deep', 1],
    ['a huge file', 'a.json', Buffer.alloc(17 * 1024 * 1024, ' '), 'too-large', 1],
    ['bytes that are not text', 'a.json', Buffer.from([80, 75, 3, 4, 0, 0]), 'encoding', 1],
    ['a misspelt extension', 'a.ymal', 'policy: p', 'unread-file', 1],
    ["Notepad's extension", 'a.json.txt', '{}', 'unread-file', 1],
    ['a workbook', 'a.xlsx', 'x', 'unread-file', 1],
    ['assignments in CSV', 'a.csv', 'name,policy\na,p', 'unread-file', 1],
  ])('refuses %s', async (_, name, content, code, line) => {
    expect(await faultsOf({ [`assignments/${name}`]: content })).toEqual([`error ${code} assignments/${name}:${line}`]);
  });

  test.each([
    ['assignment/a.yaml', 'policy: p', ['error misnamed-folder assignment:1']],
    ['policyExemptions/a.yaml', '[]', ['error misnamed-folder policyExemptions:1']],
    ['assignments.yaml', '[]', ['error misnamed-folder assignments.yaml:1']],
    ['sets', 'a file', ['error unreadable sets:1']],
    ['sets/a.yaml.bak', 'x', ['warning unread-file sets/a.yaml.bak:1']],
    ['sets/a.yaml', '# members: [p]', ['warning empty-file sets/a.yaml:1']],
    ['sets/a.yaml', Buffer.from('description: é\nmembers: [p]', 'latin1'), ['warning encoding sets/a.yaml:1']],
    ['sets/a.yaml', '[]', []],
    ['sets/README.md', 'x', []],
    ['sets/.gitkeep', '', []],
  ])('%s holding %j', async (name, content, faults) => {
    expect(await faultsOf({ [name]: content })).toEqual(faults);
  });

  test.skipIf(process.platform === 'win32')('a broken link is an error, and a loop is walked once', async () => {
    const directory = scratchFolder({ 'edict.yaml': SETTINGS, 'sets/a.yaml': 'members: [p]' });
    symlinkSync('.', join(directory, 'sets', 'loop'));
    symlinkSync('gone', join(directory, 'exemptions'));
    const { project, diagnostics } = await readProject({ directory });
    expect(project.sets).toHaveLength(1);
    expect(diagnostics).toMatchObject([{ severity: 'error', code: 'unreadable', file: 'exemptions' }]);
  });
});

describe('fuzzing', () => {
  const SAMPLES = {
    'edict.yaml': {
      owner: 'o',
      storeAt: { 'sets/**': 'g' },
      allow: [{ hazard: 'gap', set: 's' }],
      environments: { local: { root: 'r', variables: { v: ['a'] }, notScopes: ['x'] } },
      sources: [
        {
          alz: 'lib',
          groups: { g: 'h' },
          values: { d: 1 },
          patches: [{ assignment: 'a', at: ['g'], scopes: ['x'], environments: { local: { parameters: { p: 2 } } } }],
        },
        {
          caf: 'caf',
          archetypes: { g: 'x', h: { archetype: 'x', parameters: { c: { p: 1 } }, enforcementMode: { c: false } } },
          values: { w: { n: 1 } },
        },
        { template: 'main.json', parameterFile: 'values.json', parameters: { n: 't' }, scope: 'g' },
      ],
    },
    'lib/a.alz_architecture_definition.json': { name: 'a', management_groups: [{ id: 'g', archetypes: ['o'] }] },
    'lib/a.alz_archetype_override.json': { name: 'o', base_archetype: 'empty', policy_assignments_to_add: ['a'] },
    'lib/a.alz_policy_assignment.json': {
      name: 'a',
      identity: { type: 'None' },
      properties: { policyDefinitionId: 'p' },
    },
    'lib/alz_policy_default_values.json': {
      defaults: [{ default_name: 'd', policy_assignments: [{ policy_assignment_name: 'a', parameter_names: ['p'] }] }],
    },
    'caf/archetype_definition_x.json': {
      x: { policy_assignments: ['c'], archetype_config: { parameters: { c: {} } } },
    },
    'caf/archetype_exclusion_x.yaml': { exclude_x: { policy_definitions: [] } },
    'caf/policy_assignment_c.json': {
      name: 'c',
      properties: { policyDefinitionId: 'p', enforcementMode: true, description: '${current_scope_id} ${w.n}' },
    },
    'main.json': {
      parameters: { n: { type: 'string' }, m: { type: 'int' } },
      resources: [
        {
          type: 'Microsoft.Authorization/policyAssignments',
          apiVersion: '1',
          name: "[concat(parameters('n'), copyIndex())]",
          copy: { name: 'loop', count: "[parameters('m')]" },
          properties: { policyDefinitionId: 'p', scope: '' },
        },
      ],
    },
    'values.json': { parameters: { m: { value: 2 } } },
    'definitions/d.json': { name: 'd', properties: { parameters: { a: { type: 'String' } }, policyRule: RULE } },
    'sets/s.json': {
      properties: { policyDefinitions: [{ policyDefinitionId: 'd', parameters: { a: { value: 1 } } }] },
    },
    'assignments/a.yaml': {
      set: 's',
      scopes: ['${v}', { scope: 'b', effects: { m: 'Deny' } }],
      roles: [{ role: 'r' }],
      overrides: [{ kind: 'policyEffect', value: 'Deny', selectors: [{ kind: 'resourceLocation', in: '${v}' }] }],
      environments: { local: { metadata: { a: 1 } } },
    },
    'exemptions/e.yaml': [{ name: 'e', scope: 'b', assignment: 'a', members: ['m'], expiresOn: '2027-01-31' }],
    'exemptions/e.csv': 'name,scope,policy,metadata\nf,b,"p","{""a"":1}"\n',
    'tests/t.yaml': { policy: 'd', cases: [{ name: 'c', resource: {}, expect: 'deny' }] },
  };
  const textOf = (name, value) =>
    typeof value === 'string' ? value : name.endsWith('.json') ? JSON.stringify(value) : stringify(value);
  const pathsOf = (value) =>
    value && typeof value === 'object'
      ? [[], ...Object.keys(value).flatMap((key) => pathsOf(value[key]).map((path) => [key, ...path]))]
      : [[]];
  const replaced = (value, [key, ...rest], part) =>
    key === undefined ? part : Object.assign(structuredClone(value), { [key]: replaced(value[key], rest, part) });
  const names = fc.constantFrom(...Object.keys(SAMPLES));
  const garbled = fc
    .tuple(
      names,
      fc.nat(),
      fc.nat(8),
      fc.string({ unit: fc.constantFrom(...'{}[]"\':,-#&*!|>$\\\n\t 0é\0'), maxLength: 4 }),
    )
    .map(([name, at, cut, inserted]) => {
      const text = textOf(name, SAMPLES[name]);
      return [name, text.slice(0, at % text.length) + inserted + text.slice((at % text.length) + cut)];
    });
  const retyped = fc
    .tuple(
      names,
      fc.nat(),
      fc.oneof(
        fc.constantFrom(null, '', '${v}', [[]], [null], {}, false, 0, { toString: 1 }, [{ toString: 1 }]),
        fc.jsonValue({ maxDepth: 2 }),
      ),
    )
    .map(([name, at, part]) => {
      const paths = pathsOf(SAMPLES[name]);
      return [name, JSON.stringify(replaced(SAMPLES[name], paths[at % paths.length], part))];
    });

  test('a damaged file gives diagnostics with a place, and never an exception', async () => {
    const directory = scratchFolder(SAMPLES);
    expect((await readProject({ directory })).diagnostics).toEqual([]);
    const property = fc.asyncProperty(fc.oneof(garbled, retyped), async ([name, text]) => {
      writeFiles(directory, { [name]: text });
      const { project, diagnostics } = await readProject({ directory }).finally(() =>
        writeFiles(directory, { [name]: SAMPLES[name] }),
      );
      for (const diagnostic of diagnostics) expect(diagnostic.line).toBeGreaterThan(0);
      if (diagnostics.length === 0) expect(JSON.stringify(project)).toContain('"environment"');
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
  });

  test('no part of any file is taken for text without a check', async () => {
    const directory = scratchFolder(SAMPLES);
    for (const [name, sample] of Object.entries(SAMPLES)) {
      for (const path of pathsOf(sample)) {
        writeFiles(directory, { [name]: JSON.stringify(replaced(sample, path, { toString: 1 })) });
        await expect(readProject({ directory }), `${name} ${path.join('.')}`).resolves.toHaveProperty('diagnostics');
      }
      writeFiles(directory, { [name]: sample });
    }
  });

  test('any value is read alike from JSON, commented JSON and YAML', async () => {
    const directory = scratchFolder({ 'edict.yaml': SETTINGS });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.string(),
        fc.integer(),
        fc.boolean(),
        fc.constant(null),
        fc.array(tie('value')),
        fc.dictionary(fc.string(), tie('value')),
      ),
    }));
    const property = fc.asyncProperty(value, async (part) => {
      const body = { policyRule: { plain: "[field('x')]", part } };
      const json = JSON.stringify(body);
      writeFiles(directory, {
        'definitions/a.json': json,
        'definitions/b.jsonc': `//\n${json}`,
        'definitions/c.yaml': stringify(body),
      });
      const { project } = await readProject({ directory });
      expect(project.definitions.map(({ properties }) => JSON.stringify(properties))).toEqual([json, json, json]);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe('a long YAML list', () => {
  const COUNT = 400;
  const entry = (index) =>
    `- name: a${index}\n  policy: *p\n  description: |\n    ${'text '.repeat(20)}\n    - no item\n`;
  const list = `# All of them\n- { name: first, policy: &p p }\n${Array.from({ length: COUNT }, (_, index) => entry(index)).join('')}`;
  const lastLine = 2 + 5 * COUNT;

  test('keeps its items, anchors and lines', async () => {
    const { assignments } = await readClean({ 'assignments/all.yaml': list });
    expect(assignments).toHaveLength(COUNT + 1);
    expect(assignments.at(-1)).toMatchObject({ name: `a${COUNT - 1}`, policy: { text: 'p' } });
    expect(assignments.at(-1).origin.line).toBe(lastLine - 4);
  });

  test.each([
    ['syntax', '- name: a: b'],
    ['duplicate-key', '- { name: a, name: b }'],
  ])('reports %s at its own line', async (code, line) => {
    const faults = await faultsOf({ 'assignments/all.yaml': list + line });
    expect(faults).toEqual([`error ${code} assignments/all.yaml:${lastLine + 1}`]);
  });

  test('may be followed by another document', async () => {
    const other = `---\nname: last\npolicy: p\nscopes:\n${'- some-group-with-a-long-name\n'.repeat(1000)}`;
    const { assignments } = await readClean({ 'assignments/all.yaml': list + other });
    expect(assignments).toHaveLength(COUNT + 1 + 1000);
  });
});
