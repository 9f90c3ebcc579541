// Assignments that change alike share one answer, which must never pass to one that changes otherwise.
import { expect, it } from 'vitest';
import { nameOf } from '../../src/model/ids.js';
import { assignment, definition, planChange, set } from './tenant.js';

const members = set('s', [['x', 'x', { tag: "[parameters('tag')]", effect: "[parameters('effect')]" }]]);
const parameters = { tag: { type: 'String' }, effect: { type: 'String', defaultValue: 'Deny' } };
const policies = [definition('x'), { ...members, properties: { ...members.properties, parameters } }];

const assigning = (valuesByName) => [
  ...policies,
  ...Object.entries(valuesByName).map(([name, values]) => assignment(name, 's', { values })),
];

const byName = ({ consequences }, part) =>
  Object.fromEntries(consequences.map((each) => [nameOf(each.assignmentId), part(each)]));

it('tells each assignment of a set its own change of values', () => {
  const plan = planChange(
    assigning({ a: { tag: 'a' }, b: { tag: 'b' }, c: { tag: 'a' } }),
    assigning({ a: { tag: 'new' }, b: { tag: 'new' }, c: { tag: 'other' } }),
  );
  const moves = ({ values }) => values.flatMap(({ diffs }) => diffs.map(({ before, after }) => `${before} ${after}`));
  expect(byName(plan, moves)).toEqual({ a: ['a new'], b: ['b new'], c: ['a other'] });
});

it('tells each new assignment of a set the effects that its values give', () => {
  const plan = planChange(policies, assigning({ a: { tag: 'a' }, b: { tag: 'b', effect: 'Audit' }, c: { tag: 'c' } }));
  const effects = ({ effects }) => effects.map(({ after }) => after);
  expect(byName(plan, effects)).toEqual({ a: ['deny'], b: ['audit'], c: ['deny'] });
});
