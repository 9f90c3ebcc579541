// The types of resource that are read from a template, and the misspellings of them that would be skipped.

import { COLLECTIONS, POLICY_KINDS } from '../../../model/ids.js';
import { sameText } from '../../../model/json.js';
import { nearest } from '../../../model/nearest.js';

const POLICY_TYPES = POLICY_KINDS.map((kind) => `Microsoft.Authorization/${COLLECTIONS[kind]}`);
const TYPES_READ = [...POLICY_TYPES, 'Microsoft.Resources/deployments'];
/** Real types that are spelt much like those. */
const NEIGHBOURS = ['denyAssignments', 'deploymentScripts', 'deploymentStacks', 'roleAssignments', 'roleDefinitions'];

export function isPolicyType(type: string): boolean {
  return POLICY_TYPES.some((each) => sameText(each, type));
}

/** The type that a skipped one is a slip for, if any. */
export function typeMeantBy(skipped: string): string | undefined {
  // Bicep writes the API version behind the type.
  const [, namespace = '', name = ''] = /^(?:([^/]*)[/.])?([^/.]*)\/?$/.exec(skipped.replace(/@.*|\s/g, '')) ?? [];
  const near = nearest(name, [...TYPES_READ.map((type) => type.split('/')[1] as string), ...NEIGHBOURS]);
  const meant = TYPES_READ.find((type) => type.endsWith(`/${near}`));
  if (meant === undefined) return undefined;
  // Other providers have deployments of their own, but none has policy.
  if (isPolicyType(meant) && sameText(name, near)) return meant;
  const [vendor = '', provider = ''] = meant.split(/[./]/);
  const [first = '', second = first] = namespace.split('.');
  return nearest(second, [provider]) && (second === first || nearest(first, [vendor])) ? meant : undefined;
}
