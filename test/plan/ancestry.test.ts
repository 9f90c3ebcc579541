import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TenantState } from '../../src/effective/state.js';
import { idKey } from '../../src/model/ids.js';
import { NO_BUILT_INS } from '../../src/model/policy-lookup.js';
import { Ancestry } from '../../src/plan/ancestry.js';
import { definition, TREE } from './tenant.js';

/** Each step creates a definition of its own, and waits for some earlier ones. */
const graphs = fc.array(fc.array(fc.nat(), { maxLength: 5 }), { maxLength: 40, size: 'max' }).map((lists) =>
  lists.map((picks, id) => {
    const body = definition(`d${id}`);
    const earlier = id === 0 ? [] : [...new Set(picks.map((pick) => pick % id))];
    return {
      id,
      action: 'write',
      kind: 'definition',
      objectId: body.id,
      body,
      after: earlier.map((step) => ({ step })),
    };
  }),
);

it('meets every step once, with exactly its ancestors run', () => {
  const check = (steps) => {
    const ancestors = [];
    for (const { after } of steps) ancestors.push(new Set(after.flatMap(({ step }) => [step, ...ancestors[step]])));
    const ancestry = new Ancestry(steps, new TenantState({ objects: new Map(), tree: TREE, builtIns: NO_BUILT_INS }));
    const met = [];
    for (const { id } of ancestry.eachStep()) {
      met.push(id);
      const idsWhere = (has) => new Set(steps.filter(({ objectId }) => has(objectId)).map((step) => step.id));
      expect(idsWhere((each) => ancestry.get(idKey(each)))).toEqual(ancestors[id]);
      expect(idsWhere((each) => ancestry.findPolicy(each))).toEqual(ancestors[id]);
    }
    expect(met.sort((a, b) => a - b)).toEqual(steps.map(({ id }) => id));
  };
  fc.assert(fc.property(graphs, check), { seed: 1, numRuns: 200 });
});
