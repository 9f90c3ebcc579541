import { compareText, uniqueBy } from '../model/collections.js';
import type { DeclaredMember, DeclaredSet } from '../model/declared.js';
import { type Origin, type Position, positionOf } from '../model/diagnostics.js';
import { idKey, parseObjectId } from '../model/ids.js';
import { type JsonObject, keyIgnoringCase } from '../model/json.js';
import { isSet, type Policy } from '../model/kinds/index.js';
import type { Member, MemberGroup, SetProperties } from '../model/kinds/set.js';
import type { PolicyMatch } from '../model/policy-lookup.js';
import { hasWildcard } from '../model/wildcard.js';
import { isDefined, type ResolveContext } from './context.js';
import type { Lookups } from './lookups.js';
import { choosePin, withServedVersion } from './policy-bodies.js';
import { identifyMembers, type WantedMember } from './reference-ids.js';
import type { Scoped } from './scopes.js';
import { wireParameters } from './set-parameters.js';

/** Adds the set to what is desired, or keeps its live copy. */
export function resolveSet(lookups: Lookups, scoped: Scoped<DeclaredSet>): undefined {
  const { context } = lookups;
  const { declared, id } = scoped;
  const wanted = wantedMembers(lookups, scoped);
  const groups = importedGroups(lookups, scoped);
  const identified = wanted && scoped.writable ? identifyMembers(context, id, wanted) : undefined;
  const pins = identified?.map(({ policyId, declared: { definitionVersion }, deployed, index }) => {
    const at = positionOf(declared.origin, `policyDefinitions.${index}.definitionVersion`);
    return choosePin(context, { policyId, authored: definitionVersion, deployed, at, holder: 'set' });
  });
  if (!identified || !pins?.every(isDefined)) return context.keepLive(id);
  const bodies = identified.map(({ policyId, declared: { parameters } }, index) => ({
    policy: usableBody(context.findPolicy(policyId, pins[index]?.definitionVersion), parameters),
    values: parameters,
  }));
  const wiring = wireParameters(context, declared, bodies);
  if (!wiring || !groups) return context.keepLive(id);
  const takesParameters = declared.liftsRequiredParameters || declared.shared.length > 0;
  if (takesParameters && bodies.some(({ policy }) => !policy)) context.partlyKnown.add(idKey(id));
  const policyDefinitions = identified.map(({ policyId, referenceId, declared: { groupNames } }, index): Member => {
    const parameters = wiring.values[index] ?? {};
    return {
      policyDefinitionId: policyId,
      policyDefinitionReferenceId: referenceId,
      ...pins[index],
      ...(Object.keys(parameters).length > 0 && { parameters }),
      ...(groupNames && { groupNames }),
    };
  });
  const parameters = Object.keys(wiring.declarations).length > 0 && { parameters: wiring.declarations };
  const properties = context.withMetadata({
    ...withServedVersion(context, 'set', declared.properties),
    ...parameters,
    ...groups,
    policyDefinitions,
  });
  const unpinned = context.live.offline && {
    unpinned: identified.flatMap((each) => (each.declared.definitionVersion ? [] : each.referenceId)),
  };
  context.add({ object: { kind: 'set', id, properties }, origin: originByMember(declared, identified), ...unpinned });
  return undefined;
}

/** The body of another version will do for wiring, unless it lacks a parameter that the member is given. */
function usableBody(match: PolicyMatch | undefined, values: JsonObject): Policy | undefined {
  const declared = match?.policy.properties.parameters;
  const isUnlike = match?.fit === 'approximate' && Object.keys(values).some((name) => !keyIgnoringCase(declared, name));
  return isUnlike ? undefined : match?.policy;
}

function wantedMembers({ context, policies }: Lookups, scoped: Scoped<DeclaredSet>): WantedMember[] | undefined {
  const { declared: set, scope } = scoped;
  if (scope === '') return undefined;
  const entries = set.members.map((declared, index) => {
    const at = positionOf(set.origin, `policyDefinitions.${index}.policyDefinitionId`);
    const use = { scope, at, pin: declared.definitionVersion || undefined };
    if (hasWildcard(declared.policy)) {
      const ids = policies.matching(declared.policy, use);
      return ids && expandPattern(context, declared, ids, at)?.map((member) => ({ ...member, index, at }));
    }
    if (parseObjectId(declared.policy)?.kind === 'set') {
      const message = `A set cannot hold the set ${declared.policy}.`;
      return context.diagnostics.error(at, 'nested-set', message, 'List its definitions instead.');
    }
    const policyId = policies.find({ kind: 'definition', text: declared.policy }, use);
    return policyId === undefined ? undefined : [{ declared, policyId, index, at }];
  });
  if (!entries.every(isDefined)) return undefined;
  // A policy that is listed by name, or by an earlier pattern, is not added again by a pattern.
  const isMatched = ({ declared }: WantedMember): boolean => hasWildcard(declared.policy);
  const listed = new Set(entries.flat().flatMap((member) => (isMatched(member) ? [] : idKey(member.policyId))));
  return entries
    .flat()
    .filter(
      (member) => !isMatched(member) || (!listed.has(idKey(member.policyId)) && listed.add(idKey(member.policyId))),
    );
}

function expandPattern(
  context: ResolveContext,
  pattern: DeclaredMember,
  ids: readonly string[],
  at: Position,
): Pick<WantedMember, 'declared' | 'policyId'>[] | undefined {
  if (ids.length === 0) {
    const remedy = "A pattern is matched against definitions' names, or else built-ins' display names.";
    if (!context.live.offline)
      return context.diagnostics.error(at, 'unknown-policy', `No definition matches "${pattern.policy}".`, remedy);
    const message = `Nothing known offline matches "${pattern.policy}", so the set is unchecked.`;
    return context.diagnostics.warn(at, 'unchecked-policy', message, remedy);
  }
  if (pattern.referenceId && ids.length > 1) {
    const message = `"${pattern.policy}" matches ${ids.length} definitions, which cannot share one referenceId.`;
    const remedy = 'Remove the referenceId, or list that member by name.';
    return context.diagnostics.error(at, 'ambiguous-member', message, remedy);
  }
  const declares = (id: string, name: string): boolean =>
    keyIgnoringCase(context.findPolicy(id)?.policy.properties.parameters, name) !== undefined;
  // A value goes to the members that declare it. One that none declares goes to all, and so is refused.
  const values = Object.entries(pattern.parameters);
  const strays = new Set(values.filter(([name]) => !ids.some((id) => declares(id, name))));
  return ids.toSorted(compareText).map((policyId) => {
    const parameters = Object.fromEntries(values.filter((entry) => strays.has(entry) || declares(policyId, entry[0])));
    return { declared: { ...pattern, parameters }, policyId };
  });
}

/** Patterns shift the members, and a later diagnostic finds its line by a member's place in the body. */
function originByMember({ origin, members: entries }: DeclaredSet, members: readonly WantedMember[]): Origin {
  if (!entries.some(({ policy }) => hasWildcard(policy))) return origin;
  const asWritten = (field: string): string =>
    field.replace(/(?<=^policyDefinitions\.)\d+/, (place) => String(members[Number(place)]?.index));
  return { ...origin, placeOf: (field) => positionOf(origin, asWritten(field)) };
}

/** The groups that a set's members name, each from the first of the set's `groupSources` that has it. */
function importedGroups(
  { context, policies }: Lookups,
  { declared, scope }: Scoped<DeclaredSet>,
): Pick<SetProperties, 'policyDefinitionGroups'> | undefined {
  if (!declared.groupSources?.length) return {};
  const ids = declared.groupSources.map((text, index) => {
    const at = positionOf(declared.origin, `importPolicyDefinitionGroups.${index}`);
    return policies.find({ kind: 'set', text }, { scope, at });
  });
  if (!ids.every(isDefined)) return undefined;
  const named = declared.members.flatMap(({ groupNames = [] }) => groupNames);
  const offered = ids.flatMap((id): readonly MemberGroup[] => {
    const source = context.findPolicy(id)?.policy;
    // Offline, a set that is not known may have any group.
    if (!isSet(source)) return named.map((name) => ({ name }));
    return source.properties.policyDefinitionGroups ?? [];
  });
  const wanted = new Set(named.map((name) => name.toLowerCase()));
  const groups = uniqueBy(offered, ({ name }) => name.toLowerCase()).filter(({ name }) =>
    wanted.has(name.toLowerCase()),
  );
  return groups.length > 0 ? { policyDefinitionGroups: groups.sort((a, b) => a.name.localeCompare(b.name, 'en')) } : {};
}
