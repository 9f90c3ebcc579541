// Azure's limits on how many objects and grants one place holds, as they stand once the project is applied.

import type { TenantState } from '../effective/state.js';
import { addTo, groupBy, uniqueBy } from '../model/collections.js';
import type { Desired, DesiredObject, GrantNeed } from '../model/desired.js';
import { idKey, type PolicyKind, scopeKeyOf, scopeOf, subscriptionOf } from '../model/ids.js';
import { principalOf } from '../model/kinds/assignment.js';
import { isAssignment, isSet, type PolicyObject } from '../model/kinds/index.js';
import { MAX_GRANTS_PER_GROUP, MAX_GRANTS_PER_SUBSCRIPTION, MAX_PER_SCOPE } from '../model/limits.js';
import type { Live } from '../model/live.js';
import { grantMadeFor } from '../model/stamp.js';
import { error, type Fault, show } from './fault.js';

const MAX_SETS_PER_TENANT = 2500;

const REMEDIES: Readonly<Record<PolicyKind, string>> = {
  definition: 'Remove some, or store some at another scope with storeAt.',
  set: 'Remove some, or store some at another scope with storeAt.',
  assignment: 'Gather policies into sets, or assign some at another scope.',
  exemption: 'Remove some, or cover several members with one exemption.',
  enrollment: 'Remove some, or cover several members with one enrollment.',
};

type Overflow = readonly [DesiredObject, Fault];

/** Each limit that is passed is reported once, on the first addition that does not fit. */
export function quotaFaults(desired: Desired, live: Live, state: TenantState): Map<DesiredObject, Fault[]> {
  const wanted = new Set(desired.objects.map(({ object }) => object.id));
  const staying = [...state.objects.values()].filter(({ id }) => !wanted.has(id));
  const overflows = [
    ...objectsPerScope(desired.objects, staying, live),
    ...setsPerTenant(desired.objects, staying, live),
    ...grantsPerScope(desired, live),
  ];
  const faults = new Map<DesiredObject, Fault[]>();
  for (const [entry, fault] of overflows) addTo(faults, entry, fault);
  return faults;
}

function firstWithoutRoom<T>(wanted: readonly T[], room: number, exists: (item: T) => boolean): T | undefined {
  if (wanted.length <= room) return undefined;
  const additions = wanted.filter((item) => !exists(item));
  return additions[Math.max(0, room - (wanted.length - additions.length))];
}

function existsIn(live: Live): (entry: DesiredObject) => boolean {
  return ({ object }) => live.objects.has(idKey(object.id));
}

function tally(wanted: number, others: number, what: string, most: number): string {
  const share = others > 0 ? ` (${others} of them not from these files)` : '';
  return `does not fit: there would be ${wanted + others} ${what}${share}, and Azure allows ${most}`;
}

function objectsPerScope(entries: readonly DesiredObject[], staying: readonly PolicyObject[], live: Live): Overflow[] {
  const placeOf = ({ kind, id }: PolicyObject) => `${kind} ${scopeKeyOf(id)}`;
  const stayingAt = groupBy(staying, placeOf);
  return [...groupBy(entries, ({ object }) => placeOf(object))].flatMap(([place, wanted]): Overflow[] => {
    const kind = (wanted[0] as DesiredObject).object.kind;
    const [most, others] = [MAX_PER_SCOPE[kind], stayingAt.get(place)?.length ?? 0];
    const entry = firstWithoutRoom(wanted, most - others, existsIn(live));
    if (entry === undefined) return [];
    const cause = tally(wanted.length, others, `${kind}s at ${show(scopeOf(entry.object.id))}`, most);

    return [[entry, error('', 'too-many-at-scope', cause, REMEDIES[kind])]];
  });
}

function setsPerTenant(entries: readonly DesiredObject[], staying: readonly PolicyObject[], live: Live): Overflow[] {
  const wanted = entries.filter(({ object }) => isSet(object));
  const others = staying.filter(isSet).length;
  const entry = firstWithoutRoom(wanted, MAX_SETS_PER_TENANT - others, existsIn(live));
  if (entry === undefined) return [];
  const cause = tally(wanted.length, others, 'sets in the tenant', MAX_SETS_PER_TENANT);
  return [[entry, error('', 'too-many-sets', cause, 'Remove or merge some sets.')]];
}

function grantsPerScope(desired: Desired, live: Live): Overflow[] {
  const placeOf = ({ scope }: { readonly scope: string }) => idKey(subscriptionOf(scope) ?? scope);
  const keyOf = (principal: string, scope: string, role: string) => idKey(`${principal} ${role} ${scope}`);
  const keyOfNeed = (need: GrantNeed) => keyOf(holderOf(need, live), need.scope, need.role);
  const needs = uniqueBy(desired.grants, keyOfNeed);
  const needed = new Set(needs.map(keyOfNeed));
  const held = new Map([...live.grants.values()].map((one) => [keyOf(one.principalId, one.scope, one.role), one]));
  const foreign = [...held].filter(([key, one]) => !needed.has(key) && !grantMadeFor(one, desired.ownership));
  const foreignAt = groupBy(foreign, ([, grant]) => placeOf(grant));
  return [...groupBy(needs, placeOf)].flatMap(([place, wanted]): Overflow[] => {
    const most = subscriptionOf(place) ? MAX_GRANTS_PER_SUBSCRIPTION : MAX_GRANTS_PER_GROUP;
    const others = foreignAt.get(place)?.length ?? 0;
    const need = firstWithoutRoom(wanted, most - others, (one) => held.has(keyOfNeed(one)));
    const entry = need && desired.objects.find(({ object }) => idKey(object.id) === idKey(need.assignmentId));
    if (!need || !entry) return [];
    const where = show(subscriptionOf(need.scope) ?? need.scope);
    const cause = tally(wanted.length, others, `role assignments in ${where}`, most);
    const remedy = 'Let assignments share a user-assigned identity, gather policies into sets, or set leastPrivilege.';
    return [[entry, error('identity', 'too-many-grants', cause, remedy)]];
  });
}

/** The principal that needs a role, or the assignment's ID while its system identity is still to be made. */
function holderOf({ principalId, assignmentId }: GrantNeed, live: Live): string {
  const existing = live.objects.get(idKey(assignmentId));
  const isSystem = isAssignment(existing) && existing.identity?.type === 'SystemAssigned';
  return principalId ?? (isSystem ? principalOf(existing) : undefined) ?? assignmentId;
}
