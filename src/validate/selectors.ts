// The rules for selectors, which assignments, their overrides and exemptions share.
import { sameText } from '../model/json.js';
import type { ResourceSelector, Selector } from '../model/kinds/kind.js';
import { MAX_SELECTOR_VALUES } from '../model/limits.js';
import { asWarning, error, type Fault, overLimit, repeatsIn, show, showAll } from './fault.js';

const ROLLOUT = 'resourceRolloutPercentage';
const RESOURCE_KINDS = [
  'resourceLocation',
  'resourceType',
  'resourceWithoutLocation',
  'userPrincipalId',
  'groupPrincipalId',
  ROLLOUT,
];

export function resourceSelectorFaults(entries: readonly ResourceSelector[] = []): Fault[] {
  const limit = {
    code: 'too-many-selectors',
    most: 10,
    of: 'resource selectors',
    remedy: 'Merge some of them.',
  } as const;
  return [
    ...overLimit(entries.length, 'resourceSelectors', limit),
    ...repeatsIn(entries.map(({ name }) => name)).flatMap(([index, name]) =>
      misuse(`resourceSelectors.${index}`, `has two resource selectors named ${show(name)}`, 'Rename one of them.').map(
        asWarning,
      ),
    ),
    ...entries.flatMap(({ selectors }, index) =>
      selectorFaults(selectors, RESOURCE_KINDS, `resourceSelectors.${index}.selectors`),
    ),
  ];
}

/** Judges the selectors of one entry, which must all hold together. */
export function selectorFaults(selectors: readonly Selector[], kinds: readonly string[], field: string): Fault[] {
  return [
    ...selectors.flatMap((selector, index) => [
      ...unknownKind(selector, kinds, `${field}.${index}`),
      ...valueFaults(selector, `${field}.${index}`),
    ]),
    ...repeatsIn(selectors.map(({ kind }) => kind)).flatMap(([index, kind]) =>
      misuse(`${field}.${index}`, `uses the selector kind ${show(kind)} twice in one entry`, 'Merge the two.'),
    ),
    ...contradiction(selectors, field),
  ];
}

function misuse(field: string, cause: string, remedy: string): Fault[] {
  return [error(field, 'invalid-selector', cause, remedy)];
}

function unknownKind({ kind }: Selector, kinds: readonly string[], field: string): Fault[] {
  if (kinds.some((known) => sameText(known, kind))) return [];
  return misuse(field, `has a selector of kind ${show(kind)}, which does not apply here`, `Use ${showAll(kinds)}.`);
}

function valueFaults(selector: Selector, field: string): Fault[] {
  const values = selector.in ?? selector.notIn;
  if (!values && sameText(selector.kind, ROLLOUT)) return [];
  if (!values || (selector.in && selector.notIn)) {
    const cause = `has a selector with ${values ? 'both "in" and' : 'neither "in" nor'} "notIn"`;
    return misuse(field, cause, 'Give it exactly one of them.');
  }
  const only = 'subscriptionLevelResources';
  if (sameText(selector.kind, 'resourceWithoutLocation') && values.some((value) => !sameText(value, only))) {
    return misuse(field, `gives resourceWithoutLocation ${showAll(values)}`, `Its only value is ${show(only)}.`);
  }
  return overLimit(values.length, field, {
    code: 'too-many-selector-values',
    most: MAX_SELECTOR_VALUES,
    of: 'values in one selector',
    remedy: 'Spread them over several entries.',
  });
}

function contradiction(selectors: readonly Selector[], field: string): Fault[] {
  const has = (kind: string) => selectors.some((selector) => sameText(selector.kind, kind));
  if (!has('resourceLocation') || !has('resourceWithoutLocation')) return [];
  return misuse(field, 'uses resourceLocation and resourceWithoutLocation in one entry', 'Give each its own entry.');
}
