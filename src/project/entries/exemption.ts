import type { DeclaredExemption } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { sameText } from '../../model/json.js';
import { nearest } from '../../model/nearest.js';
import type { ReaderContext } from '../context.js';
import type { Field, Located } from '../documents/located.js';
import { azureExemption } from '../shapes/azure-form.js';
import { conform, leftAfter } from '../shapes/conform.js';
import { shortExemption } from '../shapes/short-form.js';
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

const CHOSEN = leftAfter(['environments'], shortExemption);
const EXEMPTION_ENTRY: EntryKind = { shortShape: shortExemption, ourKeys: [], fromAzure: exemptionFromAzure };

/** Reads an entry of the project's own, in either form. */
export function readExemption(
  entry: Located,
  fallbackName: string | undefined,
  context: ReaderContext,
): DeclaredExemption | undefined {
  const layers = layersOf(entry, fallbackName, EXEMPTION_ENTRY, context);
  const top = layers && context.variables.fill(layers.top);
  return layers && top && declareExemption(overlay(layers.base, top), context.diagnostics);
}

/** Rewrites an exemption in Azure's form as the short form, keeping the place of every field. */
export function exemptionFromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined {
  // Dropping a slip for this key, such as Microsoft's samples have, would exempt the scope from the whole set.
  const levels = [entry, entry.at('properties')].flatMap((level) => level.fields());
  const [key, slip] = levels.find(([each]) => !sameText(each, MEMBERS) && nearest(each, [MEMBERS])) ?? [];
  if (slip)
    return diagnostics.error(slip, 'unknown-key', `Azure has no "${key}" in an exemption.`, `Write "${MEMBERS}".`);
  const exemption = conformAzure('exemption', entry, azureExemption, diagnostics);
  const idle = exemption?.value.expiresOn === '' && isExported(entry) ? ['expiresOn'] : [];
  return exemption?.withFields([
    ...exemption.without('id', 'scope', ...idle, ...AZURE_NAMES.values()).fields(),
    ...[...AZURE_NAMES].map(([short, azure]): Field => [String(short), exemption.at(azure)]),
    ['scope', exportedScope(exemption)],
  ]);
}

/** `entry` is in the short form, with its variables filled. */
export function declareExemption(entry: Located, diagnostics: Diagnostics): DeclaredExemption | undefined {
  const exemption = conform(entry, CHOSEN, 'short', diagnostics);
  if (exemption === undefined) return undefined;
  const {
    name,
    scope: _scope,
    assignment,
    policy,
    members = [],
    category = 'Waiver',
    expiresOn,
    ...rest
  } = exemption.value;
  const expiry =
    expiresOn === undefined ? undefined : readExpiry(exemption.at('expiresOn').holding(expiresOn), diagnostics);
  const target = assignment === undefined ? policy && { policy } : policy === undefined && { assignment };
  if (!target) {
    const message = 'An exemption takes exactly one of "assignment" and "policy".';
    const remedy = 'Say what the scope is exempt from.';
    return diagnostics.error(exemption, assignment ? 'invalid-value' : 'missing-key', message, remedy);
  }
  if (expiresOn !== undefined && expiry === undefined) return undefined;
  return {
    name,
    origin: exemption.origin((path) => AZURE_NAMES.get(path.length === 1 && path[0])),
    scope: scopeName(exemption.at('scope')),
    target,
    members,
    properties: { ...authored(rest, []), exemptionCategory: category, ...(expiry && { expiresOn: expiry }) },
  };
}
