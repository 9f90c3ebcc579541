import * as z from 'zod';
import type { EpacExemption } from '../../model/declared.js';
import { exemptionsOf } from '../../model/diagnostics.js';
import { nameOf } from '../../model/ids.js';
import type { Located } from '../documents/located.js';
import { readExpiry } from '../entries/expiry.js';
import { scopeName } from '../entries/scope-names.js';
import { anyObject, exemptionCategory, exemptionProperties, word, words } from '../shapes/parts.js';
import type { EpacDocuments } from './documents.js';
import { exemptionRows } from './exemption-table.js';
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
  const document = isTable(file) ? undefined : documents.object(file);
  const listed = document && documents.exactly(document, fileShape)?.at('exemptions').items();
  const entries = isTable(file) ? exemptionRows(file, documents) : (listed ?? []);
  return entries.flatMap((entry) =>
    documents.diagnostics.about(
      () => readEntry(entry, settings, documents) ?? [],
      () => exemptionsOf(entry.at('name').text),
    ),
  );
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
      ...{ displayName, description, exemptionCategory, expiresOn, assignmentScopeValidation, resourceSelectors },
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
