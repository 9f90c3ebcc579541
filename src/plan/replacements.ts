import { addTo } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { type Diagnostic, positionOf, subjectOf } from '../model/diagnostics.js';
import { idKey, isNamed, nameOf } from '../model/ids.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { claimantOf, claimOf } from '../model/stamp.js';
import type { Methods } from './methods.js';

import { ofKind, type Transition, type Transitions } from './transitions.js';

/** Azure will not delete what is referred to, so a replacement spreads to referrers that cannot point elsewhere. */
export function spreadReplacements(transitions: Transitions, methods: Methods): Transitions {
  const spread = new Map(transitions);
  const replace = (transition: Transition, reason: string): void => {
    const { live, desired, key, reasons } = transition;
    if (live && desired) spread.set(key, { ...transition, action: 'replace', reasons: [...reasons, reason] });
  };
  const replacedUnder = ({ live, desired }: Transition): string[] => {
    const before = new Set(live && referencesOf(live).map(idKey));
    const after = desired ? referencesOf(desired) : [];
    return after.filter((id) => before.has(idKey(id)) && spread.get(idKey(id))?.action === 'replace');
  };
  for (const set of ofKind(transitions, 'set')) {
    const member = replacedUnder(set).find((id) => methods.get(idKey(id)) === 'no-twin');
    if (member) replace(set, `its member ${nameOf(member)} is replaced, and the scope has no room for a twin`);
  }
  for (const assignment of ofKind(transitions, 'assignment')) {
    const [policy] = replacedUnder(assignment);
    if (policy) replace(assignment, `its ${spread.get(idKey(policy))?.kind} ${nameOf(policy)} is replaced`);
    else if (methods.get(assignment.key) === 'recreate')
      replace(assignment, 'Azure would refuse to switch it off as it is');
  }
  return spread;
}

/**
 * Looks for objects that stay as they are and refer to a definition or set that must be deleted or replaced. Those that
 * stand only in the way of what is skipped are `excused`.
 */
export function checkReferrers(
  transitions: Transitions,
  desired: Desired,
  live: Live,
  skip: readonly string[] = [],
): { transitions: Transitions; diagnostics: Diagnostic[]; excused: PolicyObject[] } {
  const excused: PolicyObject[] = [];
  const remaining = new Map(transitions);
  const diagnostics: Diagnostic[] = [];
  const referrers = new Map<string, PolicyObject[]>();
  const stays = (object: PolicyObject): void => {
    for (const key of new Set(referencesOf(object).map(idKey))) addTo(referrers, key, object);
  };
  for (const [key, object] of live.objects) if (!transitions.has(key)) stays(object);
  for (const transition of [...ofKind(transitions, 'set'), ...ofKind(transitions, 'definition')]) {
    if (!transition.live || !['delete', 'replace'].includes(transition.action)) continue;
    const isSkipped = skip.some((name) => isNamed(transition.id, name));
    const unread = live.excludedReferrers?.get(transition.key) ?? [];
    if (unread.length > 0 && !isSkipped) diagnostics.push(blockedByExcluded(transition, unread));
    const blockers = referrers.get(transition.key) ?? [];
    if (blockers.length === 0) continue;
    const allOurs = blockers.every((blocker) => claimOf(blocker, desired.ownership) === 'ours');
    if (allOurs && transition.action === 'delete') {
      remaining.delete(transition.key);
      stays(transition.live);
      diagnostics.push(keptForReferrers(transition, blockers));
    } else if (isSkipped) excused.push(...blockers);
    else diagnostics.push(blockedByReferrers(transition, blockers));
  }
  return { transitions: remaining, diagnostics, excused };
}

function keptForReferrers({ kind, id }: Transition, blockers: readonly PolicyObject[]): Diagnostic {
  const names = blockers.map((blocker) => blocker.id).join(', ');
  return {
    severity: 'warning',
    code: 'kept-for-referrer',
    message: `The ${kind} ${nameOf(id)} is not deleted: it is still used by ${names}, which this run leaves alone.`,
    remedy: 'It goes in the first run after that object is gone or can be changed again.',
    subject: subjectOf(id),
  };
}

function blockedByReferrers(transition: Transition, blockers: readonly PolicyObject[]): Diagnostic {
  const { kind, id, action, reasons, entry } = transition;
  const names = blockers.map((blocker) => `${blocker.id} (${claimantOf(blocker) ?? 'no owner'})`).join(', ');
  const change = action === 'delete' ? 'deleted' : `replaced (${reasons.join('; ')})`;
  return {
    severity: 'error',
    code: 'blocked-by-referrer',
    message: `The ${kind} ${nameOf(id)} must be ${change}, but it is used by ${names}, which Edict may not change.`,
    remedy: `Have that reference removed first, or keep the ${kind} as it is and give the new version another name. --skip ${nameOf(id)} applies the rest.`,
    subject: subjectOf(id),
    ...(entry && positionOf(entry.origin)),
  };
}

function blockedByExcluded({ kind, id, action, entry }: Transition, referrers: readonly string[]): Diagnostic {
  return {
    severity: 'error',
    code: 'blocked-by-referrer',
    message: `The ${kind} ${nameOf(id)} must be ${action}d, but it is used by ${[...new Set(referrers)].join(', ')}, under excludeScopes.`,
    remedy: 'Take that scope out of excludeScopes, or have the reference removed first.',
    subject: subjectOf(id),
    ...(entry && positionOf(entry.origin)),
  };
}
