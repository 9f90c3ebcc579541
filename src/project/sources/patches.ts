// Changes to what a source declares, for files that are someone else's.

import { uniqueBy } from '../../model/collections.js';
import type { DeclaredMember, DeclaredSet } from '../../model/declared.js';
import { managementGroupScope, nameOf, sameId, subscriptionScope } from '../../model/ids.js';
import { suggest } from '../../model/nearest.js';
import { fitsPattern } from '../../model/wildcard.js';
import type { ReaderContext } from '../context.js';
import type { Located } from '../documents/located.js';
import { type AssignmentDraft, applySettings } from '../entries/assignment.js';
import { forEnvironment } from '../entries/overlay.js';
import { conform } from '../shapes/conform.js';
import { assignmentPatch as patchShape, setPatch } from '../shapes/entries.js';

export function patchSets(
  sets: readonly DeclaredSet[],
  written: Located,
  context: ReaderContext,
): readonly DeclaredSet[] {
  const { diagnostics, variables } = context;
  const chosen = forEnvironment(written, setPatch, context);
  const filled = chosen && variables.fill(chosen);
  const patch = filled && conform(filled, setPatch, 'short', diagnostics);
  if (patch === undefined) return sets;
  const named = sets.filter(({ name }) => fitsPattern(patch.value.set, name));
  if (named.length === 0) {
    const remedy = suggest(patch.value.set, new Set(sets.map(({ name }) => name)));
    return (
      diagnostics.error(
        patch.at('set'),
        'unmatched-patch',
        `The source has no set "${patch.value.set}" to patch.`,
        remedy,
      ) ?? sets
    );
  }
  const namesOf = ({ referenceId, policy }: DeclaredMember): string[] => [referenceId ?? [], nameOf(policy)].flat();
  const goesBy = (member: DeclaredMember, name: string): boolean =>
    namesOf(member).some((own) => fitsPattern(name, own));
  const [members, pins] = [named.flatMap((set) => set.members), patch.at('pins').fields()];
  for (const [name, at] of pins.filter(([each]) => !members.some((member) => goesBy(member, each)))) {
    const message = `"${patch.value.set}" has no member "${name}".`;
    diagnostics.error(at, 'unmatched-patch', message, suggest(name, new Set(members.flatMap(namesOf))));
  }
  const pinned = (member: DeclaredMember): DeclaredMember => {
    const pin = pins.findLast(([name]) => goesBy(member, name))?.[1].text;
    return pin === undefined ? member : { ...member, definitionVersion: pin };
  };
  return sets.map((set) => (named.includes(set) ? { ...set, members: set.members.map(pinned) } : set));
}

const selectionShape = patchShape.pick({ assignment: true, at: true, remove: true });

export function patchAssignments(
  drafts: readonly AssignmentDraft[],
  written: Located,
  context: ReaderContext,
): readonly AssignmentDraft[] {
  const { diagnostics, variables } = context;
  const patch = forEnvironment(written, patchShape, context);
  if (patch === undefined) return drafts;
  // An environment's own `policy` or `set` displaces `assignment`, which here only says what is patched.
  const target = (patch.has('assignment') ? patch : written).at('assignment');
  const filled = variables.fill(patch.withFields([['assignment', target], ...patch.only('at', 'remove').fields()]));
  if (filled?.at('at').value === null) {
    const remedy = 'List scopes, or remove it to patch everywhere.';
    diagnostics.error(filled.at('at'), 'invalid-value', '"at" is blank.', remedy);
  }
  const selection = filled && conform(filled, selectionShape, 'short', diagnostics);
  if (selection === undefined) return drafts;
  const matched = matchesOf(selection, drafts, context);
  // Copies that all move to the same new scopes would collide there.
  const changed = selection.value.remove ? [] : patch.has('scopes') ? uniqueBy(matched, nameOfDraft) : matched;
  const change = patch.without(...Object.keys(selectionShape.shape));
  return drafts.flatMap((draft) => {
    if (changed.includes(draft)) return applySettings(draft, change, context);
    return matched.includes(draft) ? [] : [draft];
  });
}

function matchesOf(
  selection: Located<{ assignment: string }>,
  drafts: readonly AssignmentDraft[],
  context: ReaderContext,
): AssignmentDraft[] {
  const { diagnostics } = context;
  const { assignment } = selection.value;
  const named = drafts.filter((draft) => fitsPattern(assignment, nameOfDraft(draft)));
  if (named.length === 0) {
    const remedy = suggest(assignment, new Set(drafts.map(nameOfDraft)));
    const message = `The source has no assignment "${assignment}" to patch.`;
    diagnostics.error(selection.at('assignment'), 'unmatched-patch', message, remedy);
  }
  if (!selection.has('at') || named.length === 0) return named;
  const places = selection.at('at').items();
  const isAt = ({ scope, scopeAlias }: AssignmentDraft, place: Located) =>
    [scope?.text ?? context.environment.root, scopeAlias].some((name) => name && sameScope(name, place.text));
  for (const place of places.filter((one) => !named.some((draft) => isAt(draft, one)))) {
    const remedy = `It is assigned at: ${[...new Set(named.map(({ scope }) => scope?.text ?? 'the root'))].join(', ')}.`;
    const message = `The source does not assign "${assignment}" at "${place.text}".`;
    diagnostics.error(place, 'unmatched-patch', message, remedy);
  }
  return named.filter((draft) => places.some((place) => isAt(draft, place)));
}

function sameScope(a: string, b: string): boolean {
  const idsOf = (text: string) =>
    text.startsWith('/') ? [text] : [managementGroupScope(text), subscriptionScope(text)];
  return idsOf(a).some((id) => idsOf(b).some((other) => sameId(id, other)));
}

function nameOfDraft(draft: AssignmentDraft): string {
  return draft.settings.at('name').text;
}
