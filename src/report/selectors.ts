import { sameText } from '../model/json.js';
import type { ResourceSelector, Selector } from '../model/kinds/kind.js';
import { listed } from './wording.js';

/** "in westeurope and northeurope", "outside westus". */
export function regionsText({ in: within, notIn = [] }: Pick<Selector, 'in' | 'notIn'>): string {
  return within ? `in ${listed(within)}` : `outside ${listed(notIn)}`;
}

/** "resources in westeurope, or resources whose resourceType is not a or b". */
export function selectorsText(resourceSelectors: readonly ResourceSelector[]): string {
  const condition = (selector: Selector): string =>
    sameText(selector.kind, 'resourceLocation')
      ? regionsText(selector)
      : `whose ${selector.kind} is ${selector.in ? '' : 'not '}${(selector.in ?? selector.notIn ?? []).join(' or ')}`;
  return resourceSelectors.map(({ selectors = [] }) => `resources ${selectors.map(condition).join(' ')}`).join(', or ');
}
