import { type Application, possibleEffects } from '../language/applications.js';
import { selectorAccepts } from '../language/selectors.js';
import type { Catalog } from '../model/catalog.js';
import { sameText } from '../model/json.js';
import { MOST_OVERRIDES } from '../model/limits.js';
import type { Assignment, Override, Selector } from '../model/objects.js';
import { parsePin } from '../model/versions.js';
import { error, type Fault, overLimit, show, showAll, showPolicy } from './fault.js';
import { judgedBy, malformedPin, unavailablePin } from './pins.js';
import { selectorFaults } from './selectors.js';

const BY_MEMBER = 'policyDefinitionReferenceId';

/** The only other kind overrides the version. */
const isOfEffect = ({ kind }: Override) => sameText(kind, 'policyEffect');

/** The rules that an assignment's overrides must meet by themselves. */
export function overrideFaults({ properties }: Assignment): Fault[] {
  const overrides = properties.overrides ?? [];
  const remedy = 'Merge those with one effect, or set effects through parameters.';
  return [
    ...overLimit(overrides.length, 'overrides', {
      code: 'too-many-overrides',
      most: MOST_OVERRIDES,
      of: 'overrides',
      remedy,
    }),
    ...overrides.flatMap((override, index) =>
      shapeFaults(override, properties.definitionVersion, `overrides.${index}`),
    ),
  ];
}

function shapeFaults(override: Override, pin: string | undefined, field: string): Fault[] {
  const selecting = (kinds: readonly string[]) => selectorFaults(override.selectors ?? [], kinds, `${field}.selectors`);
  if (isOfEffect(override)) return selecting([BY_MEMBER, 'resourceLocation']);
  return [
    ...selecting(['resourceLocation']),
    ...malformedPin(override.value, `${field}.value`),
    ...olderVersion(override.value, pin, `${field}.value`),
  ];
}

function olderVersion(value: string, pin: string | undefined, field: string): Fault[] {
  const [chosen, floor] = [parsePin(value), parsePin(pin ?? '')];
  if (!chosen || !floor) return [];
  const isOlder = (chosen.major - floor.major || (chosen.minor ?? Infinity) - (floor.minor ?? 0)) < 0;
  if (!isOlder) return [];
  const cause = `overrides its definitionVersion ${show(pin)} with the older ${show(value)}`;
  return [error('invalid-override', field, cause, 'Pin the older version, and override it with the newer.')];
}

export function memberSelectorsOf(override: Override): Selector[] {
  return (override.selectors ?? []).filter(({ kind }) => sameText(kind, BY_MEMBER));
}

/** The rules for an assignment's overrides that depend on what it assigns. */
export function overrideChoiceFaults(
  { properties }: Assignment,
  applications: readonly Application[],
  catalog: Catalog,
): Fault[] {
  return (properties.overrides ?? []).flatMap((override, index) => {
    const field = `overrides.${index}.value`;
    if (isOfEffect(override)) {
      return selectedBy(override, applications).flatMap((selected) => effectNotAllowed(override, selected, field));
    }
    const match = catalog(properties.policyDefinitionId, override.value);
    return match ? unavailablePin(override.value, match, field) : [];
  });
}

function selectedBy(override: Override, applications: readonly Application[]): readonly Application[] {
  const selectors = memberSelectorsOf(override);
  return applications.filter(({ referenceId = '' }) => selectors.every((one) => selectorAccepts(one, referenceId)));
}

function effectNotAllowed({ value }: Override, { definition, fit }: Application, field: string): Fault[] {
  const possible = possibleEffects(definition);
  if (possible.some((effect) => sameText(effect, value))) return [];
  const cause = `overrides the effect of ${showPolicy(definition)} with ${show(value)}, which that does not allow`;
  const remedy = `Use one of ${showAll(possible)}, or leave that policy out of the override.`;
  return judgedBy(fit, [error('effect-not-allowed', field, cause, remedy)]);
}
