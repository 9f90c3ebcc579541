// Rows for sets, assignments and exemptions, in the form of definition-rows.ts.
import {
  APP,
  assignment,
  CORP,
  declaring,
  definition,
  doing,
  exemption,
  idOf,
  MODIFY,
  member,
  ONLINE,
  PAYMENTS,
  range,
  SHOP,
  SYSTEM,
  set,
  setAssignment,
  use,
  withEffect,
  wrap,
} from './bodies.js';

const plain = definition();
const needsText = declaring({ p: { type: 'String' } });
const members = (length) => range(length, (index) => member({ policyDefinitionReferenceId: `m${index}` }));
const holding = (changes, values, rest) => set({ policyDefinitions: [member(changes, values)], ...rest });
const passing = (declaration) => holding({}, { effect: use('chosen') }, { parameters: { chosen: declaration } });
const giving = (values, changes) => assignment({ parameters: wrap(values), ...changes });
const selecting = (...selectors) => assignment({ resourceSelectors: [{ name: 'ring', selectors }] });
const effectOverride = (value, ...selectors) => ({
  kind: 'policyEffect',
  value,
  ...(selectors.length > 0 && { selectors }),
});
const ofMembers = (...names) => ({ kind: 'policyDefinitionReferenceId', in: names });
const regions = (length) => ({ kind: 'resourceLocation', in: range(length, (index) => `region${index}`) });
const NO_LOCATION = { kind: 'resourceWithoutLocation', in: ['subscriptionLevelResources'] };
const NONE = { identity: { type: 'None' } };
const groupsUnder = (length) => range(length, (index) => `${PAYMENTS}/resourceGroups/g${index}`);
const manyParameters = (length) => {
  const names = range(length, (index) => `p${index}`);
  return set({
    parameters: Object.fromEntries(names.map((name) => [name, { type: 'String' }])),
    policyDefinitions: names.map((name) => member({ policyDefinitionReferenceId: name }, { p: use(name) })),
  });
};

export const REFUSED_SETS = [
  ['a member that does not exist', 'unknown-policy', 'policyDefinitionId', set()],
  ['201 at one scope', 'too-many-at-scope', '{', plain, ...range(201, (index) => set({ name: `s${index}` }))],
  ['no members', 'empty-set', 'policyDefinitions', set({ policyDefinitions: [] })],
  ['1,001 members', 'too-many-members', 'policyDefinitions', plain, set({ policyDefinitions: members(1001) })],
  ['401 parameters', 'too-many-parameters', '"parameters"', needsText, manyParameters(401)],
  [
    'reference IDs that differ only in case',
    'duplicate-reference-id',
    '"FIRST"',
    plain,
    set({ policyDefinitions: [member(), member({ policyDefinitionReferenceId: 'FIRST' })] }),
  ],
  [
    'a set as a member',
    'nested-set',
    'policyDefinitionId',
    plain,
    set({ name: 'inner' }),
    holding({ policyDefinitionId: idOf('set', 'inner') }),
  ],
  ['R2: an undeclared group', 'undeclared-group', 'groupNames', plain, holding({ groupNames: ['network'] })],
  [
    'a group declared twice',
    'duplicate-group',
    '{',
    plain,
    set({ policyDefinitionGroups: [{ name: 'a' }, { name: 'A' }] }),
  ],
  ['an unused parameter', 'unused-parameter', '"p"', plain, set({ parameters: { p: { type: 'String' } } })],
  ['an undeclared parameter', 'undeclared-parameter', '"p"', needsText, holding({}, { p: use('q') })],
  ['a malformed value', 'invalid-expression', '"p"', needsText, holding({}, { p: '[concat(]' })],
  ['a value for no parameter', 'unknown-parameter', '"p"', plain, holding({}, { p: 'x' })],
  ['no value for a required parameter', 'missing-parameter', '{', needsText, set()],
  ['a constant of the wrong type', 'wrong-value-type', '"p"', needsText, holding({}, { p: 3 })],
  ['a constant that is not allowed', 'value-not-allowed', '"effect"', withEffect(), holding({}, { effect: 'Modify' })],
  ['R13: a pinned patch', 'invalid-pin', '"1.0.0"', plain, holding({ definitionVersion: '1.0.0' })],
  [
    'R13: a version that does not exist',
    'version-unavailable',
    '"2.*.*"',
    plain,
    holding({ definitionVersion: '2.*.*' }),
  ],
  [
    'a member stored below the set',
    'policy-out-of-scope',
    'policyDefinitionId',
    definition({ scope: CORP }),
    holding({ policyDefinitionId: idOf('definition', 'definition', CORP) }),
  ],
];

export const REFUSED_ASSIGNMENTS = [
  ['no policy', 'missing-key', '{', assignment({ policyDefinitionId: undefined })],
  ['a definition that does not exist', 'unknown-policy', 'policyDefinitionId', assignment()],
  ['a set that does not exist', 'unknown-policy', 'policyDefinitionId', setAssignment()],
  [
    'a message for no member',
    'unknown-member',
    '',
    plain,
    set(),
    setAssignment({ nonComplianceMessages: [{ message: 'a', policyDefinitionReferenceId: 'none' }] }),
  ],
  [
    'an override of no member',
    'unknown-member',
    '',
    withEffect(),
    set(),
    setAssignment({ overrides: [effectOverride('Deny', ofMembers('none'))] }),
  ],
  ['a name of 25 characters at a group', 'name-too-long', '"name"', plain, assignment({ name: 'n'.repeat(25) })],
  [
    'R1: a definition at a sibling group',
    'policy-out-of-scope',
    'policyDefinitionId',
    definition({ scope: CORP }),
    assignment({ scope: ONLINE, policyDefinitionId: idOf('definition', 'definition', CORP) }),
  ],
  ['a malformed pin', 'invalid-pin', '"latest"', plain, assignment({ definitionVersion: 'latest' })],
  [
    'a minor version that does not exist',
    'version-unavailable',
    '"1.4.*"',
    plain,
    assignment({ definitionVersion: '1.4.*' }),
  ],
  ['a value for no parameter', 'unknown-parameter', '"p"', plain, giving({ p: 'x' })],
  ['no value for a required parameter', 'missing-parameter', '{', needsText, assignment()],
  ['a number for text', 'wrong-value-type', '"p"', needsText, giving({ p: 30 })],
  ['text for an array', 'wrong-value-type', '"p"', declaring({ p: { type: 'Array' } }), giving({ p: 'a' })],
  ['a value in another case', 'value-not-allowed', '"effect"', withEffect(), giving({ effect: 'deny' })],
  [
    'an element that is not allowed',
    'value-not-allowed',
    '"p"',
    declaring({ p: { type: 'Array', allowedValues: ['a'] } }),
    giving({ p: ['a', 'b'] }),
  ],
  [
    'a value that the set allows and its member does not',
    'value-not-allowed',
    '"chosen"',
    withEffect(),
    passing({ type: 'String' }),
    setAssignment({ parameters: wrap({ chosen: 'Modify' }) }),
  ],
  ['no identity for a policy that lists roles', 'identity-required', '"identity"', doing(MODIFY), assignment(NONE)],
  [
    'no identity for a set with such a member',
    'identity-required',
    '"identity"',
    doing(MODIFY),
    set(),
    setAssignment(NONE),
  ],
  ['a global identity', 'location-required', '"global"', plain, assignment({ ...SYSTEM, location: 'global' })],
  [
    'an exclusion beside the scope',
    'not-scope-outside',
    'notScopes',
    plain,
    assignment({ scope: CORP, notScopes: [ONLINE] }),
  ],
  [
    'an exclusion of the scope itself',
    'not-scope-outside',
    'notScopes',
    plain,
    assignment({ scope: CORP, notScopes: [CORP] }),
  ],
  ['401 exclusions', 'too-many-not-scopes', 'notScopes', plain, assignment({ notScopes: groupsUnder(401) })],

  [
    'two default messages',
    'invalid-message',
    '{',
    plain,
    assignment({ nonComplianceMessages: [{ message: 'a' }, { message: 'b' }] }),
  ],
  ['an empty message', 'invalid-message', '{', plain, assignment({ nonComplianceMessages: [{ message: '' }] })],
  [
    'a message for a member of a definition',
    'unknown-reference-id',
    '{',
    plain,
    assignment({ nonComplianceMessages: [{ message: 'a', policyDefinitionReferenceId: 'first' }] }),
  ],
  [
    'a message under a provider mode',
    'message-not-supported',
    'nonComplianceMessages',
    definition({ mode: 'Microsoft.KeyVault.Data' }),
    assignment({ nonComplianceMessages: [{ message: 'a' }] }),
  ],

  [
    '11 overrides',
    'too-many-overrides',
    'overrides',
    withEffect(),
    assignment({ overrides: range(11, () => effectOverride('Deny')) }),
  ],
  [
    'an effect that is not allowed',
    'effect-not-allowed',
    '"Modify"',
    withEffect(),
    assignment({ overrides: [effectOverride('Modify')] }),
  ],
  [
    'an effect that a selected member does not allow',
    'effect-not-allowed',
    '"Modify"',
    withEffect(),
    set(),
    setAssignment({ overrides: [effectOverride('Modify', ofMembers('first'))] }),
  ],
  [
    'an override by resource type',
    'invalid-selector',
    '{',
    withEffect(),
    assignment({ overrides: [effectOverride('Deny', { kind: 'resourceType', in: ['a/b'] })] }),
  ],
  [
    'an override with a version that does not exist',
    'version-unavailable',
    '"2.*.*"',
    plain,
    assignment({ overrides: [{ kind: 'definitionVersion', value: '2.*.*' }] }),
  ],

  ['in with notIn', 'invalid-selector', '{', plain, selecting({ ...regions(1), notIn: ['b'] })],
  ['neither in nor notIn', 'invalid-selector', '{', plain, selecting({ kind: 'resourceType' })],
  ['one kind twice', 'invalid-selector', '{', plain, selecting(regions(1), regions(2))],
  ['with and without a location', 'invalid-selector', 'selectors', plain, selecting(regions(1), NO_LOCATION)],
  ['another value for no location', 'invalid-selector', '{', plain, selecting({ ...NO_LOCATION, in: ['global'] })],
  ['members in a resource selector', 'invalid-selector', '{', plain, selecting(ofMembers('first'))],
  ['51 values', 'too-many-selector-values', '{', plain, selecting(regions(51))],
  [
    '11 resource selectors',
    'too-many-selectors',
    'resourceSelectors',
    plain,
    assignment({ resourceSelectors: range(11, (index) => ({ name: `s${index}`, selectors: [regions(1)] })) }),
  ],
  ['201 at one scope', 'too-many-at-scope', '{', plain, ...range(201, (index) => assignment({ name: `a${index}` }))],
];

export const REFUSED_EXEMPTIONS = [
  ['an assignment that does not exist', 'unknown-assignment', 'policyAssignmentId', exemption()],
  [
    'no such member',
    'unknown-member',
    'policyDefinitionReferenceIds',
    plain,
    set(),
    setAssignment(),
    exemption({ policyDefinitionReferenceIds: ['none'] }),
  ],
  [
    '1,001 at one scope',
    'too-many-at-scope',
    '{',
    plain,
    assignment(),
    ...range(1001, (index) => exemption({ name: `e${index}` })),
  ],
  ['a name of 65 characters', 'name-too-long', '"name"', plain, assignment(), exemption({ name: 'n'.repeat(65) })],
  [
    'a member of a definition',
    'unknown-reference-id',
    'policyDefinitionReferenceIds',
    plain,
    assignment(),
    exemption({ policyDefinitionReferenceIds: ['first'] }),
  ],
  [
    'a scope beside the assignment',
    'exemption-out-of-scope',
    '"scope"',
    plain,
    assignment({ scope: CORP }),
    exemption({ scope: ONLINE, policyAssignmentId: idOf('assignment', 'assignment', CORP) }),
  ],
  [
    'a faulty selector',
    'invalid-selector',
    '{',
    plain,
    assignment(),
    exemption({ resourceSelectors: [{ name: 'ring', selectors: [regions(1), regions(1)] }] }),
  ],
];

const needsLocation = declaring({ p: { type: 'String', metadata: { strongType: 'location' } } });
const OFF = { parameters: wrap({ effect: 'Disabled' }) };

export const DOUBTFUL_REFERENCES = [
  ['an ID where a location belongs', 'strong-type-mismatch', '"p"', needsLocation, giving({ p: APP })],
  ["the same in a member's constant", 'strong-type-mismatch', '"p"', needsLocation, holding({}, { p: APP })],
  [
    "the same in a set's default",
    'strong-type-mismatch',
    '"p"',
    needsLocation,
    holding({}, { p: use('q') }, { parameters: { q: { type: 'String', defaultValue: APP } } }),
  ],
  ['a disabled definition', 'disabled-effect', '"effect"', withEffect(), assignment(OFF)],
  ['a set with every member disabled', 'disabled-effect', '', withEffect(), holding(OFF), setAssignment()],
  [
    'a deprecated policy',
    'deprecated-policy',
    'policyDefinitionId',
    definition({ metadata: { deprecated: true } }),
    assignment(),
  ],
];

export const ACCEPTED_REFERENCES = [
  ['a group that no member is in', plain, set({ policyDefinitionGroups: [{ name: 'spare' }] })],
  ['one definition twice', plain, set({ policyDefinitions: members(2) })],
  ['400 set parameters', needsText, manyParameters(400)],
  [
    'parameter names in another case',
    needsText,
    holding({}, { P: use('Q') }, { parameters: { q: { type: 'String' } } }),
  ],
  ['a pin that says preview', plain, holding({ definitionVersion: '1.*.*-preview' })],
  [
    'a set that allows more than its member',
    withEffect(),
    passing({ type: 'String', allowedValues: ['Audit', 'Modify'], defaultValue: 'Audit' }),
    setAssignment(),
  ],
  ['a name of 24 characters at a group', plain, assignment({ name: 'n'.repeat(24) })],
  ['a name of 64 characters at a subscription', plain, assignment({ name: 'n'.repeat(64), scope: PAYMENTS })],
  ['a value that looks like an expression', needsText, giving({ P: '[concat(]' })],
  [
    'an effect that is on in one location',
    withEffect(),
    assignment({ ...OFF, overrides: [effectOverride('Deny', regions(1))] }),
  ],
  ['an identity that nothing needs', plain, assignment(SYSTEM)],
  ['400 exclusions', plain, assignment({ notScopes: groupsUnder(400) })],
  ['an override in another case', withEffect(), assignment({ overrides: [effectOverride('deny', regions(50))] })],
  [
    'an override that passes over the member it does not suit',
    withEffect(),
    doing(MODIFY, { name: 'tagger' }),
    set({
      policyDefinitions: [
        member(),
        member({ policyDefinitionId: idOf('definition', 'tagger'), policyDefinitionReferenceId: 'second' }),
      ],
    }),
    setAssignment({ ...SYSTEM, overrides: [effectOverride('Modify', ofMembers('second'))] }),
  ],
  ['an exemption inside an exclusion', plain, assignment({ notScopes: [PAYMENTS] }), exemption({ scope: APP })],
  [
    'an exemption of a member in another case',
    plain,
    set(),
    setAssignment(),
    exemption({ policyDefinitionReferenceIds: ['FIRST'] }),
  ],
  [
    'an exemption elsewhere that asks not to be validated',
    plain,
    assignment({ scope: CORP }),
    exemption({
      scope: SHOP,
      policyAssignmentId: idOf('assignment', 'assignment', CORP),
      assignmentScopeValidation: 'DoNotValidate',
    }),
  ],
];
