import { expect } from 'vitest';
// Small tenants for the planner alone: objects in, a plan out, with no HTTP and no files.
import { TenantState } from '../../src/effective/state.js';
import { desiredOf } from '../../src/model/desired.js';
import { idKey, nameOf, objectId } from '../../src/model/ids.js';
import { readKey } from '../../src/model/live.js';
import { ScopeTree } from '../../src/model/scope-tree.js';
import { originalIdOf } from '../../src/model/stamp.js';
import { computeAtOnce } from '../../src/model/work.js';
import { makePlan } from '../../src/plan/index.js';
import { stamped } from '../../src/plan/stamping.js';

const group = (name) => `/providers/Microsoft.Management/managementGroups/${name}`;
export const [ROOT, CORP, SUB, OTHER] = [group('root'), group('corp'), '/subscriptions/sub', '/subscriptions/other'];
export const RG = `${SUB}/resourceGroups/rg`;
export const NOW = Date.parse('2027-01-01');
export const LATER = '2027-06-30T00:00:00Z';
export const TREE = new ScopeTree([
  { id: ROOT },
  { id: CORP, parent: ROOT },
  { id: SUB, parent: CORP },
  { id: OTHER, parent: ROOT },
]);
const OWNERSHIP = { owner: 'tests', environment: 'prod', root: ROOT, adoptFrom: [] };

const wrapped = (values = {}) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));

/** `text` makes its rule unlike any other's. It takes an effect and a tag. */
export function definition(name, { effect = 'Deny', text = name, scope = ROOT, parameters, ...more } = {}) {
  const declared = parameters ?? {
    effect: { type: 'String', defaultValue: effect },
    tag: { type: 'String', defaultValue: 'owner' },
  };
  const policyRule = { if: { field: `tags.${text}`, exists: false }, then: { effect: "[parameters('effect')]" } };
  return {
    kind: 'definition',
    id: objectId('definition', scope, name),
    properties: { mode: 'All', parameters: declared, policyRule, ...more },
  };
}

/** The same definition, changed so that Azure needs it replaced. */
export const withoutTag = (name) =>
  definition(name, { parameters: { effect: { type: 'String', defaultValue: 'Deny' } } });

/** A member is a definition's name, or `[referenceId, name, values]`. */
export function set(name, members) {
  const policyDefinitions = members.map((member) => {
    const [policyDefinitionReferenceId, policy = member, values] = [member].flat();
    return {
      policyDefinitionId: objectId('definition', ROOT, policy),
      policyDefinitionReferenceId,
      parameters: wrapped(values),
    };
  });
  return { kind: 'set', id: objectId('set', ROOT, name), properties: { policyDefinitions } };
}

/** A policy whose name begins with "s" is a set. `entry` is what the files say beside the body. */
export function assignment(name, policy, { scope = ROOT, values, identity, entry, ...more } = {}) {
  const policyDefinitionId = policy.startsWith('/')
    ? policy
    : objectId(policy.startsWith('s') ? 'set' : 'definition', ROOT, policy);
  const properties = { policyDefinitionId, parameters: wrapped(values), ...more };
  return {
    kind: 'assignment',
    id: objectId('assignment', scope, name),
    properties,
    ...(identity && { identity, location: 'westeurope' }),
    entry,
  };
}

export function exemption(name, from, { scope = SUB, members, above = ROOT, ...more } = {}) {
  const properties = {
    policyAssignmentId: objectId('assignment', above, from),
    exemptionCategory: 'Waiver',
    policyDefinitionReferenceIds: members,
    ...more,
  };
  return { kind: 'exemption', id: objectId('exemption', scope, name), properties };
}

/** Resource selectors that hold where all of these do, as in `selecting({ resourceLocation: ['eastus'] })`. */
export const selecting = (kinds) => [
  { name: 'only', selectors: Object.entries(kinds).map(([kind, values]) => ({ kind, in: values })) },
];

/** Someone else's: it is live before the run, without our stamp, and the files never hold it. */
export const theirs = (object) => ({ ...object, isTheirs: true });

const bodyOf = ({ entry: _entry, isTheirs: _isTheirs, ...body }) => body;
export const byKey = (objects) => new Map(objects.map((object) => [idKey(object.id), object]));
export const asLive = (object) =>
  object.isTheirs
    ? bodyOf(object)
    : stamped(bodyOf(object), { type: 'own', entry: object.entry }, { desired: { ownership: OWNERSHIP } });

/** Plans against these live objects, answering every read from them. One for which `fails` holds is refused. */
export function planAgainst(
  objects,
  after,
  { builtIns = [], allow = [], grants = [], fails = () => false, ...selection } = {},
) {
  const entries = after.map((each) => ({
    object: bodyOf(each),
    origin: { file: 'x', line: 1, column: 1 },
    ...each.entry,
  }));
  const desired = { ...desiredOf(OWNERSHIP, entries), allow, grants };
  const outcomes = new Map();
  const bodies = (_kind, name) => builtIns.filter(({ id }) => nameOf(id) === name);
  const live = {
    offline: false,
    tree: TREE,
    objects,
    grants: new Map(),
    resources: new Map(),
    roles: new Map(),
    builtIns: { summaries: [], bodies },
    outcomes,
  };
  for (;;) {
    const planned = computeAtOnce(makePlan({ ...selection, desired, live, now: NOW }));
    if (planned.reads.length === 0) return { ...planned, live };
    for (const read of planned.reads) {
      const status = read.what === 'object' && !objects.has(idKey(read.id)) ? 'absent' : 'found';
      outcomes.set(readKey(read), fails(read) ? { status: 'failed', code: 'Forbidden', message: 'No.' } : { status });
    }
  }
}

/** Plans a change, and holds it to the promise: there is a plan, and once it has run the next is empty. */
export function planChange(before, after, options = {}) {
  const { plan, diagnostics, live } = planAgainst(byKey(before.map(asLive)), after, options);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  const state = new TenantState(live).after(plan.steps);
  if (!options.only && !options.skip && !options.grants)
    expect(planAgainst(state.objects, after, options).plan.steps).toEqual([]);
  return { ...plan, live, state };
}

/** Each step in a few words, such as `interim s1 [y x]` or `delete twin of a`. */
export function told({ steps, live }) {
  const originals = new Map(
    [...live.objects.values(), ...steps.flatMap(({ body }) => body ?? [])].map((each) => [
      idKey(each.id),
      originalIdOf(each),
    ]),
  );
  const named = (id) => `${originals.get(idKey(id)) === id ? '' : 'twin of '}${nameOf(originals.get(idKey(id)) ?? id)}`;
  return steps.map((step) => {
    const members = step.body?.properties.policyDefinitions?.map(({ policyDefinitionId }) => named(policyDefinitionId));
    return `${step.purpose ?? step.action} ${named(step.assignmentId ?? step.objectId)}${members ? ` [${members.join(', ')}]` : ''}`;
  });
}

/** Whether the edges make one step, as `told` gives it, wait for another. */
export function waitsFor(plan, later, earlier) {
  const [from, to] = [later, earlier].map((text) => told(plan).indexOf(text));
  expect([from, to]).not.toContain(-1);
  const reaches = (id) => id === to || plan.steps[id].after.some(({ step }) => reaches(step));
  return reaches(from);
}

export const hazardsOf = ({ hazards }) =>
  hazards.map(({ kind, objectId: id }) => `${kind}${id ? ` ${nameOf(id)}` : ''}`);
