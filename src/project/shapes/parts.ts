// The pieces that Azure's form and the short form share.

import * as z from 'zod';
import type { PolicyKind } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { passedThrough } from '../../model/kinds/index.js';

export const anything = z.unknown() as z.ZodType<Json>;
export const anyObject = z.record(z.string(), anything) as z.ZodType<JsonObject>;
export const bareValues = z.record(z.string(), anything);
export const text = z.string();
export const word = z.string().regex(/\S/, 'Give it a value.');
export const words = z.array(word);
/** A list that limits something, and that Azure takes for no limit when it is empty. */
export const limitingWords = words.min(1);

export const described = {
  displayName: text.optional(),
  description: text.optional(),
  metadata: anyObject.optional(),
};

const parameterDeclarations = z.record(
  z.string(),
  z.strictObject({
    type: word.describe('String, Array, Object, Boolean, Integer, Float or DateTime.'),
    defaultValue: anything.optional(),
    allowedValues: z.array(anything).optional(),
    schema: anyObject.optional(),
    metadata: anyObject.optional(),
  }),
);

export const versioned = { ...described, version: text.optional(), parameters: parameterDeclarations.optional() };

export const memberGroups = z.array(
  z.strictObject({
    name: word,
    displayName: text.optional(),
    category: text.optional(),
    description: text.optional(),
    additionalMetadataId: text.optional(),
  }),
);

export const definitionVersion = text.describe('The version to follow, such as 1.*.* or 1.2.*.').optional();

const selectorsOf = (values: typeof words) =>
  z
    .array(
      z.strictObject({
        kind: z.enum([
          'resourceLocation',
          'resourceType',
          'resourceWithoutLocation',
          'policyDefinitionReferenceId',
          'resourceRolloutPercentage',
          'userPrincipalId',
          'groupPrincipalId',
        ]),
        in: values.optional(),
        notIn: values.optional(),
        progress: z.number().optional(),
      }),
    )
    .min(1);

const resourceSelectorsOf = (values: typeof words) =>
  z
    .array(z.strictObject({ name: word, selectors: selectorsOf(values) }))
    .min(1)
    .optional();

/** The properties that Edict only carries. Their names are known only at run time, so the type leaves them out. */
export function carriedBy(kind: PolicyKind): Record<never, z.ZodType> {
  const shapes = {
    object: anyObject,
    array: z.array(anything),
    string: text,
    boolean: z.boolean(),
    number: z.number(),
  };
  return Object.fromEntries(passedThrough(kind).map(([name, type]) => [name, shapes[type].optional()]));
}

export const assignmentProperties = {
  ...described,
  definitionVersion,
  enforcementMode: z.enum(['Default', 'DoNotEnforce', 'Enroll']).optional(),
  notScopes: words.describe('Scopes to leave out. * matches any part of a name.').optional(),
  overrides: z
    .array(
      z.strictObject({
        kind: z.enum(['policyEffect', 'definitionVersion', 'policyVersion']),
        value: word,
        selectors: selectorsOf(words).optional(),
      }),
    )
    .optional(),
  resourceSelectors: resourceSelectorsOf(words),
  nonComplianceMessages: z
    .array(z.strictObject({ message: text, policyDefinitionReferenceId: text.optional() }))
    .optional(),
  assignmentType: z.enum(['NotSpecified', 'System', 'SystemHidden', 'Custom']).optional(),
  ...carriedBy('assignment'),
};

export const exemptionCategory = z.enum(['Waiver', 'Mitigated']);

export const exemptionProperties = {
  ...described,
  expiresOn: text.describe('A date, which means 23:59:59 UTC, or a date and time.').optional(),
  resourceSelectors: resourceSelectorsOf(limitingWords),
  assignmentScopeValidation: z.enum(['Default', 'DoNotValidate']).optional(),
  ...carriedBy('exemption'),
};
