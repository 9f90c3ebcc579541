// Evaluates the assignments of the Azure Landing Zones library over a made-up estate, as a compliance scan would.
// It measures the built code, since tsx slows closures down. Usage: npm run bench:evaluate [-- RESOURCES]

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveOffline } from '../dist/actions/project.js';
import { catalogFor, targetOf } from '../dist/actions/session.js';
import { Evaluator } from '../dist/effective/evaluator.js';
import { createInventory } from '../dist/language/policy/index.js';
import { idKey, managementGroupScope } from '../dist/model/ids.js';
import { createPolicyLookup } from '../dist/model/policy-lookup.js';
import { ScopeTree } from '../dist/model/scope-tree.js';
import { readProject } from '../dist/project/index.js';
import { randomResource, seeded, testedFields } from '../test/language/random-resources.js';
import { alzProject } from '../test/support/alz.js';
import { BUILT_INS, hasCorpus } from '../test/support/corpus.js';

const [MAX_SECONDS, MAX_MEBIBYTES] = [30, 1024];
const SUBSCRIPTIONS = 100;
const GROUPS_EACH = 20;
const HOMES = ['corp', 'corp', 'corp', 'online', 'online', 'connectivity', 'identity', 'management', 'sandbox'];
/** What estates mostly hold, which is also what the most rules concern. */
const COMMON_TYPES = `Compute/virtualMachines Compute/disks Network/networkInterfaces Network/networkSecurityGroups
  Network/virtualNetworks Network/privateEndpoints Storage/storageAccounts KeyVault/vaults Web/sites Sql/servers`
  .split(/\s+/)
  .map((type) => `Microsoft.${type}`);
const SETTINGS = 'Microsoft.Insights/diagnosticSettings';

async function landingZones(settings) {
  const directory = mkdtempSync(join(tmpdir(), 'edict-bench-'));
  writeFileSync(join(directory, 'edict.yaml'), JSON.stringify(settings));
  const { project } = await readProject({ directory });
  rmSync(directory, { recursive: true });
  const options = { builtIns: BUILT_INS, cacheDirectory: false };
  const { desired, live } = await resolveOffline(project, await catalogFor(targetOf(project), options), options);
  const objects = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const assignments = [...objects.values()].filter(({ kind }) => kind === 'assignment');
  return { assignments, findPolicy: createPolicyLookup((key) => objects.get(key), live.builtIns) };
}

function hierarchy(groups) {
  const subscriptions = Array.from({ length: SUBSCRIPTIONS }, (_, index) => ({
    id: `/subscriptions/00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    parent: managementGroupScope(HOMES[index % HOMES.length]),
  }));
  const nodes = groups.map(({ id, parent }) => ({
    id: managementGroupScope(id),
    parent: parent ? managementGroupScope(parent) : undefined,
  }));
  return { subscriptions, tree: new ScopeTree([...nodes, ...subscriptions]) };
}

/** Two in three are of a common type, and the rest of any type that a rule names. One in five gets a diagnostic setting. */
function estate(size, subscriptions, members) {
  const dice = seeded(1);
  const fields = testedFields(new Set(members.map(({ definition }) => definition.properties.policyRule)));
  const named = [...new Set(members.flatMap(({ rule }) => [...(rule.types ?? []), rule.relatedType ?? []].flat()))];
  const groups = subscriptions.flatMap(({ id }) =>
    Array.from({ length: GROUPS_EACH }, (_, index) => ({
      id: `${id}/resourceGroups/g${index}`,
      location: 'westeurope',
    })),
  );
  const resources = [...subscriptions.map(({ id }) => ({ id })), ...groups];
  const add = (container, type) =>
    resources.push(randomResource({ container, type, name: `r${resources.length}` }, fields, dice));
  while (resources.length < size) {
    add(dice.pick(groups).id, dice.pick(dice.random() < 2 / 3 ? COMMON_TYPES : named));
    if (dice.random() < 0.2) add(resources.at(-1).id, SETTINGS);
  }
  return resources.slice(0, size);
}

if (!hasCorpus) {
  console.error('This benchmark needs the corpus of real policy files in ../shared.');
  process.exit(1);
}
const { tenant, files } = alzProject();
const { subscriptions, tree } = hierarchy(tenant.managementGroups);
const options = { ...(await landingZones(files['edict.yaml'])), lineage: (id) => tree.lineage(id) };
const { members } = new Evaluator(options);
const resources = estate(Number(process.argv[2] ?? 100_000), subscriptions, members);

const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
const evaluator = new Evaluator(options);
const context = { now: Date.parse('2026-01-01'), inventory: createInventory(resources) };
const states = {};
for (const resource of resources) {
  for (const { state } of evaluator.evaluate(resource, context)) states[state] = (states[state] ?? 0) + 1;
}
const seconds = (performance.now() - started) / 1000;
const { user, system } = process.cpuUsage(cpuBefore);
// Of all threads, so it is what one core that is otherwise idle would need.
const cpuSeconds = (user + system) / 1e6;
const mebibytes = process.resourceUsage().maxRSS / 1024;

const types = new Set(resources.map(({ type }) => type?.toLowerCase())).size;
console.log(
  `${options.assignments.length} assignments, ${members.length} rules, ${resources.length} resources of ${types} types`,
);
console.log('Verdicts:', states);
console.log(
  `${seconds.toFixed(1)} s elapsed, ${cpuSeconds.toFixed(1)} s of CPU; ${mebibytes.toFixed(0)} MiB at the peak`,
);
if (cpuSeconds > MAX_SECONDS || mebibytes > MAX_MEBIBYTES) {
  console.error(`That is over the budget of ${MAX_SECONDS} s and ${MAX_MEBIBYTES} MiB.`);
  process.exitCode = 1;
}
