// Plans for a project's files: to deploy them, or to remove all that they have deployed.

import type { HazardKind } from '../model/answers.js';
import { type DeclaredProject, withNothingDeclared } from '../model/declared.js';
import { idKey } from '../model/ids.js';
import { type Live, Wants } from '../model/live.js';
import { MAX_CONFIRMED } from '../plan/reads.js';
import type { Selection } from '../plan/selection.js';
import { type Resolution, resolve } from '../resolve/index.js';
import { builtInsNamedBy } from '../resolve/policy-names.js';
import { scopesInOtherEnvironments } from './other-environments.js';
import { withAge } from './outdated.js';
import { type Planning, planAgainst } from './planning.js';
import { type Connection, computeIn, openSession } from './session.js';

export async function planProject(
  connection: Connection,
  project: DeclaredProject,
  selection: Selection,
  suspects: readonly string[] = [],
): Promise<Planning> {
  const session = await openSession(connection, project, builtInsNamedBy(project));
  const planWith = (others: ReadonlyMap<string, string>): Promise<Planning> => {
    const derive = async (live: Live): Promise<Resolution> => {
      const { desired, diagnostics, reads } = await computeIn(
        session,
        resolve(project, live, session.azure.time.now()),
      );
      const grants = desired.grants.map((need) =>
        others.has(idKey(need.scope)) ? { ...need, otherEnvironment: others.get(idKey(need.scope)) } : need,
      );
      return { desired: { ...desired, grants }, diagnostics: [...(project.faults ?? []), ...diagnostics], reads };
    };
    return planAgainst(session, derive, selection, suspects, project.environment.origin);
  };
  const first = await planWith(new Map());
  const others = await scopesInOtherEnvironments(session, project, first.plan);
  return withAge(others.size === 0 ? first : await planWith(others), project.directory);
}

/** To lose all that is ours, with its protection and its edits, is what `destroy` is asked for. */
const ASKED_BY_DESTROY: readonly HazardKind[] = ['weaken', 'mass-delete', 'drift'];

const DESTROY_REMEDY = 'Have that reference removed first, or take the policy out of the files and `edict release` it.';

/** Plans for a project that declares nothing. The files still say where to look, as Resource Graph may lag. */
export async function planDestruction(
  connection: Connection,
  project: DeclaredProject,
  suspects: readonly string[],
): Promise<Planning> {
  const session = await openSession(connection, project);
  const emptied = withNothingDeclared(project);
  const derive = async (live: Live): Promise<Resolution> => {
    const resolved = (each: DeclaredProject) => computeIn(session, resolve(each, live, session.azure.time.now()));
    const [full, empty] = [await resolved(project), await resolved(emptied)];
    const wants = new Wants(live);
    const named = full.desired.objects.map(({ object }) => object.id);
    const unlisted = full.reads.length > 0 ? [] : named.filter((id) => !live.objects.has(idKey(id)));
    if (unlisted.length <= MAX_CONFIRMED) for (const id of unlisted) wants.ask({ what: 'object', id });
    const failedReads = full.diagnostics.filter(({ code }) => code === 'read-failed');
    return {
      desired: empty.desired,
      diagnostics: [...failedReads, ...empty.diagnostics],
      reads: [...full.reads, ...empty.reads, ...wants.reads],
    };
  };
  const planning = await planAgainst(session, derive, {}, suspects);
  const { plan } = planning;
  return {
    ...planning,
    diagnostics: planning.diagnostics.map((each) =>
      each.code === 'blocked-by-referrer' && each.remedy?.includes('--skip')
        ? { ...each, remedy: DESTROY_REMEDY }
        : each,
    ),
    plan: plan && { ...plan, hazards: plan.hazards.filter(({ kind }) => !ASKED_BY_DESTROY.includes(kind)) },
  };
}
