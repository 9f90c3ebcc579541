// The planner's index must give the answers of the plain function.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { coverage, isEnforced } from '../../src/effective/coverage.js';
import { RuleIdentities } from '../../src/effective/rules.js';
import { selectorsOf, slicesOf } from '../../src/effective/selectors.js';
import { TenantState } from '../../src/effective/state.js';
import { idKey, nameOf, scopeOf } from '../../src/model/ids.js';
import { CoverageIndex, usesOf } from '../../src/plan/coverage/coverage-index.js';
import { RuleCheck } from '../../src/plan/coverage/rule-check.js';
import { RuleIndex } from '../../src/plan/coverage/rule-index.js';
import {
  assignment,
  byKey,
  CORP,
  definition,
  exemption,
  LATER,
  NOW,
  OTHER,
  RG,
  ROOT,
  SUB,
  set,
  TREE,
} from './tenant.js';

const VERSIONS = [
  ['2.0.0', 'Audit'],
  ['1.0.0', 'Deny'],
].map(([version, effect]) => definition('v', { scope: '', effect, version }));
const POLICIES = [
  definition('x'),
  definition('y', { effect: 'Audit' }),
  set('s0', ['x', 'y', ['again', 'x', { effect: 'Disabled' }]]),
];
const SCOPES = [ROOT, CORP, SUB, OTHER, RG];

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const some = (values) => fc.subarray(values, { minLength: 1 });
const selector = (kind, values) =>
  fc.tuple(fc.constantFrom('in', 'notIn'), some(values)).map(([key, list]) => ({ kind, [key]: list }));
const region = selector('resourceLocation', ['eastus', 'West US', 'uksouth']);
const members = ['x', 'Y', 'again'];
const resourceSelectors = maybe(
  fc.array(
    fc.record({
      name: fc.constant('n'),
      selectors: fc.array(fc.oneof(region, selector('resourceType', ['A/b', 'A/c'])), { minLength: 1, maxLength: 2 }),
    }),
    { minLength: 1, maxLength: 2 },
  ),
);
const override = fc.oneof(
  fc.record({
    kind: fc.constant('policyEffect'),
    value: fc.constantFrom('Deny', 'Audit', 'Disabled'),
    selectors: fc.array(fc.oneof(region, selector('policyDefinitionReferenceId', members)), { maxLength: 2 }),
  }),
  fc.record({
    kind: fc.constant('definitionVersion'),
    value: fc.constantFrom('1.*.*', '2.*.*'),
    selectors: fc.array(region, { maxLength: 1 }),
  }),
);
const drawn = fc.record({
  policy: fc.constantFrom('x', 's0', VERSIONS[0].id),
  settings: fc.record({
    scope: fc.constantFrom(ROOT, CORP),
    enforcementMode: fc.constantFrom('Default', 'Default', 'DoNotEnforce'),
    notScopes: maybe(some([SUB, RG])),
    overrides: fc.array(override, { maxLength: 3 }),
    resourceSelectors,
  }),
  exemptions: fc.array(
    fc.record({
      scope: fc.constantFrom(CORP, SUB, RG),
      members: maybe(some(members)),
      expiresOn: maybe(fc.constantFrom(LATER, '2026-01-01')),
      resourceSelectors,
    }),
    { maxLength: 3 },
  ),
});

function stateOf(assignments) {
  const objects = assignments.flatMap(({ policy, settings, exemptions }, at) => [
    assignment(`a${at}`, policy, settings),
    ...exemptions.map((each, place) => exemption(`e${at}-${place}`, `a${at}`, { ...each, above: settings.scope })),
  ]);
  const builtIns = { summaries: [], bodies: (_kind, name) => (name === 'v' ? VERSIONS : []) };
  return new TenantState({
    objects: byKey(JSON.parse(JSON.stringify([...POLICIES, ...objects]))),
    tree: TREE,
    builtIns,
  });
}

it('the index and the plain function enforce the same effects in every slice of every scope', () => {
  const agree = (assignments) => {
    const state = stateOf(assignments);
    const index = new CoverageIndex(state, [], new RuleIndex(new RuleIdentities()), NOW);
    const rules = state.assignments.flatMap((each) => index.rules.appliedBy(each, state).everywhere);
    const check = new RuleCheck(rules, index);
    expect(check.slices.length).toBe(slicesOf([...state.assignments, ...state.exemptions].flatMap(selectorsOf)).length);
    const firstOfEach = BigInt(`0b${`${'0'.repeat(check.slices.length - 1)}1`.repeat(3 * rules.length)}`);
    for (const scope of SCOPES) {
      const reaching = state.assignments.filter(({ id }) => TREE.contains(scopeOf(id), scope));
      for (const [at, slice] of check.slices.entries()) {
        const indexed = reaching.flatMap(({ id }) => {
          const { byEffect } = check.cellsOf(index.enforcementAt(state, idKey(id), idKey(scope)));
          const active = [...byEffect].filter(([effect]) => effect !== 'disabled');
          return active.flatMap(([effect, cells]) =>
            check.rulesIn(cells & (firstOfEach << BigInt(at))).map((rule) => `${nameOf(id)} ${rule.name} ${effect}`),
          );
        });
        const listed = reaching.flatMap(({ id }) =>
          rules.flatMap((rule) => usesOf(nameOf(id), index.enforcementAt(state, idKey(id), idKey(scope)), rule, slice)),
        );
        const open = listed.filter(({ exempt, rule }) => !exempt && rule.effect !== 'disabled');
        expect(new Set(open.map(({ member, rule }) => `${member.split(' ')[0]} ${rule.name} ${rule.effect}`))).toEqual(
          new Set(indexed),
        );
        const plain = coverage(state, { scope, slice, now: NOW }).filter(isEnforced);
        expect(new Set(indexed)).toEqual(
          new Set(
            plain.map(({ assignment: { id }, rule }) => `${nameOf(id)} ${nameOf(rule.definition.id)} ${rule.effect}`),
          ),
        );
      }
    }
  };
  fc.assert(fc.property(fc.array(drawn, { minLength: 1, maxLength: 3 }), agree), { seed: 20270101, numRuns: 200 });
});
