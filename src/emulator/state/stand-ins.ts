import { roleDefinitionId } from '../../model/ids.js';
import type { Declarations, Policy } from '../bodies.js';
import { CONTRIBUTOR } from './built-in-roles.js';
import { builtInBody } from './built-ins.js';

const TAG_NAME: Declarations = { tagName: { type: 'String' } };
const NAMED_TAG = "[concat('tags[', parameters('tagName'), ']')]";
const GROUP_TAG = "[resourceGroup().tags[parameters('tagName')]]";
const CHOSEN_EFFECT = { effect: "[parameters('effect')]" };

/** Served when no folder of built-ins is given. They have the names and parameters of the real ones. */
export const STAND_INS: readonly Policy[] = [
  builtInBody('e56962a6-4747-49cd-b67b-bf8b01975c4c', {
    displayName: 'Allowed locations',
    description: 'A stand-in for the built-in. Resources must be global or in a listed location.',
    mode: 'Indexed',
    metadata: { category: 'General', version: '1.1.0' },
    parameters: { listOfAllowedLocations: { type: 'Array' }, ...effect('Deny') },
    policyRule: {
      if: {
        not: {
          anyOf: [
            { field: 'location', in: "[parameters('listOfAllowedLocations')]" },
            { field: 'location', equals: 'global' },
          ],
        },
      },
      then: CHOSEN_EFFECT,
    },
  }),
  builtInBody('96670d01-0a4d-4649-9c89-2d3abc0a5025', {
    displayName: 'Require a tag on resource groups',
    description: 'A stand-in for the built-in. A resource group must carry the named tag.',
    mode: 'All',
    metadata: { category: 'Tags', version: '1.0.0' },
    parameters: TAG_NAME,
    policyRule: {
      if: {
        allOf: [
          { field: 'type', equals: 'Microsoft.Resources/subscriptions/resourceGroups' },
          { not: { field: NAMED_TAG, exists: true } },
        ],
      },
      then: { effect: 'deny' },
    },
  }),
  builtInBody('ea3f2387-9b95-492a-a190-fcdc54f7b070', {
    displayName: 'Inherit a tag from the resource group if missing',
    description: 'A stand-in for the built-in. A resource without the named tag takes that of its resource group.',
    mode: 'Indexed',
    metadata: { category: 'Tags', version: '1.0.0' },
    parameters: TAG_NAME,
    policyRule: {
      if: { allOf: [{ not: { field: NAMED_TAG, exists: true } }, { value: GROUP_TAG, notEquals: '' }] },
      then: {
        effect: 'modify',
        details: {
          roleDefinitionIds: [roleDefinitionId(CONTRIBUTOR)],
          operations: [{ operation: 'add', field: NAMED_TAG, value: GROUP_TAG }],
        },
      },
    },
  }),
  builtInBody('404c3081-a854-4457-ae30-26a93ef643f9', {
    displayName: 'Secure transfer to storage accounts should be enabled',
    description: 'A stand-in for the built-in. A storage account must not switch HTTPS-only traffic off.',
    mode: 'Indexed',
    metadata: { category: 'Storage', version: '2.0.0' },
    parameters: effect('Audit'),
    policyRule: {
      if: {
        allOf: [
          { field: 'type', equals: 'Microsoft.Storage/storageAccounts' },
          { field: 'Microsoft.Storage/storageAccounts/supportsHttpsTrafficOnly', equals: false },
        ],
      },
      then: CHOSEN_EFFECT,
    },
  }),
];

function effect(defaultValue: string): Declarations {
  return { effect: { type: 'String', defaultValue, allowedValues: ['Audit', 'Deny', 'Disabled'] } };
}
