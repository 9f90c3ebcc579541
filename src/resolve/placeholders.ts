import { type Application, applicationsOf } from '../language/applications.js';
import { isRegional, selectsMember } from '../language/selectors.js';
import { groupBy } from '../model/collections.js';
import type { DeclaredAssignment, Placeholder } from '../model/declared.js';
import { getIgnoringCase, sameText } from '../model/json.js';
import { type Assignment, isEnforcing } from '../model/objects.js';
import { someOf } from '../model/wording.js';
import type { Context } from './context.js';

const MOST_NAMED = 3;

/** A library's placeholder is a doubt where it reaches a rule that is enforced, and otherwise advice. */
export function reportPlaceholders(
  context: Context,
  assignment: Assignment,
  { name, placeholders = [] }: DeclaredAssignment,
): void {
  if (placeholders.length === 0) return;
  const { overrides = [] } = assignment.properties;
  const { applications, missing } = applicationsOf(assignment, context.catalog);
  const isOnInRegion = (referenceId?: string): boolean =>
    overrides.some((each) => isRegional(each) && !sameText(each.value, 'disabled') && selectsMember(each, referenceId));
  const active = applications.filter(({ effect, referenceId }) => effect !== 'disabled' || isOnInRegion(referenceId));
  const reaches = (placeholder: Placeholder): boolean =>
    isEnforcing(assignment) && (missing.length > 0 || active.some((each) => receives(each, placeholder)));

  for (const [isDoubt, some] of groupBy(placeholders, reaches)) {
    const names = someOf(
      some.map(({ parameter = 'notScopes' }) => parameter),
      MOST_NAMED,
    );
    const message = `The assignment ${name} has a placeholder in ${names}, which ${isDoubt ? 'an' : 'no'} enforced rule uses.`;
    const remedy = isDoubt
      ? 'Set it under the source\'s "values" or with a patch, or remove the assignment with a patch.'
      : 'Set it with a patch before you enforce what uses it.';
    context.warn(isDoubt ? 'placeholder' : 'unused-placeholder', some[0]?.position, message, remedy);
  }
}

/** A set may pass a parameter on only where another is empty, so it is the value that arrives which counts. */
function receives({ referenceId, sources, values }: Application, { parameter, text }: Placeholder): boolean {
  if (parameter === undefined || referenceId === undefined) return true;
  return Object.entries(sources).some(([name, feeders]) => {
    const value = getIgnoringCase(values, name);
    const holdsIt = value === undefined || JSON.stringify(value).toLowerCase().includes(text.toLowerCase());
    return holdsIt && feeders.some((feeder) => sameText(feeder, parameter));
  });
}
