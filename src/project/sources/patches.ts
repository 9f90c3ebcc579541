import { uniqueBy } from '../../model/collections.js';
import { managementGroupScope, sameId, subscriptionScope } from '../../model/ids.js';
import { fitsPattern } from '../../model/wildcard.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';
import { forEnvironment } from '../entries/overlay.js';
import { type Draft, layDown } from '../entries/placement.js';
import { conform } from '../shapes/conform.js';
import { patch as patchShape } from '../shapes/short-form.js';
import { suggest } from '../suggest.js';

const aimShape = patchShape.pick({ assignment: true, at: true, remove: true });

/** Applies patches in order, each to what the earlier ones left. */
export function applyPatches(drafts: readonly Draft[], patches: Located, context: Context): readonly Draft[] {
  return patches.items().reduce((current, patch) => applyPatch(current, patch, context), drafts);
}

function applyPatch(drafts: readonly Draft[], written: Located, context: Context): readonly Draft[] {
  const { diagnostics, variables } = context;
  const patch = forEnvironment(written, patchShape, context);
  if (patch === undefined) return drafts;
  // An environment's own `policy` or `set` displaces `assignment`, which here only says what is patched.
  const target = (patch.has('assignment') ? patch : written).at('assignment');
  const filled = variables.fill(patch.withFields([['assignment', target], ...patch.only('at', 'remove').fields()]));
  if (filled?.at('at').value === null) {
    diagnostics.error(
      filled.at('at'),
      'invalid-value',
      '"at" is blank.',
      'List scopes, or remove it to patch everywhere.',
    );
  }
  const aim = filled && conform(filled, aimShape, 'short', diagnostics);
  if (aim === undefined) return drafts;
  const matched = matchesOf(aim, drafts, context);
  // Copies that all move to the same new scopes would collide there.
  const changed = aim.value.remove ? [] : patch.has('scopes') ? uniqueBy(matched, nameOf) : matched;
  const change = patch.without(...Object.keys(aimShape.shape));
  return drafts.flatMap((draft) => {
    if (changed.includes(draft)) return layDown(draft, change, context);
    return matched.includes(draft) ? [] : [draft];
  });
}

function matchesOf(aim: Located<{ assignment: string }>, drafts: readonly Draft[], context: Context): Draft[] {
  const { diagnostics } = context;
  const { assignment } = aim.value;
  const named = drafts.filter((draft) => fitsPattern(assignment, nameOf(draft)));
  if (named.length === 0) {
    const remedy = suggest(assignment, new Set(drafts.map(nameOf)));
    diagnostics.error(
      aim.at('assignment'),
      'unmatched-patch',
      `The source has no assignment "${assignment}" to patch.`,
      remedy,
    );
  }
  if (!aim.has('at') || named.length === 0) return named;
  const places = aim.at('at').items();
  const isAt = ({ scope, scopeAlias }: Draft, place: Located) =>
    [scope?.text ?? context.environment.root, scopeAlias].some((name) => name && sameScope(name, place.text));
  for (const place of places.filter((one) => !named.some((draft) => isAt(draft, one)))) {
    const remedy = `It is assigned at: ${[...new Set(named.map(({ scope }) => scope?.text ?? 'the root'))].join(', ')}.`;
    diagnostics.error(
      place,
      'unmatched-patch',
      `The source does not assign "${assignment}" at "${place.text}".`,
      remedy,
    );
  }
  return named.filter((draft) => places.some((place) => isAt(draft, place)));
}

function sameScope(a: string, b: string): boolean {
  const idsOf = (text: string) =>
    text.startsWith('/') ? [text] : [managementGroupScope(text), subscriptionScope(text)];
  return idsOf(a).some((id) => idsOf(b).some((other) => sameId(id, other)));
}

function nameOf(draft: Draft): string {
  return draft.settings.at('name').text;
}
