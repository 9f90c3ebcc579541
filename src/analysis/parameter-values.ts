// Values for the parameters of a definition that nothing assigns.

import { soleParameterOf } from '../language/parameter-uses.js';
import { uniqueBy } from '../model/collections.js';
import { isJsonArray, type Json, sameJson, sameText, stableJson, textIn } from '../model/json.js';
import type { Definition, ParameterDeclaration } from '../model/kinds/definition.js';
import { SOME_GROUP } from './cases.js';
import { outlineOf } from './outline.js';

const MAX_ALTERNATIVES = 4;

/** For each parameter that has no default, a value of its type. */
export function inventedValues({ properties: { parameters } }: Definition): Record<string, Json> {
  const required = Object.entries(parameters ?? {}).filter(([, { defaultValue }]) => (defaultValue ?? null) === null);
  return Object.fromEntries(required.map(([name, declaration]) => [name, sampleOf(name, declaration)]));
}

function sampleOf(name: string, { type, allowedValues = [], metadata }: ParameterDeclaration): Json {
  const strongType = textIn(metadata, 'strongType') ?? '';
  const [allowed] = allowedValues?.filter((value) => !/^disabled$/i.test(String(value))) ?? [];
  const byKind = [
    [/location|region/i.test(`${strongType} ${name}`), 'westeurope'],
    [
      /resourceTypes?$/i.test(`${strongType} ${name}`.trim()) || sameText(strongType, 'resourceTypes'),
      'Microsoft.Storage/storageAccounts',
    ],
    [/effect/i.test(name), 'Audit'],
    [
      strongType.includes('/') || /ids?$/i.test(name) || /workspace/i.test(strongType),
      `${SOME_GROUP}/providers/Microsoft.Example/examples/example`,
    ],
    [/ip(s|address|range)|cidr|prefix/i.test(name) && !/name/i.test(name), '10.0.0.0/16'],
    [/port/i.test(name), '22'],
  ] as const;
  const text = allowed ?? byKind.find(([fits]) => fits)?.[1] ?? 'example';
  const samples: Record<string, Json> = {
    array: isJsonArray(text) ? text : [text],
    object: {},
    boolean: true,
    integer: 30,
    float: 30,
    datetime: '2030-01-01T00:00:00Z',
  };
  return sameText(type, 'array') ? (samples.array ?? []) : (allowed ?? samples[type.toLowerCase()] ?? text);
}

/** Other values for one parameter, which may switch on conditions that its usual value does not. */
export function alternativesFor(definition: Definition, name: string, usual: Json | undefined): Json[] {
  const declaration = definition.properties.parameters?.[name];
  if (declaration === undefined) return [];
  const compared = outlineOf(definition)
    .comparisons.filter(
      ({ source, operator }) => sameText(soleParameterOf(source.written), name) && /equals$|in$/i.test(operator),
    )
    .flatMap(({ operand }) => operand)
    .filter((value) => typeof value === typeof usual && !String(value).startsWith('['));
  const empty: Record<string, Json> = { array: [], string: '', boolean: false };
  const isArray = sameText(declaration.type, 'array');
  const allowed = declaration.allowedValues?.map((value) => (isArray && !isJsonArray(value) ? [value] : value));
  const all = allowed?.length
    ? allowed
    : [...compared, sampleOf(name, declaration), empty[declaration.type.toLowerCase()] ?? usual ?? ''];
  return uniqueBy(all, stableJson)
    .filter((value) => !sameJson(value, usual))
    .slice(0, MAX_ALTERNATIVES);
}
