// Random resource selectors, in the form that project.ts describes.

export const VALUES = {
  regions: [
    ...['westeurope', 'northeurope', 'uksouth', 'ukwest', 'eastus'],
    ...['westus', 'centralus', 'japaneast', 'francecentral', 'swedencentral'],
  ],
  types: [
    ...['Storage/storageAccounts', 'KeyVault/vaults', 'Compute/virtualMachines', 'Compute/disks', 'Sql/servers'],
    ...['Web/sites', 'Network/virtualNetworks', 'Network/publicIPAddresses', 'Cache/redis', 'EventHub/namespaces'],
  ].map((type) => `Microsoft.${type}`),
};
export const DIMENSIONS = Object.keys(VALUES);

/** Most selectors draw on the same few values, so that they overlap. */
export const commonValues = (dimension) => VALUES[dimension].slice(0, 3);

export function drawSelector(random, dimension) {
  return { [random.chance(0.65) ? 'in' : 'notIn']: random.some(commonValues(dimension), 1, 2) };
}

export const opposite = (selector) => (selector.in ? { notIn: [...selector.in] } : { in: [...selector.notIn] });

export function drawSelectors(random) {
  const entry = () => Object.fromEntries(random.some(DIMENSIONS, 1, 2).map((one) => [one, drawSelector(random, one)]));
  return Array.from({ length: random.pick([1, 1, 2, 3]) }, entry);
}

/** Each entry has a region and a type of its own, so that 81 or more pairs can be told apart. */
export function drawManySelectors(random) {
  const types = random.shuffled(VALUES.types);
  const selector = (value) => ({ [random.chance(0.9) ? 'in' : 'notIn']: [value] });
  return random
    .some(VALUES.regions, 8, 10)
    .map((region, index) => ({ regions: selector(region), types: selector(types[index]) }));
}
