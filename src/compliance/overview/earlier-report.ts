// Reads what `report --json` wrote, by this release or an earlier one.

import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod';
import { decodeText } from '../../disk/decoding.js';
import { COMPLIANCE_STATES } from '../../model/compliance.js';
import { EdictError } from '../../model/diagnostics.js';
import { ScopeTree } from '../../model/scope-tree.js';
import type { EarlierReport } from './since.js';

/** Node cannot hold a much longer string. */
const MAX_BYTES = 500 * 2 ** 20;

const texts = z.array(z.string());
const indexes = z.custom<number[]>((value) => Array.isArray(value) && value.every(Number.isInteger));
const atScope = { id: z.string(), scope: z.string() };

/** Only the fields that a comparison depends on are checked. */
const SAVED = z.object({
  environment: z.object({ tenantId: z.string().optional() }),
  scopes: z.array(z.object({ id: z.string(), parent: z.string().optional() })),
  report: z.object({
    generatedAt: z.string(),
    coverage: z.array(z.object({ scope: z.string() })),
    assignments: z.array(
      z.looseObject({
        ...atScope,
        policyId: z.string(),
        notScopes: texts,
        policies: z.array(z.looseObject({ id: z.string(), referenceId: z.string().optional() })),
        enrollments: z.array(z.object(atScope)).optional(),
        identity: z.looseObject({ roles: z.array(z.looseObject({ scope: z.string() })) }).optional(),
      }),
    ),
    exemptions: z.array(z.looseObject({ ...atScope, assignmentId: z.string(), members: texts })),
    members: z.array(z.object({ assignmentId: z.string(), referenceId: z.string().optional() })).optional(),
    resources: z
      .array(z.object({ id: z.string(), nonCompliant: indexes, compliant: indexes, other: indexes, exempt: indexes }))
      .optional(),
  }),
});

export interface SavedReport {
  readonly report: EarlierReport;
  readonly tree: ScopeTree;
  /** The scope that it is about. */
  readonly top: string;
  readonly tenantId?: string;
}

export function readEarlierReport(path: string): SavedReport {
  const refuse = (cause: string, remedy = 'Name a file that `edict report --json` wrote.'): never => {
    throw new EdictError('report-unreadable', `Cannot compare with ${path}: ${cause}.`, { remedy });
  };
  const stats = statSync(path, { throwIfNoEntry: false }) ?? refuse('there is no such file');
  if (stats.size > MAX_BYTES) refuse('it is over 500 MiB', 'Keep a report for each part of the tenant, with --scope.');
  const file = parsed(decodeText(readFileSync(path))) ?? refuse('it is not JSON, or is cut short');
  if (file.command !== 'report') refuse('it is no report');
  if (file.formatVersion !== 1) refuse(`it is in format ${file.formatVersion}`, 'Upgrade Edict.');
  if (file.ok !== true) refuse('that report failed, so what it lacks would seem to be new', 'Name one that succeeded.');
  const { environment, scopes, report } = SAVED.safeParse(file).data ?? refuse('it has been edited or damaged');
  const isMember = (at: number): boolean => report.members?.[at] !== undefined;
  if (report.resources?.some((each) => !COMPLIANCE_STATES.every((state) => each[state].every(isMember))))
    refuse('it has been edited or damaged');
  return {
    report: report as unknown as EarlierReport,
    tree: new ScopeTree(scopes),
    top: report.coverage[0]?.scope ?? '',
    tenantId: environment.tenantId,
  };
}

function parsed(text: string): Readonly<Record<string, unknown>> | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}
