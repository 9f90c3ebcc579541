import { join } from 'node:path';
// Resolves a project's files against an in-process emulator that starts with the given objects.
import { expect } from 'vitest';
import { connect, openTenant } from '../../src/azure/index.js';
import { untilAnswered } from '../../src/deploy/session.js';
import { createEmulator, readTenantFile } from '../../src/emulator/index.js';
import { managementGroupScope, nameOf, objectId } from '../../src/model/ids.js';
import { grantId } from '../../src/model/kinds/grant.js';
import { NO_BUILT_INS } from '../../src/model/policy-lookup.js';
import { ScopeTree } from '../../src/model/scope-tree.js';
import { computeAtOnce } from '../../src/model/work.js';
import { readProject } from '../../src/project/index.js';
import { resolve } from '../../src/resolve/index.js';
import { scratchFolder } from '../support/scratch.js';
import { VirtualClock } from '../support/virtual-clock.js';

export const group = managementGroupScope;
export const guid = (number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
export const subscription = (number) => `/subscriptions/${guid(number)}`;
export const ROOT = group('contoso');
export const [PAYMENTS, SHOP, SHARED, OUTSIDE] = [1, 2, 3, 4].map(subscription);
export const READER = 'acdd72a7-3385-48ef-bd42-f606fba81ae7';
export const CONTRIBUTOR = 'b24988ac-6180-42a0-ab88-20f7382dd24c';
export const MONITOR = '749f88d5-cbae-40b8-bcfc-e573ddc772fa';

export const TENANT = {
  tenantId: guid(99),
  managementGroups: Object.entries({
    top: null,
    contoso: 'top',
    zones: 'contoso',
    corp: 'zones',
    online: 'zones',
    platform: 'contoso',
    'dev-contoso': 'top',
    'dev-zones': 'dev-contoso',
  }).map(([id, parent]) => ({ id, parent })),
  subscriptions: [
    { id: guid(1), displayName: 'Payments', parent: 'corp' },
    { id: guid(2), displayName: 'Shop', parent: 'online' },
    { id: guid(3), displayName: 'Shared', parent: 'platform' },
    { id: guid(4), displayName: 'Outside', parent: 'top' },
  ],
};

/** A definition's properties. Its rule uses every parameter, and differs with `type`. */
export function policy({ type = 'Things/things', parameters = {}, roles = undefined, ...rest } = {}) {
  const uses = Object.keys(parameters).map((name) => ({ value: `[parameters('${name}')]`, exists: true }));
  const roleDefinitionIds = roles?.map((role) => `/providers/Microsoft.Authorization/roleDefinitions/${role}`);
  const operations = [{ operation: 'add', field: 'tags.seen', value: 'yes' }];
  const effect = parameters.effect ? "[parameters('effect')]" : roles ? 'modify' : 'audit';
  const then = { effect, details: roles && { roleDefinitionIds, operations } };
  return {
    mode: 'All',
    parameters,
    policyRule: { if: { allOf: [{ field: 'type', equals: type }, ...uses] }, then },
    ...rest,
  };
}

export const effect = (...allowedValues) => ({ type: 'String', defaultValue: allowedValues[0], allowedValues });
export const definitions = (byName) => Object.entries(byName).map(([name, properties]) => ({ name, properties }));
export const builtInId = (name, kind = 'definition') => objectId(kind, '', name);
export const builtIn = (name, properties, kind = 'definition') => ({
  id: builtInId(name, kind),
  properties: { policyType: 'BuiltIn', ...properties },
});
export const others = (kind, scope, name, properties, rest = {}) => ({
  id: objectId(kind, scope, name),
  properties,
  ...rest,
});

export function ours(kind, scope, name, properties, { twinOf = undefined, ...rest } = {}) {
  const edict = { v: 1, owner: 'tests', environment: 'prod', root: ROOT, hash: 'unknown', twinOf };
  return others(kind, scope, name, { ...properties, metadata: { edict } }, rest);
}

export function ourGrant(scope, role, principalId, assignmentId) {
  const roleDefinitionId = `/providers/Microsoft.Authorization/roleDefinitions/${role}`;
  const description = `edict:v1 tests/prod ${ROOT} ${assignmentId}`;
  return { id: grantId(scope, principalId, role), properties: { roleDefinitionId, principalId, description } };
}

/** Answers requests whose path fits with an error. */
export const refusing =
  (path, status = 403, code = 'AuthorizationFailed') =>
  (request) =>
    path.test(request.id) ? { status, code } : undefined;

export async function resolved({ environment, settings, live = [], tenant, offline, intercept, builtIns, ...folders }) {
  const prod = { root: 'contoso', location: 'westeurope', ...environment };
  const directory = scratchFolder({
    'edict.yaml': { owner: 'tests', environments: { prod }, ...settings },
    'tenant.json': { ...TENANT, ...tenant, resources: live },
    ...Object.fromEntries(
      Object.entries(folders).map(([name, entries]) => [name.includes('/') ? name : `${name}/all.json`, entries]),
    ),
  });
  const { project, diagnostics } = await readProject({ directory, environment: 'prod' });
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  const clock = new VirtualClock();
  if (offline) return summarise(computeAtOnce(resolve(project, offlineLive(project), clock.now())), []);
  const emulator = await createEmulator({
    tenant: await readTenantFile(join(directory, 'tenant.json')),
    clock,
    intercept,
    builtIns,
  });
  const transport = (request) => emulator.fetch(request);
  const azure = await connect({
    cloud: project.environment.cloud,
    endpoint: 'http://127.0.0.1',
    transport,
    clock,
    random: () => 0.5,
  });
  const reader = await openTenant(azure, { ownership: project.ownership });
  const rounds = [];
  const result = await untilAnswered(reader, (live) => {
    const resolution = computeAtOnce(resolve(project, live, clock.now()));
    if (resolution.reads.length > 0) rounds.push(resolution.reads);
    return resolution;
  });
  await emulator.close();
  return summarise(result, rounds);
}

function offlineLive({ environment }) {
  const [objects, grants, resources, roles, outcomes] = Array.from({ length: 5 }, () => new Map());
  const tree = new ScopeTree([{ id: environment.root }]);
  return { offline: true, tree, objects, grants, resources, roles, outcomes, builtIns: NO_BUILT_INS };
}

function summarise({ desired, diagnostics }, rounds) {
  const all = (kind) => desired.objects.map(({ object }) => object).filter((object) => object.kind === kind);
  return {
    desired,
    diagnostics,
    rounds,
    all,
    findings: diagnostics.map(({ severity, code }) => `${severity} ${code}`),
    ids: (kind) => all(kind).map(({ id }) => id),
    body: (kind, name = undefined) => all(kind).find(({ id }) => name === undefined || nameOf(id) === name)?.properties,
    grants: desired.grants.map(({ scope, role }) => [scope, role]),
  };
}
