import { possibleEffects } from '../effective/binding.js';
import type { EffectiveRule } from '../effective/rules.js';
import { BY_MEMBER, isByMember, selectsMember } from '../effective/selectors.js';
import type { Catalog } from '../model/catalog.js';
import { getPath, sameText } from '../model/json.js';
import type { Assignment, Override } from '../model/kinds/assignment.js';
import type { Policy } from '../model/kinds/index.js';
import type { Selector } from '../model/kinds/kind.js';
import { MAX_OVERRIDES } from '../model/limits.js';
import { listedVersions, matchesPin, newestFirst, parsePin } from '../model/versions.js';
import { effectDeclarationOf, unservedEffect } from './definition.js';
import { error, type Fault, overLimit, show, showAll, showPolicy, warning } from './fault.js';
import { judgedBy, malformedPin, unavailablePin } from './pins.js';
import { selectorFaults } from './selectors.js';

/** The only other kind overrides the version. */
const isOfEffect = ({ kind }: Override) => sameText(kind, 'policyEffect');

/** The rules that an assignment's overrides must meet by themselves. */
export function overrideFaults({ properties }: Assignment): Fault[] {
  const overrides = properties.overrides ?? [];
  const remedy = 'Merge those with one effect, or set effects through parameters.';
  return [
    ...overLimit(overrides.length, 'overrides', {
      code: 'too-many-overrides',
      most: MAX_OVERRIDES,
      of: 'overrides',
      remedy,
    }),
    ...overrides.flatMap((override, index) => shapeFaults(override, `overrides.${index}`)),
  ];
}

function shapeFaults(override: Override, field: string): Fault[] {
  const selecting = (kinds: readonly string[]) => selectorFaults(override.selectors ?? [], kinds, `${field}.selectors`);
  if (isOfEffect(override)) return selecting([BY_MEMBER, 'resourceLocation']);
  return [...selecting(['resourceLocation']), ...malformedPin(override.value, `${field}.value`)];
}

export function memberSelectorsOf(override: Override): Selector[] {
  return (override.selectors ?? []).filter(isByMember);
}

/** The rules for an assignment's overrides that depend on what it assigns. */
export function overrideChoiceFaults(
  { properties }: Assignment,
  rules: readonly EffectiveRule[],
  catalog: Catalog,
): Fault[] {
  return (properties.overrides ?? []).flatMap((override, index) => {
    const field = `overrides.${index}.value`;
    if (isOfEffect(override)) {
      return rules
        .filter(({ referenceId }) => selectsMember(override, referenceId))
        .flatMap((selected) => effectNotAllowed(override, selected, field));
    }
    const match = catalog(properties.policyDefinitionId, override.value);
    if (match === undefined) return [];
    return [
      ...unavailablePin(override.value, match, field),
      ...olderVersion(override.value, properties.definitionVersion, match.policy, field),
    ];
  });
}

function olderVersion(value: string, assignedPin: string | undefined, policy: Policy, field: string): Fault[] {
  const [chosen, assigned] = [value, assignedPin].map((text) => {
    const pin = parsePin(text ?? '');
    return listedVersions(policy).find((version) => (pin ? matchesPin(version, pin) : !text));
  });
  if (!chosen || !assigned || newestFirst(chosen, assigned) <= 0) return [];
  const cause = `overrides the version that it assigns, ${assigned}, with the older ${chosen}`;
  return [error(field, 'older-version-override', cause, 'Pin the older version, and override it with the newer.')];
}

function effectNotAllowed({ value }: Override, { definition, fit }: EffectiveRule, field: string): Fault[] {
  const possible = possibleEffects(definition);
  if (possible.some((effect) => sameText(effect, value))) return [];
  const cause = `overrides the effect of ${showPolicy(definition)} with ${show(value)}, which that does not allow`;
  const remedy = `Use one of ${showAll(possible)}, or leave that policy out of the override.`;
  const isListed = Boolean(effectDeclarationOf(definition)?.allowedValues?.length);
  const then = { value: getPath(definition.properties.policyRule, 'then'), field: '' };
  // Without a list, only an effect that the rule's details cannot serve is sure to be refused.
  const report = isListed || unservedEffect(value, then).length > 0 ? error : warning;
  return judgedBy(fit, [report(field, 'effect-not-allowed', cause, remedy)]);
}
