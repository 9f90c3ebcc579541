// A member without a row is ordinary, as built-in sets gain members. One that had a setting until now has lost its row.

import { effectiveRules } from '../../effective/rules.js';
import { selectsMember } from '../../effective/selectors.js';
import type { EpacTable } from '../../model/declared.js';
import { idKey } from '../../model/ids.js';
import { keyIgnoringCase } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { someOf } from '../../model/wording.js';
import type { ResolveContext } from '../context.js';

const MAX_NAMED = 5;

/** `unlisted` holds the reference IDs of the members that the table has no row for. */
export function reportLostRows(
  context: ResolveContext,
  desired: Assignment,
  { position }: EpacTable,
  unlisted: readonly string[],
): void {
  const live = context.live.objects.get(idKey(desired.id));
  if (unlisted.length === 0 || live?.kind !== 'assignment') return;
  const isDropped = (has: (assignment: Assignment) => boolean): boolean => has(live) && !has(desired);
  const lost = effectiveRules(desired, context.catalog).rules.filter(
    ({ referenceId = '', sources }) =>
      unlisted.includes(referenceId) &&
      (isDropped(({ properties }) => (properties.overrides ?? []).some((each) => selectsMember(each, referenceId))) ||
        Object.values(sources)
          .flat()
          .some((name) => isDropped(({ properties }) => keyIgnoringCase(properties.parameters, name) !== undefined))),
  );
  if (lost.length === 0) return;
  const names = lost.map(({ referenceId = '' }) => referenceId);
  const message = `The parameter file has no row for ${someOf(names, MAX_NAMED)}, so the effect or values that Azure holds would go back to the default.`;
  context.warn('epac-lost-row', position, message, 'Add a row for each, with the effect that you mean.');
}
