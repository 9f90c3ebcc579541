// Brings an edit that was made outside Edict into the entry that declares the object. An entry may serve several scopes
// and environments, so each place for a value is tried, the plainest first, until one changes this object alone.
import type { Desired, DesiredObject } from '../model/desired.js';
import type { Position } from '../model/diagnostics.js';
import { idKey, sameId } from '../model/ids.js';
import {
  getIgnoringCase,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  nestedUnder,
  sameJson,
  sameText,
} from '../model/json.js';
import { isPolicy, type PolicyObject } from '../model/kinds/index.js';
import type { ObjectChange } from '../plan/plan.js';
import type { Path } from '../project/documents/located.js';
import { entryOf, type ReferenceNames, withLiteralText } from './entries.js';
import { MERGED_BY_KEY } from './merged-entry.js';
import { differing, type Revision } from './revision.js';

/** A value of the short form. None means that the key goes. */
export interface Edit {
  readonly path: Path;
  readonly value?: Json;
}

export interface EditLeft extends Edit {
  readonly cause: 'variable' | 'source' | 'layout';
  readonly position: Position;
}

/** The keys of the short form that Azure, and so a plan, calls otherwise. */
const AZURE_KEYS: Readonly<Record<string, string>> = {
  policy: 'policyDefinitionId',
  set: 'policyDefinitionId',
  assignment: 'policyAssignmentId',
  members: 'policyDefinitionReferenceIds',
  category: 'exemptionCategory',
};

interface PulledChange {
  readonly revision: Revision;
  readonly naming: ReferenceNames;
  readonly change: ObjectChange;
  readonly live: PolicyObject;
}

/** Gives what the files then come to, the edits that were made, and those that a person must make. */
export async function pullEdit(
  pulled: PulledChange,
  before: Desired,
): Promise<{ desired: Desired; made: Edit[]; left: EditLeft[] }> {
  const made: Edit[] = [];
  const left: EditLeft[] = [];
  let desired = before;
  for (const edit of editsFor(pulled, before)) {
    // One edit may have made another too.
    if (!editsFor(pulled, desired).some(({ path }) => sameJson(path, edit.path))) continue;
    const result = await makeEdit(pulled, desired, edit);
    if (typeof result === 'string') {
      const { file, line, column } = declaredIn(desired, pulled).origin;
      left.push({ ...edit, cause: result, position: { file, line, column } });
    } else if (result !== desired) {
      made.push(edit);
      desired = result;
    }
  }
  return { desired, made, left };
}

function declaredIn({ objects }: Desired, { live }: PulledChange): DesiredObject {
  return objects.find(({ object }) => sameId(object.id, live.id)) as DesiredObject;
}

function bodyOf(object: PolicyObject, naming: ReferenceNames): JsonObject {
  const entry = entryOf(object, naming);
  return object.kind === 'definition' ? (entry.properties as JsonObject) : entry;
}

/** Only under the keys where the plan sees a difference, as Azure fills in and respells others. */
function editsFor(pulled: PulledChange, desired: Desired): Edit[] {
  const { change, naming, live } = pulled;
  const planned = new Set(change.diffs.map(({ path }) => path[0]));
  return differences(bodyOf(declaredIn(desired, pulled).object, naming), bodyOf(live, naming), []).filter(
    ({ path: [key = ''] }) => planned.has(key) || planned.has(AZURE_KEYS[key]),
  );
}

function differences(from: Json | undefined, to: Json | undefined, path: Path): Edit[] {
  if (sameJson(from, to)) return [];
  const isMerged = path.length === 1 && MERGED_BY_KEY.includes(String(path[0]));
  const [a, b] = isMerged ? [from ?? {}, to ?? {}] : [from, to];
  if (isJsonArray(a) && isJsonArray(b) && a.length === b.length)
    return a.flatMap((item, index) => differences(item, b[index], [...path, index]));
  const items = isJsonArray(a) && isJsonArray(b) ? itemEdits(a, b, path) : undefined;
  if (!isJsonObject(a) || !isJsonObject(b)) return items ?? [{ path, value: to }];
  const keys = [...Object.keys(a), ...Object.keys(b).filter((key) => getIgnoringCase(a, key) === undefined)];
  return keys.flatMap((key) => differences(getIgnoringCase(a, key), getIgnoringCase(b, key), [...path, key]));
}

/** Items that are added at the end, or taken out, the last first. Undefined if more than that has changed. */
function itemEdits(from: readonly Json[], to: readonly Json[], path: Path): Edit[] | undefined {
  if (sameJson(from, to.slice(0, from.length)))
    return to.map((value, at) => ({ path: [...path, at], value })).slice(from.length);
  const stays = from.map((item) => to.some((other) => sameJson(item, other)));
  if (
    !sameJson(
      from.filter((_, at) => stays[at]),
      to,
    )
  )
    return undefined;
  return stays.flatMap((isKept, at) => (isKept ? [] : { path: [...path, at] })).reverse();
}

/** Gives what the files then come to, or why the edit cannot be made. */
async function makeEdit(pulled: PulledChange, desired: Desired, edit: Edit): Promise<Desired | EditLeft['cause']> {
  const { revision, live, naming } = pulled;
  const { origin } = declaredIn(desired, pulled);
  if (!origin.file.toLowerCase().startsWith(`${live.kind}s/`)) return 'source';
  const entry = await revision.entryAt(origin);
  if (entry === undefined) return 'layout';
  const { name } = revision.project.environment;
  const options = placesFor(entry.value, edit, bodyOf(live, naming), live, name);
  // A parameter or an override may have been written as a member's effect.
  const effects = typeof edit.value === 'string' && valueAt(entry.value, ['effects']);
  const asEffects = Object.keys(isJsonObject(effects) ? effects : {}).flatMap((member) =>
    placesFor(
      entry.value,
      { path: ['effects', member], value: edit.value },
      { effects: { [member]: edit.value } },
      live,
      name,
    ),
  );
  if (!isPolicy(live) && options.some(({ path }) => path.length > 0 && usesVariable(entry.value, path, edit)))
    return 'variable';
  const [others, open] = [await revision.otherEnvironments(), editsFor(pulled, desired)];
  const isOpen = ({ path }: Edit): boolean =>
    !sameJson(path, edit.path) && open.some((each) => sameJson(each.path, path));
  for (const { path, value } of [...options, ...asEffects]) {
    const bytes = entry.with(path, value === undefined || isPolicy(live) ? value : withLiteralText(value));
    const next = bytes && (await revision.outcome([origin.file, bytes])).desired;
    if (!bytes || !next?.objects.some(({ object }) => sameId(object.id, live.id))) continue;
    const changed = differing(desired, next);
    if (!editsFor(pulled, next).every(isOpen)) continue;
    // It was only spelt otherwise.
    if (changed.length === 0) return desired;
    if (!isPolicy(live) && changed.some((key) => key !== idKey(live.id))) continue;
    if ((await revision.otherEnvironments([origin.file, bytes])) !== others) continue;
    revision.keep(origin.file, bytes);
    return next;
  }
  return 'layout';
}

/** Each edit of the written entry that might do. */
function placesFor(written: Json, edit: Edit, body: JsonObject, live: PolicyObject, environment: string): Edit[] {
  const [key = '', inner] = edit.path;
  // A scope or an environment replaces a value whole.
  const keyPath = edit.path.slice(0, [...MERGED_BY_KEY, 'effects'].includes(String(key)) ? 2 : 1);
  const whole: Edit = { path: keyPath, value: valueAt(body, keyPath) };
  const forms = sameJson(keyPath, edit.path) ? [edit] : [edit, whole];
  const isAzure = valueAt(written, ['properties']) !== undefined;
  const inAzureForm = ({ path: [, ...rest], value }: Edit): Edit => {
    const isWrapped = live.kind === 'assignment' && key === 'parameters' && value !== undefined;
    const name = live.kind === 'set' && key === 'members' ? 'policyDefinitions' : (AZURE_KEYS[key] ?? key);
    return { path: ['properties', name, ...(isWrapped ? [inner ?? '', 'value', ...rest.slice(1)] : rest)], value };
  };
  const own = isAzure ? forms.map(inAzureForm) : forms;
  if (isPolicy(live)) return own;
  const cleared = whole.value === undefined ? [{ path: keyPath, value: null }] : [];
  const under = (prefix: Path): Edit[] =>
    [...forms, ...cleared].map(({ path, value }) => ({ path: [...prefix, ...path], value }));

  const atScopes = (prefix: Path, deeper: Path = []): Edit[] => {
    const scopes = valueAt(written, [...prefix, 'scopes']);
    const wrapped = nestedUnder([...deeper, ...keyPath], whole.value ?? null) as JsonObject;
    return (isJsonArray(scopes) ? scopes : []).flatMap((item, index) => {
      const path = [...prefix, 'scopes', index];
      if (isJsonObject(item)) return under([...path, ...deeper]);
      return String(item).includes('${') ? [] : [{ path, value: { scope: item, ...wrapped } }];
    });
  };
  const here = ['environments', environment];
  return [...own, ...atScopes([]), ...under(here), ...atScopes(here), ...atScopes([], here)];
}

/** Whether what is written at a path, or in place of a map on the way to it, holds a variable. */
function usesVariable(written: Json, path: Path, { path: [key] }: Edit): boolean {
  if (!path.some((step) => sameText(String(step), String(key)))) return false;
  const onTheWay = path.map((_, at) => valueAt(written, path.slice(0, at + 1)));
  const replaced = [...onTheWay.filter((each) => typeof each === 'string'), onTheWay.at(-1) ?? ''];
  return /(?<!\$)\$\{/.test(JSON.stringify(replaced));
}

function valueAt(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (step === undefined) return value;
  if (isJsonArray(value)) return valueAt(value[Number(step)], rest);
  return isJsonObject(value) ? valueAt(getIgnoringCase(value, String(step)), rest) : undefined;
}
