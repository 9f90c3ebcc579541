// One thing that a plan does to what is enforced, and the order in which a reviewer should meet such things.

import { groupBy } from '../../model/collections.js';
import { effectName, effectRank, FORCES, type Force, forceOf } from '../../model/kinds/definition.js';
import type { EffectGroup } from '../../plan/plan.js';
import type { Places } from '../places.js';
import { counted, figure, listed } from '../wording.js';
import type { Entry } from './entry.js';

/** In order. What ends comes late, as whatever it weakens has been said first of all. */
const MOVEMENTS = ['start', 'change', 'end', 'values', 'takeover'] as const;

export interface Statement extends Entry {
  /** Of the gravest effect that is enforced, before or after. */
  readonly force: Force;
  readonly movement: (typeof MOVEMENTS)[number];
  /** How many policies it is about. */
  readonly policies: number;
  readonly subscriptions: number;
}

/** How a sentence names policies. */
export interface Naming {
  readonly places: Places;
  /** The most to name, unless they deny. */
  readonly most: number;
}

export function byGravity(statements: readonly Statement[]): Statement[] {
  return statements.toSorted(
    (a, b) =>
      FORCES.indexOf(a.force) - FORCES.indexOf(b.force) ||
      MOVEMENTS.indexOf(a.movement) - MOVEMENTS.indexOf(b.movement) ||
      b.subscriptions - a.subscriptions,
  );
}

export function namesOf(policies: readonly string[], force: Force, { places, most }: Naming, lead = ''): string[] {
  return force === 'denies' ? places.policyLines(policies, lead) : [lead + places.policies(policies, most)];
}

/** Where nothing is enforced, all effects are one group. */
export function byForce(groups: readonly EffectGroup[], enforced: boolean): [Force, EffectGroup[]][] {
  const ranked = groups.toSorted((a, b) => effectRank(a.effect) - effectRank(b.effect));
  return [...groupBy(ranked, ({ effect }): Force => (enforced ? forceOf(effect) : 'none'))];
}

export function sizeOf(groups: readonly Pick<EffectGroup, 'policies'>[]): number {
  return groups.reduce((sum, { policies }) => sum + policies.length, 0);
}

/** "Deny: a and b", or for many that are not enforced or only audit, "52 policies: 12 Deny, 40 Audit". */
export function groupNotes(groups: readonly EffectGroup[], force: Force, naming: Naming): string[] {
  const label = ({ effect, regional }: EffectGroup): string =>
    effectName(effect) + (regional ? ' in some regions' : '');
  if (force === 'denies' || force === 'alters' || sizeOf(groups) <= naming.most)
    return groups.flatMap((group) => namesOf(group.policies, force, naming, `${label(group)}: `));
  const [only, other] = groups;
  if (only && !other) return [`${label(only)}: ${counted(only.policies.length, 'policy')}`];
  const shares = groups.map((group) => `${figure(group.policies.length)} ${label(group)}`);
  return [`${counted(sizeOf(groups), 'policy')}: ${shares.join(', ')}`];
}

const FOLDED: Readonly<Record<Force, string>> = {
  denies: 'Denying',
  alters: 'Modifying or deploying',
  audits: 'Only auditing',
  none: 'Not enforced, or disabled',
};

/** One line for the statements of each force. */
export function folded(statements: readonly Statement[]): Entry[] {
  return [...groupBy(statements, ({ force }) => force)].map(([force, group]) => {
    const counts = (['start', 'change', 'end'] as const).flatMap((movement) => {
      const count = group.reduce((sum, each) => sum + (each.movement === movement ? each.policies : 0), 0);
      return count > 0 ? `${counted(count, 'policy')} ${movement}${count === 1 ? 's' : ''}` : [];
    });
    const assignments = new Set(group.flatMap((each) => each.assignments ?? [])).size;
    const under = assignments > 0 ? `, under ${counted(assignments, 'assignment')}` : '';
    const text = `${FOLDED[force]}: ${listed(counts) || counted(group.length, 'change')}${under}`;
    return { mark: '~', text, aside: '--verbose lists them', scopes: group.flatMap(({ scopes }) => scopes) };
  });
}
