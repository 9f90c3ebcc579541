import * as z from 'zod';
import { sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import type { ReaderContext } from '../context.js';
import type { Located } from '../documents/located.js';
import { declareAssignment } from '../entries/assignment.js';
import { forEnvironment } from '../entries/overlay.js';
import type { Declarations } from '../folders/index.js';
import { conform, leftAfter } from '../shapes/conform.js';
import { patch, perEnvironment } from '../shapes/entries.js';
import { alzSource } from './alz/index.js';
import { cafSource } from './caf/index.js';
import { folderSource } from './folder/index.js';
import { patchAssignments, patchSets } from './patches.js';
import type { SourceKind } from './source-kind.js';
import { templateSource } from './template/index.js';

export const SOURCE_KINDS: readonly SourceKind[] = [alzSource, cafSource, folderSource, templateSource];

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
  const settings = filled && conform(filled, leftAfter(['patches'], kind.shape), 'short', diagnostics);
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
  let { assignments: patched, sets } = content;
  for (const each of entry.at('patches').items()) {
    if (each.has('pins')) sets = patchSets(sets, each, context);
    else patched = patchAssignments(patched, each, context);
  }
  const drafts = content.afterPatches?.(patched) ?? patched;
  return {
    definitions: content.definitions,
    sets,
    assignments: drafts.flatMap((draft) => declareAssignment(draft, context) ?? []),
    exemptions: content.exemptions ?? [],
    enrollments: content.enrollments ?? [],
    tests: [],
  };
}
