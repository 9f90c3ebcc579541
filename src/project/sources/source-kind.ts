import type { z } from 'zod';
import type { DeclaredAttachment, DeclaredDefinition, DeclaredSet } from '../../model/declared.js';
import type { ReaderContext } from '../context.js';
import type { Located } from '../documents/located.js';
import type { AssignmentDraft } from '../entries/assignment.js';

export interface SourceContent {
  readonly definitions: readonly DeclaredDefinition[];
  readonly sets: readonly DeclaredSet[];
  readonly assignments: readonly AssignmentDraft[];
  readonly exemptions?: readonly DeclaredAttachment[];
  readonly enrollments?: readonly DeclaredAttachment[];
  /** Runs on what the user's patches leave: the place to check for placeholders. */
  afterPatches?(assignments: readonly AssignmentDraft[]): readonly AssignmentDraft[];
}

/** A format that `sources` can name. `patches`, `environments` and variables are handled for it. */
export interface SourceKind<Shape extends z.ZodObject = z.ZodObject> {
  /** The key that marks an entry as one of this kind. */
  readonly key: string;
  readonly shape: Shape;
  /** Undefined, with an error, if the source cannot be read. */
  read(settings: Located<z.infer<Shape>>, context: ReaderContext): SourceContent | undefined;
}

export function isEmpty({ definitions, sets, assignments, exemptions = [], enrollments = [] }: SourceContent): boolean {
  return [definitions, sets, assignments, exemptions, enrollments].every(({ length }) => length === 0);
}

export function joined(contents: readonly SourceContent[]): SourceContent {
  return {
    definitions: contents.flatMap((each) => each.definitions),
    sets: contents.flatMap((each) => each.sets),
    assignments: contents.flatMap((each) => each.assignments),
    exemptions: contents.flatMap((each) => each.exemptions ?? []),
    enrollments: contents.flatMap((each) => each.enrollments ?? []),
  };
}
