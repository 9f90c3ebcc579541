// The best guess at an alias's path when no table lists it.

import { type Path, parseSteps } from './paths.js';

const IMAGE_PARTS = ['publisher', 'offer', 'sku', 'version', 'id'];
const imagePaths = (prefix: string) =>
  IMAGE_PARTS.map((part): [string, string] => [`image${part}`, `${prefix}storageProfile.imageReference.${part}`]);

/** Much-used aliases whose names say nothing of their paths, by type and then by the last part of the name. */
const IRREGULAR: ReadonlyMap<string, ReadonlyMap<string, string>> = new Map([
  ['microsoft.compute/virtualmachines', new Map([...imagePaths(''), ['sku.name', 'hardwareProfile.vmSize']])],
  ['microsoft.compute/virtualmachinescalesets', new Map(imagePaths('virtualMachineProfile.'))],
  ['microsoft.hybridcompute/machines', new Map([['imageoffer', 'osName']])],
]);

/** Undefined where the alias belongs to another type. `type` is in lower case, and empty if the resource has none. */
export function inferPath(alias: string, type: string): Path | undefined {
  const slash = alias.lastIndexOf('/');
  const owner = alias.slice(0, slash).toLowerCase();
  const name = alias.slice(slash + 1);
  // Older aliases name only the namespace, as in Microsoft.Sql/auditingSettings.state.
  const isShared = !owner.includes('/') && type.startsWith(`${owner}/`);
  if (owner !== type && !isShared && type !== '') return undefined;
  const steps = parseSteps(IRREGULAR.get(type)?.get(name.toLowerCase()) ?? name);
  const first = String(steps[0]).toLowerCase();
  if (isShared && steps.length > 1 && type.endsWith(`/${first}`)) return { steps: steps.slice(1), inferred: true };
  // The resource's own type has a field of its own, so an alias of that name means the one in `properties`.
  return { steps: first === 'type' ? ['properties', ...steps] : steps, inferred: true };
}
