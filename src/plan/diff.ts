import { memoize } from '../model/collections.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, sameJson, stableJson } from '../model/json.js';
import { comparableForm, type PolicyObject } from '../model/kinds/index.js';
import type { Spelling } from '../model/kinds/kind.js';
import type { FieldDiff } from './plan.js';

type Path = FieldDiff['path'];

/** Maps at these paths show entry by entry even when one side lacks the whole map. */
const KEYED = new Set(['members', 'parameters', 'metadata', 'nonComplianceMessages', 'policyDefinitionGroups']);

export function diffObjects(live: PolicyObject | undefined, desired: PolicyObject): FieldDiff[] {
  const spellings = new Map<string, string>();
  const asFirstSeen: Spelling = (text) => memoize(spellings, text.toLowerCase(), () => text);
  const after = comparableForm(desired, asFirstSeen);
  return diffRecords(live ? comparableForm(live, asFirstSeen) : {}, after, []);
}

export function diffRecords(before: JsonObject, after: JsonObject, path: Path): FieldDiff[] {
  const diffs: FieldDiff[] = [];
  const add = (key: string, old: Json | undefined, next: Json | undefined): void => {
    if (old !== next) for (const diff of diffValues(old, next, path.concat(key))) diffs.push(diff);
  };
  for (const key of Object.keys(after)) add(key, Object.hasOwn(before, key) ? before[key] : undefined, after[key]);
  for (const key of Object.keys(before)) if (!Object.hasOwn(after, key)) add(key, before[key], undefined);
  return diffs;
}

function diffValues(before: Json | undefined, after: Json | undefined, path: Path): FieldDiff[] {
  const isKeyed = KEYED.has(String(path.at(-1))) && (path.length === 1 || (path.length === 3 && path[0] === 'members'));
  const [left, right] = isKeyed ? [before ?? {}, after ?? {}] : [before, after];
  if (isJsonObject(left) && isJsonObject(right)) return diffRecords(left, right, path);
  if ((before === undefined) === (after === undefined) && sameJson(before, after)) return [];
  if (isJsonArray(before) && isJsonArray(after)) return diffLists(before, after, path);
  return [{ path, before, after }];
}

/** Shows insertions and removals as such where that explains the whole difference, and otherwise item by item. */
function diffLists(before: readonly Json[], after: readonly Json[], path: Path): FieldDiff[] {
  const [left, right] = [before.map(stableJson), after.map(stableJson)];
  const [inLeft, inRight] = [new Set(left), new Set(right)];
  const keptInOrder = sameJson(
    left.filter((item) => inRight.has(item)),
    right.filter((item) => inLeft.has(item)),
  );
  const editedInPlace = before.length === after.length && before.some((item) => typeof item === 'object');
  if (editedInPlace) return after.flatMap((item, index) => diffValues(before[index], item, [...path, index]));
  if (!keptInOrder) return [{ path, before, after }];
  return [
    ...before.flatMap((item, index) =>
      inRight.has(stableJson(item)) ? [] : [{ path: [...path, index], before: item }],
    ),
    ...after.flatMap((item, index) => (inLeft.has(stableJson(item)) ? [] : [{ path: [...path, index], after: item }])),
  ];
}
