import { refuse } from '../errors.js';
import type { Pinned, View } from '../state/view.js';
import { isPin } from '../versions.js';

/** The body that a reference selects. The message is from Azure/enterprise-azure-policy-as-code#1384; codes assumed. */
export function pinnedOrRefuse(view: View, id: string, pin: string | undefined): Pinned {
  if (pin && !isPin(pin)) {
    refuse('InvalidPolicyDefinitionVersion', `The definition version '${pin}' is invalid. Use 'N.*.*' or 'N.M.*'.`);
  }
  const message = `Could not find a version of policy definition: '${id}' that matches '${pin}'.`;
  return view.pinned(id, pin) ?? refuse('PolicyDefinitionVersionNotFound', message);
}
