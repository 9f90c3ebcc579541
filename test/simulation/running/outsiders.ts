// What other people do to the tenant between runs. Each gives a sentence, or nothing if the tenant has no place for it.

import { suspend } from '../../../src/index.js';
import { membersOf, policyFinder } from '../checker/coverage.js';
import {
  attachmentsOf,
  byId,
  isOurs,
  kindOf,
  lower,
  nameOf,
  policyObjectsOf,
  principalOf,
  scopeOf,
} from '../checker/objects.js';
import { needsOf } from '../checker/roles.js';
import { definitionBody, policyId, resourceSelectors } from '../generator/bodies.js';
import { BUILT_INS } from '../generator/project.js';
import { drawManySelectors, drawSelectors } from '../generator/selectors.js';
import {
  atOrBeneath,
  covers,
  MATCHED_GROUP,
  OWNER,
  objectId,
  parentOf,
  ROOT,
  roleId,
  scopeId,
  WORKSPACES,
} from '../generator/tenant.js';
import { ENDPOINT } from './stage.js';

const HOUR = 3_600_000;
const [BUILT_IN_GUARD, BUILT_IN_DEPLOY] = BUILT_INS.definitions.map(policyId);
const OTHERS_MARKS = [
  { edict: { v: 1, ...OWNER, owner: 'security', hash: '0' } },
  { edict: { v: 1, ...OWNER, environment: 'staging', hash: '0' } },
  { edict: { v: 1, ...OWNER, root: scopeId('corp'), hash: '0' } },
  { pacOwnerId: 'f2ce1aea-944e-4517-94fb-edada00633ae' },
  { assignedBy: 'Security Center' },
];

const guid = (random) => 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => random.between(0, 15).toString(16));

/** The tenant as an outsider finds it. */
class Scene {
  constructor(stage, random, { name, wanted, directory }) {
    const state = stage.emulator.snapshot();
    Object.assign(this, {
      stage,
      random,
      name,
      wanted,
      directory,
      state,
      findPolicy: policyFinder(state, stage.tenant),
    });
    this.places = atOrBeneath(ROOT).filter((scope) => !stage.vanished.some((gone) => covers(gone, scope)));
  }

  placeOf(id) {
    return this.places.find((place) => lower(scopeId(place)) === scopeOf(id));
  }

  ours(bodies) {
    return bodies.filter((body) => isOurs(body, OWNER) && this.placeOf(body.id));
  }

  /** The sentence, if the request is accepted. */
  async put(id, body, sentence) {
    return (await this.stage.send('PUT', id, body)) && sentence;
  }
}

async function attach(scene, collection, assignment, more) {
  const { random, name, places } = scene;
  if (!assignment) return undefined;
  const scope = random.pick(places.filter((place) => covers(scene.placeOf(assignment.id), place)));
  const referenceIds = membersOf(assignment, scene.findPolicy).flatMap(({ referenceId }) => referenceId ?? []);
  const members = referenceIds.length > 0 && random.chance(0.5) ? random.some(referenceIds, 1, 2) : undefined;
  const properties = {
    displayName: `Request ${name}`,
    metadata: random.chance(0.2) ? random.pick(OTHERS_MARKS.slice(0, 4)) : { ticket: name },
    policyAssignmentId: assignment.id,
    policyDefinitionReferenceIds: members,
    ...more,
  };
  const id = objectId(scope, collection, name);
  return scene.put(id, { properties }, `${id} on ${assignment.id} ${members ?? ''} ${JSON.stringify(more)}`);
}

function exempt(scene, assignment = scene.random.pick(scene.ours(scene.state.assignments)), more = {}) {
  return attach(scene, 'policyExemptions', assignment, { exemptionCategory: 'Waiver', ...more });
}

/** Through the product, with the files that were last deployed. */
async function suspendFor(scene, milliseconds) {
  const { random, stage, places } = scene;
  const assignment = random.pick(scene.ours(scene.state.assignments));
  if (!assignment) return undefined;
  const scope = scopeId(random.pick(places.filter((place) => covers(scene.placeOf(assignment.id), place))));
  const referenceIds = membersOf(assignment, scene.findPolicy).flatMap(({ referenceId }) => referenceId ?? []);
  const members = referenceIds.length > 0 && random.chance(0.4) ? random.some(referenceIds, 1, 2) : undefined;
  stage.rest();
  const connection = { endpoint: ENDPOINT, transport: stage.emulator.fetch, clock: stage.clock, cacheDirectory: false };
  const request = { assignment: assignment.id, scope, members, for: milliseconds, reason: scene.name };
  const { ok, diagnostics } = await suspend({
    ...connection,
    ...request,
    directory: scene.directory,
    random: random.next,
  });
  if (!ok) throw new Error(`${assignment.id} was not suspended at ${scope}: ${JSON.stringify(diagnostics)}`);
  stage.rest();
  return `${assignment.id} at ${scope} ${members ?? ''}`;
}

function enroll(scene) {
  const { random, state } = scene;
  const enrolling = scene.ours(state.assignments).filter(({ properties }) => properties.enforcementMode === 'Enroll');
  const more = random.chance(0.2) ? { resourceSelectors: resourceSelectors(drawSelectors(random)) } : {};
  return attach(scene, 'policyEnrollments', random.pick(enrolling), more);
}

async function grant(scene, assignment, scope, roleDefinitionId) {
  const id = `${scope}/providers/Microsoft.Authorization/roleAssignments/${guid(scene.random)}`;
  const properties = { principalId: principalOf(assignment), principalType: 'ServicePrincipal', roleDefinitionId };
  return scene.put(id, { properties }, `${nameOf(roleDefinitionId)} at ${scope} for ${assignment.id}`);
}

function assign(scene, scope, properties, more) {
  const id = objectId(scope, 'policyAssignments', scene.name);
  const metadata = scene.random.pick(OTHERS_MARKS);
  return scene.stage.send('PUT', id, { ...more, properties: { metadata, ...properties } });
}

function rewrite(scene, { id, identity, location, properties }, changes, sentence) {
  return scene.put(id, { identity, location, properties: { ...properties, ...changes } }, sentence);
}

function vanish(candidates, act) {
  return (scene) => {
    const scope = scene.random.pick(candidates.filter((name) => scene.places.includes(name)));
    if (!scope) return undefined;
    // Resource Graph is left with its ghosts.
    scene.stage.rest();
    act(scene.stage.emulator, scopeId(scope));
    scene.stage.vanished.push(scope);
    return scope;
  };
}

const SUBSCRIPTIONS = ['sub-eu', 'sub-corp', 'sub-web'];

const OUTSIDERS = {
  'foreign exemption': exempt,
  'second foreign exemption': (scene) => exempt(scene, undefined, { expiresOn: '2031-01-01T00:00:00Z' }),
  'foreign exemption with selectors': (scene) => {
    const entries = (scene.random.chance(0.15) ? drawManySelectors : drawSelectors)(scene.random);
    return exempt(scene, undefined, { resourceSelectors: resourceSelectors(entries) });
  },
  'expired foreign exemption': async (scene) => {
    const expiresOn = new Date(scene.stage.clock.now() + HOUR).toISOString();
    const sentence = await exempt(scene, undefined, { expiresOn });
    scene.stage.clock.advance(2 * HOUR);
    return sentence;
  },
  suspension: (scene) => suspendFor(scene, 365 * 24 * HOUR),
  'expired suspension': async (scene) => {
    const sentence = await suspendFor(scene, HOUR);
    scene.stage.clock.advance(2 * HOUR);
    return sentence;
  },
  'foreign enrollment': enroll,
  'foreign grant': (scene) => {
    const assignment = scene.random.pick(scene.ours(scene.state.assignments).filter(principalOf));
    return (
      assignment && grant(scene, assignment, scopeId(scene.random.pick(scene.places)), roleId('Network Contributor'))
    );
  },
  'foreign grant of a needed role': async (scene) => {
    const ours = scene.random.pick(scene.ours(scene.state.grants));
    const { principalId, roleDefinitionId, scope } = ours?.properties ?? {};
    const assignment = ours && scene.state.assignments.find((one) => principalOf(one) === principalId);
    return (
      assignment && (await scene.stage.send('DELETE', ours.id)) && grant(scene, assignment, scope, roleDefinitionId)
    );
  },
  "another owner's objects": async (scene) => {
    const { random, name } = scene;
    const { id, properties } = definitionBody({
      name,
      home: ROOT,
      marker: name,
      roles: [],
      parameters: {},
      effect: 'Deny',
    });
    await scene.put(id, { properties: { ...properties, metadata: random.pick(OTHERS_MARKS) } });
    const policyDefinitionId = random.pick([id, BUILT_IN_GUARD]);
    const assignment = await assign(scene, random.pick(scene.places), { policyDefinitionId });
    return `${assignment.id} of ${policyDefinitionId}; ${await exempt(scene, assignment)}`;
  },
  'foreign assignment on a shared identity': async (scene) => {
    const isShared = (one) => one.identity?.type === 'UserAssigned' && needsOf(one, scene.findPolicy).length > 0;
    const model = scene.random.pick(scene.ours(scene.state.assignments).filter(isShared));
    if (!model) return undefined;
    const properties = { policyDefinitionId: BUILT_IN_DEPLOY, parameters: { workspace: { value: WORKSPACES[0] } } };
    const { identity, location } = model;
    return `${(await assign(scene, scene.placeOf(model.id), properties, { identity, location })).id} beside ${model.id}`;
  },
  'foreign assignment of our policy': async (scene) => {
    const isPlain = (one) => !principalOf(one) && scopeOf(one.properties.policyDefinitionId) !== '';
    const model = scene.random.pick(scene.ours(scene.state.assignments).filter(isPlain));
    const { policyDefinitionId, parameters } = model?.properties ?? {};
    const assignment = model && (await assign(scene, scene.placeOf(model.id), { policyDefinitionId, parameters }));
    return assignment && `${assignment.id} of ${policyDefinitionId}`;
  },
  'portal edit': async (scene) => {
    const body = scene.random.pick(scene.ours(policyObjectsOf(scene.state)));
    if (!body) return undefined;
    const switchesOff = kindOf(body.id) === 'assignments' && scene.random.chance(0.6);
    const changes = { description: 'Edited in the portal', ...(switchesOff && { enforcementMode: 'DoNotEnforce' }) };
    const sentence = await rewrite(scene, body, changes, `${body.id}: ${Object.keys(changes)}`);
    if (sentence) scene.stage.edited.add(lower(body.id));
    return sentence;
  },
  'portal deletion': async (scene) => {
    const { assignments, grants } = scene.state;
    const body = scene.random.pick(scene.ours([...assignments, ...attachmentsOf(scene.state), ...grants]));
    return body && (await scene.stage.send('DELETE', body.id)) && body.id;
  },
  // Only of an object that the files keep, as otherwise it simply becomes someone else's.
  'stamp removed': async (scene) => {
    const isKept = ({ id }) => scene.wanted.every((state) => byId(policyObjectsOf(state)).has(lower(id)));
    const candidates = scene.ours(policyObjectsOf(scene.state)).filter((body) => isKept(body));
    const body = scene.random.pick(candidates.filter(({ id }) => !mayExpire(id, scene.wanted)));
    const sentence = body && (await rewrite(scene, body, { metadata: {} }, body.id));
    if (sentence) scene.stage.unstamped.add(lower(body.id));
    return sentence;
  },
  'a month passes': ({ stage }) => {
    stage.clock.advance(30 * 24 * HOUR);
    return new Date(stage.clock.now()).toISOString().slice(0, 10);
  },
  'resource group created': async (scene) => {
    if (!scene.places.includes(parentOf(MATCHED_GROUP))) return undefined;
    const id = `${scopeId(MATCHED_GROUP)}-${scene.name}`;
    const sentence = await scene.put(id, { location: 'westeurope' }, id);
    if (sentence) scene.stage.newGroups.push(id);
    return sentence;
  },
  'resource group deleted': vanish(['rg-app', 'rg-data', 'rg-legacy', 'rg-shop'], (emulator, id) =>
    emulator.deleteResourceGroup(id),
  ),
  'subscription removed': vanish(SUBSCRIPTIONS, (emulator, id) => emulator.removeSubscription(id)),
  'subscription disabled': vanish(SUBSCRIPTIONS, (emulator, id) => emulator.setSubscriptionState(id, 'Disabled')),
  'subscription moved away': vanish(SUBSCRIPTIONS, (emulator, id) => emulator.moveSubscription(id, 'elsewhere')),
};

function mayExpire(id, states) {
  return states.some(({ exemptions }) => byId(exemptions).get(lower(id))?.properties.expiresOn);
}

/** `name` is for whatever the event creates, and `wanted` holds the state that each coming run aims at. */
export function actFromOutside(kind, stage, random, setting) {
  return OUTSIDERS[kind](new Scene(stage, random, setting));
}
