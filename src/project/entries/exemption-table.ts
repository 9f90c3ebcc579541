import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Json } from '../../model/json.js';
import { suggest } from '../../model/nearest.js';
import { columnKey, isRoundedByExcel, parseTable } from '../documents/csv.js';
import { parseJson } from '../documents/json.js';
import type { Located } from '../documents/located.js';
import { Abandoned, type SourceText } from '../documents/source-text.js';
import { shortExemption } from '../shapes/short-form.js';

const KEYS = [...Object.keys(shortExemption.shape), 'environments'];
const JSON_KEYS = ['metadata', 'resourceSelectors', 'environments'];
const METADATA_COLUMN = /^metadata\.(.+)$/i;

/** Turns the rows of a CSV file into short-form entries. A blank cell is an absent key. */
export function exemptionRows(source: SourceText, diagnostics: Diagnostics): Located[] {
  const table = parseTable(source, ['name', 'scope'], diagnostics);
  if (table === undefined) return [];
  if (table.isEmpty) {
    diagnostics.warn(table.header, 'empty-file', 'The table has no rows.', 'Restore them, or delete the file.');
  }
  const keys = table.header.value.map((title) => {
    if (title === '' || METADATA_COLUMN.test(title)) return title;
    const key = KEYS.find((known) => columnKey(known) === columnKey(title));
    const remedy = () => `${suggest(title, KEYS)} A column of your own can be "metadata.${title}".`;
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
  try {
    const { value, faults } = parseJson(cell.value);
    if (faults.length === 0 && typeof value === 'object') return value as Json;
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
  }
  const message = `The "${key}" cell is not a JSON object or list.`;
  return diagnostics.error(cell, 'invalid-value', message, 'Correct it, or leave it blank.');
}
