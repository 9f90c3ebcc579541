import * as z from 'zod';
import { sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import { uniqueBy } from '../../model/collections.js';
import { managementGroupScope, sameId, subscriptionScope } from '../../model/ids.js';
import { suggest } from '../../model/nearest.js';
import { fitsPattern } from '../../model/wildcard.js';
import type { ReaderContext } from '../context.js';
import type { Located } from '../documents/located.js';
import { type AssignmentDraft, applySettings, declareAssignment } from '../entries/assignment.js';
import { forEnvironment } from '../entries/overlay.js';
import type { Declarations } from '../folders/index.js';
import { conform } from '../shapes/conform.js';
import { patch, patch as patchShape, perEnvironment } from '../shapes/entries.js';
import { alzSource } from './alz/index.js';
import { cafSource } from './caf/index.js';
import type { SourceKind } from './source-kind.js';
import { templateSource } from './template/index.js';

export const SOURCE_KINDS: readonly SourceKind[] = [alzSource, cafSource, templateSource];

/** A source's entry in full, but for `environments`. */
export function sourceShape(kind: SourceKind): z.ZodObject {
  return kind.shape.extend({ patches: z.array(perEnvironment(patch)).optional() });
}

/** Reads one entry of `sources`. Undefined if it is left out of this environment or cannot be read. */
export function readSource(written: Located, context: ReaderContext): Declarations | undefined {
  // What is not said of one object may bear on all that the source yields, and on what it fails to yield.
  return context.diagnostics.about(
    () => declarationsOf(written, context),
    (declared) => {
      const names = Object.values(declared ?? {}).flatMap((all) => all.map(({ name }) => name));
      return { kind: 'project', names: [...new Set(names)], undeclared: true };
    },
  );
}

function declarationsOf(written: Located, context: ReaderContext): Declarations | undefined {
  const { diagnostics, variables } = context;
  const kind = SOURCE_KINDS.find(({ key }) => written.has(key));
  if (kind === undefined) {
    const remedy = `Give it one of these keys: ${SOURCE_KINDS.map(({ key }) => key).join(', ')}.`;
    return diagnostics.error(written, 'unknown-source', 'This source does not say what kind it is.', remedy);
  }
  const shape = sourceShape(kind);
  conform(written.without('environments'), shape, 'unused', diagnostics);
  const entry = forEnvironment(written, shape, context);
  const filled = entry && variables.fill(entry.without('patches'));
  const settings = filled && conform(filled, kind.shape, 'short', diagnostics);
  const content = settings && kind.read(settings, context);
  if (entry === undefined || content === undefined) return undefined;
  const objects = [
    content.definitions,
    content.sets,
    content.assignments,
    content.exemptions ?? [],
    content.enrollments ?? [],
  ].flat();
  const sizes = objects.map((each) => sizeOf('settings' in each ? each.settings.value : each.properties));
  const cost = sizes.reduce((sum, size) => sum + Math.max(VALUES_PER_OBJECT, size), 0);
  context.budget.spend(cost, () => `the source ${written.at(kind.key).text}`, written.position);
  // Each patch applies to what the earlier ones left.
  let patched = content.assignments;
  for (const each of entry.at('patches').items()) patched = applyPatch(patched, each, context);
  const drafts = content.afterPatches?.(patched) ?? patched;
  return {
    definitions: content.definitions,
    sets: content.sets,
    assignments: drafts.flatMap((draft) => declareAssignment(draft, context) ?? []),
    exemptions: content.exemptions ?? [],
    enrollments: content.enrollments ?? [],
    tests: [],
  };
}

const selectionShape = patchShape.pick({ assignment: true, at: true, remove: true });

function applyPatch(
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
