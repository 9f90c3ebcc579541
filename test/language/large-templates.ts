// Templates that multiply without bound, and large ones that are sound.

const TYPE = 'Microsoft.Authorization';
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const loop = (name, count = 800) => ({ copy: { name, count } });
const each = (items, name, body) => `map(${items}, lambda('${name}', ${body}))`;

export const assignment = (properties = {}, more = {}) => ({
  type: `${TYPE}/policyAssignments`,
  apiVersion: '2023-04-01',
  name: 'a',
  properties: { policyDefinitionId: 'p', ...properties },
  ...more,
});

export const nested = (template, more = {}, parameters = {}) => ({
  type: 'Microsoft.Resources/deployments',
  apiVersion: '2022-09-01',
  name: 'module',
  properties: { expressionEvaluationOptions: { scope: 'inner' }, parameters, template },
  ...more,
});

const using = (value, rest = {}) => ({ resources: [assignment({ metadata: { value } })], ...rest });

function threeLoops(resource, rest = {}) {
  const inner = nested({ resources: [{ ...resource, ...loop('inner') }], ...rest }, loop('middle'));
  return { resources: [nested({ resources: [inner], ...rest }, loop('outer'))] };
}

const valueLoop = (name, input) => ({ copy: [{ name, count: 800, input }] });
const VALUE_LOOPS = valueLoop('outer', valueLoop('middle', valueLoop('inner', 1)));

function doubling(first, twice, rest = {}) {
  const variables = times(41, (index) => [`v${index}`, index === 0 ? first : twice(`variables('v${index - 1}')`)]);
  return using("[variables('v40')]", { variables: Object.fromEntries(variables), ...rest });
}

const userFunction = (name, value) => ({
  functions: [{ namespace: 'my', members: { [name]: { parameters: [{ name: 'x' }], output: { value } } } }],
});

const doublingModules = times(41, (index) => {
  const last = `[reference('m${index - 1}').outputs.twice.value]`;
  const template = {
    parameters: { x: { type: 'array' } },
    resources: [],
    outputs: { twice: { value: ["[parameters('x')]", "[parameters('x')]"] } },
  };
  return nested(template, { name: `m${index}` }, { x: { value: index === 0 ? [] : last } });
});

const [TOTAL, LONG] = ["lambdaVariables('total')", "padLeft('', 2000000, 'a')"];
const reduced = (first, body) => using(`[reduce(range(0, 40), ${first}, lambda('total', 'item', ${body}))]`);
const repeated = (body, variables = {}) =>
  using(`[${each('range(0, 800)', 'i', each('range(0, 800)', 'j', `empty(${body})`))}]`, { variables });
const OUTPUTS = { outputs: { a: { value: 1 } } };
const WITH_LONG = { long: `[${LONG}]` };
const LESS = "my.fork(sub(parameters('x'), 1))";

/** Each with what its refusal must name. */
export const OVER_BUDGET = [
  ['three nested loops of policy', threeLoops(assignment()), 'the loop "inner"'],
  ['three nested loops of other resources', threeLoops({ type: 'a.b/c', name: 'x' }), 'the loop "middle"'],
  [
    'three nested loops of modules with outputs',
    threeLoops(nested({ resources: [], ...OUTPUTS }), OUTPUTS),
    'the loop "inner"',
  ],
  ['three nested loops with a false condition', threeLoops(assignment({}, { condition: false })), 'the loop "inner"'],
  ['three nested loops of faults', threeLoops(assignment({}, { name: '[div(1, 0)]' })), 'the loop "inner"'],
  ['three nested loops of properties', using(VALUE_LOOPS), 'the loop "inner"'],
  [
    'three nested loops of variables',
    using("[variables('outer')]", { variables: VALUE_LOOPS }),
    'the variable "outer"',
  ],
  [
    'three nested maps',
    using(`[${each('range(0, 800)', 'i', each('range(0, 800)', 'j', each('range(0, 800)', 'k', '1')))}]`),
    'the function map()',
  ],
  ['variables that double a list', doubling([1], (last) => `[concat(${last}, ${last})]`), 'the variable "v2'],
  ['variables that share a list twice', doubling(1, (last) => `[createArray(${last}, ${last})]`), 'the variable "v23"'],
  [
    'variables that share a map twice',
    doubling(1, (last) => `[createObject('a', ${last}, 'b', ${last})]`),
    'the variable "v23"',
  ],
  ['variables that write the last twice', doubling(1, (last) => [`[${last}]`, `[${last}]`]), 'the variable "v23"'],
  [
    'variables that double through a function',
    doubling(1, (last) => `[my.twice(${last})]`, userFunction('twice', ["[parameters('x')]", "[parameters('x')]"])),
    'the function my.twice()',
  ],
  [
    'a function that calls itself twice',
    using('[my.fork(40)]', userFunction('fork', `[if(equals(parameters('x'), 0), 1, add(${LESS}, ${LESS}))]`)),
    'the function my.fork()',
  ],
  ['a reduce that doubles', reduced('1', `createArray(${TOTAL}, ${TOTAL})`), 'the function reduce()'],
  [
    'outputs that double',
    { resources: [...doublingModules, ...using("[reference('m40').outputs.twice.value]").resources] },
    'the output "twice"',
  ],
  ['a loop of padLeft()', repeated(LONG), 'the function padleft()'],
  ['a loop of range()', repeated('range(0, 10000)'), 'the function range()'],
  ['a loop of replace()', repeated("replace(variables('long'), 'a', 'b')", WITH_LONG), 'the function replace()'],
  ['a loop of split()', repeated("split(variables('long'), 'a')", WITH_LONG), 'the function split()'],
  ['a loop of format()', repeated("format('{0,2000000}', 1)"), 'the function format()'],
  ['a loop of join()', repeated("join(variables('all'), '')", { all: '[range(0, 10000)]' }), 'the function join()'],
  [
    'a loop of union()',
    repeated("union(variables('all'), variables('all'))", { all: '[range(0, 10000)]' }),
    'the function union()',
  ],
  [
    'a large value in each of many resources',
    {
      variables: { all: `[${each('range(0, 100)', 'i', 'range(0, 1000)')}]` },
      resources: [assignment({ metadata: { all: "[variables('all')]" } }, loop('copies'))],
    },
    'the loop "copies"',
  ],
];

/** Azure's own limits end these before the budget does. */
export const OVER_AZURES_LIMITS = [
  [
    'variables that double a text',
    doubling('a', (last) => `[concat(${last}, ${last})]`),
    /^variables.v23: .*concat\(\) failed/,
  ],
  ['a reduce that doubles a text', reduced("'a'", `format('{0}{0}', ${TOTAL})`), /format\(\) failed/],
  ['padLeft()', using("[padLeft('', 2000000000)]"), /padleft\(\) failed/],
  ['range()', using('[range(0, 2000000000)]'), /range\(\) failed/],
  ['replace()', using(`[replace(padLeft('', 50000, 'a'), 'a', ${LONG})]`), /replace\(\) failed/],
  ['join()', using(`[join(range(0, 10000), ${LONG})]`), /join\(\) failed/],
  ['format()', using("[format('{0,2000000000}', 1)]"), /format\(\) failed/],
  [
    'a reduce that nests',
    using(`[reduce(range(0, 10000), 1, lambda('total', 'item', createArray(${TOTAL})))]`),
    /nested more than/,
  ],
];

/** `batches` times 500 definitions. With `isModule`, each is in a module of its own, as Bicep's users write them. */
export function soundTemplate(batches, isModule) {
  const conditions = times(10, (index) => ({ field: `tags.t${index}`, exists: false }));
  const definition = (name) => ({
    type: `${TYPE}/policyDefinitions`,
    apiVersion: '2023-04-01',
    name,
    properties: {
      displayName: `[format('Rule {0}', parameters('name'))]`,
      parameters: { effect: { type: 'String', defaultValue: 'Audit', allowedValues: ['Audit', 'Deny'] } },
      policyRule: { if: { anyOf: conditions }, then: { effect: "[[parameters('effect')]" } },
    },
  });
  const parameters = { name: { type: 'string' } };
  const name = "[format('{0}-{1}', parameters('name'), copyIndex())]";
  const one = isModule
    ? nested({ parameters, resources: [definition("[parameters('name')]")] }, {}, { name: { value: name } })
    : definition(name);
  const batch = { parameters, resources: [{ ...one, ...loop('rules', 500) }] };
  return { resources: [nested(batch, loop('batches', batches), { name: { value: '[string(copyIndex())]' } })] };
}
