// The rules are documented (docs: assignment-structure). The codes are assumed.

import type { ResourceSelector, Selector } from '../bodies.js';
import { refuse } from '../errors.js';
import { checkLimit, firstDuplicate, required } from './limits.js';

export function checkSelectors(selectors: readonly Selector[], kinds: readonly string[], code: string): void {
  const used = selectors.map((selector) => required(selector.kind, 'kind'));
  for (const { kind = '', in: included, notIn: excluded } of selectors) {
    const values = included ?? excluded;
    if (!kinds.includes(kind)) refuse(code, `A selector of kind '${kind}' cannot be used here.`);
    if (included && excluded) refuse(code, "A selector cannot have both 'in' and 'notIn'.");
    if (!values && kind !== 'resourceRolloutPercentage') refuse(code, "A selector needs either 'in' or 'notIn'.");
    checkLimit('values in a selector', values?.length, 50);
    if (kind === 'resourceWithoutLocation' && values?.some((value) => !/^subscriptionLevelResources$/i.test(value))) {
      refuse(code, "The only value of a 'resourceWithoutLocation' selector is 'subscriptionLevelResources'.");
    }
  }
  const twice = firstDuplicate(used);
  if (twice) refuse(code, `The selector kind '${twice}' is used more than once.`);
  if (used.includes('resourceLocation') && used.includes('resourceWithoutLocation')) {
    refuse(code, "The selector kinds 'resourceLocation' and 'resourceWithoutLocation' cannot be used together.");
  }
}

const RESOURCE_KINDS = [
  'resourceLocation',
  'resourceType',
  'resourceWithoutLocation',
  'resourceRolloutPercentage',
  'userPrincipalId',
  'groupPrincipalId',
];

export function checkResourceSelectors(entries: readonly ResourceSelector[] | undefined, code: string): void {
  checkLimit('resource selectors', entries?.length, 10);
  for (const { selectors = [] } of entries ?? []) checkSelectors(selectors, RESOURCE_KINDS, code);
}
