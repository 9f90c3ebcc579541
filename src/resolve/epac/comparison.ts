// A tenant that EPAC calls up to date may differ from its repository in ways that EPAC cannot see. Switching tools must
// not apply those edits unasked, so such an object is desired as it is.

import { compareText } from '../../model/collections.js';
import type { EpacRules } from '../../model/declared.js';
import { idKey, nameOf } from '../../model/ids.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, sameJson, stableJson } from '../../model/json.js';
import { comparableForm, type PolicyObject, referencesOf, substanceOf } from '../../model/kinds/index.js';
import { AUDIT_KEYS } from '../../model/kinds/kind.js';
import { stampOf } from '../../model/stamp.js';
import type { ResolveContext } from '../context.js';

/** Written by Azure, the portal or some release of EPAC. */
const INCIDENTAL_KEYS = [...AUDIT_KEYS, 'parameterScopes', 'roles', 'epacMetadata'];

export function holdUnappliedEdits(context: ResolveContext, { comparesExactly }: EpacRules): void {
  const changing = new Set<string>();
  // Objects were added after those that they refer to.
  for (const [key, entry] of context.desired) {
    const { object, origin } = entry;
    const live = context.live.objects.get(key);
    if (!live || !context.isOurs(live) || stampOf(live) || sameJson(comparableForm(live), comparableForm(object)))
      continue;
    const [before, after] = [editableForm(live), editableForm(object)];
    const fields = Object.keys({ ...before, ...after }).filter((field) => !sameJson(before[field], after[field]));
    const isUnseen = !comparesExactly && equalToEpac(withoutMemberVersions(before), withoutMemberVersions(after));
    // An old spelling may no longer suit a policy that changes.
    const isFree = !referencesOf(object).some((id) => changing.has(idKey(id)));
    if (!isFree || !(fields.length === 0 || isUnseen)) {
      if (!sameJson(substanceOf(live), substanceOf(object))) changing.add(key);
      continue;
    }
    context.add({ ...entry, object: live });
    if (fields.length === 0) continue;
    const message =
      `The ${object.kind} ${nameOf(object.id)} differs from Azure in ${fields.join(', ')}, but only in letter case, ` +
      'order, empty values or the versions of members. EPAC never applied that edit, and it is not applied now.';
    const remedy = 'To apply such edits, add "compareExactly": true to the environment in global-settings.jsonc.';
    context.diagnostics.warn(origin, 'epac-unapplied-edit', message, remedy);
  }
}

/** The comparable form without the differences that nobody made on purpose. */
function editableForm(object: PolicyObject): JsonObject {
  const { version: _neverSent, metadata, overrides, ...form } = comparableForm(object);
  const authored = Object.entries(isJsonObject(metadata) ? metadata : {}).filter(
    ([key]) => !INCIDENTAL_KEYS.includes(key),
  );
  return {
    ...form,
    ...Object.fromEntries(
      ['displayName', 'description', 'nonComplianceMessages'].map((key) => [key, tidied(form[key])]),
    ),
    metadata: Object.fromEntries(authored),
    // EPAC sends the overrides from a table in no particular order.
    overrides: isJsonArray(overrides) ? overrides.map(stableJson).sort() : undefined,
  };
}

/** EPAC keeps the line ends and outer spaces of a table's cells, which Edict does not. */
function tidied(prose: Json | undefined): Json | undefined {
  if (isJsonObject(prose)) return Object.fromEntries(Object.entries(prose).map(([key, text]) => [key, tidied(text)]));
  return typeof prose === 'string' ? prose.replaceAll('\r\n', '\n').trim() : prose;
}

function withoutMemberVersions({ members, ...form }: JsonObject): JsonObject {
  const entries = Object.entries(isJsonObject(members) ? members : {});
  const unversioned = entries.map(([id, member]) => [id, { ...(member as JsonObject), definitionVersion: undefined }]);
  return { ...form, members: Object.fromEntries(unversioned) };
}

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$/;

/** Equality as EPAC judges it: case and order are ignored, all empty values are one, and a list of one is its item. */
export function equalToEpac(a: Json | undefined, b: Json | undefined): boolean {
  return looseText(a) === looseText(b);
}

function looseText(value: Json | undefined): string {
  if (isJsonArray(value)) {
    const items = value.map(looseText).sort(compareText);
    return items.length > 1 ? `[${items.join(',')}]` : (items[0] ?? '');
  }
  if (isJsonObject(value)) {
    const parts = Object.entries(value).map(([key, part]) => [key.toLowerCase(), looseText(part)]);
    const members = parts.filter(([, part]) => part !== '').map(([key, part]) => `${JSON.stringify(key)}:${part}`);
    return members.length > 0 ? `{${members.sort(compareText).join(',')}}` : '';
  }
  const text = String(value ?? '');
  const [timestamp, , zone] = TIMESTAMP.exec(text) ?? [];
  const instant = timestamp === undefined ? Number.NaN : Date.parse(zone ? text : `${text}Z`);
  if (!Number.isNaN(instant)) return `@${instant}`;
  return text.trim() === '' ? '' : JSON.stringify(text.toLowerCase());
}
