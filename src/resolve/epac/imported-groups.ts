import { uniqueBy } from '../../model/collections.js';
import type { DeclaredSet } from '../../model/declared.js';
import { positionOf } from '../../model/diagnostics.js';
import type { MemberGroup, SetProperties } from '../../model/kinds/set.js';
import { isDefined, type ResolveContext } from '../context.js';
import type { PolicyNames } from '../policy-names.js';
import type { Placed } from '../scopes.js';

/** The groups that a set's members name, each from the first of the set's `groupSources` that has it. */
export function importedGroups(
  context: ResolveContext,
  policies: PolicyNames,
  { declared, scope }: Placed<DeclaredSet>,
): Pick<SetProperties, 'policyDefinitionGroups'> | undefined {
  if (!declared.groupSources?.length) return {};
  const ids = declared.groupSources.map((text, index) => {
    const at = positionOf(declared.origin, `importPolicyDefinitionGroups.${index}`);
    return policies.find({ kind: 'set', text }, { scope, at });
  });
  if (!ids.every(isDefined)) return undefined;
  const named = declared.members.flatMap(({ groupNames = [] }) => groupNames);
  const offered = ids.flatMap((id): readonly MemberGroup[] => {
    const source = context.catalog(id)?.policy;
    // Offline, a set that is not known may have any group.
    if (source?.kind !== 'set') return named.map((name) => ({ name }));
    return source.properties.policyDefinitionGroups ?? [];
  });
  const wanted = new Set(named.map((name) => name.toLowerCase()));
  const groups = uniqueBy(offered, ({ name }) => name.toLowerCase()).filter(({ name }) =>
    wanted.has(name.toLowerCase()),
  );
  return groups.length > 0 ? { policyDefinitionGroups: groups.sort((a, b) => a.name.localeCompare(b.name, 'en')) } : {};
}
