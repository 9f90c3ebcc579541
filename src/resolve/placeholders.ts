import { type EffectiveRule, rulesAnywhere } from '../effective/rules.js';
import { groupBy } from '../model/collections.js';
import type { DeclaredAssignment, Placeholder } from '../model/declared.js';
import { getIgnoringCase, sameText } from '../model/json.js';
import { type Assignment, isEnforcing } from '../model/kinds/assignment.js';
import { someOf } from '../model/wording.js';
import type { ResolveContext } from './context.js';

const MAX_NAMED = 3;

/** A library's placeholder is a doubt where it reaches a rule that is enforced, and otherwise advice. */
export function reportPlaceholders(
  context: ResolveContext,
  assignment: Assignment,
  { name, placeholders = [] }: DeclaredAssignment,
): void {
  if (placeholders.length === 0) return;
  const { rules, missing } = rulesAnywhere(assignment, context.catalog);
  const active = rules.filter(({ effect }) => effect !== 'disabled');
  const reaches = (placeholder: Placeholder): boolean =>
    isEnforcing(assignment) && (missing.length > 0 || active.some((each) => receives(each, placeholder)));

  for (const [isDoubt, some] of groupBy(placeholders, reaches)) {
    const names = someOf(
      some.map(({ parameter = 'notScopes' }) => parameter),
      MAX_NAMED,
    );
    const message = `The assignment ${name} has a placeholder in ${names}, which ${isDoubt ? 'an' : 'no'} enforced rule uses.`;
    const remedy = isDoubt
      ? 'Set it under the source\'s "values" or with a patch, or remove the assignment with a patch.'
      : 'Set it with a patch before you enforce what uses it.';
    context.warn(isDoubt ? 'placeholder' : 'unused-placeholder', some[0]?.position, message, remedy);
  }
}

/** A set may pass a parameter on only where another is empty, so it is the value that arrives which counts. */
function receives({ referenceId, sources, values }: EffectiveRule, { parameter, text }: Placeholder): boolean {
  if (parameter === undefined || referenceId === undefined) return true;
  return Object.entries(sources).some(([name, feeders]) => {
    const value = getIgnoringCase(values, name);
    const holdsIt = value === undefined || JSON.stringify(value).toLowerCase().includes(text.toLowerCase());
    return holdsIt && feeders.some((feeder) => sameText(feeder, parameter));
  });
}
