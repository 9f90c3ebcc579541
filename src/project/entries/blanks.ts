// A key with no value reads as if it were absent, which is rarely what a lost value was meant to say.

import type { Diagnostics } from '../../model/diagnostic-list.js';
import { undeclared, WHOLE_PROJECT } from '../../model/diagnostics.js';
import { isJsonObject, sameText } from '../../model/json.js';
import type { ReaderContext } from '../context.js';
import type { Located } from '../documents/located.js';
import { isExported } from './azure-entry.js';

/** The paths under which a blank changes nothing that a policy does, or is judged where it is used. */
const HARMLESS =
  /(^|\.)(displayName|description|metadata)$|^(environments\.[^.]+\.)?(allow|ignore|variables\.[^.]+)$|^(variables|scopes)$/i;
/** The paths at which `null` says something: it clears what an override lies over, or is part of a value. */
const MEANT_NULL = /(^|\.)(environments\.[^.]+|scopes\.\d+|patches\.\d+|(parameters|values)\.[^.]+)\./i;
/** Azure's form has `null` for whatever is absent, but for these. */
const NEVER_NULL_IN_AZURE =
  /^(properties\.)?((policyDefinitions\.\d+\.)?parameters\.[^.]+(\.value)?|mode|policyRule\.if\..*)$/i;

/** Doubts each key of an entry that has no value. What only other environments use is passed over. */
export function reportBlanks(
  entry: Located,
  isAzures: boolean,
  { files, diagnostics, environment }: ReaderContext,
): void {
  const visit = (field: Located, key: string, path: string): void => {
    const isOthers = /(^|\.)environments\.[^.]+$/i.test(path) && !sameText(key, environment.name);
    if (isOthers || (HARMLESS.test(path) && (field.value === null || !/(allow|ignore|scopes)$/i.test(path)))) return;
    const lacksValue = isAzures && NEVER_NULL_IN_AZURE.test(path) && isEmptyMap(field.value) && !/\.value$/i.test(path);
    const isToolsMode = key === 'mode' && isExported(entry);
    const isUnmeant = isAzures ? NEVER_NULL_IN_AZURE.test(path) && !isToolsMode : !MEANT_NULL.test(path);
    if (lacksValue || (field.value === null && (isUnmeant || files.isBlank(field)))) {
      // A blank widens an answer, which could then accept its own doubt.
      const report = /^(environments\.[^.]+\.)?(allow|ignore)\./i.test(path) ? 'error' : 'warn';
      diagnostics[report](field, 'blank-value', `"${key}" has no value.`, 'Give it one, or remove the key.');
      return;
    }
    if (isAzures && !entry.has('environments')) {
      files.noteBlank(field, path.replace(/^properties\./i, '').split('.'), entry.at('name').text);
    }
    if (holdsBlank(field.value)) visitParts(field, `${path}.`);
  };
  const visitParts = (holder: Located, prefix: string): void => {
    for (const [key, field] of holder.fields()) visit(field, key, prefix + key);
    if (!Array.isArray(holder.value)) return;
    for (const [index, item] of holder.items().entries()) visitParts(item, `${prefix}${index}.`);
  };
  if (holdsBlank(entry.value)) visitParts(entry, '');
}

function isEmptyMap(value: unknown): boolean {
  return isJsonObject(value) && Object.keys(value).length === 0;
}

/** Quick, as most entries have none. */
function holdsBlank(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return value === null || value === '';
  const parts = Object.values(value);
  return parts.length === 0 || parts.some(holdsBlank);
}

/** Definitions and sets take no variables, so one that is written there would be sent as text. */
export function reportUnfilled(entry: Located, { variables, diagnostics }: ReaderContext): void {
  for (const [, name = ''] of JSON.stringify(entry.value).matchAll(/"\$\{([^{}"]+)\}"/g)) {
    if (variables.valueIfSet(name.trim()) === undefined) continue;
    const message = `"\${${name}}" is sent as it stands, since definitions and sets take no variables.`;
    diagnostics.warn(entry, 'placeholder', message, 'Make it a parameter, and give the variable in the assignment.');
  }
}

/** Someone else's pipeline, or Terraform's `templatefile`, would have filled these in. */
export function reportTokens(entry: Located, diagnostics: Diagnostics): void {
  for (const [, token] of entry.text.matchAll(/"(\$\{[\w.]+\}|\{\{[\w .-]+\}\}|#\{[\w .-]+\}#?)"/g)) {
    const remedy = 'Put its value in its place, or make it a parameter.';
    diagnostics.warn(entry, 'placeholder', `"${token}" would be sent as it stands.`, remedy);
  }
}

/** A library's list of policies that has lost its value would read as an empty one. */
export function reportBlankLists(archetype: Located, diagnostics: Diagnostics): void {
  for (const [key, field] of archetype.fields()) {
    if (field.value !== null || !key.startsWith('policy_')) continue;
    const subject = key.endsWith('_to_remove') ? WHOLE_PROJECT : undeclared('project');
    diagnostics.warn(field, 'blank-value', `"${key}" has no value.`, 'List its names, or write [] for none.', subject);
  }
}
