// Set parameters that a short-form set gets from its members: the shared ones, and required ones that have no value.
import { addTo, compareText } from '../model/collections.js';
import type { DeclaredSet } from '../model/declared.js';
import { positionOf } from '../model/diagnostics.js';
import { nameOf } from '../model/ids.js';
import { type Json, keyIgnoringCase, sameJson, sameText } from '../model/json.js';
import type { ParameterDeclaration, ParameterDeclarations } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import { didYouMean } from '../model/nearest.js';
import { isDefined, type ResolveContext } from './context.js';

interface MemberValues {
  /** Unknown offline. */
  readonly policy: Policy | undefined;
  readonly values: Readonly<Record<string, Json>>;
}

/** A member's parameter that the set must feed. */
interface FedParameter {
  readonly member: MemberValues;
  readonly policyName: string;
  readonly name: string;
  readonly declaration: ParameterDeclaration;
}

interface WiredParameters {
  readonly declarations: ParameterDeclarations;
  /** In the order of the members. */
  readonly values: readonly ParameterValues[];
}

export function isPassThrough(value: Json | undefined, name: string): boolean {
  return typeof value === 'string' && sameText(value.replace(/\s+(?=[()[\]])|(?<=[([])\s+/g, ''), passThrough(name));
}

function passThrough(name: string): string {
  return `[parameters('${name.replaceAll("'", "''")}')]`;
}

export function wireParameters(
  context: ResolveContext,
  set: DeclaredSet,
  members: readonly MemberValues[],
): WiredParameters | undefined {
  const authored = set.properties.parameters ?? {};
  const byName = fedParametersOf(set, members);
  const wired = new Map<MemberValues, [string, Json][]>();
  const added = [...byName.values()].map((fed) => {
    const spelt = set.shared.find((name) => sameText(name, fed[0]?.name)) ?? fed[0]?.name ?? '';
    const own = keyIgnoringCase(authored, spelt);
    for (const { member, name } of fed) addTo(wired, member, [name, passThrough(own ?? spelt)]);
    const merged = mergeDeclarations(context, set, spelt, fed);
    return merged && (own === undefined ? [[spelt, merged] as const] : []);
  });
  const unwired = set.shared.filter((name) => !byName.has(name.toLowerCase()));
  const unknown = members.find(({ policy }) => policy === undefined);
  for (const name of unwired) {
    if (unknown === undefined) reportUnshared(context, set, name, members);
    else if (keyIgnoringCase(authored, name) !== undefined) addTo(wired, unknown, [name, passThrough(name)]);
  }
  if (!added.every(isDefined) || (unwired.length > 0 && unknown === undefined)) return undefined;
  const values = members.map((member) => [...Object.entries(member.values), ...(wired.get(member) ?? [])]);
  return {
    declarations: { ...authored, ...Object.fromEntries(added.flat()) },
    values: values.map((entries) => Object.fromEntries(entries.map(([name, value]) => [name, { value }]))),
  };
}

/** By lower-case name, and in an order that does not depend on the members'. */
function fedParametersOf(set: DeclaredSet, members: readonly MemberValues[]): Map<string, FedParameter[]> {
  const shared = new Set(set.shared.map((name) => name.toLowerCase()));
  const byName = new Map<string, FedParameter[]>();
  for (const member of members.toSorted((a, b) => compareText(a.policy?.id ?? '', b.policy?.id ?? ''))) {
    const policyName = nameOf(member.policy?.id ?? '');
    for (const [name, declaration] of Object.entries(member.policy?.properties.parameters ?? {})) {
      const isLifted = set.liftsRequiredParameters && declaration.defaultValue === undefined;
      if (keyIgnoringCase(member.values, name) !== undefined || !(isLifted || shared.has(name.toLowerCase()))) continue;
      addTo(byName, name.toLowerCase(), { member, policyName, name, declaration });
    }
  }
  return byName;
}

/** The declaration that suits every member: the values that all allow, and a default only where all have the same. */
function mergeDeclarations(
  context: ResolveContext,
  set: DeclaredSet,
  name: string,
  fed: readonly FedParameter[],
): ParameterDeclaration | undefined {
  const reportClash = (clash: string, describe: (declaration: ParameterDeclaration) => string): undefined => {
    const sides = new Map<string, string[]>();
    for (const { declaration, policyName } of fed) addTo(sides, describe(declaration), policyName);
    const listed = [...sides].map(([side, names]) => `${side} in ${[...new Set(names)].join(', ')}`).join('; ');
    const remedy = 'Give the members that differ a value of their own, or another set parameter.';
    const message = `The members of set "${set.name}" declare "${name}" with ${clash}: ${listed}.`;
    return context.diagnostics.error(positionOf(set.origin, 'shared'), 'incompatible-parameter', message, remedy);
  };
  const declarations = fed.map(({ declaration }) => declaration);
  const [first] = declarations;
  if (first === undefined) return undefined;
  if (!declarations.every(({ type }) => sameText(type, first.type))) {
    return reportClash('different types', ({ type }) => type.toLowerCase());
  }
  const lists = declarations.flatMap(({ allowedValues }) => (allowedValues?.length ? [allowedValues] : []));
  const allowedValues = lists[0]?.filter((value) =>
    lists.every((list) => list.some((other) => sameJson(value, other))),
  );
  if (allowedValues?.length === 0) {
    return reportClash('no allowed value in common', (each) => JSON.stringify(each.allowedValues ?? 'any'));
  }
  const hasDefault = declarations.every(
    ({ defaultValue }) => defaultValue !== undefined && sameJson(defaultValue, first.defaultValue),
  );
  const { defaultValue, allowedValues: _narrowed, ...rest } = first;
  return { ...rest, ...(hasDefault && { defaultValue }), ...(allowedValues && { allowedValues }) };
}

function reportUnshared(
  context: ResolveContext,
  set: DeclaredSet,
  name: string,
  members: readonly MemberValues[],
): void {
  const names = members.flatMap(({ policy }) => Object.keys(policy?.properties.parameters ?? {}));
  const others = new Set(names.filter((other) => !sameText(other, name)));
  const message = `Set "${set.name}" shares "${name}", but no member has such a parameter without a value of its own.`;
  const remedy = didYouMean(name, others, 'Remove it from shared.');
  context.diagnostics.error(positionOf(set.origin, 'shared'), 'unknown-shared-parameter', message, remedy);
}
