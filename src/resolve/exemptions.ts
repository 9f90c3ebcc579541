import { groupBy } from '../model/collections.js';
import type { DeclaredAssignment, DeclaredExemption } from '../model/declared.js';
import { positionOf } from '../model/diagnostics.js';
import { idKey, nameOf, objectId, sameId, scopeOf } from '../model/ids.js';
import { hashOf } from '../model/json.js';
import { type Exemption, isExpired, isExpiring, NOTICE_DAYS } from '../model/kinds/exemption.js';
import type { ResolveContext } from './context.js';
import { ExemptionTargets, type Target } from './exemption-targets.js';
import type { Lookups } from './lookups.js';
import type { Placed } from './scopes.js';

type Entry = Placed<DeclaredExemption>;

const LONGEST_NAME = 64;

/** Adds each exemption to what is desired, or keeps its live copies. Gives the IDs of those that have expired. */
export function resolveExemptions(
  lookups: Lookups,
  entries: readonly Entry[],
  assignments: readonly Placed<DeclaredAssignment>[],
): string[] {
  const { context } = lookups;
  const finder = new ExemptionTargets(lookups, assignments);
  const ourLive = groupBy(
    context.ours.filter((object) => object.kind === 'exemption'),
    ({ id }) => idKey(scopeOf(id)),
  );
  const liveCopiesOf = (entry: Entry): Exemption[] => {
    const declared = context.live.objects.get(idKey(entry.id));
    const neighbours = 'policy' in entry.declared.target ? (ourLive.get(idKey(entry.scope)) ?? []) : [];
    const derived = neighbours.filter(({ id, properties }) =>
      sameId(id, derivedId(entry, context.originalOf(properties.policyAssignmentId))),
    );
    return declared?.kind === 'exemption' ? [declared, ...derived] : derived;
  };
  const resolveEntry = (entry: Entry): string[] => {
    if (hasExpired(context, entry.declared)) {
      const copies = liveCopiesOf(entry);
      for (const copy of copies) if (isExpired(copy, context.now)) context.keep('ids', copy.id);
      return [entry.id, ...copies.map(({ id }) => id).filter((id) => !sameId(id, entry.id))].filter(Boolean);
    }
    const found = entry.writable ? finder.of(entry) : undefined;
    if (found) addExemptions(context, entry, found.targets);
    if (found?.isComplete) return [];
    for (const { id } of liveCopiesOf(entry)) if (!context.desired.has(idKey(id))) context.keep('ids', id);
    return [];
  };
  return entries.flatMap((entry) =>
    context.about('exemption', entry.id || entry.declared.name, () => resolveEntry(entry)),
  );
}

export function hasExpired(
  context: ResolveContext,
  { name, origin, properties }: Pick<DeclaredExemption, 'name' | 'origin' | 'properties'>,
): boolean {
  const left = Date.parse(properties.expiresOn ?? '') - context.now;
  const at = positionOf(origin, 'expiresOn');
  if (left <= 0) {
    const message = `Exemption "${name}" expired on ${properties.expiresOn}, so it is not written.`;
    context.warn('exemption-expired', at, message, 'Remove it, or give it a later expiresOn.');
  } else if (isExpiring(properties.expiresOn, context.now)) {
    const message = `Exemption "${name}" expires on ${properties.expiresOn}, within ${NOTICE_DAYS} days.`;
    context.warn('exemption-expiring', at, message, 'Renew it, or bring its scope into line by then.');
  }
  return left <= 0;
}

function addExemptions(context: ResolveContext, entry: Entry, targets: readonly Target[]): void {
  const { origin, properties } = entry.declared;
  const held = context.deployed('exemption', entry.id)?.properties.policyAssignmentId;
  for (const { assignmentId, referenceIds } of targets) {
    const hasDeclaredName =
      targets.length === 1 || (held !== undefined && sameId(context.originalOf(held), assignmentId));
    const id = hasDeclaredName ? entry.id : derivedId(entry, assignmentId);
    if (!hasDeclaredName && !context.claim('exemption', id, origin)) continue;
    const members = referenceIds.length > 0 && { policyDefinitionReferenceIds: referenceIds };
    const body = context.withMetadata({ ...properties, policyAssignmentId: assignmentId, ...members });
    context.add({ object: { kind: 'exemption', id, properties: body }, origin });
  }
}

/** The ID of one of several exemptions that an entry yields, which does not depend on the others. */
function derivedId({ declared: { name }, scope }: Entry, assignmentId: string): string {
  const suffix = `-${hashOf([name.toLowerCase(), idKey(assignmentId)], 8)}`;
  return objectId(
    'exemption',
    scope,
    `${name}-${nameOf(assignmentId)}`.slice(0, LONGEST_NAME - suffix.length) + suffix,
  );
}
