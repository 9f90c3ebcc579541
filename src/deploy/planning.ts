// From a session to a plan: resolve, validate and plan, reading from the tenant whatever each stage lacks.

import type { Desired } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, hasErrors, type Origin } from '../model/diagnostics.js';
import { type JsonObject, sameJson } from '../model/json.js';
import type { Live, Read } from '../model/live.js';
import { makePlan } from '../plan/index.js';
import type { Plan } from '../plan/plan.js';
import { MAX_CONFIRMED } from '../plan/reads.js';
import type { Selection } from '../plan/selection.js';
import type { Resolution } from '../resolve/index.js';
import { definitionsWithNewAliases, earlierVersionsToRead, validate } from '../validate/index.js';
import { aliasesToWrite } from './aliases-to-write.js';
import { canBeLeftOut, holdingFaulty, judgeFaults } from './faults-left-out.js';
import { laterStampsOfOurs, laterStampsWritten } from './later-stamps.js';
import { readDuringDownload, readsAhead } from './reading-ahead.js';
import { computeIn, readIn, type Session, untilAnswered } from './session.js';

export interface Planning {
  readonly session: Session;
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

async function validated(
  session: Session,
  desired: Desired,
  live: Live,
  aliases: Parameters<typeof validate>[2],
  meanwhile: readonly Read[],
): Promise<Diagnostic[]> {
  const [, faults] = await Promise.all([
    meanwhile.length > 0 && readIn(session, meanwhile),
    computeIn(session, validate(desired, live, aliases)),
  ]);
  const earlier = hasErrors(faults) ? earlierVersionsToRead(desired, live) : [];
  return earlier.length > 0 ? computeIn(session, validate(desired, await readIn(session, earlier), aliases)) : faults;
}

export async function planAgainst(
  session: Session,
  derive: (live: Live) => Resolution | Promise<Resolution>,
  selection: Selection,
  suspects: readonly string[],
  /** Where the objects that are held for a fault are said to be. Without it, every fault stops the run. */
  origin?: Origin,
): Promise<Planning> {
  const { tenant, azure } = session;
  const read = (reads: readonly Read[]): Promise<Live> => readIn(session, reads);
  if (suspects.length > 0) {
    const { desired, live } = await untilAnswered(tenant, derive, read);
    await read(confirming(suspects, desired, live));
  }
  const unread = new Diagnostics();
  const readToResolve = (reads: readonly Read[], resolution: Resolution): Promise<unknown> =>
    tenant.isDownloading ? readDuringDownload(session, resolution, unread) : read(reads);
  const resolveFully = async (isFirst = false) => {
    const { desired, live, diagnostics } = await untilAnswered(tenant, derive, readToResolve);
    const aliases = await aliasesToWrite(definitionsWithNewAliases(desired, live), session, unread);
    const ahead = isFirst && !hasErrors(diagnostics) ? await readsAhead(session, desired, live) : [];
    const faults = await validated(session, desired, live, () => aliases ?? azure.catalog.aliasesToCheck, ahead);
    const found = [...laterStampsOfOurs(desired, live), ...diagnostics, ...unread.all, ...faults];
    if (!origin || !selection.target || !found.some(canBeLeftOut)) return { desired, live, found, aliases };
    const held = await computeIn(session, holdingFaulty(desired, live, found.filter(canBeLeftOut), origin));
    return { desired: held.desired, live, found: found.filter((each) => !canBeLeftOut(each)), held, aliases };
  };
  let resolved = await resolveFully(true);
  const planOnce = async () => {
    // The planner's reads mostly confirm what the lists showed.
    if (resolved.live !== tenant.live && !holdsTheSame(resolved.live, tenant.live)) resolved = await resolveFully();
    const input = {
      ...selection,
      desired: resolved.desired,
      live: tenant.live,
      now: azure.time.now(),
      aliases: () => resolved.aliases ?? azure.catalog.aliases,
    };
    const planned = hasErrors(resolved.found) ? undefined : await computeIn(session, makePlan(input));
    return { planned, reads: planned?.reads ?? [] };
  };
  const { live, planned } = await untilAnswered(tenant, planOnce, read);
  const refusals = laterStampsWritten(planned?.plan, live);
  const faults = resolved.held ? judgeFaults(resolved.held, live, selection, planned?.plan) : [];
  const diagnostics = [
    ...tenant.diagnostics,
    ...resolved.found,
    ...faults,
    ...(planned?.diagnostics ?? []),
    ...refusals,
  ];
  return { session, desired: resolved.desired, live, plan: planned?.plan, diagnostics, reads: tenant.answered };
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
