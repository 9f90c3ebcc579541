// Reads EPAC's exemptions, from JSON or from the rows of a CSV file.

import * as z from 'zod';
import type { EpacExemption } from '../../model/declared.js';
import { exemptionsOf, undeclared } from '../../model/diagnostics.js';
import { nameOf, parseObjectId } from '../../model/ids.js';
import { nearest } from '../../model/nearest.js';
import { columnKey, parseTable } from '../documents/csv.js';
import { type Located, startOf } from '../documents/located.js';
import { readExpiry } from '../entries/expiry.js';
import { scopeName } from '../entries/scope-names.js';
import { anyObject, word, words } from '../shapes/conform.js';
import { exemptionCategory, exemptionProperties } from '../shapes/entries.js';
import { type EpacDocuments, jsonInCell } from './documents.js';
import { isTable } from './parameters.js';
import { marked } from './policies.js';
import type { EpacSettings } from './settings.js';

const TARGET_KEYS = {
  policyAssignmentId: 'assignment',
  policyDefinitionName: 'definition',
  policyDefinitionId: 'definition',
  policySetDefinitionName: 'set',
  policySetDefinitionId: 'set',
} as const;

const fileShape = z.object({ exemptions: z.array(anyObject) });

const entryShape = z.object({
  name: word,
  ...exemptionProperties,
  exemptionCategory,
  scope: word.optional(),
  scopes: words.optional(),
  policyDefinitionReferenceIds: words.optional(),
  ...Object.fromEntries(Object.keys(TARGET_KEYS).map((key) => [key, word.optional()])),
});

export function readExemptionFile(file: string, settings: EpacSettings, documents: EpacDocuments): EpacExemption[] {
  const entries = isTable(file) ? exemptionRows(file, documents) : listedIn(file, documents);
  return entries.flatMap((entry) =>
    documents.diagnostics.about(
      () => readEntry(entry, settings, documents) ?? [],
      () => exemptionsOf(entry.at('name').text),
    ),
  );
}

function listedIn(file: string, documents: EpacDocuments): Located[] {
  const document = documents.object(file);
  return (document && documents.exactly(document, fileShape))?.at('exemptions').items() ?? [];
}

function readEntry(written: Located, settings: EpacSettings, documents: EpacDocuments): EpacExemption | undefined {
  const { diagnostics } = documents;
  const before = diagnostics.errorCount;
  const entry = documents.exactly(written, entryShape);
  if (entry === undefined) return undefined;
  const { name, displayName, description, exemptionCategory, resourceSelectors, metadata } = entry.value;
  const { assignmentScopeValidation = 'Default', policyDefinitionReferenceIds: members = [] } = entry.value;
  const refuse = (message: string, remedy: string) => diagnostics.error(entry, 'invalid-value', message, remedy);
  const [target, another] = Object.entries(TARGET_KEYS).filter(([key]) => entry.has(key));
  if (target === undefined || another !== undefined) {
    refuse('An exemption must name exactly one target.', `Give one of ${Object.keys(TARGET_KEYS).join(', ')}.`);
  } else if (assignmentScopeValidation === 'DoNotValidate' && target[1] !== 'assignment') {
    refuse('DoNotValidate needs an assignment as the target.', 'Give its policyAssignmentId.');
  }
  const scopes = scopesOf(entry, documents);
  const expiresOn = entry.has('expiresOn') ? expiryOf(entry.at('expiresOn'), documents) : undefined;
  if (target === undefined || diagnostics.errorCount > before) return undefined;
  const [key, kind] = target;
  return {
    name,
    origin: entry.origin((path) => (path.length === 1 && path[0] === key ? 'policyAssignmentId' : undefined)),
    scopes,
    target: { kind, text: entry.at(key).text.trim() },
    members,
    properties: {
      displayName,
      description,
      exemptionCategory,
      expiresOn,
      assignmentScopeValidation,
      resourceSelectors,
      metadata: marked(metadata, settings),
    },
    provenance: {
      pacSelector: settings.environment.name,
      originalName: name,
      originalDisplayName: displayName,
      originalDescription: description,
      [key]: entry.at(key).text,
    },
  };
}

function scopesOf(entry: Located, { diagnostics }: EpacDocuments): EpacExemption['scopes'] {
  const listed = entry.at('scopes').items();
  if (entry.has('scope') === listed.length > 0) {
    const message = 'An exemption needs exactly one of "scope" and "scopes".';
    return diagnostics.error(entry, 'invalid-value', message, 'Give one of them.') ?? [];
  }
  if (entry.has('scope')) return [{ ...scopeName(entry.at('scope')), postfix: '' }];
  return listed.flatMap((item) => {
    const [first = '', second, third] = item.text.split(':');
    if (third !== undefined || (first === '' && listed.length > 1)) {
      const remedy = 'Write SCOPE or LABEL:SCOPE. The label may be empty only in a list of one.';
      return diagnostics.error(item, 'invalid-scope', `"${item.text}" is not a scope with a label.`, remedy) ?? [];
    }
    return {
      ...scopeName(item.holding(second ?? first)),
      postfix: second === undefined ? nameOf(first.trim()) : first,
    };
  });
}

/** To EPAC a bare date is the start of that day, and the month comes first where it can. */
function expiryOf(entry: Located, { diagnostics }: EpacDocuments): string | undefined {
  const text = entry.text.trim();
  const [, month, day, year, rest = ''] = /^(\d\d?)\/(\d\d?)\/(\d{4})(.*)$/.exec(text) ?? [];
  const isMonthFirst = Number(month) <= 12;
  const dated = isMonthFirst ? `${year}-${month}-${day}${rest}` : text;
  const expiry = readExpiry(entry.holding(dated), diagnostics);
  if (isMonthFirst && Number(day) <= 12 && Number(day) !== Number(month)) {
    const message = `"${text}" is read with the month first, as EPAC reads it in most pipelines.`;
    diagnostics.warn(entry, 'ambiguous-date', message, 'Write it as YYYY-MM-DD.');
  }
  return /\d:\d/.test(text) ? expiry : expiry?.replace(/T.*/, 'T00:00:00Z');
}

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

function exemptionRows(file: string, documents: EpacDocuments): Located[] {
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
