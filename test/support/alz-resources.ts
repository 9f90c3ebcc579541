// Made-up resources of the types that landing zones hold. Some of each type break the library's rules.

const REGIONS = ['westeurope', 'northeurope', 'uksouth'];
const PER_GROUP = 25;

/** Each is given a number that says which of its settings are slack. */
const PROPERTIES = {
  'Microsoft.Storage/storageAccounts': (n) => ({
    supportsHttpsTrafficOnly: n % 7 !== 0,
    minimumTlsVersion: n % 3 === 0 ? 'TLS1_0' : 'TLS1_2',
    publicNetworkAccess: n % 5 === 0 ? 'Enabled' : 'Disabled',
    allowBlobPublicAccess: n % 11 === 0,
  }),
  'Microsoft.KeyVault/vaults': (n) => ({
    enableSoftDelete: true,
    enablePurgeProtection: n % 4 !== 0,
    enableRbacAuthorization: n % 3 !== 0,
    publicNetworkAccess: n % 5 === 0 ? 'Enabled' : 'Disabled',
    networkAcls: { defaultAction: n % 5 === 0 ? 'Allow' : 'Deny' },
  }),
  'Microsoft.Compute/virtualMachines': (n) => ({
    storageProfile: {
      osDisk: { osType: n % 2 === 0 ? 'Linux' : 'Windows', managedDisk: {} },
      imageReference: { publisher: n % 2 === 0 ? 'Canonical' : 'MicrosoftWindowsServer' },
    },
  }),
  'Microsoft.Compute/disks': (n) => ({ diskState: n % 9 === 0 ? 'Unattached' : 'Attached' }),
  'Microsoft.Network/networkInterfaces': (n) => ({ enableIPForwarding: n % 13 === 0, ipConfigurations: [] }),
  'Microsoft.Network/virtualNetworks': (n, id) => ({
    subnets: ['front', 'back'].map((name, at) => ({
      id: `${id}/subnets/${name}`,
      name,
      properties: (n + at) % 3 === 0 ? {} : { networkSecurityGroup: { id: `${id}-nsg` } },
    })),
  }),
  'Microsoft.Network/networkSecurityGroups': (n) => ({
    securityRules: [
      {
        name: 'inbound',
        properties: {
          access: 'Allow',
          direction: 'Inbound',
          sourceAddressPrefix: '*',
          destinationPortRange: n % 6 === 0 ? '3389' : '443',
        },
      },
    ],
  }),
  'Microsoft.Network/publicIPAddresses': (n) => ({ publicIPAllocationMethod: n % 2 === 0 ? 'Static' : 'Dynamic' }),
  'Microsoft.Web/sites': (n) => ({ httpsOnly: n % 4 !== 0, publicNetworkAccess: 'Disabled' }),
  'Microsoft.Sql/servers': (n) => ({ minimalTlsVersion: n % 3 === 0 ? '1.0' : '1.2', publicNetworkAccess: 'Disabled' }),
};

/** `count` resources, spread evenly over the subscriptions. */
export function resourcesIn(subscriptions, count) {
  const types = Object.entries(PROPERTIES);
  return Array.from({ length: count }, (_, index) => {
    const [at, place] = [index % subscriptions.length, Math.floor(index / subscriptions.length)];
    const [type, propertiesOf] = types[place % types.length];
    const group = `/subscriptions/${subscriptions[at].id}/resourceGroups/app-${Math.floor(place / PER_GROUP)}`;
    const id = `${group}/providers/${type}/${type.split('/')[1].slice(0, 7).toLowerCase()}${index}`;
    const slack = at + Math.floor(place / types.length);
    return { id, location: REGIONS[at % REGIONS.length], properties: propertiesOf(slack, id) };
  });
}
