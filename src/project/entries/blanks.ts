// A key with no value reads as if it were absent, which is rarely what a lost value was meant to say.

import { isJsonObject, sameText } from '../../model/json.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';

/** The paths under which a blank changes nothing that a policy does, or is judged where it is used. */
const HARMLESS =
  /(^|\.)(displayName|description|metadata)$|^(environments\.[^.]+\.)?(variables|allow|ignore)$|^scopes$/i;
/** The paths at which `null` says something: it clears what an override lies over, or is part of a value. */
const MEANT_NULL = /(^|\.)(environments\.[^.]+|scopes\.\d+|patches\.\d+|(parameters|values)\.[^.]+)\./i;
/** Azure's form has `null` for whatever is absent, but for these. */
const NEVER_NULL_IN_AZURE =
  /^(properties\.)?((policyDefinitions\.\d+\.)?parameters\.[^.]+(\.value)?|mode|policyRule\.if\..*)$/i;

/** Doubts each key of an entry that has no value. What only other environments use is passed over. */
export function reportBlanks(entry: Located, isAzures: boolean, { files, findings, environment }: Context): void {
  const visit = (field: Located, key: string, path: string): void => {
    const isOthers = /(^|\.)environments\.[^.]+$/i.test(path) && !sameText(key, environment.name);
    if (isOthers || (HARMLESS.test(path) && (field.value === null || !/(allow|ignore|scopes)$/i.test(path)))) return;
    const lacksValue = isAzures && NEVER_NULL_IN_AZURE.test(path) && isEmptyMap(field.value) && !/\.value$/i.test(path);
    const isUnmeant = isAzures ? NEVER_NULL_IN_AZURE.test(path) : !MEANT_NULL.test(path);
    if (lacksValue || (field.value === null && (isUnmeant || files.isBlank(field)))) {
      // A blank widens an answer, which could then accept its own doubt.
      const report = /^(environments\.[^.]+\.)?(allow|ignore)\./i.test(path) ? 'error' : 'warn';
      findings[report](field, 'blank-value', `"${key}" has no value.`, 'Give it one, or remove the key.');
    } else if (holdsBlank(field.value)) visitParts(field, `${path}.`);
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
  return value === null || (typeof value === 'object' && (isEmptyMap(value) || Object.values(value).some(holdsBlank)));
}
