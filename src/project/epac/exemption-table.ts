// The rows of an exemptions CSV, as the entries of a JSON file.

import { exemptionsOf, undeclared } from '../../model/diagnostics.js';
import { nameOf, parseObjectId } from '../../model/ids.js';
import { nearest } from '../../model/nearest.js';
import { columnKey, parseTable } from '../documents/csv.js';
import { type Located, startOf } from '../documents/located.js';
import { type EpacDocuments, jsonInCell } from './documents.js';

const TEXT_COLUMNS = [
  'name',
  'displayName',
  'description',
  'exemptionCategory',
  'expiresOn',
  'scope',
  'policyAssignmentId',
  'assignmentScopeValidation',
];
const LIST_COLUMNS = ['scopes', 'policyDefinitionReferenceIds'];
const JSON_COLUMNS = ['resourceSelectors', 'metadata'];
const TARGET_COLUMN = 'assignmentReferenceId';
const COLUMNS = [...TEXT_COLUMNS, ...LIST_COLUMNS, ...JSON_COLUMNS, TARGET_COLUMN];

const ID_KEYS = new Map([
  ['definition', 'policyDefinitionId'],
  ['set', 'policySetDefinitionId'],
  ['assignment', 'policyAssignmentId'],
]);

export function exemptionRows(file: string, documents: EpacDocuments): Located[] {
  const { files, diagnostics } = documents;
  const source = files.text(file);
  const table = source?.text.trim() ? parseTable(source, ['name', 'exemptioncategory'], diagnostics) : undefined;
  if (source?.text.trim() === '' || table?.isEmpty) {
    const remedy = 'Restore them, or delete the file.';
    diagnostics.warn(startOf(file), 'empty-file', 'The table has no rows.', remedy, undeclared('exemption'));
  }
  if (table === undefined) return [];
  const keys = table.header.value.map((title) => {
    const key = COLUMNS.find((known) => columnKey(known) === columnKey(title));
    const meant = key === undefined && nearest(title, COLUMNS);
    if (meant)
      diagnostics.warn(table.header, 'unknown-key', `The column "${title}" is ignored.`, `Did you mean "${meant}"?`);
    return key;
  });
  return table.rows.flatMap((row) => entryOf(row, keys, documents) ?? []);
}

function entryOf(
  row: Located<readonly string[]>,
  keys: readonly (string | undefined)[],
  { diagnostics }: EpacDocuments,
): Located | undefined {
  const before = diagnostics.errorCount;
  const entry: Record<string, unknown> = {};
  const refuse = (message: string, remedy: string) => diagnostics.error(row, 'invalid-value', message, remedy);
  for (const [index, cell] of row.value.entries()) {
    const key = keys[index];
    if (key === undefined || key === TARGET_COLUMN || cell === '') continue;
    if (LIST_COLUMNS.includes(key)) entry[key] = cell.split('&').map((item) => item.trim());
    else if (!JSON_COLUMNS.includes(key)) entry[key] = cell;
    else entry[key] = jsonInCell(cell) ?? refuse(`The "${key}" cell is not JSON.`, 'Correct it, or leave it blank.');
  }
  const reference = row.value[keys.indexOf(TARGET_COLUMN)];
  if (reference) {
    const [key, target] = targetIn(reference);
    if (key === undefined) {
      return refuse(
        `"${reference}" names no target.`,
        'Write policyDefinitions/NAME, policySetDefinitions/NAME or a full ID.',
      );
    }
    if (entry.policyAssignmentId !== undefined) return refuse('The row names two targets.', 'Keep one.');
    if (key !== 'policyAssignmentId' && keys.includes('policyAssignmentId')) {
      const message = 'EPAC loses this row, because the file has a "policyAssignmentId" column. It is not deployed.';
      const remedy = `To deploy it, move that column's IDs into "${TARGET_COLUMN}" and remove it.`;
      return diagnostics.warn(row, 'epac-lost-row', message, remedy, exemptionsOf(String(entry.name)));
    }
    entry[key] = target;
  }
  return diagnostics.errorCount === before ? row.holding(entry) : undefined;
}

function targetIn(cell: string): [key: string | undefined, target: string] {
  if (/^policyDefinitions\//i.test(cell)) return ['policyDefinitionName', nameOf(cell)];
  if (/^policySetDefinitions\//i.test(cell)) return ['policySetDefinitionName', nameOf(cell)];
  return [ID_KEYS.get(parseObjectId(cell)?.kind ?? ''), cell];
}
