import { sizeOf } from '../../model/budget.js';
import type { Json, JsonObject } from '../../model/json.js';
import { getIgnoringCase, getPath, isJsonObject, keyIgnoringCase } from '../../model/json.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import { asObject } from '../functions/arguments.js';
import { isUnknown, isWhollyUnknown, unknown, unknownIn, unknownValue } from '../unknown.js';
import type { TypedPart } from './declared-types.js';
import { convertedTo, isAllowed, isOptional, resolveType, typedParts, typeFaultOf } from './declared-types.js';
import { expand, inside, type TemplatePlace } from './expand.js';
import { faultAt, lazy, type TemplateFault } from './faults.js';
import { COSTS } from './meter.js';
import type { SecureValues } from './secure-values.js';

/** The values that a deployment is given, each evaluated only if something that is wanted needs it. */
export type Supplied = ReadonlyMap<string, () => Json | undefined>;

/** What a nested deployment's `properties.parameters` passes on. */
export function suppliedBy(written: Json | undefined, place: TemplatePlace): Supplied {
  return typeof written === 'string' ? givenValues(expand(written, place), place) : valuesIn(written, place, expand);
}

/** The same for values that hold no expressions, or no longer do. */
export function givenValues(given: Json | undefined, place: TemplatePlace): Supplied {
  return valuesIn(given, place, (entry) => entry);
}

function valuesIn(
  all: Json | undefined,
  place: TemplatePlace,
  evaluate: (entry: Json | undefined, place: TemplatePlace) => Json | undefined,
): Supplied {
  if (isUnknown(all)) throw unknownValue(all);
  const entries = Object.entries(asObject(all ?? {}));
  place.meter.spend(COSTS.declaration * entries.length);
  return new Map(
    entries.map(([name, entry]) => {
      const here = inside(place, name);
      return [name, lazy(here.path, () => unwrap(evaluate(entry, here), place))];
    }),
  );
}

function unwrap(entry: Json | undefined, { host }: TemplatePlace): Json | undefined {
  if (isUnknown(entry)) return entry;
  if (getPath(entry, 'reference')) {
    if (host.keepsUnknowns) return unknown("a key vault's secret");
    throw new UnknownValue('The value comes from a key vault.');
  }
  const value = getPath(entry, 'value');
  // The default would otherwise take the place of what was meant.
  if (value === undefined && entry !== null) throw new ExpressionError('A parameter must be given as { "value": … }.');
  return value;
}

/** What the parameters of one deployment are evaluated with. `place` is the template's. */
interface ParameterSetting {
  readonly template: JsonObject;
  readonly place: TemplatePlace;
  readonly secure: SecureValues | undefined;
  readonly checksTypes: boolean;
}

/** By name in lower case. */
export function parametersOf(supplied: Supplied, setting: ParameterSetting): Map<string, () => Json> {
  const { template, place, secure, checksTypes } = setting;
  const given = new Map([...supplied].map(([name, value]) => [name.toLowerCase(), value]));
  return new Map(
    Object.entries(declaredIn(template)).map(([name, declaration]) => {
      const here = inside(inside(place, 'parameters'), name);
      place.meter.spend(COSTS.declaration);
      const evaluate = () => {
        const written = given.get(name.toLowerCase())?.() ?? defaultOf(name, declaration, here);
        const value =
          checksTypes && !isUnknown(written) ? convertedTo(resolveType(declaration, template), written) : written;
        secure?.mark(value, declaration, template);
        for (const part of typedParts(value, declaration, template)) {
          const reason = faultOf(part, name, setting);
          if (reason) throw faultAt(here.path, reason);
        }
        return value;
      };
      return [name.toLowerCase(), lazy(here.path, () => place.meter.making(`the parameter "${name}"`, evaluate))];
    }),
  );
}

/** What makes an outermost default unknown matters less than that the parameter can be given. */
function defaultOf(name: string, declaration: Json | undefined, place: TemplatePlace): Json {
  const value = expand(getPath(declaration, 'defaultValue'), inside(place, 'defaultValue'));
  const isOutermost = place.path.startsWith('parameters.') && !place.host.isCautious;
  return isOutermost && isWhollyUnknown(value) ? unknown(`parameter ${name}`) : value;
}

function faultOf(part: TypedPart, name: string, { place, checksTypes }: ParameterSetting): string | undefined {
  const allowed = getPath(part.type, 'allowedValues');
  place.meter.spend(COSTS.step + (allowed ? COSTS.comparison * sizeOf(allowed) * sizeOf(part.value) : 0));
  if (place.host.keepsUnknowns && unknownIn(part.value)) return undefined;
  if (!isAllowed(part)) return `${JSON.stringify(part.value)} is not an allowed value of "${name}${part.path}".`;
  const fault = checksTypes ? typeFaultOf(part) : undefined;
  return fault && `Parameter "${name}${part.path}" ${fault}.`;
}

/** Parameters that are given but not declared, or required but not given. Azure refuses both before it starts. */
export function parameterFaults(template: JsonObject, supplied: Supplied, place: TemplatePlace): TemplateFault[] {
  const declared = declaredIn(template);
  const fault = (name: string, reason: string) => ({
    path: inside(place, `parameters.${name}`).path,
    reason,
    failed: true,
  });
  return [
    ...[...supplied.keys()]
      .filter((name) => keyIgnoringCase(declared, name) === undefined)
      .map((name) => fault(name, `The template has no parameter "${name}".`)),
    ...missingParameters(template, [...supplied.keys()]).map((name) =>
      fault(name, `Parameter "${name}" has no value and no default.`),
    ),
  ];
}

export function missingParameters(template: JsonObject, given: readonly string[]): string[] {
  const keys = new Set(given.map((name) => name.toLowerCase()));
  return Object.entries(declaredIn(template)).flatMap(([name, type]) =>
    keys.has(name.toLowerCase()) || isOptional(resolveType(type, template)) ? [] : name,
  );
}

function declaredIn(template: JsonObject): JsonObject {
  const declared = getIgnoringCase(template, 'parameters');
  return isJsonObject(declared) ? declared : {};
}
