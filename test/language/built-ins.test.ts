import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { createInventory, Rule } from '../../src/language/policy/index.js';
import { evaluateTemplate } from '../../src/language/template/index.js';
import { filesUnder, valuesFor } from '../corpus/libraries.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { APP, PAYMENTS } from '../validate/bodies.js';
import { randomResource, seeded, testedFields } from './random-resources.js';
import { NOW, VAULTS } from './rules.js';

const compile = (properties) => new Rule(properties, { values: valuesFor(properties) });

describeWithCorpus('every built-in definition', () => {
  const builtIns = [];
  beforeAll(() => {
    for (const { path, text } of filesUnder(BUILT_INS, 'policyDefinitions/**/*.json')) {
      const { properties } = JSON.parse(text.replace(/^\uFEFF/, ''));
      builtIns.push({ path, rule: compile(properties), fields: testedFields([properties.policyRule]) });
    }
  });

  function* trials(count, distort) {
    const dice = seeded(4);
    for (const { path, rule, fields } of builtIns) {
      const make = (container, type) => randomResource({ container, type, name: 'r' }, fields, dice, distort?.(dice));
      for (let turn = 0; turn < count; turn++) {
        const resource = make(APP, dice.pick(rule.types ?? []) ?? VAULTS);
        const related = rule.relatedType && turn % 2 === 1 ? [make(resource.id, rule.relatedType)] : [];
        const inventory = createInventory([{ id: PAYMENTS }, { id: APP, location: 'westeurope' }, ...related]);
        const context = { now: NOW, inventory, explain: true, policy: { assignmentId: 'a', definitionId: 'd' } };
        yield { path, rule, resource, context, verdict: rule.evaluate(resource, context) };
      }
    }
  }

  test('compiles, or is unknown because only its resource provider can evaluate it', () => {
    const stated = /^(Rules of the mode \S+\.Data are evaluated by|The effect auditaction cannot be evaluated offline)/;
    const others = builtIns.filter(({ rule }) => rule.obstacle && !stated.test(rule.obstacle.reason));
    expect(builtIns.length).toBeGreaterThan(4000);
    expect(others.map(({ path, rule }) => `${path}: ${rule.obstacle.reason}`)).toEqual([]);
  });

  test('uses no function or template feature that the evaluators lack', () => {
    const gaps = new Set();
    let deployed = 0;
    for (const { path, rule, resource, context, verdict } of trials(2)) {
      const reasons = /error|unknown/.test(verdict.state) && !rule.obstacle ? [verdict.reason] : [];
      if (/modify|append/.test(rule.effect) && verdict.triggered) reasons.push(rule.alter(resource, context).reason);
      if (rule.effect === 'deployifnotexists' && verdict.triggered) {
        const { value, reason } = rule.deployment(resource, context);
        const result = value && evaluateTemplate({ ...value, now: NOW, lookup: context.inventory.get });
        reasons.push(reason, ...(result?.faults ?? []).map((fault) => fault.reason));
        deployed += Number(result?.resources.length > 0);
      }
      for (const reason of reasons)
        if (/no function|cannot be used|not supported|Expected /.test(reason)) gaps.add(`${path}: ${reason}`);
    }
    // That one calls field() inside its template, where Policy evaluates nothing.
    expect([...gaps]).toEqual([expect.stringMatching(/Flowlog_TrafficAnalytics_Centralized_DINE.*no function field/)]);
    expect(deployed).toBeGreaterThan(800);
  });

  test("that names its types is not kept from them by its provider's mode", () => {
    const kept = builtIns.filter(
      ({ rule }) => rule.obstacle && rule.types?.every((type) => rule.exclusion({ type, location: 'a' })),
    );
    expect(kept.map(({ path }) => path)).toEqual([]);
  });

  test('gives a verdict on a resource of any shape, with a reason where it is open', () => {
    const junk = fc.sample(fc.jsonValue({ maxDepth: 2 }), { seed: 4, numRuns: 500 });
    const distort =
      ({ random, pick }) =>
      (value) =>
        random() < 0.4 ? pick(junk) : value;
    const states = new Set();
    for (const { path, rule, resource, context, verdict } of trials(4, distort)) {
      states.add(verdict.state);
      // Without findings, evaluation takes short cuts.
      expect(rule.evaluate(resource, { ...context, explain: false }), path).toEqual({ ...verdict, findings: [] });
      if (/unknown|error/.test(verdict.state)) expect(verdict.reason, path).toBeTruthy();
      if (/modify|append/.test(rule.effect)) expect(rule.alter(resource, context), path).toHaveProperty('known');
    }
    expect([...states].sort()).toEqual(['compliant', 'error', 'nonCompliant', 'notApplicable', 'unknown']);
  });
});
