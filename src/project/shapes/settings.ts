import * as z from 'zod';
import { HAZARD_KINDS } from '../../model/answers.js';
import { CLOUD_NAMES } from '../../model/declared.js';
import { EXEMPTION_LEVELS } from '../../model/exemption-rules.js';
import { anyObject, anything, bareValues, text, word, words } from './conform.js';

export const FORMAT_VERSION = 1;

const variables = bareValues.describe('Values for ${name} in assignments, exemptions and sources.').optional();

const catalog = word.describe('A file that `edict catalog update --out` wrote.').optional();

const answer = {
  definition: word.optional(),
  set: word.optional(),
  assignment: word.optional(),
  exemption: word.optional(),
  enrollment: word.optional(),
  until: word.describe('The last day on which it counts.').optional(),
  reason: text.optional(),
};

/** The keys that hold standing answers, in the settings or in one environment. */
export const answers = {
  allow: z
    .array(z.strictObject({ hazard: z.enum(HAZARD_KINDS), role: word.optional(), ...answer }))
    .describe('Standing answers, each to one hazard for one object.')
    .optional(),
  ignore: z
    .array(z.union([word, z.strictObject({ code: word, file: word.optional(), ...answer })]))
    .describe('The advice, doubts and findings that are accepted.')
    .optional(),
};

const days = z.number().int().min(1, 'Give a number of days, from 1.').max(36_500, 'Give at most 36,500 days.');

const requiredField = z
  .string()
  .regex(
    /^(description|displayName|expiresOn|metadata\.\S.*)$/i,
    'Give description, displayName, expiresOn, or a key such as metadata.ticket.',
  );

const exemptionRules = z
  .strictObject({
    maxDays: z
      .union([days, z.strictObject({ Waiver: days.optional(), Mitigated: days.optional() })])
      .describe('The most days from today to its end, for all or by category.')
      .optional(),
    widestScope: z.enum(EXEMPTION_LEVELS).optional(),
    require: z.array(requiredField).describe('The keys that it must fill in.').optional(),
    never: words.describe('Policies and assignments that may not be waived.').optional(),
  })
  .describe('What an exemption must meet to be created or changed.')
  .optional();

/** A stamp holds the names of the owner and the environment, and must fit within Azure's limit on metadata. */
export const MAX_STAMPED_NAME_CHARACTERS = 128;

export const environmentSettings = z.strictObject({
  root: word.describe("A management group's name, or the full ID of a management group or subscription."),
  location: word.describe('The region of managed identities.').optional(),
  tenantId: word.describe('Refuse to run against any other tenant.').optional(),
  cloud: z.enum(CLOUD_NAMES).optional(),
  groupNames: z
    .string()
    .regex(/\{name\}/, 'Include {name}, as in "dev-{name}".')
    .describe('A pattern for management group names in files and sources.')
    .optional(),
  emulator: word.describe('A tenant file: deploy to the embedded emulator instead of Azure.').optional(),
  builtIns: word.describe('A folder of built-in policies.').optional(),
  catalog,
  lock: z
    .string()
    .regex(
      /^https?:\/\/[^/]+\/[^/]+\/./,
      'Give the URL of a blob, as in https://ACCOUNT.blob.core.windows.net/CONTAINER/BLOB.',
    )
    .describe('The URL of a blob whose lease keeps two runs apart.')
    .optional(),
  variables,
  notScopes: words.describe('Added to every assignment above them.').optional(),
  excludeScopes: words.describe('Subtrees that are neither read nor written.').optional(),
  metadata: anyObject.describe('Merged into every object.').optional(),
  adoptFrom: words.describe('Stamps (owner/environment) and EPAC owner IDs that count as unstamped.').optional(),
  exemptionRules,
  ...answers,
});

const storedIn = z.strictObject({ scope: word, environments: z.array(word) });

/** Environments and sources are checked apart, since only the chosen environment has values for its variables. */
export const projectSettings = z.strictObject({
  version: z
    .number()
    .int()
    .min(1, `Write ${FORMAT_VERSION}.`)
    .describe('The version of the project format.')
    .optional(),
  owner: z
    .string()
    .regex(/^[^/\s]([^/\n]*[^/\s])?$/, 'Use a name without a slash, such as contoso-platform.')
    .max(
      MAX_STAMPED_NAME_CHARACTERS,
      `Use at most ${MAX_STAMPED_NAME_CHARACTERS} characters, as it must fit in every stamp.`,
    )
    .describe('Marks the objects of this project. Changing it disowns them.'),
  environments: bareValues,
  variables,
  sources: z.array(anything).optional(),
  storeAt: z
    .record(z.string(), z.union([word, storedIn]))
    .describe('Scopes for definitions and sets, by file pattern.')
    .optional(),
  catalog,
  leastPrivilege: z.boolean().describe('Grant only the roles of policies that deploy or modify.').optional(),
  sensitive: words.describe('Variables whose values are masked in every output.').optional(),
  exemptionRules,
  ...answers,
});
