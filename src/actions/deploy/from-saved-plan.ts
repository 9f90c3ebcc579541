import { resolve } from 'node:path';
import { openTenant } from '../../azure/index.js';
import { type Diagnostic, EdictError } from '../../model/diagnostics.js';
import { sameText } from '../../model/json.js';
import { type Live, Wants } from '../../model/live.js';
import type { Selection } from '../../plan/selection.js';
import { readProject } from '../../project/index.js';
import type { Connection, Target } from '../connection.js';
import type { CommonOptions } from '../options.js';
import { withAge } from './age.js';
import { departuresFrom } from './expectations.js';
import { type Planner, planAgainst } from './planning.js';
import type { SavedPlan } from './saved-plan-format.js';

/** Where a saved plan goes. The project's files are not needed, unless they hold the lock's signature. */
export async function savedTarget({ target }: SavedPlan, options: CommonOptions & Selection): Promise<Target> {
  if (options.only !== undefined || options.skip !== undefined) {
    const remedy = 'Give them to `edict plan --out`, so that they are part of what is reviewed.';
    throw new EdictError('plan-is-fixed', '--only and --skip cannot change a saved plan.', { remedy });
  }
  if (options.environment !== undefined && options.environment !== target.name) {
    const message = `The plan was made for the environment "${target.name}", not "${options.environment}".`;
    throw new EdictError('wrong-environment', message, { remedy: 'Leave out --env, or plan for that environment.' });
  }
  const directory = resolve(options.directory ?? '.');
  const inProject = (path?: string): string | undefined => path && resolve(directory, path);
  const lock = target.lockIsSigned ? await signedLock(target.name, directory, options) : target.lock;
  const paths = { emulator: inProject(target.emulator), builtIns: inProject(target.builtIns) };
  return { ...target, ...paths, directory, lock, tenantId: undefined };
}

async function signedLock(environment: string, directory: string, options: CommonOptions): Promise<string> {
  const { project } = await readProject({ ...options, directory, environment });
  if (project?.environment.lock !== undefined) return project.environment.lock;
  throw new EdictError('lock-unknown', "A saved plan does not hold the signature of the environment's lock.", {
    remedy: 'Apply it in the project folder, with the variables that `lock` needs.',
  });
}

/** `directory` is where git is asked about commits. `isUsed`: the plan has run to its end before. */
export function savedPlanner(connection: Connection, saved: SavedPlan, directory: string, isUsed: boolean): Planner {
  const { azure, signal } = connection;
  const { desired, target, expectations, only, skip } = saved;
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
    const session = { ...connection, tenant, clock: azure.clock, root: desired.ownership.root, isExcluded };
    const planning = withAge(await planAgainst(session, derive, { only, skip }, suspects), directory, isUsed);
    // Once the run is under way, what it finds is partly its own doing.
    const stale = suspects.length > 0 ? [] : departuresFrom(expectations, planning);
    return stale.length > 0 ? { ...planning, plan: undefined, diagnostics: stale } : planning;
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
