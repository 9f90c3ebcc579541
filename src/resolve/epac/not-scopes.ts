import { uniqueBy } from '../../model/collections.js';
import type { DeclaredAssignment, ScopeName } from '../../model/declared.js';
import { displayNamePatternOf } from '../../model/declared.js';
import type { Position } from '../../model/diagnostics.js';
import { idKey, resourceGroupOf, sameId, scopeLevel } from '../../model/ids.js';
import { hasWildcard } from '../../model/wildcard.js';
import { isDefined, type ResolveContext } from '../context.js';
import { doubtLostExclusions, type Unfound } from '../missing-scopes.js';
import { tidyId } from '../scope-names.js';
import type { Placed } from '../scopes.js';
import type { Territory } from './territory.js';

/** An assignment's own exclusions that lie below its scope, and then the global ones. */
export function notScopesOf(
  context: ResolveContext,
  territory: Territory,
  copy: Placed<DeclaredAssignment>,
): string[] | undefined {
  const { declared, id, scope } = copy;
  const unfound = [...territory.unfound.global];
  const isBelow = (other: string): boolean => !sameId(scope, other) && context.live.tree.contains(scope, other);
  const deployed = context.deployed('assignment', id)?.properties.notScopes ?? [];
  // A live exclusion that the search for resource groups has missed stays until its scope is known to be gone.
  const withMissed = (found: readonly string[] | undefined, fits: (scope: string) => boolean, at: Position) => {
    const missed = deployed.filter((each) => scopeLevel(each) === 'resourceGroup' && fits(each));
    return found && [...found, ...missed.filter((each) => territory.exists(each, at))];
  };
  const expand = (name: ScopeName): readonly string[] | undefined => {
    const isResource = displayNamePatternOf(name.text) === undefined && tidyId(name.text).split('/').length > 5;
    const fits = isResource ? undefined : territory.testFor(name);
    return fits
      ? withMissed(territory.matching(name), fits, name.position)
      : literal(context, territory, name, unfound);
  };
  const isAtResourceGroup = (each: string): boolean => sameId(resourceGroupOf(each) ?? '', scope);
  const own = declared.notScopes.map(expand);
  const global = withMissed(territory.globalMatches(), (each) => territory.isGlobalMatch(each), declared.origin);
  const idle = declared.notScopes.filter(({ text }, at) => hasWildcard(text) && own[at]?.length === 0);
  if (!global || !own.every(isDefined)) return undefined;
  const wanted = uniqueBy(
    [...own.flat(), ...global].filter((each) => isBelow(each) && !isAtResourceGroup(each)),
    idKey,
  );
  doubtLostExclusions(context, copy, { wanted, deployed, unfound, idle });
  return wanted;
}

function literal(
  context: ResolveContext,
  territory: Territory,
  name: ScopeName,
  unfound: Unfound[],
): string[] | undefined {
  const { text, position } = name;
  const scope = tidyId(text);
  const holder = resourceGroupOf(scope) ?? scope;
  const level = scopeLevel(holder);
  const exists =
    level !== undefined && level !== 'tenant' && level !== 'resource' && territory.exists(holder, position);
  if (exists === undefined) return undefined;
  if (exists) return territory.isInGlobalMatch(holder) ? [] : [scope];
  unfound.push({ name, scope });
  const message = `"${text}" is no scope under the root, so it is not excluded. EPAC drops it too.`;
  return context.warn('scope-skipped', position, message, 'Correct it, or remove it from notScopes.') ?? [];
}
