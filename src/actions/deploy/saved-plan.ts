// A saved plan holds what was wanted and what was found. It holds no steps to replay: `apply` plans again from what was
// wanted, and goes on only if that leads to nothing that the reviewer did not see. So a killed run can be repeated.
import { readFileSync } from 'node:fs';
import { decodeText } from '../../disk/decoding.js';
import { pathBetween } from '../../disk/paths.js';
import { replaceFile } from '../../disk/replace-file.js';
import { uniqueBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import { EdictError, positionOf } from '../../model/diagnostics.js';
import { hashOf } from '../../model/hash.js';
import { idKey } from '../../model/ids.js';
import { isJsonObject, type Json } from '../../model/json.js';
import { type Read, readKey } from '../../model/live.js';
import type { Selection } from '../../plan/selection.js';
import type { Target } from '../connection.js';
import type { CommonOptions } from '../options.js';
import type { Session } from '../session.js';
import { type Expectations, expectationsOf } from './expectations.js';
import type { Planning } from './planning.js';

const FORMAT = 'edict-plan';
const VERSION = 1;

export interface SavedPlan extends Selection {
  /** Paths are relative to the project's folder. A lock's signature is a secret, and is left out. */
  readonly target: Omit<Target, 'directory'> & { readonly endpoint?: string; readonly lockIsSigned?: true };
  readonly desired: Desired;
  /** The keys of the subtrees that are not read. */
  readonly excluded: readonly string[];
  /** The reads that were answered. */
  readonly reads: readonly Read[];
  readonly expectations: Expectations;
}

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
    only: options.only,
    skip: options.skip,
    desired: { ...desired, objects: desired.objects.map((entry) => ({ ...entry, origin: positionOf(entry.origin) })) },
    excluded: desired.kept.scopes.map(idKey).filter(session.isExcluded),
    reads: uniqueBy(reads, readKey).filter((read) => live.outcomes.get(readKey(read))?.status !== 'failed'),
    expectations: expectationsOf(planning),
  };
  const content = JSON.parse(JSON.stringify(saved));
  try {
    replaceFile(path, [`${JSON.stringify({ format: FORMAT, version: VERSION, hash: hashOf(content), content })}\n`]);
  } catch (cause) {
    const remedy = 'Name a file in a folder that exists and that you may write to.';
    throw new EdictError('plan-not-saved', `Cannot save the plan as ${path}: ${reasonOf(cause)}.`, { remedy, cause });
  }
}

export function loadPlan(path: string): SavedPlan {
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
  if (file.hash !== hashOf(file.content)) {
    throw new EdictError('plan-edited', `The saved plan ${path} has been edited or damaged.`, { remedy });
  }
  return file.content as unknown as SavedPlan;
}

function reasonOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' ? 'there is no such file or folder' : message;
}
