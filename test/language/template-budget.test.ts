import { describe, expect, test } from 'vitest';
import { evaluateValue } from '../../src/language/evaluate.js';
import { Rule } from '../../src/language/policy/index.js';
import { describeFault, evaluateTemplate } from '../../src/language/template/index.js';
import { Budget, MAX_VALUES, OverBudget } from '../../src/model/budget.js';
import { CORP } from '../validate/bodies.js';
import { assignment, nested, OVER_AZURES_LIMITS, OVER_BUDGET, soundTemplate } from './large-templates.js';
import { vault } from './rules.js';

const run = (template, budget) =>
  evaluateTemplate({ template, scope: CORP, budget, file: 'main.json', wants: (type) => type.includes('policy') });

/** Loops are refused as surely, and sooner, when the rest of the project has taken most of the budget. */
function budgetLeaving(values) {
  const budget = new Budget();
  budget.spend(MAX_VALUES - values, () => '');
  return budget;
}

describe('the budget', () => {
  test.each(OVER_BUDGET)('refuses %s by name', (title, template, name) => {
    const budget = title.includes('loop') ? budgetLeaving(MAX_VALUES / 10) : new Budget();
    const refusal = { code: 'over-budget', message: expect.stringMatching(/, in main\.json\.$/) };
    let error: unknown;
    try {
      run(template, budget);
    } catch (thrown) {
      error = thrown;
    }
    expect(error).toMatchObject(refusal);
    expect(error.message).toContain(name);
  });

  test.each(OVER_AZURES_LIMITS)("leaves %s to Azure's own limit", (_, template, reason) => {
    expect(run(template, new Budget()).faults.map(describeFault)).toEqual([expect.stringMatching(reason)]);
  });

  test('is not taken for a neighbour that cannot be evaluated', () => {
    const endless = "[string(map(range(0, 10000), lambda('i', range(0, 10000))))]";
    const resources = [assignment({ description: "[reference('other').a]" }), { type: 'a.b/c', name: endless }];
    expect(() => run({ resources }, budgetLeaving(100_000))).toThrow(OverBudget);
  });

  test('is a fault where the caller has none', () => {
    const [, template] = OVER_BUDGET.find(([title]) => title === 'three nested maps');
    expect(run(template).faults).toMatchObject([{ failed: true, reason: expect.stringContaining('map()') }]);
  });

  test.each([
    ['in loops', false, 0.25],
    ['each in a module', true, 0.6],
  ])('holds 25,000 definitions %s, with room to spare', (_, isModule, share) => {
    // A tenth of the objects, on a tenth of the share.
    const { resources, faults } = run(soundTemplate(5, isModule), budgetLeaving((share * MAX_VALUES) / 10));
    expect([resources.length, faults]).toEqual([2500, []]);
  });

  test('does not charge a large value again each time that it is handed on or picked from', () => {
    const rules = Array.from({ length: 800 }, (_, index) => ({ name: `r${index}`, values: Array(200).fill('x') }));
    const parameters = { rules: { type: 'array' }, index: { type: 'int' } };
    const name = "[tryGet(parameters('rules'), parameters('index'), 'name')]";
    const module = nested(
      { parameters, resources: [assignment({}, { name })] },
      { copy: { name: 'each', count: "[length(variables('rules'))]" } },
      { rules: { value: "[variables('rules')]" }, index: { value: '[copyIndex()]' } },
    );
    const { resources } = run({ variables: { rules }, resources: [module] }, budgetLeaving(MAX_VALUES / 20));
    expect(resources).toHaveLength(800);
  });

  test('does not fail a value for an output that nothing reads', () => {
    const module = nested({ resources: [], outputs: { a: { value: 'known' }, b: { value: '[newGuid()]' } } });
    const description =
      "[first(map(createArray(reference('module')), lambda('m', lambdaVariables('m')))).outputs.a.value]";
    const { resources } = run({ resources: [module, assignment({ description })] }, new Budget());
    expect(resources).toMatchObject([{ body: { properties: { description: 'known' } } }]);
  });
});

describe('outside templates', () => {
  test("a set member's expression cannot double a value forty times", () => {
    const doubled = Array.from({ length: 40 }).reduce((inner) => `replace(${inner}, 'a', 'aa')`, "'a'");
    expect(evaluateValue(`[${doubled}]`, {})).toMatchObject({
      failed: true,
      reason: expect.stringContaining('longer'),
    });
  });

  test("a rule's counts cannot multiply the work of its functions", () => {
    const count = (name, where) => ({ count: { value: '[range(0, 900)]', name, where }, greater: 0 });
    const work = { value: "[length(range(current('b'), 10000))]", equals: 0 };
    const rule = new Rule(
      { mode: 'All', policyRule: { if: count('a', count('b', work)), then: { effect: 'audit' } } },
      {},
    );
    expect(rule.evaluate(vault(), {})).toMatchObject({
      state: 'unknown',
      reason: expect.stringContaining('more than'),
    });
  });

  test('json() refuses a text full of open quotes', () => {
    const outcome = evaluateValue("[json(parameters('text'))]", { parameter: () => '"'.concat('\\"'.repeat(60_000)) });
    expect(outcome).toMatchObject({ failed: true, reason: expect.stringContaining('not JSON') });
  });
});
