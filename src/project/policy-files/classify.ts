// What an entry of someone's file is. The project's folders, the `folder` source, `lint` and `compare` all ask here.

import { type PolicyKind, parseObjectId } from '../../model/ids.js';
import { isJsonObject } from '../../model/json.js';
import type { Located } from '../documents/located.js';
import { fromPowerShell } from './powershell.js';

/** The key that only one kind has. An exemption names an assignment too, so the order counts. */
const SHAPES: readonly (readonly [key: string, kind: PolicyKind])[] = [
  ['policyRule', 'definition'],
  ['policyDefinitions', 'set'],
  ['exemptionCategory', 'exemption'],
  ['policyAssignmentId', 'enrollment'],
  ['policyDefinitionId', 'assignment'],
];
const ENVELOPE = /^(value|data|count|nextLink|skip_?token|total_?records|\$.*)$/i;

export function propertiesOf(entry: Located): Located {
  return entry.has('properties') ? entry.at('properties') : entry;
}

/** The kind that its `type` or `id` gives. */
export function statedKindOf(entry: Located): PolicyKind | undefined {
  const { kind } =
    parseObjectId(`/providers/${entry.at('type').text}/name`) ?? parseObjectId(entry.at('id').text) ?? {};
  return kind === 'grant' ? undefined : kind;
}

/** The kind that its keys suggest. */
export function apparentKindOf(entry: Located): PolicyKind | undefined {
  const properties = propertiesOf(entry);
  return SHAPES.find(([key]) => properties.has(key))?.[1];
}

export function isTemplate(entry: Located): boolean {
  return (
    entry.has('resources') && (entry.has('contentVersion') || /deploymentTemplate/i.test(entry.at('$schema').text))
  );
}

/** A rule with no definition around it. */
export function isBareRule(entry: Located): boolean {
  return entry.has('if') && entry.has('then') && !entry.has('policyRule') && !entry.has('properties');
}

/**
 * The entries of a document in the form of Azure's API, if tools have given them another: a page of a list or of a query,
 * AzOps's file of parameters, or what PowerShell makes of an object. `isList` is false for one that stands alone.
 */
export function entriesIn(document: Located): { entries: Located[]; isList: boolean } {
  const input = document.at('parameters').at('input').at('value');
  const isPage = document.fields().length > 0 && document.fields().every(([key]) => ENVELOPE.test(key));
  const page = isPage
    ? ['value', 'data'].map((key) => document.at(key)).find(({ value }) => Array.isArray(value))
    : undefined;
  const content = page ?? (document.has('contentVersion') && isJsonObject(input.value) ? input : document);
  return { entries: content.items().map(fromPowerShell), isList: Array.isArray(content.value) };
}
