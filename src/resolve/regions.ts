// Azure takes any text for a region, and a mistyped one matches no resource.

import { isByLocation } from '../effective/selectors.js';
import type { DesiredObject } from '../model/desired.js';
import { positionOf, subjectOf } from '../model/diagnostics.js';
import { normalLocation, scopeLevel } from '../model/ids.js';
import { isAssignment, isPolicy } from '../model/kinds/index.js';
import type { Live, Read } from '../model/live.js';
import { didYouMean, nearest } from '../model/nearest.js';
import type { ScopeTree } from '../model/scope-tree.js';
import type { ResolveContext } from './context.js';
import type { Scopes } from './scopes.js';

/** The read that lists the regions. Undefined if there is no subscription to ask, and so no resource either. */
export function regionsRead(tree: ScopeTree, isInReach: (scope: string) => boolean): Read | undefined {
  const node = tree.nodes.find(({ id, disabled }) => scopeLevel(id) === 'subscription' && !disabled && isInReach(id));
  return node && { what: 'regions', id: node.id };
}

export function isUnknownRegion(name: string, { regions }: Live): boolean {
  return regions !== undefined && !['global', ...regions].includes(normalLocation(name));
}

/** Refuses a region that is not Azure's in `remediation`, and doubts a near miss in a selector. */
export function checkRegions(context: ResolveContext, scopes: Scopes): void {
  const uses = [...context.desired.values()].flatMap((entry) => regionsIn(entry).map((use) => ({ ...use, entry })));
  const read = uses[0] && regionsRead(context.live.tree, (scope) => scopes.isInReach(scope));
  if (!read || !context.require(read, 'the regions', undefined)) return;
  const { regions = [] } = context.live;
  for (const { name, field, entry } of uses.filter((use) => isUnknownRegion(use.name, context.live))) {
    const isLimit = field.startsWith('remediation');
    // A subscription is not shown every region, so a selector may rightly name one that is far from any listed.
    if (!isLimit && nearest(normalLocation(name), regions) === undefined) continue;
    const remedy = didYouMean(normalLocation(name), regions, '`az account list-locations` lists them.');
    const [at, subject] = [positionOf(entry.origin, field), subjectOf(entry.object.id)];
    const message = `Azure has no region "${name}".`;
    context.diagnostics[isLimit ? 'error' : 'warn'](at, 'unknown-region', message, remedy, subject);
  }
}

function regionsIn({ object, remediation }: DesiredObject): { name: string; field: string }[] {
  if (isPolicy(object)) return [];
  const { overrides = [] } = isAssignment(object) ? object.properties : {};
  const selected = Object.entries({ overrides, resourceSelectors: object.properties.resourceSelectors ?? [] }).flatMap(
    ([key, entries]) =>
      entries.flatMap(({ selectors = [] }, index) =>
        selectors
          .filter(isByLocation)
          .flatMap((selector) => [...(selector.in ?? []), ...(selector.notIn ?? [])])
          .map((name) => ({ name, field: `${key}.${index}.selectors` })),
      ),
  );
  const { locations: limits = [] } = remediation || {};
  return [...selected, ...limits.map((name) => ({ name, field: 'remediation.locations' }))];
}
