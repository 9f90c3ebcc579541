// Format 1 of a saved plan. Users keep these files, so a field may be added only as an optional one, and none may
// change: where the engine's own types move away from these, a conversion goes here.

import * as z from 'zod';
import type { PolicyObject } from '../model/kinds/index.js';

const texts = z.array(z.string()).readonly();
const maybeText = z.string().optional();
const policyKind = z.enum(['definition', 'set', 'assignment', 'exemption', 'enrollment']);

const envelope = z.object({ kind: policyKind, id: z.string(), properties: z.object({}) });
/** In Azure's own form, which is checked again before it is sent. */
const body = z.custom<PolicyObject>((value) => envelope.safeParse(value).success);

const object = z.object({
  object: body,
  origin: z.object({ file: z.string(), line: z.number(), column: z.number() }),
  previously: texts.optional(),
  grants: z.enum(['all', 'scope', 'none']).optional(),
  sensitive: texts.optional(),
  patterns: z
    .array(z.object({ hash: z.string(), matches: texts, shared: z.literal(true).optional() }))
    .readonly()
    .optional(),
  remediation: z
    .union([
      z.literal(false),
      z.object({
        locations: texts.optional(),
        scopes: texts.optional(),
        members: texts.optional(),
        maxResources: z.number().optional(),
      }),
    ])
    .optional(),
});

const grant = z.object({
  assignmentId: z.string(),
  scope: z.string(),
  role: z.string(),
  principalId: maybeText,
  neededBy: texts,
  parameters: texts.optional(),
  condition: maybeText,
  otherEnvironment: maybeText,
  crossTenant: z.literal(true).optional(),
});

const answer = {
  definition: maybeText,
  set: maybeText,
  assignment: maybeText,
  exemption: maybeText,
  enrollment: maybeText,
  until: maybeText,
  reason: maybeText,
};
const hazard = z.enum(['weaken', 'gap', 'mass-delete', 'adopt', 'privileged-role', 'strand', 'drift', 'outdated']);

const desired = z.object({
  ownership: z.object({
    owner: z.string(),
    environment: z.string(),
    root: z.string(),
    adoptFrom: texts,
    epac: z.object({ deployedBy: z.string() }).optional(),
    seeksUnmarked: z.literal(true).optional(),
    rulings: z.record(z.string(), z.enum(['ours', 'unstamped', 'foreign'])).optional(),
  }),
  objects: z.array(object).readonly(),
  grants: z.array(grant).readonly(),
  othersGrants: z.array(grant).readonly(),
  kept: z.object({ ids: texts, scopes: texts, grantsOf: texts }),
  expired: texts,
  allow: z.array(z.object({ hazard, role: maybeText, ...answer })).readonly(),
  commit: z.object({ id: z.string(), date: z.string() }).optional(),
});

const read = z.union([
  z.object({ what: z.literal('list'), kind: policyKind, id: z.string() }),
  // The read `attachmentsOn` was first saved under this name.
  z.object({ what: z.literal('exemptionsOn').transform(() => 'attachmentsOn' as const), id: z.string() }),
  z.object({ what: z.literal('builtIn'), id: z.string(), pin: maybeText }),
  z.object({
    what: z.enum([
      'object',
      'ours',
      'unmarked',
      'called',
      'exemptionsBeneath',
      'enrollmentsBeneath',
      'attestationsBeneath',
      'assignmentsBeneath',
      'referrers',
      'attachmentsOn',
      'identityUsers',
      'grantsAt',
      'grantsTo',
      'grantsEverywhere',
      'builtIns',
      'resource',
      'resourceGroups',
      'regions',
      'roleNamed',
    ]),
    id: z.string(),
  }),
]);

export const savedPlanFormat = z.object({
  /** Paths are relative to the project's folder. A lock's signature is a secret, and is left out. */
  target: z.object({
    name: z.string(),
    cloud: z.enum(['AzureCloud', 'AzureUSGovernment', 'AzureChinaCloud']),
    tenantId: maybeText,
    endpoint: maybeText,
    emulator: maybeText,
    builtIns: maybeText,
    catalog: maybeText,
    lock: maybeText,
    lockIsSigned: z.literal(true).optional(),
  }),
  /** Tells it from a later plan of the same changes. */
  savedAt: maybeText,
  only: z
    .array(z.enum([...policyKind.options, 'grant']))
    .readonly()
    .optional(),
  skip: texts.optional(),
  /** `target` is where the plan goes, so the selection of that name is saved as this. */
  targets: texts.optional(),
  desired,
  ignore: z
    .array(z.object({ code: z.string(), file: maybeText, ...answer }))
    .readonly()
    .optional(),
  /** The values to mask. */
  sensitive: texts.optional(),
  /** The keys of the subtrees that are not read. */
  excluded: texts,
  /** The reads that were answered. */
  reads: z.array(read).readonly(),
  expectations: z.object({ objects: z.record(z.string(), texts), changes: texts, weakened: texts.optional() }),
});

export type SavedPlan = z.infer<typeof savedPlanFormat>;
