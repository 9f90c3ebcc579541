import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attempt, evaluateValue } from '../../src/language/evaluate.js';
import { isExpression, parseExpression } from '../../src/language/expression.js';
import { PURE_FUNCTIONS } from '../../src/language/functions/index.js';
import { parametersUsedByRule } from '../../src/language/parameter-uses.js';

const VALUES = { list: [3, 1, 3], object: { b: { x: 1 }, A: null } };
const evaluate = (value, values = VALUES) => evaluateValue(value, { parameter: (name) => values[name] });
const [LIST, OBJECT] = ["parameters('list')", "parameters('object')"];

const RESULTS = [
  ["'it''s'", "it's"],
  [" CONCAT ( 'a' ,\n-1 ) ", 'a-1'],
  [`${OBJECT}.B['x']`, 1],
  [`${LIST}[sub(2, 1)]`, 1],
  ["if(true(), 'a', div(1, 0))", 'a'],
  ['and(true(), false(), div(1, 0))', false],
  ['or(false(), not(false()))', true],
  ["coalesce(null(), '', 'a')", ''],
  ["equals('a', 'A')", false],
  [`equals(${LIST}, createArray(3, 1, 3))`, true],
  ["less('A', 'a')", false],
  ["less('a', 'B')", true],
  ['lessOrEquals(2, 2)', true],
  ['greater(2, 2)', false],
  ["greaterOrEquals('2019-04-01', '2019-04-01')", true],
  ['add(mul(2, 3), mod(7, 4))', 9],
  ['div(-7, 2)', -3],
  [`max(${LIST})`, 3],
  ['min(4, 2)', 2],
  ["int('-12')", -12],
  ["float('1.5')", 1.5],
  ["bool('FALSE')", false],
  ['string(true())', 'True'],
  [`string(${LIST})`, '[3,1,3]'],
  ["json('{''a'': [1]}')", { a: [1] }],
  ["array('a')", ['a']],
  [`concat(${LIST}, range(5, 2))`, [3, 1, 3, 5, 6]],
  ["contains('abc', 'B')", false],
  [`contains(${OBJECT}, 'a')`, true],
  ["createObject('a', 1)", { a: 1 }],
  [`distinct(${LIST})`, [3, 1]],
  ['empty(null())', true],
  ['first(createArray())', null],
  ["last('abc')", 'c'],
  [`length(${OBJECT})`, 2],
  ['flatten(createArray(array(1), array(2)))', [1, 2]],
  [`indexFromEnd(${LIST}, 2)`, 1],
  [`tryIndexFromEnd(${LIST}, 4)`, null],
  ["indexOf('abAB', 'B')", 1],
  [`lastIndexOf(${LIST}, 3)`, 2],
  [`intersection(${LIST}, createArray(3, 4))`, [3]],
  [`union(${LIST}, createArray(4))`, [3, 1, 4]],
  [`union(${OBJECT}, json('{"B": {"y": 2}}')).b`, { x: 1, y: 2 }],
  [`shallowMerge(createArray(${OBJECT}, json('{"b": {"y": 2}}'))).b`, { y: 2 }],
  ["union(createObject('mode', 'DoNotEnforce'), createObject('mode', null()))", { mode: 'DoNotEnforce' }],
  [`union(${OBJECT}, json('{"b": {"x": null, "y": null}}')).b`, { x: 1, y: null }],
  [`union(${OBJECT}, json('{"b": null, "A": 1}'))`, { b: { x: 1 }, A: 1 }],
  [`shallowMerge(createArray(${OBJECT}, json('{"b": null}'))).b`, null],
  [`intersection(${OBJECT}, json('{"B": {"x": 1}, "A": null}'))`, { A: null }],
  [`items(${OBJECT})[0]`, { key: 'A', value: null }],
  [`objectKeys(${OBJECT})`, ['A', 'b']],
  [`skip(take(${LIST}, 2), 1)`, [1]],
  ["take('abc', -1)", ''],
  [`tryGet(${OBJECT}, 'none')`, null],
  ["base64('one')", 'b25l'],
  ["base64ToString('b25l')", 'one'],
  ["base64ToJson('WzFd')", [1]],
  ["dataUriToString(dataUri('é'))", 'é'],
  ["startsWith('abc', 'A')", true],
  ["endsWith('abc', 'B')", false],
  ["format('{{{1}}} {0:N0} {0:D6}', 8175, 'a')", '{a} 8,175 008175'],
  [`join(${LIST}, '-')`, '3-1-3'],
  ["padLeft(7, 3, '0')", '007'],
  ["replace('a.a', 'a', '$&')", '$&.$&'],
  ["split('a.b|c', createArray('.', '|'))", ['a', 'b', 'c']],
  ["substring('abcd', 1, 2)", 'bc'],
  ["concat(toLower('A'), toUpper('b'), trim(' c '))", 'aBc'],
  ["uri('https://example.com/a/b.json', 'c.json')", 'https://example.com/a/c.json'],
  ["uriComponent('a b/(')", 'a%20b%2F%28'],
  ["uriComponentToString('a%20b')", 'a b'],
  ["equals(guid('a', 'b'), guid('a-b'))", true],
  ["length(uniqueString('a'))", 13],
  ["addDays('2024-02-28T00:00:00Z', 2)", '2024-03-01T00:00:00.0000000Z'],
  ["ipRangeContains('10.0.0.0/24', '10.0.0.1-10.0.0.255')", true],
  ["ipRangeContains('10.0.0.0/24', '10.0.0.0/23')", false],
  ["ipRangeContains('2001:db8::/110', '2001:db8::3:fffe')", true],
  ["cidrSubnet('10.144.0.0/20', 24, 2)", '10.144.2.0/24'],
  ["cidrHost('10.144.3.0/24', 0)", '10.144.3.1'],
  ["parseCidr('10.144.0.0/20').lastUsable", '10.144.15.254'],
];

const FAILURES = [
  ['', /Expected a function/],
  ["concat('a'", /Expected a comma or \) at character 12/],
  ["concat('a)", /no closing quote/],
  ['true', /Expected \( after true/],
  ["'a' 'b'", /Expected the end/],
  [`${'not('.repeat(5000)}true()${')'.repeat(5000)}`, /nested more than/],
  [`${OBJECT}${'.a'.repeat(5000)}`, /nested more than/],
  [`'${'a'.repeat(81_920)}'`, /longer than 81920/],
  ['nothing()', /no function nothing/],
  ['constructor()', /no function constructor/],
  ["resourceId('a/b', 'c')", /cannot be used in a policy/],
  ['length()', /takes 1 argument, not 0/],
  ["if('true', 1, 2)", /takes a boolean/],
  [`${OBJECT}.toString`, /no property "toString"/],
  [`${LIST}[3]`, /Index 3 is outside/],
  ["substring('ab', 0, 3)", /outside a string/],
  ['mod(1, 0)', /divide by zero/],
  ["int('a')", /not an integer/],
  ["less(1, '2')", /cannot compare/],
  ["ipRangeContains('10.0.0.0/8', '::1')", /cannot mix/],
  ["ipRangeContains('', '10.0.0.1')", /not an IP address/],
  ["padLeft('', 2000000000)", /too large/],
  ["fail('Because')", /Because/],
];

describe('an expression', () => {
  test.each(RESULTS)('%s', (text, value) => expect(evaluate(`[${text}]`)).toEqual({ known: true, value }));

  test.each(FAILURES.map(([text, reason]) => [text.slice(0, 50), text, reason]))('fails: %s', (_, text, reason) => {
    expect(evaluate(`[${text}]`)).toEqual({ known: false, failed: true, reason: expect.stringMatching(reason) });
  });

  test('every function has a row', () => {
    const text = [...RESULTS, ...FAILURES].map(([row]) => row.toLowerCase()).join(' ');
    expect([...PURE_FUNCTIONS.keys()].filter((name) => !new RegExp(`\\b${name}\\(`).test(text))).toEqual([]);
  });

  test('is told from text, in keys too', () => {
    expect(evaluate({ "[concat('k')]": ['[[a]', '[[a', '[a', ' [a]'] }).value).toEqual({
      k: ['[a]', '[[a', '[a', ' [a]'],
    });
  });

  test('that needs a resource is unknown, and no failure', () => {
    expect(evaluate("[field('name')]")).toEqual({
      known: false,
      reason: expect.stringMatching(/only when a resource/),
    });
  });

  test("in a deployment's template uses none of the rule's parameters", () => {
    const properties = {
      template: { a: "[parameters('inner')]" },
      parameters: { inner: { value: "[parameters('outer')]" } },
    };
    const { names } = parametersUsedByRule({ then: { details: { deployment: { properties } } } });
    expect(names.map(({ name }) => name)).toEqual(['outer']);
  });
});

describe('fuzzing', () => {
  const holds = (property) => fc.assert(property, { seed: 20_260_301, numRuns: 2000 });
  const literal = fc
    .oneof(fc.integer(), fc.string({ unit: fc.constantFrom(..."a'[](), .é\\\n") }))
    .map((value) => ({ type: 'literal', value }));
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof({ maxDepth: 4 }, literal, tie('target')),
    target: fc.oneof(
      { maxDepth: 4 },
      fc.record({
        type: fc.constant('call'),
        name: fc.constantFrom(...PURE_FUNCTIONS.keys(), 'if', 'and', 'parameters', 'a.b'),
        args: fc.array(tie('tree'), { maxLength: 3 }),
      }),
      fc.record({ type: fc.constant('member'), target: tie('target'), key: tie('tree') }),
    ),
  }));

  function print(node, space = '') {
    const inner = (part) => space + print(part, space) + space;
    if (node.type === 'call') return `${node.name}${space}(${node.args.map(inner).join(',')})`;
    if (node.type === 'member') return `${inner(node.target)}[${inner(node.key)}]`;
    return typeof node.value === 'number' ? String(node.value) : `'${node.value.replaceAll("'", "''")}'`;
  }

  test('a printed tree parses back to itself', () => {
    holds(
      fc.property(tree, fc.constantFrom('', ' ', '\r\n\t'), (node, space) => {
        expect(parseExpression(`[${print(node, space)}]`)).toEqual(node);
      }),
    );
  });

  test('damaged text is refused, or parses to a tree that prints and parses alike', () => {
    const damage = fc.string({ unit: fc.constantFrom(..."'[](),.-1a \0\u{1F600}"), maxLength: 3 });
    holds(
      fc.property(tree, fc.nat(), fc.nat(3), damage, (node, place, cut, inserted) => {
        const whole = print(node);
        const at = place % whole.length;
        const text = `[${whole.slice(0, at)}${inserted}${whole.slice(at + cut)}]`;
        fc.pre(isExpression(text));
        // Anything but a refusal is thrown on.
        const first = attempt(() => parseExpression(text));
        if (!first.known) return first.failed === true;
        return JSON.stringify(parseExpression(`[${print(first.value)}]`)) === JSON.stringify(first.value);
      }),
    );
  });

  test('any function of any values gives JSON or a reason', () => {
    const telling = fc.constantFrom(
      '',
      '{0:X}{1,9}',
      '10.0.0.0/8',
      '::/0',
      '2024-01-01',
      '\ud800',
      '__proto__',
      -1,
      0,
      24,
      1e21,
      2 ** 53,
    );
    const values = fc.array(fc.oneof(telling, fc.jsonValue({ maxDepth: 2 })), { minLength: 3, maxLength: 3 });
    for (const [name, [least, most]] of PURE_FUNCTIONS) {
      const property = fc.property(values, fc.integer({ min: least, max: Math.min(most, 3) }), (given, count) => {
        const args = given.slice(0, count).map((_, index) => `parameters('${index}')`);
        const { known, value, reason } = evaluate(`[${name}(${args})]`, given);
        return known ? JSON.stringify(value) !== undefined && !Number.isNaN(value) : reason.length > 0;
      });
      fc.assert(property, { seed: 7, numRuns: 200 });
    }
  });
});
