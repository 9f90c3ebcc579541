// A made-up estate of any size. For every 200 subscriptions it has 5 groups, 500 assignments and 2,000 exemptions.
import { stringify as csvOf } from 'csv-stringify/sync';
import { stringify as yamlOf } from 'yaml';
import { roleDefinitionId, subscriptionScope } from '../src/model/ids.js';

/** One YAML file for each object; one YAML or JSON file for each kind; or YAML with the exemptions in a CSV file. */
export type Layout = 'files' | 'yaml' | 'json' | 'csv';
export type Entry = { readonly name: string } & Record<string, unknown>;
export type Entries = Readonly<Record<'definitions' | 'sets' | 'assignments' | 'exemptions', readonly Entry[]>>;

const [SETS, MEMBERS, WIDE_MEMBERS] = [10, 20, 100];
const TAG_CONTRIBUTOR = '4a9ae827-6dc8-4573-8ac7-8239d42aa03f';

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

export function subscriptionsUnder(groups: readonly string[], count: number) {
  return times(count, (index) => ({
    id: `5ab5c41b-0000-4000-8000-${String(index).padStart(12, '0')}`,
    displayName: `Subscription ${index}`,
    parent: groups[index % groups.length],
  }));
}

/** The first set's members modify, so that its assignments need identities and roles. */
export function definition(index: number): Entry {
  const field = `tags['tag-${index}']`;
  const details = {
    roleDefinitionIds: [roleDefinitionId(TAG_CONTRIBUTOR)],
    operations: [{ operation: 'addOrReplace', field, value: 'set' }],
  };
  const effects = index < MEMBERS ? ['Modify', 'Disabled'] : ['Deny', 'Audit', 'Disabled'];
  const parameters = { effect: { type: 'String', allowedValues: effects, defaultValue: effects[0] } };
  const then = { effect: "[parameters('effect')]", ...(index < MEMBERS && { details }) };
  const policyRule = { if: { field, exists: false }, then };
  return {
    name: `policy-${index}`,
    properties: { displayName: `Tag ${index}`, mode: 'Indexed', parameters, policyRule },
  };
}

export function largeEstate(subscriptionCount: number): { tenant: object; entries: Entries } {
  const groups = times(subscriptionCount / 40, (index) => `group-${index}`);
  const subscriptions = subscriptionsUnder(groups, subscriptionCount);
  const resourceGroup = (id: string, index: number) => `${subscriptionScope(id)}/resourceGroups/app-${index}`;
  const member = (set: number, index: number) => `policy-${set * MEMBERS + index}`;
  const assignments = [
    ...times(SETS, (set) => ({ name: `everywhere-${set}`, set: `set-${set}` })),
    ...groups
      .flatMap((group, at) =>
        times(20, (index) => ({
          name: `${group}-${index}`,
          policy: `policy-${(at * 7 + index) % 200}`,
          scopes: [group],
        })),
      )
      .slice(0, -SETS),
    ...subscriptions.flatMap(({ id }, at) => [
      { name: `set-of-${at}`, set: `set-${at % SETS}`, scopes: [id] },
      { name: `policy-of-${at}`, policy: `policy-${at % 200}`, scopes: [id] },
    ]),
  ];
  const exemptions = subscriptions.flatMap(({ id, parent }, at) =>
    [
      ...times(4, (index) => ({
        assignment: `everywhere-${(at + index) % SETS}`,
        members: [member((at + index) % SETS, index)],
      })),
      ...times(3, (index) => ({ assignment: `${parent}-${index}` })),
      { assignment: `set-of-${at}`, members: [member(at % SETS, 0), member(at % SETS, 1)] },
      { assignment: `set-of-${at}` },
      { assignment: `policy-of-${at}` },
    ].map((target, index) => ({
      name: `waiver-${at}-${index}`,
      scope: resourceGroup(id, index % 5),
      ...target,
      description: `Agreed in ticket ${at}-${index}`,
      expiresOn: '2099-12-31',
    })),
  );
  return {
    tenant: {
      managementGroups: [{ id: 'contoso' }, ...groups.map((id) => ({ id, parent: 'contoso' }))],
      subscriptions,
      resources: subscriptions.flatMap(({ id }) =>
        times(5, (index) => ({ id: resourceGroup(id, index), location: 'westeurope' })),
      ),
    },
    entries: {
      definitions: times(SETS * MEMBERS, definition),
      sets: times(SETS, (set) => ({ name: `set-${set}`, members: times(MEMBERS, (index) => member(set, index)) })),
      assignments,
      exemptions,
    },
  };
}

/** The same with overlapping sets of 100, to which each subscription gives a value of its own. */
export function widened(entries: Entries): Entries {
  const definitions = entries.definitions.map(({ name, properties }) => {
    const { parameters, policyRule } = properties as { parameters: object; policyRule: { if: { field: string } } };
    const condition = { field: policyRule.if.field, notEquals: "[parameters('team')]" };
    const team = { type: 'String', defaultValue: 'platform' };
    const changed = { parameters: { ...parameters, team }, policyRule: { ...policyRule, if: condition } };
    return { name, properties: { ...(properties as object), ...changed } };
  });
  const sets = entries.sets.map(({ name }, set) => ({
    name,
    shared: ['team'],
    members: times(WIDE_MEMBERS, (index) => `policy-${(set * MEMBERS + index) % definitions.length}`),
  }));
  const assignments = entries.assignments.map((one) =>
    one.name.startsWith('set-of-') ? { ...one, parameters: { team: one.name } } : one,
  );
  return { ...entries, definitions, sets, assignments };
}

export function filesOf(entries: Entries, layout: Layout): Record<string, unknown> {
  const filesOfKind = ([folder, list]: [string, readonly Entry[]]): [string, unknown][] => {
    if (layout === 'files') return list.map((entry) => [`${folder}/${entry.name}.yaml`, yamlOf(entry)]);
    if (layout === 'json') return [[`${folder}/all.json`, list]];
    if (layout === 'yaml' || folder !== 'exemptions') return [[`${folder}/all.yaml`, yamlOf(list)]];
    const columns = ['name', 'scope', 'assignment', 'members', 'description', 'expiresOn'];
    return [[`${folder}/all.csv`, csvOf([...list], { header: true, columns, cast: { object: String } })]];
  };
  return {
    'edict.yaml': { owner: 'bench', environments: { prod: { root: 'contoso', location: 'westeurope' } } },
    ...Object.fromEntries(Object.entries(entries).flatMap(filesOfKind)),
  };
}
