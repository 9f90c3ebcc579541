// A saved plan holds what was wanted and what was found. It holds no steps to replay: `apply` plans again from what was
// wanted, and goes on only if that leads to nothing that the reviewer did not see. So a killed run can be repeated.

import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { replaceCacheFile } from '../azure/cache-folder.js';
import { openTenant } from '../azure/index.js';
import { decodeText } from '../disk/decoding.js';
import { writeOutput } from '../disk/output-file.js';
import { pathBetween } from '../disk/paths.js';
import type { DiagnosticAnswer } from '../model/answers.js';
import { uniqueBy } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import { type Diagnostic, EdictError, positionOf } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { hashOf, isJsonObject, type Json, sameText } from '../model/json.js';
import { type Live, readKey, Wants } from '../model/live.js';
import type { Secrets } from '../model/secrets.js';
import type { Selection } from '../plan/selection.js';
import { withAge } from './outdated.js';
import { type Planner, type Planning, planAgainst } from './planning.js';
import { additionsTo, departuresFrom, expectationsOf, staleError } from './review.js';
import { type SavedPlan, savedPlanFormat } from './saved-plan-format.js';
import type { Connection } from './session.js';

interface SaveOptions extends Selection {
  readonly endpoint?: string;
  readonly builtIns?: string;
  readonly catalog?: string;
  readonly secrets?: Secrets;
  /** Those that `--ignore` gave. */
  readonly answers: readonly DiagnosticAnswer[];
}

const FORMAT = 'edict-plan';
const VERSION = 1;
const USED_PLANS = 'used-plans';

/** It may hold sensitive values. */
const OWNER_ONLY = 0o600;

export function savePlan(path: string, planning: Planning, project: DeclaredProject, options: SaveOptions): void {
  const { session, desired, live, reads } = planning;
  const { directory, environment } = project;
  const fromProject = (file?: string): string | undefined => file && pathBetween(directory, file);
  const [lock, signature] = environment.lock?.split('?') ?? [];
  const saved: SavedPlan = {
    target: {
      name: environment.name,
      cloud: environment.cloud,
      tenantId: live.tenantId,
      endpoint: options.endpoint,
      emulator: fromProject(environment.emulator),
      builtIns: fromProject(options.builtIns === undefined ? environment.builtIns : resolve(options.builtIns)),
      catalog: fromProject(options.catalog === undefined ? environment.catalog : resolve(options.catalog)),
      lock,
      lockIsSigned: signature ? true : undefined,
    },
    savedAt: new Date(session.azure.time.now()).toISOString(),
    ignore: [...options.answers, ...project.ignore],
    sensitive: options.secrets?.texts,
    only: options.only,
    skip: options.skip,
    targets: options.target,
    desired: { ...desired, objects: desired.objects.map((entry) => ({ ...entry, origin: positionOf(entry.origin) })) },
    excluded: desired.kept.scopes.map(idKey).filter(session.isExcluded),
    reads: uniqueBy(reads, readKey).filter((read) => live.outcomes.get(readKey(read))?.status !== 'failed'),
    expectations: expectationsOf(planning),
  };
  const content = JSON.parse(JSON.stringify(savedPlanFormat.parse(saved)));
  try {
    writeOutput(
      path,
      `${JSON.stringify({ format: FORMAT, version: VERSION, hash: hashOf(content), content })}\n`,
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

/** `directory` is where git is asked about commits. `isUsed`: the plan has run to its end before. */
export function savedPlanner(connection: Connection, saved: SavedPlan, directory: string, isUsed: boolean): Planner {
  const { azure, signal } = connection;
  const { desired, target, expectations, only, skip, targets } = saved;
  const subtrees = new Set(saved.excluded);
  const excluded = subtrees.size > 0 ? (scope: string): boolean => subtrees.has(scope) : undefined;
  return async (suspects) => {
    const tenant = await openTenant(azure, { ownership: desired.ownership, excluded, signal });
    const { tenantId } = tenant.live;
    if (!sameText(tenantId, target.tenantId)) {
      const message = `The plan was made for tenant ${target.tenantId}, but this is tenant ${tenantId}.`;
      throw new EdictError('wrong-tenant', message, { remedy: 'Sign in to that tenant, or plan again for this one.' });
    }
    const derive = (live: Live) => {
      const wants = new Wants(live);
      const failures = saved.reads.flatMap((read) => {
        const outcome = wants.ask(read);
        return outcome?.status === 'failed' && read.what === 'list' ? failedRead(read.id, outcome) : [];
      });
      return { desired, diagnostics: failures, reads: wants.reads };
    };
    const isExcluded = (scope: string): boolean => tenant.live.tree.lineage(scope).some((key) => subtrees.has(key));
    const session = { ...connection, tenant, root: desired.ownership.root, isExcluded };
    const planning = withAge(
      await planAgainst(session, derive, { only, skip, target: targets }, suspects),
      directory,
      isUsed,
    );
    // Once the run is under way, what it finds is partly its own doing.
    const stale = (suspects.length > 0 ? additionsTo : departuresFrom)(expectations, planning).map(staleError);
    const mustUpgrade = planning.diagnostics.some(({ code }) => code === 'stamp-version');
    return stale.length > 0 && !mustUpgrade ? { ...planning, plan: undefined, diagnostics: stale } : planning;
  };
}

function failedRead(scope: string, { code, message }: { code: string; message: string }): Diagnostic {
  return {
    severity: 'error',
    code: 'read-failed',
    message: `Could not read ${scope}, which the plan rests on: ${code}: ${message}`,
    remedy: 'Check that the signed-in principal may read it, then apply again.',
  };
}

/** Once its work is undone, a plan that has run to its end looks like one that has not run. So the cache remembers. */
export function wasUsed(hash: string, cacheDirectory: string | undefined): boolean {
  return cacheDirectory !== undefined && existsSync(join(cacheDirectory, USED_PLANS, hash));
}

export function noteUsed(hash: string, cacheDirectory: string | undefined): void {
  if (cacheDirectory !== undefined) replaceCacheFile(join(cacheDirectory, USED_PLANS, hash), Buffer.alloc(0));
}
