// The tenant that every case starts from. Cases name its scopes by short names.

const PARENTS = {
  org: undefined,
  corp: 'org',
  'corp-eu': 'corp',
  online: 'org',
  elsewhere: undefined,
  'sub-eu': 'corp-eu',
  'sub-corp': 'corp',
  'sub-web': 'online',
  'sub-platform': 'org',
  'sub-elsewhere': 'elsewhere',
  'rg-app': 'sub-eu',
  'rg-data': 'sub-eu',
  'rg-legacy': 'sub-corp',
  'rg-shop': 'sub-web',
};
const NAMES = Object.keys(PARENTS);

export const ROOT = 'org';
/** This resource group is always excluded by a pattern, which groups that are created later beside it match too. */
export const MATCHED_GROUP = 'rg-data';
export const GROUP_PATTERN = '/subscriptions/*/resourceGroups/rg-d*';
export const isSubscription = (name) => name.startsWith('sub-');
export const isResourceGroup = (name) => name.startsWith('rg-');
export const isGroup = (name) => !isSubscription(name) && !isResourceGroup(name);
export const parentOf = (name) => PARENTS[name];
export const covers = (upper, name) => name !== undefined && (upper === name || covers(upper, PARENTS[name]));
export const atOrBeneath = (upper) => NAMES.filter((name) => covers(upper, name));
export const beneath = (upper) => atOrBeneath(upper).filter((name) => name !== upper);
export const childrenOf = (upper) => NAMES.filter((name) => PARENTS[name] === upper);

const guidOf = (name) => `5b000000-0000-4000-8000-${String(NAMES.indexOf(name)).padStart(12, '0')}`;

export function scopeId(name) {
  if (isGroup(name)) return `/providers/Microsoft.Management/managementGroups/${name}`;
  return isSubscription(name) ? `/subscriptions/${guidOf(name)}` : `${scopeId(PARENTS[name])}/resourceGroups/${name}`;
}

export function objectId(scope, collection, name) {
  return `${scope === undefined ? '' : scopeId(scope)}/providers/Microsoft.Authorization/${collection}/${name}`;
}

export const OWNER = { owner: 'platform', environment: 'live', root: scopeId(ROOT) };

export const ROLES = {
  Contributor: 'b24988ac-6180-42a0-ab88-20f7382dd24c',
  Reader: 'acdd72a7-3385-48ef-bd42-f606fba81ae7',
  'Tag Contributor': '4a9ae827-6dc8-4573-8ac7-8239d42aa03f',
  'Monitoring Contributor': '749f88d5-cbae-40b8-bcfc-e573ddc772fa',
  'Network Contributor': '4d97b98b-1d4f-4787-a291-c67834d212e7',
};
export const roleId = (name) => objectId(undefined, 'roleDefinitions', ROLES[name]);

const shared = (subscription, path) => `${scopeId(subscription)}/resourceGroups/shared/providers/${path}`;
export const WORKSPACES = [
  shared('sub-platform', 'Microsoft.OperationalInsights/workspaces/central'),
  shared('sub-elsewhere', 'Microsoft.OperationalInsights/workspaces/remote'),
];
export const USER_IDENTITIES = {
  alpha: shared('sub-platform', 'Microsoft.ManagedIdentity/userAssignedIdentities/alpha'),
  beta: shared('sub-platform', 'Microsoft.ManagedIdentity/userAssignedIdentities/beta'),
};

export function tenantWith(builtIns) {
  const resources = [
    ...NAMES.filter(isResourceGroup).map(scopeId),
    ...WORKSPACES,
    ...Object.values(USER_IDENTITIES),
  ].map((id) => ({ id, location: 'westeurope' }));
  return {
    managementGroups: NAMES.filter(isGroup).map((id) => ({ id, parent: PARENTS[id] ?? null })),
    subscriptions: NAMES.filter(isSubscription).map((name) => ({
      id: guidOf(name),
      displayName: name,
      parent: PARENTS[name],
    })),
    resources: [...resources, ...builtIns],
  };
}

const ABBREVIATIONS = [
  ...[...WORKSPACES, ...Object.values(USER_IDENTITIES)].map((id) => [id, id.split('/').at(-1)]),
  ...NAMES.map((name) => [scopeId(name), name]).sort(([a], [b]) => b.length - a.length),
  ['/providers/Microsoft.Authorization/policy', '/'],
  ['/providers/Microsoft.Authorization/', '/'],
  ...Object.entries(ROLES).map(([name, guid]) => [guid, name]),
].map(([long, short]) => [new RegExp(long, 'gi'), short]);

/** Shortens the IDs in a text that a person will read. */
export function abbreviated(text) {
  return ABBREVIATIONS.reduce((result, [long, short]) => result.replace(long, short), text);
}
