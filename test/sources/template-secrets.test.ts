import { describe, expect, test } from 'vitest';
import { MASK, Secrets } from '../../src/model/secrets.js';
import { assignment, nested } from '../language/large-templates.js';
import { read, SETTINGS } from '../project/reading.js';

const SECRET = 'hunter2/Open Sesame';
const SECURE = { type: 'securestring' };
const P = "parameters('p')";

/** The description of the one assignment, as a result would show it. */
async function readMasked(main, source = {}, files = {}) {
  const secrets = new Secrets();
  const settings = `${SETTINGS}sources:\n  - ${JSON.stringify({ template: 'main.json', ...source })}`;
  const { project, diagnostics } = await read({ 'edict.yaml': settings, 'main.json': main, ...files }, { secrets });
  const description = project.assignments[0]?.properties.description;
  return { secrets, shown: secrets.mask(description), diagnostics: secrets.mask(diagnostics) };
}

const describing = (expression, p, rest = {}) => ({
  parameters: { p },
  resources: [assignment({ description: `[${expression}]` })],
  ...rest,
});

describe('a value is sensitive', () => {
  const definitions = {
    key: SECURE,
    hook: { type: 'object', properties: { key: { $ref: '#/definitions/key' }, name: { type: 'string' } } },
  };
  test.each([
    ['a secure string', P, SECURE, SECRET, MASK],
    ['a secure object', `${P}.a[0]`, { type: 'secureObject' }, { a: [SECRET] }, MASK],
    ['a secure type', P, { $ref: '#/definitions/key' }, SECRET, MASK],
    [
      'the secure part of a type',
      `concat(${P}[0].name, ' ', ${P}[0].key)`,
      { type: 'array', items: { $ref: '#/definitions/hook' } },
      [{ name: 'public', key: SECRET }],
      `public ${MASK}`,
    ],
    ['a default', P, { ...SECURE, defaultValue: SECRET }, undefined, MASK],
    ['a computed default', P, { ...SECURE, defaultValue: "[concat('hunter', '2')]" }, undefined, MASK],
  ])('as %s', async (_, expression, type, p, shown) => {
    expect(await readMasked(describing(expression, type, { definitions }), { parameters: { p } })).toMatchObject({
      shown,
      diagnostics: [],
    });
  });

  const keeping = { resources: [{ type: 'a.b/c', name: 'x' }] };
  test.each([
    ['parameter', nested({ ...keeping, parameters: { q: SECURE } }, {}, { q: { value: `[${P}]` } })],
    ['output', nested({ ...keeping, outputs: { o: { ...SECURE, value: SECRET } } })],
  ])("as a module's secure %s, even one that no policy reads", async (_, module) => {
    const main = describing(P, { type: 'string' });
    main.resources.push(module);
    expect((await readMasked(main, { parameters: { p: SECRET } })).shown).toBe(MASK);
  });

  test.each([
    [`base64(concat('user:', ${P}))`, MASK],
    [`uriComponent(${P})`, MASK],
    [`substring(${P}, 2, 8)`, MASK],
    [`split(${P}, '/')[1]`, MASK],
    [`replace(${P}, 'e', '3')`, MASK],
    [`take(base64(toUpper(${P})), 10)`, MASK],
    [`base64(string(createObject('key', ${P})))`, MASK],
    [`replace('Calls KEY', 'KEY', ${P})`, `Calls ${MASK}`],
    [`split(concat('subscriptions/', ${P}), '/')[0]`, 'subscriptions'],
    [`first(createArray('public', ${P}))`, 'public'],
    [`concat(base64('public'), length(${P}))`, 'cHVibGlj19'],
  ])('through %s only as far as that gives it away', async (expression, shown) => {
    expect((await readMasked(describing(expression, SECURE), { parameters: { p: SECRET } })).shown).toBe(shown);
  });

  test.each([
    ['its value is not allowed', describing(P, { ...SECURE, allowedValues: ['a'] }), {}],
    ['a function refuses a part of it', describing(`int(take(${P}, 7))`, SECURE), {}],
    ['the scope is wrong', describing(P, SECURE), { scope: '/x' }],
    ['the parameter file is missing', describing(P, SECURE), { parameterFile: 'none.json' }],
  ])('when %s', async (_, main, source) => {
    const { secrets, diagnostics } = await readMasked(main, { ...source, parameters: { p: SECRET } });
    expect(diagnostics).toMatchObject([{ severity: 'error', message: expect.not.stringContaining('hunter2') }]);
    expect(secrets.texts).toContain(SECRET);
  });

  test('when another takes its place', async () => {
    const main = describing(P, { ...SECURE, defaultValue: 'the default' });
    const files = { 'v.json': { p: { value: 'from the file' } } };
    const { secrets } = await readMasked(main, { parameterFile: 'v.json', parameters: { p: SECRET } }, files);
    expect(secrets.texts.sort()).toEqual(['from the file', SECRET, 'the default']);
  });
});

test('no line of a parameter file is quoted, even if it cannot be parsed', async () => {
  const files = { 'v.json': `{ "p": { "value": "${SECRET}" ` };
  const { secrets, diagnostics } = await readMasked(describing(P, SECURE), { parameterFile: './v.json' }, files);
  expect([diagnostics[0].file, secrets.hides('v.json'), secrets.hides('main.json')]).toEqual(['v.json', true, false]);
});
