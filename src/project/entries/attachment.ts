// Reads the entry of an exemption or enrollment: in the short form, in Azure's, or as a row of a table.

import type { z } from 'zod';
import type { DeclaredAttachment } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Json, sameText } from '../../model/json.js';
import type { AttachmentKind } from '../../model/kinds/attachment.js';
import { kindOf } from '../../model/kinds/index.js';
import { nearest, suggest } from '../../model/nearest.js';
import type { ReaderContext } from '../context.js';
import { columnKey, isRoundedByExcel, parseTable } from '../documents/csv.js';
import { parseJson } from '../documents/json.js';
import type { Field, Located } from '../documents/located.js';
import type { SourceText } from '../documents/source-text.js';
import { conform, leftAfter } from '../shapes/conform.js';
import { azureEnrollment, azureExemption, shortEnrollment, shortExemption } from '../shapes/entries.js';
import { authored, conformAzure, exportedScope, isExported } from './azure-entry.js';
import { readExpiry } from './expiry.js';
import { type EntryKind, layersOf, overlay } from './overlay.js';
import { scopeName } from './scope-names.js';

const MEMBERS = 'policyDefinitionReferenceIds';

const AZURE_NAMES = new Map<unknown, string>([
  ['assignment', 'policyAssignmentId'],
  ['members', MEMBERS],
  ['category', 'exemptionCategory'],
]);

const SHAPES = {
  exemption: { azure: azureExemption, short: shortExemption, chosen: leftAfter(['environments'], shortExemption) },
  enrollment: { azure: azureEnrollment, short: shortEnrollment, chosen: leftAfter(['environments'], shortEnrollment) },
};

/** Reads an entry of the project's own, in either form. */
export function readAttachment(
  kind: AttachmentKind,
  entry: Located,
  context: ReaderContext,
  fallbackName?: string,
): DeclaredAttachment | undefined {
  const fromAzure: EntryKind['fromAzure'] = (each, diagnostics) => attachmentFromAzure(kind, each, diagnostics);
  const layers = layersOf(entry, fallbackName, { shortShape: SHAPES[kind].short, ourKeys: [], fromAzure }, context);
  const top = layers && context.variables.fill(layers.top);
  return layers && top && declareAttachment(kind, overlay(layers.base, top), context.diagnostics);
}

/** Rewrites an entry in Azure's form as the short form, keeping the place of every field. */
export function attachmentFromAzure(
  kind: AttachmentKind,
  entry: Located,
  diagnostics: Diagnostics,
): Located | undefined {
  // Dropping a slip for this key, such as Microsoft's samples have, would make the entry cover the whole set.
  const levels = [entry, entry.at('properties')].flatMap((level) => level.fields());
  const [key, slip] = levels.find(([each]) => !sameText(each, MEMBERS) && nearest(each, [MEMBERS])) ?? [];
  if (slip)
    return diagnostics.error(slip, 'unknown-key', `Azure has no "${key}" in an ${kind}.`, `Write "${MEMBERS}".`);
  const attachment = conformAzure(kind, entry, SHAPES[kind].azure, diagnostics);
  const idle = attachment?.at('expiresOn').value === '' && isExported(entry) ? ['expiresOn'] : [];
  return attachment?.withFields([
    ...attachment.without('id', 'scope', ...idle, ...AZURE_NAMES.values()).fields(),
    ...[...AZURE_NAMES].map(([short, azure]): Field => [String(short), attachment.at(azure)]),
    ['scope', exportedScope(attachment)],
  ]);
}

/** `entry` is in the short form, with its variables filled. */
export function declareAttachment(
  kind: AttachmentKind,
  entry: Located,
  diagnostics: Diagnostics,
): DeclaredAttachment | undefined {
  const attachment = conform(entry, SHAPES[kind].chosen, 'short', diagnostics);
  if (attachment === undefined) return undefined;
  const value: z.infer<typeof shortExemption> = attachment.value;
  const { name, scope: _scope, assignment, policy, members = [], category = 'Waiver', expiresOn, ...rest } = value;
  const expiry =
    expiresOn === undefined ? undefined : readExpiry(attachment.at('expiresOn').holding(expiresOn), diagnostics);
  const target = assignment === undefined ? policy && { policy } : policy === undefined && { assignment };
  if (!target) {
    const message = `An ${kind} takes exactly one of "assignment" and "policy".`;
    const remedy = `Say what the scope is ${kind === 'exemption' ? 'exempt from' : 'enrolled in'}.`;
    return diagnostics.error(attachment, assignment ? 'invalid-value' : 'missing-key', message, remedy);
  }
  if (expiresOn !== undefined && expiry === undefined) return undefined;
  const terms = kind === 'exemption' && { exemptionCategory: category, ...(expiry && { expiresOn: expiry }) };
  return {
    name,
    origin: attachment.origin((path) => AZURE_NAMES.get(path.length === 1 && path[0])),
    scope: scopeName(attachment.at('scope')),
    target,
    members,
    properties: { ...authored(rest, kindOf(kind).auditKeys), ...terms },
  };
}

const JSON_KEYS = ['metadata', 'resourceSelectors', 'environments'];
/** No title that could be meant as a limit, as "Region" or "Until" could. */
const NOTES_COLUMN = /^(\w+[ _-])?(remarks?|notes?|comments?|justification|rationale|reason)$/i;
const METADATA_COLUMN = /^metadata\.(.+)$/i;

/** Turns the rows of a CSV file into short-form entries. A blank cell is an absent key. */
export function attachmentRows(kind: AttachmentKind, source: SourceText, diagnostics: Diagnostics): Located[] {
  const table = parseTable(source, ['name', 'scope'], diagnostics);
  if (table === undefined) return [];
  if (table.isEmpty) {
    diagnostics.warn(table.header, 'empty-file', 'The table has no rows.', 'Restore them, or delete the file.');
  }
  const columns = [...Object.keys(SHAPES[kind].short.shape), 'environments'];
  const keys = table.header.value.map((title) => {
    if (title === '' || METADATA_COLUMN.test(title)) return title;
    const key = columns.find((known) => columnKey(known) === columnKey(title));
    if (key === undefined && NOTES_COLUMN.test(title)) return `metadata.${title}`;
    const remedy = () => `${suggest(title, columns)} A column of your own can be "metadata.${title}".`;
    return key ?? diagnostics.error(table.header, 'unknown-key', `"${title}" is not a known column.`, remedy());
  });
  if (keys.includes(undefined)) return [];
  return table.rows.flatMap((row) => entryOf(row, keys, diagnostics) ?? []);
}

function entryOf(
  row: Located<readonly string[]>,
  keys: readonly (string | undefined)[],
  diagnostics: Diagnostics,
): Located | undefined {
  const before = diagnostics.errorCount;
  const entry: Record<string, Json | undefined> = {};
  const notes: [string, string][] = [];
  for (const [index, cell] of row.value.entries()) {
    const key = keys[index];
    if (!key || cell === '') continue;
    const [, note] = METADATA_COLUMN.exec(key) ?? [];
    if (note !== undefined) notes.push([note, cell]);
    else if (JSON_KEYS.includes(key)) entry[key] = jsonOf(row.holding(cell), key, diagnostics);
    else entry[key] = key === 'members' ? membersOf(row.holding(cell), diagnostics) : cell;
  }
  if (notes.length > 0) entry.metadata = { ...(entry.metadata as object), ...Object.fromEntries(notes) };
  return diagnostics.errorCount === before ? row.holding(entry) : undefined;
}

function membersOf(cell: Located<string>, diagnostics: Diagnostics): Json | undefined {
  if (/^\[\s*["\]]/.test(cell.value)) return jsonOf(cell, 'members', diagnostics);
  if (isRoundedByExcel(cell, diagnostics)) return undefined;
  const members = cell.value.split(/[,;|\n]/).map((member) => member.trim());
  // Separators alone are kept, to be refused later: no members would mean the whole assignment.
  return members.some(Boolean) ? members.filter(Boolean) : members;
}

function jsonOf(cell: Located<string>, key: string, diagnostics: Diagnostics): Json | undefined {
  const { value, faults } = parseJson(cell.value);
  if (faults.length === 0 && typeof value === 'object') return value as Json;
  const message = `The "${key}" cell is not a JSON object or list.`;
  return diagnostics.error(cell, 'invalid-value', message, 'Correct it, or leave it blank.');
}
