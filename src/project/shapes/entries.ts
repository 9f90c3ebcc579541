// The shapes of entries: the pieces that both forms share, then Azure's form, then the short form.

import * as z from 'zod';
import { GRANT_REACHES } from '../../model/declared.js';
import type { PolicyKind } from '../../model/ids.js';
import { passedThrough } from '../../model/kinds/index.js';
import { anyObject, anything, bareValues, limitingWords, text, word, words } from './conform.js';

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

const memberGroups = z.array(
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
function carriedBy(kind: PolicyKind): Record<never, z.ZodType> {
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

export const attachmentProperties = {
  ...described,
  resourceSelectors: resourceSelectorsOf(limitingWords),
  assignmentScopeValidation: z.enum(['Default', 'DoNotValidate']).optional(),
};

export const exemptionProperties = {
  ...attachmentProperties,
  expiresOn: text.describe('A date, which means 23:59:59 UTC, or a date and time.').optional(),
  ...carriedBy('exemption'),
};

// Azure's own JSON. Each shape is flat: what sits under `properties` and what sits beside it are checked together.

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

export const azureEnrollment = z.looseObject({
  ...named,
  ...attachmentProperties,
  scope: text.optional(),
  policyAssignmentId: word,
  policyDefinitionReferenceIds: limitingWords.optional(),
});

export const azureExemption = azureEnrollment.extend({ ...exemptionProperties, exemptionCategory });

export const shortSet = z.strictObject({
  name: word.optional(),
  ...versioned,
  shared: words.describe('Set parameters to wire to every member that declares them.').optional(),
  members: z.array(
    z.union([
      word,
      z.strictObject({
        policy: word.describe(
          "A definition's name, a built-in's name or display name, a full ID, or a pattern with *.",
        ),
        referenceId: text.optional(),
        definitionVersion,
        parameters: bareValues.optional(),
        groupNames: words.optional(),
      }),
    ]),
  ),
  policyDefinitionGroups: memberGroups.optional(),
});

const effectLayer = [word, bareValues] as const;

/** An assignment at one scope. */
export const assignmentSettings = z.strictObject({
  name: word,
  policy: word.describe("A definition's name, a built-in's name or display name, or a full ID.").optional(),
  set: word.describe("A set's name, a built-in set's name or display name, or a full ID.").optional(),
  ...assignmentProperties,
  parameters: bareValues.optional(),
  identity: word.describe("system, none, or a user-assigned identity's ID.").optional(),
  location: word.describe("The identity's region. The default is the environment's.").optional(),
  roles: z
    .array(z.union([word, z.strictObject({ role: word, scope: word.optional(), condition: word.optional() })]))
    .describe('Roles for the identity, beyond those that its policies list.')
    .optional(),
  grants: z
    .enum(GRANT_REACHES)
    .describe("Where the identity gets its policies' roles: wherever they reach, at its own scope, or nowhere.")
    .optional(),
  effects: z
    .union([...effectLayer, z.array(z.union(effectLayer))])
    .describe('Effects by member, or the path of a CSV file with the columns member and effect.')
    .optional(),
  previously: words.describe('Assignments whose exemptions move to this one.').optional(),
  remediation: z
    .union([
      z.boolean(),
      z.strictObject({
        locations: words.optional(),
        scopes: words.optional(),
        members: words.optional(),
        maxResources: z.number().int('Use a whole number.').positive('Use a number above 0.').optional(),
      }),
    ])
    .optional(),
});

/** Adds `environments`, under which any of the shape's keys may be given again. */
export function perEnvironment<Shape extends z.ZodRawShape>(shape: z.ZodObject<Shape>) {
  const settings = z.record(z.string(), z.union([z.boolean(), shape.partial()]));
  return shape.extend({
    environments: z
      .union([settings, z.array(z.string())])
      .describe('The environments that have the entry, or settings by environment, where false leaves it out.')
      .optional(),
  });
}

export const scopeSettings = assignmentSettings.partial().extend({ scope: word });

export const shortAssignment = assignmentSettings.partial().extend({
  scopes: z
    .array(z.union([word, perEnvironment(scopeSettings)]))
    .describe('Full IDs, management group names, or subscription IDs or names. The default is the root.')
    .optional(),
});

export const assignmentPatch = shortAssignment.extend({
  assignment: word.describe("The name of the source's assignment to change. * matches any part of a name."),
  at: words.describe('Change it only at these scopes.').optional(),
  remove: z.boolean().optional(),
});

export const setPatch = z.strictObject({
  set: word.describe("The name of the source's set to change. * matches any part of a name."),
  pins: z
    .record(z.string(), word)
    .describe("With set: a definitionVersion, by member's reference ID or policy's name."),
});

export const patch = assignmentPatch.partial({ assignment: true }).extend({ pins: setPatch.shape.pins.optional() });

export const shortEnrollment = z.strictObject({
  name: word,
  scope: word,
  assignment: word.describe("An assignment's name or full ID.").optional(),
  policy: word.describe('A policy, wherever it is assigned above the scope.').optional(),
  members: limitingWords.describe('Reference IDs or policy names. The default is the whole assignment.').optional(),
  ...attachmentProperties,
});

export const shortExemption = shortEnrollment.extend({
  category: exemptionCategory.optional(),
  ...exemptionProperties,
});

export const ruleTests = z.strictObject({
  policy: word.describe('A definition, to test its rule alone.').optional(),
  assignment: word.describe('An assignment, to test all that it does.').optional(),
  scope: word.describe("Where the resource lies. The default is the assignment's scope.").optional(),
  cases: z.array(
    z.strictObject({
      name: word,
      parameters: bareValues.optional(),
      resource: anyObject,
      related: z.array(anyObject).describe('Resources that existence checks may find.').optional(),
      context: anyObject.describe('resourceGroup, subscription and requestContext.').optional(),
      expect: word.describe('An effect, or compliant.'),
      result: anyObject.describe('A part of the resource as modify and append leave it. Null is absent.').optional(),
      deploys: z.array(anyObject).describe('Parts of the resources that deployIfNotExists would create.').optional(),
    }),
  ),
});
