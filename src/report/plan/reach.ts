// Consequences that no effect or value shows: where assignments reach, and what is exempt or enrolled.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { idKey, nameOf, sameId } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Override } from '../../model/kinds/assignment.js';
import { effectName } from '../../model/kinds/definition.js';
import { flatMapEach, mapEach, QUICK, type Work } from '../../model/work.js';
import type { EffectGroup, ObjectChange, Reach, Sides, Terms } from '../../plan/plan.js';
import type { Item, Mark } from '../document/blocks.js';
import type { Places } from '../places.js';
import { listed, moment, regionsText, selectionText } from '../wording.js';
import { objectChanges } from './changes.js';
import { byForce, groupNotes, type Naming, type Statement, sizeOf } from './statement.js';

/** What a statement says before it is known which policies that bears on. */
interface Said extends Omit<Item, 'lines'> {
  readonly movement: Statement['movement'];
  /** Where it takes effect. */
  readonly scopes: readonly string[];
  /** Only the policies whose effect differs by region. */
  readonly isRegional?: true;
}

/** Past this many, naming each Deny under each of them would bury the rest. */
const MAX_NAMING_ALL = 5;

export function* reachStatements(plan: PublishedPlan, naming: Naming): Work<Statement[]> {
  const { places, most } = naming;
  const changes = objectChanges(plan);
  const successors = changes.filter(({ succeeds }) => succeeds);
  const predecessors = new Map(successors.map(({ id, succeeds }) => [idKey(id), new Set(succeeds?.map(idKey))]));
  const succeeds = (next: string, old: string): boolean => !!predecessors.get(idKey(next))?.has(idKey(old));
  const said = yield* flatMapEach(
    changes,
    (change) =>
      [
        ...(change.reach ? regionItems(change, change.reach, places, most) : []),
        ...(change.reach ? exclusionItems(change, change.reach, places, most) : []),
        ...(change.terms ? attachmentItems(change, naming, succeeds) : []),
      ].map((item) => ({ item, change })),
    QUICK,
  );
  const namesAll = said.length <= MAX_NAMING_ALL;
  const statements = yield* mapEach(said, ({ item, change }) => statementOf(item, change, namesAll, naming), QUICK);
  return [...statements, ...unassignedRules(plan, most)];
}

function statementOf(said: Said, change: ObjectChange, namesAll: boolean, naming: Naming): Statement {
  const { movement, mark, text, aside, scopes, notes = [], isRegional } = said;
  const { enforced = false, effects = [] } = change.bearsOn ?? {};
  const groups = isRegional ? varyingByRegion(effects) : effects;
  const [force, own] = (movement !== 'takeover' && byForce(groups, enforced)[0]) || ['none', []];
  const names = force === 'none' ? [] : groupNotes(own, force === 'denies' && !namesAll ? 'alters' : force, naming);
  return {
    force,
    enforced,
    policies: sizeOf(groups),
    effects: groups.map(({ effect }) => effect),
    movement,
    mark,
    text,
    aside,
    scopes,
    notes: notes.concat(names),
    assignments: [(change.terms?.after ?? change.terms?.before)?.assignmentId ?? change.id],
    subscriptions: naming.places.tree.subscriptionsAtAny(scopes).length,
  };
}

function varyingByRegion(effects: readonly EffectGroup[]): EffectGroup[] {
  const varying = new Set(effects.flatMap(({ regional, policies }) => (regional ? policies : [])));
  return effects
    .map(({ effect, policies }) => ({ effect, policies: policies.filter((each) => varying.has(each)) }))
    .filter(({ policies }) => policies.length > 0);
}

/** A rule that some assignment has switched on is told under that assignment. */
function unassignedRules(plan: PublishedPlan, most: number): Statement[] {
  const rewritten = objectChanges(plan).filter(({ comparison }) => comparison);
  const named = listed(
    rewritten.map(({ name }) => name),
    most,
  );
  const text =
    rewritten.length > 1
      ? `the rules of ${named} change, wherever they are assigned`
      : `the rule of ${named} changes, wherever it is assigned`;
  const scopes = rewritten.map(({ scope }) => scope);
  const counts = { policies: rewritten.length, subscriptions: 0 };
  return rewritten.length === 0 ? [] : [{ force: 'none', movement: 'change', mark: '~', text, scopes, ...counts }];
}

/** What an assignment does region by region, as when a Deny is rolled out in rings. */
function regionItems(
  { name, scope }: ObjectChange,
  { before, after }: Sides<Reach>,
  places: Places,
  names: number,
): Said[] {
  const item = (describe: (reach?: Reach) => string): Said[] => {
    const [was, is] = [describe(before), describe(after)];
    if (sameText(was, is)) return [];
    const common = { text: `${name} at ${places.reach(scope)}: ${is}`, scopes: [scope], movement: 'change' } as const;
    return [before ? { ...common, mark: '~', notes: [`Before: ${was}`] } : { ...common, mark: '+' }];
  };
  const regional = item(
    (reach) => regionalEffects(reach?.overrides ?? [], names).join('; ') || 'the same effects in every region',
  );
  return [
    ...regional.map((each): Said => ({ ...each, isRegional: true })),
    ...item((reach) => selectionText(reach?.resourceSelectors)),
  ];
}

function regionalEffects(overrides: readonly Override[], names: number): string[] {
  return overrides.flatMap(({ kind, value, selectors = [] }) => {
    const regions = selectors.find((selector) => sameText(selector.kind, 'resourceLocation'));
    const members = selectors.find((selector) => sameText(selector.kind, 'policyDefinitionReferenceId'));
    const whom = members && ` for ${members.in ? '' : 'all but '}${listed(members.in ?? members.notIn ?? [], names)}`;
    const what = sameText(kind, 'policyEffect') ? effectName(value) : `version ${value}`;
    return regions ? `${what} ${regionsText(regions)}${whom ?? ''}` : [];
  });
}

function exclusionItems({ id }: ObjectChange, { before, after }: Sides<Reach>, places: Places, names: number): Said[] {
  if (!before || !after) return [];
  const item = (scopes: readonly string[], verb: string, mark: Mark): Said[] => {
    const where = listed(
      scopes.map((scope) => places.reach(scope)),
      names,
    );
    const movement = mark === '+' ? 'start' : 'end';
    return scopes.length > 0 ? [{ mark, movement, scopes, text: `${places.object(id)} ${verb} ${where}` }] : [];
  };
  return [
    ...item(lackingIn(before.notScopes, after.notScopes), 'now leaves out', '-'),
    ...item(lackingIn(after.notScopes, before.notScopes), 'no longer leaves out', '+'),
  ];
}

/** The marks say what becomes of protection, which an exemption takes away. */
function attachmentItems(
  change: ObjectChange,
  { places, most: names }: Naming,
  succeeds: (next: string, old: string) => boolean,
): Said[] {
  const { before, after } = change.terms ?? {};
  const [subject, scopes] = [`${change.name} at ${places.reach(change.scope)}`, [change.scope]];
  const protects = (change.kind === 'exemption') === !after;
  const whole = { mark: protects ? '+' : '-', movement: protects ? 'start' : 'end', scopes } as const;
  if (!after)
    return [{ ...whole, text: `${change.kind} ends: ${subject}`, aside: `of ${nameOf(before?.assignmentId ?? '')}` }];
  const term = ({ expiresOn }: Terms): string => (expiresOn ? `until ${moment(expiresOn)}` : 'with no end date');
  const selection = ({ resourceSelectors }: Terms): string => selectionText(resourceSelectors);
  if (!before) {
    const covered = `${after.members.length > 0 ? `${listed(after.members, names)} in ` : ''}${nameOf(after.assignmentId)}${after.resourceSelectors ? ` (${selection(after)})` : ''}`;
    const what =
      change.kind === 'exemption' ? `becomes exempt from ${covered}, ${term(after)}` : `enrolls in ${covered}`;
    return [{ ...whole, text: `${places.reach(change.scope)} ${what}`, aside: `by ${change.name}` }];
  }
  const [added, removed] = [lackingIn(before.members, after.members), lackingIn(after.members, before.members)];
  const moves = !sameId(before.assignmentId, after.assignmentId);
  // Under another assignment the same policies may have other reference IDs.
  const isRenaming = moves && added.length > 0 && added.length === removed.length;
  const [more, fewer] = [listed(added, names), listed(removed, names)];
  const edits = [
    moves && `moves from ${places.object(before.assignmentId)} to ${places.object(after.assignmentId)}`,
    before.expiresOn !== after.expiresOn && `runs ${term(after)} rather than ${term(before)}`,
    !sameText(selection(before), selection(after)) && `selects ${selection(after)} rather than ${selection(before)}`,
    isRenaming && `names ${more} in place of ${fewer}`,
    !isRenaming && more && `${before.members.length === 0 ? 'covers only' : 'also covers'} ${more}`,
    !isRenaming && fewer && (after.members.length === 0 ? 'covers every member' : `no longer covers ${fewer}`),
  ].filter((edit): edit is string => Boolean(edit));
  const follows = moves && succeeds(after.assignmentId, before.assignmentId) && edits.length === 1 + Number(isRenaming);
  const movement = follows ? 'takeover' : 'change';
  return edits.length > 0 ? [{ mark: '~', movement, scopes, text: `${change.kind} ${subject} ${listed(edits)}` }] : [];
}

/** Those of `texts` that `list` does not hold in any case. */
function lackingIn(list: readonly string[], texts: readonly string[]): string[] {
  if (texts.length === 0) return [];
  const held = new Set(list.map((text) => text.toLowerCase()));
  return texts.filter((text) => !held.has(text.toLowerCase()));
}
