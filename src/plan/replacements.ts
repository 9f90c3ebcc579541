import { addTo } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf } from '../model/ids.js';
import { keysReferredToBy, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import { claimantOf, claimOf } from '../model/stamp.js';
import { shellWord } from '../model/wording.js';
import type { PlanContext } from './context.js';
import type { Methods } from './methods.js';
import { isLeftOut, type Selection } from './selection.js';

import { ofKind, type Transition, type Transitions } from './transitions.js';

/** Azure will not delete what is referred to, so a replacement spreads to referrers that cannot point elsewhere. */
export function spreadReplacements(transitions: Transitions, methods: Methods): Transitions {
  const spread = new Map(transitions);
  const replace = (transition: Transition, reason: string): void => {
    const { live, desired, key, reasons } = transition;
    if (live && desired)
      spread.set(key, Object.assign({}, transition, { action: 'replace', reasons: [...reasons, reason] } as const));
  };
  const replacedUnder = ({ live, desired }: Transition): string[] => {
    if (!live || !desired) return [];
    return referencesOf(desired).filter(
      (id) => spread.get(idKey(id))?.action === 'replace' && keysReferredToBy(live).has(idKey(id)),
    );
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
 * Looks for objects that stay as they are and refer to a definition or set that must be deleted or replaced. Gives the
 * keys of the policies `staying` for that reason, and the referrers that are `excused`, as their policy is skipped.
 */
export function checkReferrers(
  { transitions, desired, live }: PlanContext,
  selection: Selection,
  diagnostics: Diagnostics,
): { staying: ReadonlySet<string>; excused: PolicyObject[] } {
  const [staying, excused] = [new Set<string>(), [] as PolicyObject[]];
  const referrers = new Map<string, PolicyObject[]>();
  const stays = (object: PolicyObject): void => {
    for (const key of keysReferredToBy(object)) addTo(referrers, key, object);
  };
  for (const [key, object] of live.objects) if (!transitions.has(key)) stays(object);
  for (const transition of [...ofKind(transitions, 'set'), ...ofKind(transitions, 'definition')]) {
    const { key, id, kind, action, reasons, entry } = transition;
    if (!transition.live || (action !== 'delete' && action !== 'replace')) continue;
    const [name, isSkipped] = [nameOf(id), isLeftOut(id, selection)];
    const block = (change: string, users: string, remedy: string): void => {
      const message = `The ${kind} ${name} must be ${change}, but it is used by ${users}.`;
      diagnostics.error(entry?.origin, 'blocked-by-referrer', message, remedy, subjectOf(id));
    };
    const unread = [...new Set(live.excludedReferrers?.get(key))];
    if (unread.length > 0 && !isSkipped) {
      const remedy = 'Take that scope out of excludeScopes, or have the reference removed first.';
      block(`${action}d`, `${unread.join(', ')}, under excludeScopes`, remedy);
    }
    const remaining = referrers.get(key) ?? [];
    if (remaining.length === 0) continue;
    if (action === 'delete' && remaining.every((referrer) => claimOf(referrer, desired.ownership) === 'ours')) {
      staying.add(key);
      stays(transition.live);
      const message = `The ${kind} ${name} is not deleted: it is still used by ${remaining.map((each) => each.id).join(', ')}, which this run leaves alone.`;
      const remedy = 'It goes in the first run after that object is gone or can be changed again.';
      diagnostics.warn(undefined, 'kept-for-referrer', message, remedy, subjectOf(id));
    } else if (isSkipped) excused.push(...remaining);
    else {
      const users = remaining.map((referrer) => `${referrer.id} (${claimantOf(referrer) ?? 'no owner'})`).join(', ');
      const [change, wayOut] =
        action === 'delete'
          ? ['deleted', `give the ${kind} up with \`edict release ${shellWord(name)}\``]
          : [`replaced (${reasons.join('; ')})`, `keep the ${kind} as it is and give the new version another name`];
      const remedy = `Have that reference removed first, or ${wayOut}. --skip ${shellWord(name)} applies the rest.`;
      block(change, `${users}, which Edict may not change`, remedy);
    }
  }
  return { staying, excused };
}
