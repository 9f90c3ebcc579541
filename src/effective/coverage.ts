// What is in force where. The evaluator and the planner's index walk faster, by these same functions.

import { memoize } from '../model/collections.js';
import { idKey, scopeKeyOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { type Assignment, isEnforcing } from '../model/kinds/assignment.js';
import { type AttachmentProperties, isExpired } from '../model/kinds/attachment.js';
import type { Enrollment } from '../model/kinds/enrollment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import type { ScopeTree } from '../model/scope-tree.js';
import type { EffectiveRule } from './rules.js';
import { type Slice, selects } from './selectors.js';
import type { TenantState } from './state.js';

/** Yes, no, or undefined for partly: it depends on something that the slice does not say. */
type Partly = boolean | undefined;

/** One rule of one assignment, at one scope and in one slice. */
export interface Use {
  readonly assignment: Assignment;
  readonly rule: EffectiveRule;
  /** The scope lies in the assignment's `notScopes`. */
  readonly excluded: boolean;
  /** The assignment enforces there, by its mode or through an enrollment that covers the rule wholly. */
  readonly enforcing: boolean;
  /** The unexpired exemptions that cover it wholly. */
  readonly exemptions: readonly Exemption[];
}

export interface Where {
  readonly scope: string;
  readonly slice: Slice;
  /** Decides which exemptions have expired. */
  readonly now: number;
  /** Only the member with this reference ID, in lower case. */
  readonly referenceKey?: string;
}

/** Every use that these assignments have at a scope, whether they enforce or not. */
export function coverage(
  state: TenantState,
  { scope, slice, now, referenceKey }: Where,
  assignments: readonly Assignment[] = state.assignments,
): Use[] {
  const lineage = state.tree.lineage(scope);
  return assignments.flatMap((assignment) => {
    const isReached = lineage.includes(scopeKeyOf(assignment.id));
    if (!isReached || selects(assignment.properties.resourceSelectors, slice) === false) return [];
    const excluded = isExcluded(assignment, lineage);
    const over = state.exemptionsOver(idKey(assignment.id), scope).filter((each) => !isExpired(each, now));
    const enrollments = state.enrollmentsOver(assignment, scope);
    const { rules } = state.rulesOf(assignment, slice.resourcelocation);
    const isAsked = ({ referenceId = '' }: EffectiveRule) =>
      referenceKey === undefined || sameText(referenceId, referenceKey);
    return rules.filter(isAsked).map((rule) => ({
      assignment,
      rule,
      excluded,
      enforcing: enforces(assignment, enrollments, rule.referenceId, slice),
      exemptions: over.filter((each) => covers(each.properties, rule.referenceId, slice)),
    }));
  });
}

/** Whether a use acts on the resources that it matches. */
export function isEnforced({ enforcing, rule, excluded, exemptions }: Use): boolean {
  return enforcing && rule.effect !== 'disabled' && !excluded && exemptions.length === 0;
}

/** `enrollments` are those in force over the scope. */
export function enforces(
  assignment: Assignment,
  enrollments: readonly Enrollment[],
  referenceId: string | undefined,
  slice?: Slice,
): boolean {
  return isEnforcing(assignment) || enrollments.some(({ properties }) => covers(properties, referenceId, slice));
}

/** What an attachment covers at its scope. */
export type AttachmentTerms = Pick<AttachmentProperties, 'policyDefinitionReferenceIds' | 'resourceSelectors'>;

/** Whether an attachment covers a member. One that names no member covers them all. */
export function covers(
  { policyDefinitionReferenceIds: named, resourceSelectors }: AttachmentTerms,
  referenceId: string | undefined,
  slice: Slice = {},
): Partly {
  return (!named?.length || named.some((id) => sameText(id, referenceId))) && selects(resourceSelectors, slice);
}

/** How many subscriptions these scopes hold or lie in, less those that the assignment leaves out. */
export function subscriptionsReached(tree: ScopeTree, scopes: readonly string[], assignment?: Assignment): number {
  const subscriptions = tree.subscriptionsAtAny(scopes);
  return assignment
    ? subscriptions.filter((key) => !isExcluded(assignment, tree.lineage(key))).length
    : subscriptions.length;
}

const notScopeKeys = new WeakMap<Assignment, ReadonlySet<string>>();

/** Whether an assignment's `notScopes` hold the scope of this lineage. */
export function isExcluded(assignment: Assignment, lineage: readonly string[]): boolean {
  const { notScopes } = assignment.properties;
  if (!notScopes?.length) return false;
  const excluded = memoize(notScopeKeys, assignment, () => new Set(notScopes.map(idKey)));
  return lineage.some((scope) => excluded.has(scope));
}
