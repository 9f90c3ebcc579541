// A refused or doubtful row is [name, code, text on the line that is reported, ...bodies]. An accepted row is [name, ...bodies].
import {
  CONTRIBUTOR,
  declaring,
  definition,
  doing,
  EFFECT,
  IS_VAULT,
  MODIFY,
  range,
  testing,
  use,
  withEffect,
} from './bodies.js';

const RULES = 'Microsoft.KeyVault/vaults/networkAcls.ipRules[*]';
const texts = (count) => Object.fromEntries(range(count, (index) => [`p${index}`, { type: 'String' }]));
const valued = (value) => testing({ value, equals: 'x' });
const counting = (count) => testing({ count, greater: 0 });
const counts = (length, count) => testing({ allOf: range(length, () => ({ count, greater: 0 })) });
const nested = (depth) => `[${'trim('.repeat(depth)}'x'${')'.repeat(depth)}]`;
const wide = (width) => `[concat(${range(width, () => "'x'").join(',')})]`;
const existing = (existenceCondition) =>
  doing({ effect: 'auditIfNotExists', details: { type: 'Microsoft.Insights/diagnosticSettings', existenceCondition } });
const deploying = (template, changes) =>
  doing(
    {
      effect: 'deployIfNotExists',
      details: {
        type: 'Microsoft.Insights/diagnosticSettings',
        roleDefinitionIds: [CONTRIBUTOR],
        deployment: { properties: { mode: 'incremental', template } },
      },
    },
    changes,
  );
const TEXT = { p: { type: 'String' } };
const LIST = { p: { type: 'Array' } };

export const REFUSED_DEFINITIONS = [
  ['a name of 65 characters', 'name-too-long', '"name"', definition({ name: 'n'.repeat(65) })],
  ['a percent sign in a name', 'invalid-name', '"name"', definition({ name: '100%' })],
  ['a name that ends in a period', 'invalid-name', '"name"', definition({ name: 'done.' })],
  ['a long display name', 'display-name-too-long', '"displayName"', definition({ displayName: 'x'.repeat(129) })],
  ['a long description', 'description-too-long', '"description"', definition({ description: 'x'.repeat(513) })],
  ['long metadata', 'metadata-too-long', '"notes"', definition({ metadata: { notes: 'x'.repeat(1025) } })],
  ['a body over 1 MiB', 'body-too-large', '{', testing({ field: 'name', in: range(600, () => 'é'.repeat(1000)) })],
  ['an unknown mode', 'unknown-mode', '"mode"', definition({ mode: 'Everything' })],
  ['a version of two numbers', 'invalid-version', '"version"', definition({ version: '1.0' })],

  ['no rule', 'missing-key', '{', definition({ policyRule: undefined })],
  ['501 at one scope', 'too-many-at-scope', '{', ...range(501, (index) => definition({ name: `d${index}` }))],
  ['21 parameters', 'too-many-parameters', '"parameters"', declaring(texts(21))],
  ['an unknown parameter type', 'unknown-parameter-type', '"int"', declaring({ p: { type: 'int' } })],
  [
    'a default of another type',
    'invalid-default',
    'defaultValue',
    declaring({ p: { type: 'Array', defaultValue: '' } }),
  ],
  ['a fraction as an integer', 'invalid-default', '1.5', declaring({ p: { type: 'Integer', defaultValue: 1.5 } })],
  [
    'a default that is not allowed',
    'invalid-default',
    '"audit"',
    declaring({ p: { ...EFFECT, defaultValue: 'audit' } }),
  ],
  [
    'a schema on text',
    'misplaced-schema',
    '"schema"',
    declaring({ p: { type: 'String', schema: { type: 'string' } } }),
  ],
  ['an unused parameter', 'unused-parameter', '"p"', definition({ parameters: TEXT })],
  [
    'a use only in the template',
    'unused-parameter',
    '"p"',
    deploying({ variables: { a: use('p') } }, { parameters: TEXT }),
  ],
  ['an undeclared parameter', 'undeclared-parameter', "parameters('p')", valued(use('p'))],
  ['an undeclared parameter named like a method', 'undeclared-parameter', 'constructor', valued(use('constructor'))],

  ['a rule without if', 'invalid-rule', '"policyRule"', definition({ policyRule: { then: { effect: 'audit' } } })],
  ['a rule without then', 'invalid-rule', '"policyRule"', definition({ policyRule: { if: IS_VAULT } })],
  ['a rule without an effect', 'invalid-rule', '"then"', doing({})],
  ['an unknown effect', 'unknown-effect', '"effect"', doing({ effect: 'block' })],
  ['auditIfNotExists without a type', 'invalid-details', '"then"', doing({ effect: 'auditIfNotExists' })],
  ['modify without roles', 'invalid-details', '"details"', doing({ effect: 'modify', details: { operations: [] } })],
  ['append without a list', 'invalid-details', '"then"', doing({ effect: 'append' })],

  ['an empty condition', 'invalid-condition', '"if"', testing({})],
  ['an unknown operator', 'invalid-condition', '"equal"', testing({ field: 'type', equal: 'x' })],
  ['two operators', 'invalid-condition', '"if"', testing({ field: 'type', equals: 'x', like: 'y' })],
  ['no operator', 'invalid-condition', '"if"', testing({ field: 'type' })],
  ['allOf beside a comparison', 'invalid-condition', '"if"', testing({ ...IS_VAULT, allOf: [IS_VAULT] })],
  ['allOf that is no list', 'invalid-condition', '"allOf"', testing({ allOf: IS_VAULT })],
  ['not with a list', 'invalid-condition', '"not"', testing({ not: [IS_VAULT] })],
  ['a faulty existence condition', 'invalid-condition', '"is"', existing({ field: 'name', is: 'x' })],
  ['a faulty where', 'invalid-condition', '"is"', counting({ field: RULES, where: { field: 'name', is: 'x' } })],
  ['in without a list', 'invalid-operand', '"in"', testing({ field: 'name', in: 'x' })],
  [
    'in with a text parameter',
    'invalid-operand',
    '"in"',
    testing({ field: 'name', in: use('p') }, { parameters: TEXT }),
  ],
  [
    'equals with an array',
    'invalid-operand',
    '"equals"',
    testing({ field: 'name', equals: use('p') }, { parameters: LIST }),
  ],
  ['exists with other text', 'invalid-operand', '"exists"', testing({ field: 'name', exists: 'yes' })],
  ['a count of nothing', 'invalid-count', '"count"', counting({ where: IS_VAULT })],
  ['a count of a plain field', 'invalid-count', '"count"', counting({ field: 'name' })],
  ['101 iterations', 'too-many-counts', '"count"', counting({ value: range(101) })],
  ['11 value counts', 'too-many-counts', '"policyRule"', counts(11, { value: [1] })],
  ['6 counts of one array', 'too-many-counts', '"policyRule"', counts(6, { field: RULES })],
  ['513 nested conditions', 'too-deep', '', testing(range(513).reduce((not) => ({ not }), IS_VAULT))],
  ['4,097 conditions', 'too-many-conditions', '"if"', testing({ anyOf: range(4097, () => IS_VAULT) })],
  [
    '129 existence conditions',
    'too-many-conditions',
    'existenceCondition',
    existing({ anyOf: range(129, () => IS_VAULT) }),
  ],

  ['an unclosed call', 'invalid-expression', 'concat', valued("[concat('a']")],
  ['a function that only templates have', 'function-not-allowed', 'resourceId', valued("[resourceId('a/b', 'c')]")],
  ['a list function', 'function-not-allowed', 'listKeys', valued("[listKeys('a', 'b')]")],
  ['an expression of 81,921 characters', 'invalid-expression', '"value"', valued(`['${'x'.repeat(81_917)}']`)],
  ['129 arguments', 'expression-too-large', 'concat', valued(wide(129))],
  ['65 nested calls', 'expression-too-large', 'trim', valued(nested(65))],
  ['2,049 calls', 'expression-too-large', '"policyRule"', testing({ field: 'name', in: range(2049, () => nested(1)) })],
];

export const DOUBTFUL_DEFINITIONS = [
  ['a stray key in then', 'invalid-rule', '"deployment"', doing({ effect: 'audit', deployment: {} })],
  ['an unknown field', 'unknown-field', '"sku"', testing({ field: 'sku', equals: 'x' })],
  ['like with two stars', 'invalid-operand', '"like"', testing({ field: 'name', like: '*a*' })],
  ['a count of a number', 'invalid-count', '"count"', counting({ value: 3 })],
  ['a hyphen in the name of a count', 'invalid-count', '"count"', counting({ value: [1], name: 'a-b' })],
  [
    'an unknown modify operation',
    'invalid-details',
    '{',
    doing({
      ...MODIFY,
      details: { ...MODIFY.details, operations: [{ operation: 'set', field: 'tags.a', value: 'b' }] },
    }),
  ],
  [
    'a nested count without a name',
    'invalid-count',
    '"count"',
    counting({ value: [1], name: 'outer', where: { count: { value: [1] }, equals: 1 } }),
  ],
  ['an unknown function', 'unknown-function', 'concatenate', valued("[concatenate('a')]")],
  ['a period within a name', 'period-in-name', '"name"', definition({ name: 'v1.2' })],
  ['long nested metadata', 'metadata-too-long', '"notes"', definition({ metadata: { notes: ['x'.repeat(1025)] } })],
  [
    'an empty list of roles',
    'no-roles',
    '"details"',
    doing({ ...MODIFY, details: { ...MODIFY.details, roleDefinitionIds: [] } }),
  ],
  [
    'an allowed effect that the details cannot serve',
    'invalid-details',
    '"then"',
    withEffect({ parameters: { effect: { ...EFFECT, allowedValues: ['Audit', 'Modify'] } } }),
  ],
];

export const ACCEPTED_DEFINITIONS = [
  [
    'texts at their limits',
    definition({
      name: 'n'.repeat(64),
      displayName: 'x'.repeat(128),
      description: 'x'.repeat(512),
      metadata: { notes: 'x'.repeat(1024) },
    }),
  ],
  ['20 parameters', declaring(texts(20))],
  ['calls at their limits', testing({ field: 'name', in: [wide(128), nested(64)] })],
  ['5 counts of one array', counts(5, { field: RULES })],
  ['10 value counts of 100', counts(10, { value: range(100) })],
  ['a mode in lower case', definition({ mode: 'indexed' })],
  ['a provider mode', definition({ mode: 'Microsoft.Kubernetes.Data' })],
  ['keywords in any case', testing({ AllOf: [{ Field: 'Type', notequals: 'x' }, { anyof: [IS_VAULT] }] })],
  ['a parameter used in another case', testing({ field: 'name', equals: "[Parameters('P')]" }, { parameters: TEXT })],
  ['a type in lower case', declaring({ p: { type: 'string', defaultValue: 'x' } })],
  ['an empty list of allowed values', declaring({ p: { type: 'String', allowedValues: [], defaultValue: 'x' } })],
  ['allowed elements', declaring({ p: { type: 'Array', allowedValues: ['a', 'b'], defaultValue: ['b'] } })],
  ['exists as text', testing({ field: "tags['a.b']", exists: 'False' })],
  ['the legacy source', testing({ source: 'action', like: 'Microsoft.Network/*' })],
  ['text that only looks like an expression', testing({ field: 'name', in: ['[[not one]', '[nor this'] })],
  [
    'a template with its own parameters and functions',
    deploying({ variables: { a: "[resourceId(parameters('b'))]" } }),
  ],
  ['an effect from a parameter', withEffect()],
];
