// Azure's own JSON. Each shape is flat: what sits under `properties` and what sits beside it are checked together.

import * as z from 'zod';
import {
  anyObject,
  anything,
  assignmentProperties,
  carriedBy,
  definitionVersion,
  exemptionCategory,
  exemptionProperties,
  limitingWords,
  memberGroups,
  text,
  versioned,
  word,
  words,
} from './parts.js';

const wrappedValues = z.record(z.string(), z.strictObject({ value: anything.optional() }));

/** The keys that sit beside `properties`. */
export const ENVELOPE_KEYS: readonly string[] = ['name', 'id', 'identity', 'location'];

const named = { name: word.optional(), id: text.optional() };

export const azureDefinition = z.looseObject({
  ...named,
  ...versioned,
  mode: text.describe('All, Indexed or a resource provider mode.').optional(),
  policyRule: anyObject,
  ...carriedBy('definition'),
});

export const azureSet = z.looseObject({
  ...named,
  ...versioned,
  policyDefinitions: z.array(
    z.looseObject({
      policyDefinitionId: word.optional(),
      policyDefinitionName: word.optional(),
      policyDefinitionReferenceId: text.optional(),
      definitionVersion,
      parameters: wrappedValues.optional(),
      groupNames: words.optional(),
    }),
  ),
  policyDefinitionGroups: memberGroups.optional(),
});

export const azureAssignment = z.looseObject({
  ...named,
  ...assignmentProperties,
  policyDefinitionId: word,
  scope: text.optional(),
  parameters: wrappedValues.optional(),
  location: text.optional(),
  identity: z
    .looseObject({
      type: z.enum(['SystemAssigned', 'UserAssigned', 'None']),
      userAssignedIdentities: anyObject.optional(),
    })
    .optional(),
});

export const azureExemption = z.looseObject({
  ...named,
  ...exemptionProperties,
  scope: text.optional(),
  policyAssignmentId: word,
  exemptionCategory,
  policyDefinitionReferenceIds: limitingWords.optional(),
});
