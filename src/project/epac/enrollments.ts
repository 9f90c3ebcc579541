// Reads EPAC's enrollments: one to a file, at one scope or several.

import * as z from 'zod';
import type { DeclaredAttachment } from '../../model/declared.js';
import { EPAC_OWNER_KEY } from '../../model/stamp.js';
import { scopeName, scopeNames } from '../entries/scope-names.js';
import { word, words } from '../shapes/conform.js';
import { attachmentProperties } from '../shapes/entries.js';
import type { EpacDocuments } from './documents.js';

const fileShape = z.object({
  name: word,
  ...attachmentProperties,
  policyAssignmentId: word,
  scope: word.optional(),
  scopes: words.optional(),
  policyDefinitionReferenceIds: words.optional(),
});

export function readEnrollmentFile(file: string, owner: string, documents: EpacDocuments): DeclaredAttachment[] {
  const document = documents.object(file);
  const entry = document && documents.exactly(document, fileShape);
  if (entry === undefined) return [];
  const { name, policyAssignmentId, scope, scopes, policyDefinitionReferenceIds = [], ...properties } = entry.value;
  if ((scope === undefined) === (scopes === undefined)) {
    const message = 'An enrollment takes exactly one of "scope" and "scopes".';
    return documents.diagnostics.error(entry, 'invalid-value', message, 'Say which scopes are enrolled.') ?? [];
  }
  return (scope === undefined ? scopeNames(entry.at('scopes')) : [scopeName(entry.at('scope'))]).map((each) => ({
    name,
    origin: entry.origin(),
    scope: each,
    target: { assignment: policyAssignmentId },
    members: policyDefinitionReferenceIds,
    properties: { ...properties, metadata: { ...properties.metadata, [EPAC_OWNER_KEY]: owner } },
  }));
}
