// Real requests and Azure's answers, and the tenant that each scenario must have begun with.
import { readdirSync, readFileSync } from 'node:fs';
import { addressOf, pathAbove } from '../../src/emulator/address.js';
import { idKey, nameOf, scopeLevel } from '../../src/model/ids.js';
import { textsIn } from '../../src/model/json.js';
import { corpusPath } from '../support/corpus.js';

const read = (...path) => JSON.parse(readFileSync(corpusPath('recordings', ...path), 'utf8'));

export function readRecordings() {
  const names = readdirSync(corpusPath('recordings')).filter((name) => name.endsWith('.json'));
  return names.map((name) => ({ name: name.slice(0, -'.json'.length), exchanges: read(name).exchanges }));
}

let referenced = null;

export const pathOf = ({ url }) => decodeURIComponent(url.split('?')[0]).replace(/\/+/g, '/');

const HELD =
  /\/(policy(Set)?Definitions|policyAssignments|policyExemptions|role(Assignments|Definitions))\/[^/]+(\/versions\/[^/]+)?$/i;

/** What an answer showed before the scenario had written it. */
function earlierObjects(exchanges) {
  const [written, earlier] = [new Set(), new Map()];
  for (const exchange of exchanges.filter(({ status }) => status < 300)) {
    const { method, response } = exchange;
    if (method === 'PUT') written.add(nameOf(idKey(pathOf(exchange))));
    for (const body of method === 'PUT' ? [] : (response?.value ?? [response])) {
      const isEarlier = HELD.test(body?.id ?? '') && !written.has(nameOf(idKey(body.id)));
      if (isEarlier && !earlier.has(idKey(body.id))) earlier.set(idKey(body.id), body);
    }
  }
  return [...earlier.values()];
}

/** The groups and subscriptions that answers describe, by the key of their name. */
function describedNodes(exchanges) {
  const nodes = new Map();
  const note = (body, above) => {
    if (!/^(managementGroup|subscription)$/.test(scopeLevel(body?.id ?? '') ?? '')) return;
    const { displayName, details, parent = details?.parent, children } = body.properties ?? body;
    nodes.set(idKey(body.id), { id: body.id, displayName, parent: parent?.id ?? above });
    for (const child of children ?? []) note(child, body.id);
  };
  for (const { response } of exchanges) for (const body of response?.value ?? [response]) note(body);
  return nodes;
}

/** Every scope that Azure took for granted, less those that the scenario itself creates. */
function scopesUsed(exchanges, earlier) {
  const answered = exchanges.filter(({ status }) => status !== 403);
  const created = new Set(answered.flatMap((each) => (each.method === 'PUT' ? idKey(pathOf(each)) : [])));
  const identities = answered.flatMap(({ body }) => Object.keys(body?.identity?.userAssignedIdentities ?? {}));
  const named = answered.flatMap(({ body }) => textsIn(body).filter((text) => /^\/subscriptions\/[^/]+\//.test(text)));
  const paths = [...answered.map(pathOf), ...earlier.map(({ id }) => id), ...named];
  const groups = answered.map(pathOf).filter((path) => scopeLevel(path) === 'managementGroup');
  const scopes = [...paths.flatMap((path) => pathAbove(addressOf(path).id)), ...groups, ...identities];
  const isScope = (id) => scopeLevel(id) && !/\/Microsoft\.(Authorization|PolicyInsights)\//i.test(id);
  return [...new Map(scopes.map((id) => [idKey(id), id])).values()].filter(
    (id) => isScope(id) && !created.has(idKey(id)),
  );
}

export function tenantBefore({ exchanges }) {
  referenced ??= read('built-ins', 'referenced.json');
  const earlier = earlierObjects(exchanges);
  const nodes = describedNodes(exchanges);
  const scopes = scopesUsed(exchanges, earlier);
  const isNode = (id) => /^(managementGroup|subscription)$/.test(scopeLevel(id));
  for (const id of [...scopes.filter(isNode), ...[...nodes.values()].flatMap(({ parent }) => parent ?? [])]) {
    if (!nodes.has(idKey(id))) nodes.set(idKey(id), { id });
  }
  const at = (level) => [...nodes.values()].filter(({ id }) => scopeLevel(id) === level);
  const groups = at('managementGroup');
  // What a subscription's list shows of a group's objects, it inherits.
  const inherited = groups.filter(({ id }) => earlier.some((body) => idKey(body.id).startsWith(`${idKey(id)}/`)));
  const chained = groups.map((group) => ({
    ...group,
    parent: group.parent ?? inherited[inherited.indexOf(group) - 1]?.id,
  }));
  const texts = JSON.stringify(exchanges).toLowerCase();
  const members = referenced.flatMap(({ name, properties }) =>
    texts.includes(name.toLowerCase()) ? (properties.policyDefinitions ?? []) : [],
  );
  const wanted = texts + JSON.stringify(members).toLowerCase();
  return {
    tenantId: exchanges.map(({ response }) => (response?.value?.[0] ?? response)?.properties?.tenantId).find(Boolean),
    managementGroups: chained,
    subscriptions: at('subscription').map((node) => ({ ...node, parent: node.parent ?? inherited.at(-1)?.id })),
    resources: [
      ...scopes.filter((id) => !isNode(id)).map((id) => ({ id, location: 'westus' })),
      ...referenced.filter(({ name }) => wanted.includes(name.toLowerCase())),
      ...earlier,
    ],
  };
}
