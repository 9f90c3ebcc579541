// Faults are planted in the planner's output, after its own proof has passed, so only the checker can find them.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { describeCase } from './describe.js';
import { generateCase } from './generator/case.js';
import { BUILT_INS } from './generator/project.js';
import { repair } from './generator/repair.js';
import { objectId, scopeId } from './generator/tenant.js';
import { runCase } from './running/run-case.js';
import { shrink } from './shrink.js';
import { simulate } from './simulate.js';

// Shrinking a failure runs its case some dozens of times.
vi.setConfig({ testTimeout: 900_000 });

const planted = vi.hoisted(() => ({ fault: undefined }));

vi.mock('../../src/plan/index.js', async (importOriginal) => {
  const original = await importOriginal();
  const makePlan = function* (input) {
    const planned = yield* original.makePlan(input);
    return planned.plan && planted.fault ? { ...planned, plan: planted.fault(planned.plan) } : planned;
  };
  return { ...original, makePlan };
});

afterEach(() => {
  planted.fault = undefined;
});

const eachStep = (change) => (plan) => ({ ...plan, steps: plan.steps.map((step) => ({ ...step, ...change(step) })) });
const withoutHazard = (kind) => (plan) => ({ ...plan, hazards: plan.hazards.filter((one) => one.kind !== kind) });
const withHazards =
  (...added) =>
  (plan) => ({
    ...plan,
    hazards: [...plan.hazards, ...added.map((one) => ({ message: 'Planted.', accepted: true, ...one }))],
  });

/** What waited for a step that goes waits for its predecessors instead. */
const withoutSteps = (goes) => (plan) => {
  const kept = plan.steps.filter((step) => !goes(step));
  const numberOf = (id) => kept.indexOf(plan.steps[id]);
  const edgesOf = ({ after }) =>
    after.flatMap((edge) => (goes(plan.steps[edge.step]) ? edgesOf(plan.steps[edge.step]) : [edge]));
  const steps = kept.map((step, id) => ({
    ...step,
    id,
    after: [...new Map(edgesOf(step).map((edge) => [edge.step, { ...edge, step: numberOf(edge.step) }])).values()],
    ...(step.principal?.step !== undefined && { principal: { step: numberOf(step.principal.step) } }),
  }));
  return { ...plan, steps };
};

function backwards(plan) {
  const after = (id) => (id > 0 ? [{ step: id - 1, reason: 'planted' }] : []);
  return { ...plan, steps: plan.steps.toReversed().map((step, id) => ({ ...step, id, after: after(id) })) };
}

const isTwin = (id = '') => /\/edict-[0-9a-f]{18}$/.test(id);
const missingEdge = eachStep(({ after }) => ({ after: after.filter(({ settles }) => !settles) }));
const skippedBridge = withoutSteps(
  ({ kind, objectId, assignmentId }) => kind !== 'definition' && kind !== 'set' && isTwin(assignmentId ?? objectId),
);
const withProperties = (applies, properties) =>
  eachStep(
    (step) =>
      step.body && applies(step) && { body: { ...step.body, properties: { ...step.body.properties, ...properties } } },
  );

const PROJECT = {
  definitions: [
    {
      name: 'd1',
      home: 'org',
      marker: 'rule1',
      roles: ['Contributor'],
      parameters: { effect: { sort: 'deploy', default: 'DeployIfNotExists' }, tier: { sort: 'text', default: 'gold' } },
    },
  ],
  sets: [],
  assignments: [
    { name: 'a1', scopes: ['corp'], target: 'd1', values: {}, overrides: [], notScopes: ['sub-corp'], roles: [] },
  ],
  exemptions: [{ name: 'e1', scope: 'rg-app', assignment: 'a1', category: 'Waiver' }],
  enrollments: [],
};

const [, VERSIONED, MAJORS] = BUILT_INS.definitions.map(({ name }) => name);
const STORAGE = ['Microsoft.Storage/storageAccounts'];
const listing = (tier, more) => ({ policy: 'd1', referenceId: tier, values: { tier }, from: {}, ...more });

/** Each may also prepare the project that is deployed first. */
const EDITS = {
  nothing: () => {},
  removal: (project) => Object.assign(project, { assignments: [] }),
  'other effect': ({ assignments }) => Object.assign(assignments[0].values, { effect: 'AuditIfNotExists' }),
  'other value': ({ assignments }) => Object.assign(assignments[0].values, { tier: 'silver' }),
  'mode All': ({ definitions }) => Object.assign(definitions[0], { mode: 'All' }),
  'mode Indexed': ({ definitions }) => Object.assign(definitions[0], { mode: 'Indexed' }),
  'only storage': ({ assignments }) => Object.assign(assignments[0], { selectors: [{ types: { in: STORAGE } }] }),
  'split by type': (project) => {
    EDITS['only storage'](project);
    project.exemptions = [];
    project.assignments.push({ ...project.assignments[0], name: 'a2', selectors: [{ types: { notIn: STORAGE } }] });
  },
  'selectors traded': ({ assignments: [one, other] }) => {
    [one.selectors, other.selectors] = [other.selectors, one.selectors];
  },
  'two listings': ({ sets, assignments }) => {
    sets.push({
      name: 's1',
      home: 'org',
      defaults: {},
      members: [listing('gold'), listing('silver', { second: true })],
    });
    assignments[0].target = 's1';
  },
  'one listing': ({ sets }) => sets[0].members.pop(),
  'old version': ({ assignments }) => Object.assign(assignments[0], { target: VERSIONED, pin: '1.0.*' }),
  'new version': ({ assignments }) => Object.assign(assignments[0], { pin: '1.*.*' }),
  'denying version': ({ assignments }) => Object.assign(assignments[0], { target: MAJORS, pin: '1.*.*' }),
  'version override': ({ assignments }) => {
    assignments[0].versionOverrides = [{ pin: '2.*.*', regions: { in: ['uksouth'] } }];
  },
  pattern: ({ assignments }) => assignments[0].notScopes.push('rg-data'),
  'end date': ({ exemptions }) => Object.assign(exemptions[0], { expiresOn: '2030-12-31' }),
  'no end date': ({ exemptions }) => delete exemptions[0].expiresOn,
  'exempt storage': ({ exemptions }) => Object.assign(exemptions[0], { selectors: [{ types: { in: STORAGE } }] }),
  'exempt group': ({ exemptions }) => exemptions.push({ ...exemptions[0], name: 'e2', scope: 'rg-data' }),
  'exempt subscription': ({ exemptions }) => exemptions.push({ ...exemptions[0], name: 'e2', scope: 'sub-eu' }),
  'exempt policy': ({ exemptions }) =>
    exemptions.push({ name: 'e2', scope: 'rg-data', policy: 'd1', category: 'Waiver' }),
  replacement: ({ definitions }) => delete definitions[0].parameters.tier,
  rewording: ({ assignments }) => Object.assign(assignments[0], { description: 'New' }),
  rename: ({ assignments, exemptions }) => {
    assignments[0].name = 'a2';
    Object.assign(exemptions[0], { name: 'e2', assignment: 'a2' });
  },
  'new default': ({ definitions, assignments }) => {
    definitions[0].parameters.effect.default = 'AuditIfNotExists';
    assignments[0].values.effect = 'DeployIfNotExists';
  },
  enrolling: ({ assignments }) => Object.assign(assignments[0], { enroll: true }),
  enrolled: (project) => {
    EDITS.enrolling(project);
    project.enrollments.push({ name: 'e3', scope: 'sub-eu', assignment: 'a1' });
  },
  unenrolled: (project) => Object.assign(project, { enrollments: [] }),
  trade: ({ assignments, exemptions }) => {
    assignments[0].notScopes = [];
    exemptions.push({ name: 'e2', scope: 'sub-corp', assignment: 'a1', category: 'Waiver' });
  },
  'second assignment': ({ assignments, exemptions }) => {
    assignments.push({ ...assignments[0], name: 'a2', scopes: ['online'] });
    exemptions.push({ name: 'e2', scope: 'rg-shop', assignment: 'a2', category: 'Waiver' });
  },
};

function edited(original, edit) {
  const project = structuredClone(original);
  EDITS[edit](project);
  return repair(project);
}

/** Deploys the project with the real planner, and then the edited one with the fault. */
async function kindsFound({ from = 'nothing', edit = 'nothing', fault, events = [], weather = [], ...run }) {
  const deployed = edited(PROJECT, from);
  const transition = { events: [], changes: [], ending: 'same' };
  const first = { ...transition, number: 0, runs: [{ project: deployed }] };
  const project = edited(deployed, edit);
  const runs = [{ project, ...run }, ...(run.skip ? [{ project }] : [])];
  const second = { ...transition, number: 1, events, runs };
  function* transitions() {
    planted.fault = undefined;
    yield first;
    planted.fault = fault;
    yield second;
  }
  const { breaches } = await runCase({ seed: 1, weather, transitions: transitions() });
  return breaches.map(({ kind }) => kind);
}

const enforcingAtOnce = withProperties(({ purpose }) => purpose === 'stage', { enforcementMode: 'Default' });
const [foreignExemption, foreignGrant, portalEdit] = [['foreign exemption'], ['foreign grant'], ['portal edit']];
const weakensA1 = { kind: 'weaken', objectId: objectId('corp', 'policyAssignments', 'a1') };
const notRaised = (row) => ['hazard: weaken not raised', { ...row, fault: withoutHazard('weaken') }];
const unfounded = (row) => ['hazard: unfounded weaken', { ...row, fault: withHazards(weakensA1) }];
const withoutKind = (kind) => withoutSteps((step) => step.kind === kind);

describe('a planted fault is caught, where the real planner passes', () => {
  test.each([
    ['gap: rule not enforced', { edit: 'replacement', fault: skippedBridge }],
    // Lag holds the successor back, so the delete that no longer waits for it wins the race.
    ['gap: rule not enforced', { edit: 'rename', weather: ['long lag'], fault: missingEdge }],
    [
      'gap: rule not enforced',
      {
        from: 'enrolled',
        edit: 'replacement',
        fault: withoutSteps(({ kind, objectId }) => kind === 'enrollment' && isTwin(objectId)),
      },
    ],
    [
      "others: someone's enrollment detached",
      {
        from: 'enrolling',
        edit: 'replacement',
        events: ['foreign enrollment'],
        fault: withoutSteps(({ foreign }) => foreign),
      },
    ],
    notRaised({ from: 'enrolled', edit: 'unenrolled' }),
    ['gap: wrong effect', { edit: 'new default', fault: backwards }],
    ['gap: traded scope enforced', { edit: 'trade', fault: backwards }],
    ['gap: exempt scope enforced', { edit: 'rename', fault: enforcingAtOnce }],
    ['gap: enforced before its exemptions', { edit: 'second assignment', fault: enforcingAtOnce }],
    [
      'gap: settle cut short',
      {
        edit: 'rename',
        settle: 600_000,
        fault: eachStep(({ after }) => ({ after: after.map(({ step, reason }) => ({ step, reason })) })),
      },
    ],
    [
      'refused: InvalidPolicyParameterUpdate',
      { edit: 'replacement', fault: withoutSteps(({ action, kind }) => action === 'delete' && kind === 'definition') },
    ],
    [
      'leftover: twin',
      {
        edit: 'replacement',
        fault: withoutSteps(
          ({ action, kind, objectId }) => action === 'delete' && kind === 'definition' && isTwin(objectId),
        ),
      },
    ],
    ['leftover: orphaned role', { edit: 'rename', fault: withoutSteps(({ action }) => action === 'revoke') }],
    [
      'leftover: exemptions',
      { edit: 'rename', fault: withoutSteps(({ action, kind }) => action === 'delete' && kind === 'exemption') },
    ],
    ['roles: missing', { edit: 'rename', fault: withoutSteps(({ action }) => action === 'grant') }],
    ['match: description of assignments', { edit: 'rewording', fault: withoutSteps(() => true) }],
    ['ours only: wrote without the stamp', { edit: 'rewording', fault: withProperties(() => true, { metadata: {} }) }],
    [
      'ours only: wrote what is not ours',
      {
        edit: 'rewording',
        events: ['stamp removed'],
        fault: withoutHazard('adopt'),
      },
    ],
    ["others: someone's exemption ended", { edit: 'rename', events: foreignExemption, fault: withoutHazard('strand') }],
    [
      "others: someone's exemption deleted",
      {
        edit: 'replacement',
        events: foreignExemption,
        fault: eachStep(({ foreign }) => foreign && { action: 'delete' }),
      },
    ],
    ["others: someone's grant ended", { edit: 'replacement', events: foreignGrant, fault: withoutHazard('strand') }],
    ['hazard: drift not raised', { edit: 'rewording', events: portalEdit, fault: withoutHazard('drift') }],
    [
      'second plan: update assignment',
      {
        edit: 'rewording',
        fault: (plan) => ({ ...plan, changes: [{ action: 'update', kind: 'assignment', id: 'a1', diffs: [] }] }),
      },
    ],
    ['gap: rule not enforced', { from: 'split by type', edit: 'selectors traded', fault: skippedBridge }],
    ['match: resourceSelectors of exemptions', { edit: 'exempt storage', fault: withoutKind('exemption') }],
    ['match: missing from exemptions', { edit: 'exempt policy', fault: withoutKind('exemption') }],
    ['match: mode of definitions', { edit: 'mode All', fault: withoutKind('definition') }],
    [
      'match: definitionVersion of assignments',
      { from: 'old version', edit: 'new version', fault: withoutKind('assignment') },
    ],
    ['roles: missing', { from: 'denying version', edit: 'version override', fault: withoutKind('grant') }],
    ['leftover: definitions', { destroys: true, fault: withoutKind('definition') }],
    ['hazard: weaken raised twice', { edit: 'removal', fault: withHazards(weakensA1) }],
    notRaised({ edit: 'removal', weather: ['no review'] }),
    notRaised({ edit: 'other effect', weather: ['no review', 'saved plans'] }),
    notRaised({ edit: 'only storage' }),
    notRaised({ edit: 'exempt subscription' }),
    notRaised({ edit: 'pattern' }),
    notRaised({ from: 'mode All', edit: 'mode Indexed' }),
    notRaised({ from: 'two listings', edit: 'one listing' }),
    notRaised({ from: 'end date', edit: 'no end date' }),
    notRaised({ from: 'denying version', edit: 'version override' }),
    unfounded({ edit: 'rename' }),
    notRaised({ edit: 'other value' }),
    unfounded({ edit: 'exempt group' }),
    unfounded({ edit: 'removal', skip: ['a1'] }),
    unfounded({ from: 'pattern', events: ['resource group created'] }),
  ])('%s (%#)', async (kind, row) => {
    expect(await kindsFound({ ...row, fault: undefined })).toEqual([]);
    expect(await kindsFound(row)).toContain(kind);
  });
});

test('a gap hazard excuses breaches only at or beneath its scope', async () => {
  const declaredAt = (scope) => (plan) =>
    withHazards({ kind: 'gap', details: { scope: scopeId(scope), rules: ['d1'] } })(skippedBridge(plan));
  const kindsWith = (scope) => kindsFound({ edit: 'replacement', fault: declaredAt(scope) });
  expect(await kindsWith('corp')).not.toContain('gap: rule not enforced');
  expect(await kindsWith('sub-eu')).toContain('gap: rule not enforced');
});

test('random cases find a missing edge, and shrink it to a few objects that replay', async () => {
  planted.fault = missingEdge;
  const isGap = ({ breaches }) => breaches[0].kind.startsWith('gap: ');
  const failure = (await simulate({ cases: 30, stopsAt: isGap })).failures.find(isGap);
  const small = await shrink(failure);
  const sizeOf = ({ reached }) => Object.values(reached.runs[0].project).flat().length;
  expect(sizeOf(small)).toBeLessThan(sizeOf(failure));
  expect(small.simulated.transitions.length).toBeLessThanOrEqual(2);

  const [, seed, without] = /Replay: npm run simulate -- --seed (\d+) --without (\S+)/.exec(describeCase(small));
  const replayed = await runCase(generateCase(Number(seed), without.split(',')));
  expect(replayed.trace).toEqual(small.trace);
  expect(replayed.breaches).toEqual(small.breaches);
});
