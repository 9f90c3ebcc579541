// Reads the entries of definitions and sets.

import { literalText } from '../../language/expression.js';
import type { DeclaredDefinition, DeclaredMember, DeclaredSet } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Json, mapTexts } from '../../model/json.js';
import type { Field, Located, Path } from '../documents/located.js';
import { isBareRule } from '../policy-files/classify.js';
import { conform } from '../shapes/conform.js';
import { azureDefinition, azureSet, shortSet } from '../shapes/entries.js';
import { authored, conformAzure, isAzureForm, unwrapValues } from './azure-entry.js';

export function readDefinition(
  entry: Located,
  diagnostics: Diagnostics,
  fallbackName?: string,
): DeclaredDefinition | undefined {
  if (isBareRule(entry)) {
    const remedy = 'Put it under "policyRule", or end the file\'s name in .rules.json.';
    return diagnostics.error(entry, 'missing-key', 'This is only the rule of a definition.', remedy);
  }
  const definition = conformAzure('definition', withoutTemplateEscaping(entry), azureDefinition, diagnostics);
  if (definition === undefined) return undefined;
  const { name = fallbackName, id: _id, ...properties } = definition.value;
  if (name === undefined) return reportNameless(entry, diagnostics);
  return { name, origin: definition.origin(), properties: authored(properties) };
}

export function reportNameless(entry: Located, diagnostics: Diagnostics): undefined {
  return diagnostics.error(entry, 'missing-key', '"name" is missing.', 'Add "name": text.');
}

const MEMBER_NAMES = new Map<unknown, string>([
  ['policy', 'policyDefinitionId'],
  ['referenceId', 'policyDefinitionReferenceId'],
]);

export function readSet(entry: Located, diagnostics: Diagnostics, fallbackName?: string): DeclaredSet | undefined {
  const isShort = !isAzureForm(entry) && !entry.has('policyDefinitions');
  const short = isShort ? entry : setFromAzure(withoutTemplateEscaping(entry), diagnostics);
  const set = short && conform(short, shortSet, 'short', diagnostics);
  if (set === undefined) return undefined;
  const { name = fallbackName, members, shared = [], ...properties } = set.value;
  if (name === undefined) return reportNameless(entry, diagnostics);
  return {
    name,
    origin: set.origin(azureName),
    properties: authored(properties),
    members: members.map((member): DeclaredMember => {
      if (typeof member === 'string') return { policy: member, parameters: {} };
      const { parameters, referenceId, definitionVersion, ...rest } = member;
      return {
        ...rest,
        ...(referenceId && { referenceId }),
        ...(definitionVersion && { definitionVersion }),
        parameters: givenValues(parameters),
      };
    }),
    shared,
    liftsRequiredParameters: isShort,
  };
}

/** A parameter set to null has no value. */
export function givenValues(values: Readonly<Record<string, Json>> = {}): Record<string, Json> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
}

function azureName(path: Path): string | undefined {
  if (path[0] !== 'members') return undefined;
  return path.length === 1 ? 'policyDefinitions' : MEMBER_NAMES.get(path.length === 3 && path[2]);
}

function setFromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const set = conformAzure('set', entry, azureSet, diagnostics);
  if (set === undefined) return undefined;
  const listed = set.at('policyDefinitions');
  const members = listed.items().flatMap((member) => {
    const policy = member.at(member.has('policyDefinitionId') ? 'policyDefinitionId' : 'policyDefinitionName');
    if (policy.value === undefined) {
      return (
        diagnostics.error(member, 'missing-key', '"policyDefinitionId" is missing.', "Add the definition's ID.") ?? []
      );
    }
    return member.withFields([
      ['policy', policy],
      ['referenceId', member.at('policyDefinitionReferenceId')],
      ['parameters', unwrapValues(member.at('parameters'))],
      ...['definitionVersion', 'groupNames'].map((key): Field => [key, member.at(key)]),
    ]);
  });
  return set.withFields([...set.without('id', 'policyDefinitions').fields(), ['members', listed.withItems(members)]]);
}

const PLAIN_EXPRESSION = /^\[\s*[a-z]\w*\s*\(.*\]$/is;
const ESCAPED_EXPRESSION = /^\[\[.*\b(parameters|field|current|resourceGroup|subscription|requestContext|utcNow)\(/is;

/**
 * A policy cut from an ARM template has every expression escaped as `[[…]`, and loses one bracket here. Where any
 * expression is plain, `[[` is deliberate and stays, as it does when it occurs only in a deployment's own template.
 */
export function withoutTemplateEscaping(entry: Located): Located {
  const isEscaped =
    someText(entry.value, (text) => text.startsWith('[[') && ESCAPED_EXPRESSION.test(text), 'template') &&
    !someText(entry.value, (text) => PLAIN_EXPRESSION.test(text));
  return isEscaped ? entry.holding(mapTexts(entry.value, literalText)) : entry;
}

function someText(value: unknown, test: (text: string) => boolean, skippedKey?: string): boolean {
  if (typeof value === 'string') return test(value);
  if (typeof value !== 'object' || value === null) return false;
  const parts = value as Readonly<Record<string, unknown>>;
  for (const key in parts) if (key !== skippedKey && someText(parts[key], test, skippedKey)) return true;
  return false;
}
