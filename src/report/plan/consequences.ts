// What assignments will do differently, in sentences.
import { groupBy } from '../../model/collections.js';
import { nameOf, scopeLevel } from '../../model/ids.js';
import type { Consequence, EffectChange } from '../../plan/plan.js';
import type { Mark } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, effectName, effectRank, figure, listed } from '../wording.js';
import type { Entry } from './changes.js';
import type { Detail } from './detail.js';
import { pathText, transitionText } from './diff-lines.js';

/** A sentence that still lacks its place, so that one said of many scopes can be said once. */
interface Statement {
  readonly mark: Mark;
  readonly text: string;
  readonly aside?: string;
  readonly notes?: readonly string[];
}

export function consequenceEntries(consequences: readonly Consequence[], places: Places, detail: Detail): Entry[] {
  const said = consequences.flatMap((consequence) =>
    statementsOf(consequence, detail).map((statement) => ({ statement, consequence })),
  );
  const alike = groupBy(said, ({ statement, consequence }) => JSON.stringify([statement, consequence.effects]));
  return [...alike.values()].flatMap((group) => {
    const reach = group.map(({ consequence }) => reachOf(consequence, places));
    const scopes = group.map(({ consequence }) => consequence.scope);
    return group
      .slice(0, 1)
      .map(({ statement }) => ({ ...statement, scopes, text: `${statement.text} at ${listed(reach, detail.names)}` }));
  });
}

function reachOf({ scope, subscriptions }: Consequence, places: Places): string {
  const isGroup = scopeLevel(scope) === 'managementGroup';
  return places.name(scope) + (isGroup ? ` (${counted(subscriptions, 'subscription')})` : '');
}

function statementsOf(consequence: Consequence, detail: Detail): Statement[] {
  const { assignmentId, enforcing, effects } = consequence;
  const name = nameOf(assignmentId);
  if (enforcing.before === undefined) {
    const text = `${name} starts to apply${enforcing.after ? '' : ', without enforcing,'}`;
    return [{ mark: '+', text, notes: effectsHeld(effects, 'after', detail) }];
  }
  if (enforcing.after === undefined) {
    return [{ mark: '-', text: `${name} no longer applies`, notes: effectsHeld(effects, 'before', detail) }];
  }
  const aside = `in ${name}${enforcing.after ? '' : ', which does not enforce'}`;
  const switched: Statement = enforcing.after
    ? { mark: '+', text: `${name} starts to enforce` }
    : { mark: '-', text: `${name} stops enforcing` };
  return [
    ...(enforcing.before === enforcing.after ? [] : [switched]),
    ...[...effects.map((effect) => effectStatement(effect, detail)), ...valueStatements(consequence, detail)].map(
      (statement) => ({ ...statement, aside }),
    ),
  ];
}

/** "Deny: a and b" for a few policies, and "12 Deny, 40 Audit" for many. */
function effectsHeld(effects: readonly EffectChange[], side: 'before' | 'after', { names }: Detail): string[] {
  const ranked = effects.toSorted((a, b) => effectRank(a[side]) - effectRank(b[side]));
  const total = effects.reduce((sum, { policies }) => sum + policies.length, 0);
  if (total <= names) return ranked.map((effect) => `${effectName(effect[side])}: ${listed(effect.policies)}`);
  const shares = ranked.map((effect) => `${figure(effect.policies.length)} ${effectName(effect[side])}`);
  return [`${counted(total, 'policy')}: ${shares.join(', ')}`];
}

function effectStatement({ before, after, policies }: EffectChange, { names }: Detail): Statement {
  const notes = [listed(policies, names)];
  const [count, one] = [counted(policies.length, 'policy'), policies.length === 1];
  if (before === undefined)
    return { mark: '+', text: `${count} ${one ? 'joins' : 'join'} as ${effectName(after)}`, notes };
  if (after === undefined) {
    return { mark: '-', text: `${count} with ${effectName(before)} no longer ${one ? 'applies' : 'apply'}`, notes };
  }
  return { mark: '~', text: `${effectName(before)} → ${effectName(after)} for ${count}`, notes };
}

/** These are the values that reach each definition, so a default that moves shows here too. */
function valueStatements({ values }: Consequence, { names }: Detail): Statement[] {
  const moves = values.flatMap(({ policy, diffs }) =>
    diffs.map(({ path, before, after }) => {
      const isListEdit = typeof path.at(-1) === 'number' && (before === undefined || after === undefined);
      const listEdit = `${pathText(path.slice(0, -1))} ${after === undefined ? 'loses' : 'gains'} ${JSON.stringify(after ?? before)}`;
      return { policy, move: isListEdit ? listEdit : `${pathText(path)} ${transitionText(before, after)}` };
    }),
  );
  return [...groupBy(moves, ({ move }) => move)].map(([move, group]) => ({
    mark: '~',
    text: `${move} for ${counted(group.length, 'policy')}`,
    notes: [
      listed(
        group.map(({ policy }) => policy),
        names,
      ),
    ],
  }));
}
