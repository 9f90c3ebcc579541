import * as z from 'zod';
import { GRANT_REACHES } from '../../model/declared.js';
import {
  anyObject,
  assignmentProperties,
  bareValues,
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
    environments: settings.describe('Settings by environment; false leaves the entry out.').optional(),
  });
}

export const scopeSettings = assignmentSettings.partial().extend({ scope: word });

export const shortAssignment = assignmentSettings.partial().extend({
  scopes: z
    .array(z.union([word, perEnvironment(scopeSettings)]))
    .describe('Full IDs, management group names, or subscription IDs or names. The default is the root.')
    .optional(),
});

export const patch = shortAssignment.extend({
  assignment: word.describe("The name of the source's assignment to change. * matches any part of a name."),
  at: words.describe('Change it only at these scopes.').optional(),
  remove: z.boolean().optional(),
});

export const shortExemption = z.strictObject({
  name: word,
  scope: word,
  assignment: word.describe("An assignment's name or full ID.").optional(),
  policy: word.describe('A policy, wherever it is assigned above the scope.').optional(),
  members: limitingWords.describe('Reference IDs or policy names. The default is the whole assignment.').optional(),
  category: exemptionCategory.optional(),
  ...exemptionProperties,
});

export const ruleTests = z.strictObject({
  policy: word,
  cases: z.array(
    z.strictObject({
      name: word,
      parameters: bareValues.optional(),
      resource: anyObject,
      related: z.array(anyObject).describe('Resources that existence checks may find.').optional(),
      context: anyObject.describe('resourceGroup, subscription and requestContext.').optional(),
      expect: word.describe('An effect, or compliant.'),
    }),
  ),
});
