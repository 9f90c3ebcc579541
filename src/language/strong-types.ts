// A parameter's `strongType` only picks the portal's input control. Azure accepts any value, so a resource ID where a
// location belongs gives a rule that never matches, and no error.

import { addressOf, resourceGroupOf, scopeLevel } from '../model/ids.js';
import { getIgnoringCase, isJsonArray, type Json, sameText } from '../model/json.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';

export interface StrongTypeMismatch {
  /** The text that does not fit: the value, or the first such element of an array. */
  readonly value: string;
  /** What belongs there, as a noun phrase with its article. */
  readonly expected: string;
}

interface Expectation {
  readonly expected: string;
  fits(text: string): boolean;
}

const RESOURCE_TYPE = /^\w+(\.\w+)+(\/[^/\s]+)+$/;
const SKU: Expectation = { expected: 'a SKU name', fits: (text) => !text.includes('/') };
const NAMED: Readonly<Record<string, Expectation>> = {
  location: { expected: 'a location such as "westeurope"', fits: (text) => /^[a-z][a-z0-9 ()]*$/i.test(text) },
  resourceTypes: {
    expected: 'a resource type such as "Microsoft.Storage/storageAccounts"',
    fits: (text) => RESOURCE_TYPE.test(text),
  },
  // Policies differ over whether they want the name or the ID.
  existingResourceGroups: {
    expected: 'a resource group',
    fits: (text) => !text.includes('/') || resourceGroupOf(text) === text,
  },
  omsWorkspace: idOf('Microsoft.OperationalInsights/workspaces'),
  storageSkus: SKU,
  vmSkus: SKU,
};

/** Empty text and the parameter's own default always fit: policies use them to mean "none". */
export function strongTypeMismatch(value: Json, declaration: ParameterDeclaration): StrongTypeMismatch | undefined {
  const strongType = getIgnoringCase(declaration.metadata, 'strongType');
  const expectation = typeof strongType === 'string' ? expectationOf(strongType.trim()) : undefined;
  if (expectation === undefined) return undefined;
  const ownValues = [declaration.defaultValue, declaration.allowedValues].flat();
  const stray = (isJsonArray(value) ? value : [value])
    .filter((item) => typeof item === 'string')
    .find((text) => text !== '' && !expectation.fits(text) && !ownValues.includes(text));
  return stray === undefined ? undefined : { value: stray, expected: expectation.expected };
}

function expectationOf(strongType: string): Expectation | undefined {
  if (!RESOURCE_TYPE.test(strongType)) return getIgnoringCase(NAMED, strongType);
  // Scopes, roles and the like have IDs of other shapes.
  return /^Microsoft\.(Authorization|Management|Resources)\//i.test(strongType) ? undefined : idOf(strongType);
}

function idOf(type: string): Expectation {
  return { expected: `the ID of a ${type} resource`, fits: (text) => sameText(typeOfResource(text), type) };
}

function typeOfResource(id: string): string | undefined {
  return scopeLevel(id) === 'resource' ? addressOf(id)?.type : undefined;
}
