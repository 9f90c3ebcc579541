// A saved plan holds what was wanted and what was found. It holds no steps to replay: `apply` plans again from what was
// wanted, and goes on only if that leads to nothing that the reviewer did not see. So a killed run can be repeated.
import { readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { decodeText } from '../../disk/decoding.js';
import { writeOutput } from '../../disk/output-file.js';
import { pathBetween } from '../../disk/paths.js';
import { uniqueBy } from '../../model/collections.js';
import { EdictError, positionOf } from '../../model/diagnostics.js';
import { idKey } from '../../model/ids.js';
import { hashOf, isJsonObject, type Json } from '../../model/json.js';
import { readKey } from '../../model/live.js';
import type { Selection } from '../../plan/selection.js';
import type { CommonOptions } from '../options.js';
import { answersOf } from '../outcome.js';
import type { Session } from '../session.js';
import { expectationsOf } from './expectations.js';
import type { Planning } from './planning.js';
import { type SavedPlan, savedPlanFormat } from './saved-plan-format.js';

const FORMAT = 'edict-plan';
const VERSION = 1;

/** It may hold sensitive values. */
const OWNER_ONLY = 0o600;

export function savePlan(path: string, planning: Planning<Session>, options: CommonOptions & Selection): void {
  const { session, desired, live, reads } = planning;
  const { directory, environment } = session.project;
  const fromProject = (file?: string): string | undefined => file && pathBetween(directory, file);
  const [lock, signature] = environment.lock?.split('?') ?? [];
  const saved: SavedPlan = {
    target: {
      name: environment.name,
      cloud: environment.cloud,
      tenantId: live.tenantId,
      endpoint: options.endpoint,
      emulator: fromProject(environment.emulator),
      builtIns: fromProject(environment.builtIns),
      lock,
      lockIsSigned: signature ? true : undefined,
    },
    savedAt: new Date(session.azure.time.now()).toISOString(),
    ignore: [...answersOf(options), ...session.project.ignore],
    sensitive: options.secrets?.texts,
    only: options.only,
    skip: options.skip,
    desired: { ...desired, objects: desired.objects.map((entry) => ({ ...entry, origin: positionOf(entry.origin) })) },
    excluded: desired.kept.scopes.map(idKey).filter(session.isExcluded),
    reads: uniqueBy(reads, readKey).filter((read) => live.outcomes.get(readKey(read))?.status !== 'failed'),
    expectations: expectationsOf(planning),
  };
  const content = JSON.parse(JSON.stringify(savedPlanFormat.parse(saved)));
  try {
    writeOutput(
      path,
      [`${JSON.stringify({ format: FORMAT, version: VERSION, hash: hashOf(content), content })}\n`],
      OWNER_ONLY,
    );
  } catch (cause) {
    const remedy = 'Name a file in a folder that you may write to.';
    throw new EdictError('plan-not-saved', `Cannot save the plan as ${path}: ${reasonOf(cause)}.`, { remedy, cause });
  }
}

/** So that a plan that fails leaves no older one to be applied in its place. Any other file is left alone. */
export function removePlan(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  const isPlan = /^\s*\{\s*"format":\s*"edict-plan"/.test(decodeText(readFileSync(path)));
  if (isPlan) rmSync(realpathSync(path));
}

/** Gives the plan, and the hash that it goes by. */
export function loadPlan(path: string): SavedPlan & { readonly hash: string } {
  const remedy = 'Save the plan anew with `edict plan --out FILE`.';
  let file: Json;
  try {
    file = JSON.parse(decodeText(readFileSync(path)));
  } catch (cause) {
    const reason = cause instanceof SyntaxError ? 'it is not JSON, or is cut short' : reasonOf(cause);
    throw new EdictError('plan-unreadable', `Cannot read the saved plan ${path}: ${reason}.`, { remedy, cause });
  }
  if (!isJsonObject(file) || file.format !== FORMAT) {
    throw new EdictError('plan-unreadable', `${path} is not a saved plan.`, { remedy });
  }
  if (file.version !== VERSION) {
    const message = `${path} is a saved plan of format ${JSON.stringify(file.version)}; this Edict reads format ${VERSION}.`;
    throw new EdictError('plan-version', message, { remedy: 'Apply it with the release of Edict that saved it.' });
  }
  const hash = hashOf(file.content);
  const { data } = savedPlanFormat.safeParse(file.content);
  if (file.hash !== hash || data === undefined) {
    throw new EdictError('plan-edited', `The saved plan ${path} has been edited or damaged.`, { remedy });
  }
  return { ...data, hash };
}

function reasonOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' ? 'there is no such file or folder' : message;
}
