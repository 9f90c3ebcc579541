// The pure stages say what they still need to know; this answers them until they have a plan.
import { type DeclaredProject, withNothingDeclared } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import { type Diagnostic, hasErrors } from '../../model/diagnostics.js';
import type { HazardKind } from '../../model/hazards.js';
import { idKey } from '../../model/ids.js';
import { type JsonObject, sameJson } from '../../model/json.js';
import { type Live, type Read, Wants } from '../../model/live.js';
import { makePlan } from '../../plan/index.js';
import type { Plan } from '../../plan/plan.js';
import { MAX_CONFIRMED } from '../../plan/reads.js';
import type { Selection } from '../../plan/selection.js';
import { type Resolution, resolve } from '../../resolve/index.js';
import { validate } from '../../validate/index.js';
import type { Connection } from '../connection.js';
import { openSession, type TenantSession } from '../session.js';
import { withAge } from './age.js';

export interface Planning<S extends TenantSession = TenantSession> {
  readonly session: S;
  readonly desired: Desired;
  readonly live: Live;
  /** Absent if there are errors. */
  readonly plan?: Plan;
  readonly diagnostics: readonly Diagnostic[];
  /** All that was read for it. */
  readonly reads: readonly Read[];
}

/** Reads the tenant afresh and plans. `suspects` are objects about which an earlier read proved wrong. */
export type Planner = (suspects: readonly string[]) => Promise<Planning>;

export async function planAgainst<S extends TenantSession>(
  session: S,
  derive: (live: Live) => Resolution,
  selection: Selection,
  suspects: readonly string[],
): Promise<Planning<S>> {
  const { tenant, azure } = session;
  const made: (readonly Read[])[] = [];
  const read = async (reads: readonly Read[]): Promise<void> => {
    made.push(reads);
    await tenant.read(reads);
  };
  let isDoubtful = suspects.length > 0;
  const resolveFully = async () => {
    for (;;) {
      const { live } = tenant;
      const { desired, diagnostics, reads } = derive(live);
      if (reads.length === 0 && !isDoubtful)
        return { live, desired, found: [...diagnostics, ...validate(desired, live)] };
      isDoubtful &&= reads.length > 0;
      await read(reads.length > 0 ? reads : confirming(suspects, desired, live));
    }
  };
  for (let resolved = await resolveFully(); ; ) {
    const { live } = tenant;
    const { desired, found } = resolved;
    const planned = hasErrors(found) ? undefined : makePlan({ ...selection, desired, live, now: azure.time.now() });
    if (planned === undefined || planned.reads.length === 0) {
      const diagnostics = [...tenant.diagnostics, ...found, ...(planned?.diagnostics ?? [])];
      return { session, desired, live, plan: planned?.plan, diagnostics, reads: made.flat() };
    }
    await read(planned.reads);
    // The planner's reads mostly confirm what the lists showed.
    if (!holdsTheSame(resolved.live, tenant.live)) resolved = await resolveFully();
  }
}

function holdsTheSame(a: Live, b: Live): boolean {
  return (['objects', 'grants', 'resources'] as const).every(
    (part) =>
      a[part].size === b[part].size &&
      [...a[part]].every(([key, held]) => sameJson(held as JsonObject, b[part].get(key) as JsonObject | undefined)),
  );
}

/** Where one list proved stale the others may be too, so every object is asked for by name if that is affordable. */
function confirming(suspects: readonly string[], desired: Desired, live: Live): Read[] {
  const all = [...desired.objects.map(({ object }) => object.id), ...[...live.objects.values()].map(({ id }) => id)];
  return [...suspects, ...(all.length <= MAX_CONFIRMED ? all : [])].map((id) => ({ what: 'object', id }));
}

export async function planProject(
  connection: Connection,
  project: DeclaredProject,
  selection: Selection,
  suspects: readonly string[] = [],
) {
  const session = await openSession(connection, project);
  const derive = (live: Live): Resolution => resolve(project, live, session.azure.time.now());
  return withAge(await planAgainst(session, derive, selection, suspects), project.directory);
}

/** To lose everything of ours, edited or not, is what `destroy` is asked for. */
const ASKED_BY_DESTROY: readonly HazardKind[] = ['mass-delete', 'drift'];

/** Plans for a project that declares nothing. The files still say where to look, as Resource Graph may lag. */
export async function planDestruction(
  connection: Connection,
  project: DeclaredProject,
  suspects: readonly string[],
): Promise<Planning> {
  const session = await openSession(connection, project);
  const emptied = withNothingDeclared(project);
  const derive = (live: Live): Resolution => {
    const [full, empty] = [project, emptied].map((each) => resolve(each, live, session.azure.time.now())) as [
      Resolution,
      Resolution,
    ];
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
    plan: plan && { ...plan, hazards: plan.hazards.filter(({ kind }) => !ASKED_BY_DESTROY.includes(kind)) },
  };
}
