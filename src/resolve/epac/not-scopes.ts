import { uniqueBy } from '../../model/collections.js';
import { displayNamePatternOf, type ScopeName } from '../../model/declared.js';
import type { Position } from '../../model/diagnostics.js';
import { idKey, resourceGroupOf, sameId, scopeLevel } from '../../model/ids.js';
import { hasWildcard } from '../../model/wildcard.js';
import { isDefined, type ResolveContext } from '../context.js';
import { doubtLostExclusions } from '../missing-scopes.js';
import { type Exclusions, patternOf } from '../not-scopes.js';
import { tidyId } from '../scope-names.js';
import type { ScopedAssignment, UnfoundScope } from '../scopes.js';
import type { EpacScopes } from './scopes.js';

/** An assignment's own exclusions that lie below its scope, and then the global ones. */
export function notScopesOf(
  context: ResolveContext,
  epacScopes: EpacScopes,
  copy: ScopedAssignment,
): Exclusions | undefined {
  const { declared, id, scope } = copy;
  const unfound = [...epacScopes.unfound.global];
  const isBelow = (other: string): boolean => !sameId(scope, other) && context.live.tree.contains(scope, other);
  const deployed = context.deployed('assignment', id)?.properties.notScopes ?? [];
  // A live exclusion that the search for resource groups has missed stays until its scope is known to be gone.
  const withMissed = (found: readonly string[] | undefined, fits: (scope: string) => boolean, at: Position) => {
    const missed = deployed.filter((each) => scopeLevel(each) === 'resourceGroup' && fits(each));
    return found && [...found, ...missed.filter((each) => epacScopes.exists(each, at))];
  };
  const expand = (name: ScopeName): readonly string[] | undefined => {
    const isResource = displayNamePatternOf(name.text) === undefined && tidyId(name.text).split('/').length > 5;
    const fits = isResource ? undefined : epacScopes.testFor(name);
    return fits
      ? withMissed(epacScopes.matching(name), fits, name.position)
      : literal(context, epacScopes, name, unfound);
  };
  const isAtResourceGroup = (each: string): boolean => sameId(resourceGroupOf(each) ?? '', scope);
  const own = declared.notScopes.map(expand);
  const global = withMissed(epacScopes.globalMatches(), (each) => epacScopes.isGlobalMatch(each), declared.origin);
  const idle = declared.notScopes.filter(({ text }, at) => hasWildcard(text) && own[at]?.length === 0);
  if (!global || !own.every(isDefined)) return undefined;
  const wanted = uniqueBy(
    [...own.flat(), ...global].filter((each) => isBelow(each) && !isAtResourceGroup(each)),
    idKey,
  );
  doubtLostExclusions(context, copy, { wanted, deployed, unfound, idle });
  const shared = context.project.epac?.globalNotScopes ?? [];
  const patterns = [...declared.notScopes, ...shared].flatMap((name) => {
    const fits = hasWildcard(name.text) && epacScopes.testFor(name);
    return fits ? patternOf(name, wanted.filter(fits), shared.includes(name)) : [];
  });
  return { notScopes: wanted, patterns: patterns.length > 0 ? patterns : undefined };
}

function literal(
  context: ResolveContext,
  epacScopes: EpacScopes,
  name: ScopeName,
  unfound: UnfoundScope[],
): string[] | undefined {
  const { text, position } = name;
  const scope = tidyId(text);
  const holder = resourceGroupOf(scope) ?? scope;
  const level = scopeLevel(holder);
  const exists =
    level !== undefined && level !== 'tenant' && level !== 'resource' && epacScopes.exists(holder, position);
  if (exists === undefined) return undefined;
  if (exists) return epacScopes.isInGlobalMatch(holder) ? [] : [scope];
  unfound.push({ name, scope });
  const message = `"${text}" is no scope under the root, so it is not excluded. EPAC drops it too.`;
  return context.diagnostics.warn(position, 'scope-skipped', message, 'Correct it, or remove it from notScopes.') ?? [];
}
