import type { GrantNeed } from '../../model/desired.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Edge, GrantStep, WritePurpose } from '../plan.js';
import type { Transition } from '../transitions.js';

/** A step that has no number yet. Its edges grow while the plan is put together. */
export type Draft = ObjectDraft | GrantDraft;

export type Need = Omit<Edge, 'step'>;

export interface ObjectDraft {
  readonly transition: Transition;
  /** Absent for a deletion. */
  readonly write?: { readonly body: PolicyObject; readonly purpose: WritePurpose };
  readonly needs: Map<Draft, Need>;
  /** The keys of the assignments that take over what this step lets go of. Their roles come first. */
  readonly heirs: Set<string>;
}

export interface GrantDraft {
  readonly grant: Omit<GrantStep, 'id' | 'after' | 'principal' | 'kind'>;
  readonly principal: string | ObjectDraft;
  /** Why it is granted. */
  readonly need?: Pick<GrantNeed, 'neededBy' | 'parameters'>;
  readonly needs: Map<Draft, Need>;
}

/** The steps of one object, in the order that they run. */
export type Script = readonly ObjectDraft[];
export type Scripts = ReadonlyMap<string, Script>;

export function draftOf(transition: Transition, write?: ObjectDraft['write']): ObjectDraft {
  return { transition, write, needs: new Map(), heirs: new Set() };
}

export function isObjectDraft(draft: Draft): draft is ObjectDraft {
  return 'transition' in draft;
}

export function runAfter(draft: Draft | undefined, earlier: Draft | undefined, need: Need): void {
  if (!draft || !earlier || draft === earlier) return;
  if (!draft.needs.has(earlier) || need.settles) draft.needs.set(earlier, need);
}

/** The write that brings the object, or its replacement, into being; for an update, the first write. */
export function firstWrite(script: Script | undefined): ObjectDraft | undefined {
  return script?.find((draft) => draft.write);
}

export function lastWrite(script: Script | undefined): ObjectDraft | undefined {
  return script?.findLast((draft) => draft.write);
}

export function deletion(script: Script | undefined): ObjectDraft | undefined {
  return script?.find((draft) => !draft.write);
}

export function isNew({ action }: Transition): boolean {
  return action === 'create' || action === 'replace';
}
