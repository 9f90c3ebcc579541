// What an assignment does region by region, as when a Deny is rolled out in rings.

import { type Json, type JsonObject, sameText } from '../../model/json.js';
import type { Override } from '../../model/kinds/assignment.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { substanceOf } from '../../model/kinds/index.js';
import type { ResourceSelector } from '../../model/kinds/kind.js';
import type { FieldDiff, ObjectChange } from '../../plan/plan.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { effectName, listed, regionsText, selectorsText } from '../wording.js';

/** `body` is the assignment as it will be written. */
export function ringItems(change: ObjectChange, body: PolicyObject, places: Places, names: number): Item[] {
  const diffs = change.diffs.filter(({ path }) => path[0] === 'overrides' || path[0] === 'resourceSelectors');
  if (diffs.length === 0) return [];
  const after = substanceOf(body, String);
  const before = undone(after, diffs);
  const subject = places.object(change.id);
  const item = (describe: (form: JsonObject) => string): Item[] => {
    const [was, is] = [describe(before), describe(after)];
    if (sameText(was, is)) return [];
    return [
      change.action === 'create'
        ? { mark: '+', text: `${subject}: ${is}` }
        : { mark: '~', text: `${subject}: ${is}`, notes: [`Before: ${was}`] },
    ];
  };
  return [
    ...item(
      ({ overrides = [] }) =>
        regionalEffects(overrides as readonly Override[], names).join('; ') || 'the same effects in every region',
    ),
    ...item(({ resourceSelectors }) =>
      resourceSelectors ? `only ${selectorsText(resourceSelectors as readonly ResourceSelector[])}` : 'all resources',
    ),
  ];
}

function regionalEffects(overrides: readonly Override[], names: number): string[] {
  return overrides.flatMap(({ kind, value, selectors = [] }) => {
    const regions = selectors.find((selector) => sameText(selector.kind, 'resourceLocation'));
    const members = selectors.find((selector) => sameText(selector.kind, 'policyDefinitionReferenceId'));
    const whom = members && ` for ${members.in ? '' : 'all but '}${listed(members.in ?? members.notIn ?? [], names)}`;
    const what = sameText(kind, 'policyEffect') ? effectName(value) : `version ${value}`;
    return regions ? `${what} ${regionsText(regions)}${whom ?? ''}` : [];
  });
}

/** The form before the diffs. An item added to a list has its new index and one removed its old, so additions go first. */
function undone(form: JsonObject, diffs: readonly FieldDiff[]): JsonObject {
  const copy = structuredClone(form);
  const removals = diffs.filter(({ after }) => after === undefined);
  for (const { path, before, after } of [...diffs.filter((diff) => diff.after !== undefined).reverse(), ...removals]) {
    type Holder = Record<string | number, Json | undefined> | undefined;
    const holder = path.slice(0, -1).reduce((outer, key) => outer?.[key] as Holder, copy as Holder);
    const key = path.at(-1) ?? '';
    if (Array.isArray(holder))
      holder.splice(Number(key), after === undefined ? 0 : 1, ...(before === undefined ? [] : [before]));
    else if (holder) holder[key] = structuredClone(before);
  }
  return copy;
}
