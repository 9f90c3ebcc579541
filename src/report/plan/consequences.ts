// What assignments will do differently, in sentences.

import { groupBy, memoize, newMap } from '../../model/collections.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import { effectName, type Force, forceOf, gravest } from '../../model/kinds/definition.js';
import type { Consequence, EffectChange, EffectGroup, FieldDiff, RuleChange } from '../../plan/plan.js';
import { comparisonNotes, relationText } from '../comparison.js';
import type { Mark } from '../document/blocks.js';
import { counted, listed } from '../wording.js';
import { pathText, transitionText, valueText } from './diff-lines.js';
import { byForce, groupNotes, type Naming, namesOf, type Statement, sizeOf } from './statement.js';

/** It still lacks its place, so that one said of many scopes can be said once. */
type Unplaced = Omit<Statement, 'scopes' | 'subscriptions'>;

/** With `from`, it says how an assignment differs from the one whose place it takes. */
type Shown = Consequence & { readonly from?: string };

const MAX_EXAMPLES_PER_NAME = 10;

export function consequenceStatements(consequences: readonly Consequence[], naming: Naming): Statement[] {
  const { places, most } = naming;
  const ofRules = sharedRuleStatements(naming);
  const said = withTakeovers(consequences).flatMap((consequence) =>
    statementsOf(consequence, naming, ofRules).map((statement) => ({ statement, consequence })),
  );
  const alike = groupBy(said, ({ statement }) => JSON.stringify(statement));
  const placed = [...alike.values()].map((group): Statement => {
    const [{ statement }] = group as [(typeof said)[number]];
    const own = group.map(({ consequence }) => consequence).sort((a, b) => b.subscriptions - a.subscriptions);
    const reach = own.map(({ scope, subscriptions }) => places.reach(scope, subscriptions));
    const notScopes = own.flatMap((each) => each.notScopes ?? []);
    const reached = new Set<string>();
    for (const { scope, notScopes = [], exemptScopes = [] } of own) {
      const leftOut = notScopes.concat(exemptScopes);
      for (const key of places.tree.subscriptionsAt(scope))
        if (!leftOut.some((not) => places.tree.contains(not, key))) reached.add(key);
    }
    const subscriptions = reached.size;
    const total = reach.length > most + 1 ? ` (${counted(subscriptions, 'subscription')} in all)` : '';
    return Object.assign({}, statement, {
      text: `${statement.text} at ${listed(reach, most)}${total}`,
      scopes: own.map(({ scope }) => scope),
      notScopes: notScopes.filter((not) =>
        own.every((each) => each.notScopes?.includes(not) || !places.tree.contains(each.scope, not)),
      ),
      assignments: own.map(({ assignmentId }) => assignmentId),
      subscriptions,
    });
  });
  return [...placed, ...consequences.flatMap((each) => renamingStatements(each, naming))];
}

function renamingStatements({ assignmentId, renamed = [] }: Consequence, naming: Naming): Statement[] {
  return renamed.flatMap(({ attachmentId, effects }) => {
    const scope = scopeOf(attachmentId);
    return byForce(effects, true).map(([force, own]) => ({
      ...{ force, movement: 'start', mark: '+', enforced: true, policies: sizeOf(own), scopes: [scope] },
      text: `${nameOf(assignmentId)} starts to enforce ${counted(sizeOf(own), 'policy')} at ${naming.places.reach(scope)}`,
      aside: `as the reference IDs in ${nameOf(attachmentId)} now mean other policies`,
      notes: groupNotes(own, force, naming),
      effects: own.map(({ effect }) => effect),
      assignments: [assignmentId],
      subscriptions: naming.places.tree.subscriptionsAt(scope).length,
    }));
  });
}

/** An assignment that goes while its successor comes, as in a library upgrade, reads best as one edit. */
function withTakeovers(consequences: readonly Consequence[]): Shown[] {
  const replaced = new Set(consequences.map(({ takeover }) => takeover?.assignmentId));
  return consequences.flatMap((each): Shown[] => {
    const { assignmentId, takeover } = each;
    if (takeover)
      return [Object.assign({}, each, { rules: undefined }, takeover, { assignmentId, from: takeover.assignmentId })];
    return replaced.has(assignmentId) ? [] : [each];
  });
}

const MODES = {
  enforcing: { starting: '', aside: '', becoming: 'starts to enforce' },
  enrolling: {
    starting: ', enforcing only where enrolled,',
    aside: ', which enforces only where enrolled',
    becoming: 'comes to enforce only where enrolled',
  },
  off: { starting: ', without enforcing,', aside: ', which does not enforce', becoming: 'stops enforcing' },
};

function modeOf({ enforcing, enrolling }: Consequence, side: 'before' | 'after'): keyof typeof MODES {
  return enforcing[side] ? 'enforcing' : enrolling?.[side] ? 'enrolling' : 'off';
}

function statementsOf(consequence: Shown, naming: Naming, ofRules: RuleStatements): Unplaced[] {
  const { assignmentId, enforcing, effects, from, foreign } = consequence;
  const [was, is] = [modeOf(consequence, 'before'), modeOf(consequence, 'after')];
  const name = nameOf(assignmentId);
  const whole = (side: 'before' | 'after', text: string): Unplaced[] => {
    const enforced = modeOf(consequence, side) !== 'off';
    const [mark, movement] = side === 'after' ? (['+', 'start'] as const) : (['-', 'end'] as const);
    const groups = byForce(groupsOn(consequence, side), enforced);
    return (groups.length > 0 ? groups : [[enforced ? 'denies' : 'none', []] as [Force, EffectGroup[]]]).map(
      ([force, own]) => ({
        ...{ force, movement, mark, text: `${name} ${text}`, enforced, policies: sizeOf(own) },
        effects: own.map(({ effect }) => effect),
        notes: groupNotes(own, force, naming),
      }),
    );
  };
  if (enforcing.before === undefined) return whole('after', `starts to apply${MODES[is].starting}`);
  if (enforcing.after === undefined) return whole('before', 'no longer applies');
  const enforced = is !== 'off';
  const aside = `in ${name}${foreign ? ', which is not ours' : ''}${MODES[is].aside}`;
  const moves = [
    ...effects.map((effect) => effectStatement(effect, was !== 'off' && enforced, enforced, naming)),
    ...(consequence.rules ? ofRules(consequence.rules, enforced) : []),
    ...valueStatements(consequence, enforced, naming),
  ];
  const takeover = { force: 'alters', movement: 'takeover', mark: '~', policies: 0, enforced } as const;
  return [
    ...(from === undefined ? [] : [{ text: `${name} takes over from ${nameOf(from)}`, ...takeover }]),
    ...(was === is ? [] : whole(is === 'enforcing' || was === 'off' ? 'after' : 'before', MODES[is].becoming)),
    ...moves.map((statement) =>
      Object.assign({}, statement, { enforced, aside: [statement.aside, aside].filter(Boolean).join(' ') }),
    ),
  ];
}

/** All that an assignment applies on one side, if it comes, goes or changes its mode. */
function groupsOn({ effects, kept = [] }: Consequence, side: 'before' | 'after'): EffectGroup[] {
  const moved = effects.flatMap(({ policies, regional, ...sides }) => {
    const effect = sides[side];
    return effect === undefined ? [] : { effect, policies, regional };
  });
  return [...groupBy([...kept, ...moved], ({ effect, regional }) => `${effect} ${regional}`).values()].map((group) => ({
    ...(group[0] as EffectGroup),
    policies: group.flatMap(({ policies }) => policies),
  }));
}

function effectStatement(change: EffectChange, enforcedBefore: boolean, enforced: boolean, naming: Naming): Unplaced {
  const { before, after, policies, regional } = change;
  const was = before !== undefined && enforcedBefore ? forceOf(before) : 'none';
  const is = after !== undefined && enforced ? forceOf(after) : 'none';
  const force = gravest([was, is]);
  const [count, one] = [counted(policies.length, 'policy'), policies.length === 1];
  const [mark, text]: [Mark, string] =
    before === undefined
      ? ['+', `${count} ${one ? 'joins' : 'join'} as ${effectName(after)}`]
      : after === undefined
        ? ['-', `${count} with ${effectName(before)} no longer ${one ? 'applies' : 'apply'}`]
        : ['~', `${effectName(before)} → ${effectName(after)} for ${count}`];
  const byMark = mark === '+' ? 'start' : mark === '-' ? 'end' : 'change';
  return {
    force,
    movement: was === is ? byMark : force === is ? 'start' : 'end',
    mark,
    text: regional ? `${text} in some regions` : text,
    policies: policies.length,
    effects: [before ?? [], after ?? []].flat(),
    notes: namesOf(policies, force, naming),
  };
}

type RuleStatements = (rules: readonly RuleChange[], enforced: boolean) => readonly Unplaced[];

/** The assignments of one set mostly share a list of changed rules, which is then worded once. */
function sharedRuleStatements(naming: Naming): RuleStatements {
  const known = new Map<readonly RuleChange[], Map<boolean, Unplaced[]>>();
  return (rules, enforced) =>
    memoize(memoize(known, rules, newMap<boolean, Unplaced[]>), enforced, () =>
      ruleStatements(rules, enforced, naming),
    );
}

/** Each rule that gets stricter or looser has its examples, as far as there is room. The rest are only named. */
function ruleStatements(rules: readonly RuleChange[], enforced: boolean, naming: Naming): Unplaced[] {
  const room = Math.max(naming.most, 1) * MAX_EXAMPLES_PER_NAME;
  const alone = rules.filter(({ examples }) => examples.length > 0).slice(0, room);
  const rest = rules.filter((rule) => !alone.includes(rule));
  const together = groupBy(rest, (rule) => `${rule.effect} ${rule.regional} ${changeText(rule)}`).values();
  return [...alone.map((rule) => [rule]), ...together].map((group) => {
    const [first, second] = group as [RuleChange, RuleChange?];
    const [force, policies] = [enforced ? forceOf(first.effect) : 'none', group.map(({ policy }) => policy)];
    const subject = second
      ? `the rules or values of ${counted(group.length, 'policy')}`
      : naming.places.policy(first.policy);
    return {
      ...{ force, movement: 'change', mark: '~', policies: group.length, effects: [first.effect] },
      text: `${subject}: ${changeText(first)}`,
      aside: effectName(first.effect) + (first.regional ? ' in some regions' : ''),
      ...(second ? { notes: namesOf(policies, force, naming) } : { examples: comparisonNotes(first) }),
    };
  });
}

function changeText(rule: RuleChange): string {
  const { mode, version, examples } = rule;
  if (version) return `the version goes from ${version.before} to ${version.after}, which could not be compared,`;
  const modes = mode && `the mode goes from ${mode.before} to ${mode.after}`;
  return modes && examples.length === 0 ? modes : [modes, relationText(rule)].filter(Boolean).join(', and ');
}

/** These are the values that reach each definition, so a default that moves shows here too. */
function valueStatements({ values }: Consequence, enforced: boolean, { places, most }: Naming): Unplaced[] {
  return [...groupBy(values, ({ effect }): Force => (enforced ? forceOf(effect) : 'none'))].map(([force, own]) => {
    const moves = own.flatMap(({ policy, diffs }) => diffs.map((diff) => ({ policy, diff })));
    const notes = [...groupBy(moves, ({ diff }) => moveText(diff))].map(
      ([move, group]) =>
        `${move} for ${places.policies(
          group.map(({ policy }) => policy),
          most,
        )}`,
    );
    const text = `parameter values change for ${counted(own.length, 'policy')}`;
    const effects = [...new Set(own.map(({ effect }) => effect))];
    return { force, movement: 'values', mark: '~', text, notes, effects, policies: own.length };
  });
}

function moveText({ path, before, after }: FieldDiff): string {
  const isListEdit = typeof path.at(-1) === 'number' && (before === undefined || after === undefined);
  if (!isListEdit) return `${pathText(path)}: ${transitionText(before, after)}`;
  return `${pathText(path.slice(0, -1))} ${after === undefined ? `loses ${valueText(before)}` : `gains ${valueText(after)}`}`;
}
