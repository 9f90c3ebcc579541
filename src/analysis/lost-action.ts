// Where two rules both take hold with one effect, and the later does less.

import { fieldKey } from '../language/policy/fields.js';
import type { Rule } from '../language/policy/index.js';
import { getPath, itemsIn } from '../model/json.js';
import { type Case, contextOf } from './cases.js';

/** What the earlier rule did to this case and the later does not, in a sentence. Another value for a field is no loss. */
export function lostAction(before: Rule, after: Rule, found: Case, now: number): string | undefined {
  if (before.effect === 'denyaction') {
    const lost = blockedBy(before).find((action) => !blockedBy(after).includes(action));
    return lost && `It no longer blocks ${lost}.`;
  }
  const [old, next] = [before, after].map((rule) => {
    const altered = rule.alter(found.resource, contextOf(found, rule, now));
    return altered.known ? altered.value.operations.map(({ field }) => field) : undefined;
  });
  const lost = next && old?.find((field) => !next.some((each) => fieldKey(each) === fieldKey(field)));
  return lost && `It no longer writes ${lost}.`;
}

function blockedBy({ details, blocksGroupDeletion }: Rule): string[] {
  const actions = itemsIn(getPath(details, 'actionNames')).map(
    (action) => `the action ${String(action).toLowerCase()}`,
  );
  return blocksGroupDeletion ? [...actions, 'the deletion of its resource group'] : actions;
}
