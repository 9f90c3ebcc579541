// Consequences that no effect or value shows: where assignments reach, what is exempt or enrolled, and what rules say.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { nameOf, sameId } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Override } from '../../model/kinds/assignment.js';
import { effectName } from '../../model/kinds/definition.js';
import type { ObjectChange, Reach, Sides, Terms } from '../../plan/plan.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { listed, moment, regionsText, selectorsText } from '../wording.js';
import { type Entry, objectChanges } from './changes.js';
import type { Detail } from './detail.js';

export function reachEntries(plan: PublishedPlan, places: Places, { names }: Detail): Entry[] {
  const objects = objectChanges(plan);
  const reach = objects.flatMap((change) => {
    const items = [
      ...(change.reach
        ? [
            ...ringItems(change.id, change.reach, places, names),
            ...exclusionItems(change.id, change.reach, places, names),
          ]
        : []),
      ...(change.terms ? attachmentItems(change, change.terms, places, names) : []),
    ];
    return items.map((item) => ({ ...item, scopes: [change.scope] }));
  });
  const rewritten = objects.filter(({ changesRule }) => changesRule);
  const named = listed(
    rewritten.map(({ name }) => name),
    names,
  );
  const text =
    rewritten.length > 1
      ? `the rules of ${named} change, wherever they are assigned`
      : `the rule of ${named} changes, wherever it is assigned`;
  return rewritten.length === 0 ? reach : [...reach, { mark: '~', text, scopes: rewritten.map(({ scope }) => scope) }];
}

/** What an assignment does region by region, as when a Deny is rolled out in rings. */
function ringItems(id: string, { before, after }: Sides<Reach>, places: Places, names: number): Item[] {
  const describers: ((reach?: Reach) => string)[] = [
    (reach) => regionalEffects(reach?.overrides ?? [], names).join('; ') || 'the same effects in every region',
    (reach) => (reach?.resourceSelectors.length ? `only ${selectorsText(reach.resourceSelectors)}` : 'all resources'),
  ];
  return describers.flatMap((describe): Item[] => {
    const [was, is] = [describe(before), describe(after)];
    if (sameText(was, is)) return [];
    const text = `${places.object(id)}: ${is}`;
    return [before ? { mark: '~', text, notes: [`Before: ${was}`] } : { mark: '+', text }];
  });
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

function exclusionItems(id: string, { before, after }: Sides<Reach>, places: Places, names: number): Item[] {
  if (!before || !after) return [];
  const only = (one: Reach, other: Reach): string =>
    listed(
      lackingIn(other.notScopes, one.notScopes).map((scope) => places.name(scope)),
      names,
    );
  const [added, removed] = [only(after, before), only(before, after)];
  return [
    added && ({ mark: '-', text: `${places.object(id)} now leaves out ${added}` } as const),
    removed && ({ mark: '+', text: `${places.object(id)} no longer leaves out ${removed}` } as const),
  ].flatMap((item) => item || []);
}

function attachmentItems(change: ObjectChange, { before, after }: Sides<Terms>, places: Places, names: number): Item[] {
  const subject = places.object(change.id);
  if (!after) return [{ mark: '-', text: `${change.kind} ends: ${subject}` }];
  const term = ({ expiresOn }: Terms): string => (expiresOn ? `until ${moment(expiresOn)}` : 'with no end date');
  const selection = ({ resourceSelectors }: Terms): string =>
    resourceSelectors ? `only ${selectorsText(resourceSelectors)}` : 'all resources';
  if (!before) {
    const covered = `${after.members.length > 0 ? `${listed(after.members, names)} in ` : ''}${nameOf(after.assignmentId)}${after.resourceSelectors ? ` (${selection(after)})` : ''}`;
    return [
      {
        mark: '+',
        text: `${places.name(change.scope)} ${change.kind === 'exemption' ? `becomes exempt from ${covered}, ${term(after)}` : `enrolls in ${covered}`}`,
        aside: `by ${change.name}`,
      },
    ];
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
  ].flatMap((edit) => edit || []);
  return edits.length > 0 ? [{ mark: '~', text: `${change.kind} ${subject} ${listed(edits)}` }] : [];
}

/** Those of `texts` that `list` does not hold in any case. */
function lackingIn(list: readonly string[], texts: readonly string[]): string[] {
  const held = new Set(list.map((text) => text.toLowerCase()));
  return texts.filter((text) => !held.has(text.toLowerCase()));
}
