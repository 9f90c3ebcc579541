// From a session to a plan: resolve, validate and plan, reading from the tenant whatever each stage lacks.

import { type Azure, readAliases } from '../azure/index.js';
import { laterCommits } from '../disk/git.js';
import type { AliasTable } from '../model/aliases.js';
import type { HazardKind } from '../model/answers.js';
import { memoize } from '../model/collections.js';
import { type DeclaredProject, withNothingDeclared } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, hasErrors, type Origin } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { type JsonObject, sameJson } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { type Live, type Read, Wants } from '../model/live.js';
import { type Commit, hasLaterStamp, laterStampNames } from '../model/stamp.js';
import { stampedCommits, withOutdated } from '../plan/commits.js';
import { makePlan } from '../plan/index.js';
import type { Plan } from '../plan/plan.js';
import { MAX_CONFIRMED } from '../plan/reads.js';
import type { Selection } from '../plan/selection.js';
import { type Resolution, resolve } from '../resolve/index.js';
import { builtInsNamedBy } from '../resolve/policy-names.js';
import { aliasFaults, definitionsWithNewAliases, earlierVersionsToRead, validate } from '../validate/index.js';
import { canBeLeftOut, holdingFaulty, judgeFaults } from './faults-left-out.js';
import { scopesInOtherEnvironments } from './other-environments.js';
import { type Connection, computeIn, openSession, type Session, untilAnswered } from './session.js';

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

/** So many take seconds to answer. */
const MANY_READS = 2000;

async function validated(
  session: Session,
  desired: Desired,
  live: Live,
  aliases: Parameters<typeof validate>[2],
  read: (reads: readonly Read[]) => Promise<Live>,
): Promise<Diagnostic[]> {
  const faults = await computeIn(session, validate(desired, live, aliases));
  const earlier = hasErrors(faults) ? earlierVersionsToRead(desired, live) : [];
  return earlier.length > 0 ? computeIn(session, validate(desired, await read(earlier), aliases)) : faults;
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
  const made: (readonly Read[])[] = [];
  const read = (reads: readonly Read[]): Promise<Live> => {
    made.push(reads);
    if (reads.length >= MANY_READS) session.onEvent?.({ type: 'progress', message: 'Reading the tenant.' });
    return tenant.read(reads);
  };
  if (suspects.length > 0) {
    const { desired, live } = await untilAnswered(tenant, derive, read);
    await read(confirming(suspects, desired, live));
  }
  const unread = new Diagnostics();
  const resolveFully = async () => {
    const { desired, live, diagnostics } = await untilAnswered(tenant, derive, read);
    const aliases = await aliasesToWrite(definitionsWithNewAliases(desired, live), session, unread);
    const faults = await validated(session, desired, live, () => aliases ?? azure.catalog.aliasesToCheck, read);
    const found = [...laterStampsOfOurs(desired, live), ...diagnostics, ...unread.all, ...faults];
    if (!origin || !selection.target || !found.some(canBeLeftOut)) return { desired, live, found, aliases };
    const held = await computeIn(session, holdingFaulty(desired, live, found.filter(canBeLeftOut), origin));
    return { desired: held.desired, live, found: found.filter((each) => !canBeLeftOut(each)), held, aliases };
  };
  let resolved = await resolveFully();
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
  return { session, desired: resolved.desired, live, plan: planned?.plan, diagnostics, reads: made.flat() };
}

const aliasReads = new WeakMap<Azure, Promise<AliasTable | undefined>>();

/** The tenant's list, for definitions that are to be written. A recent copy may pass them, but only today's refuses one. */
async function aliasesToWrite(
  definitions: readonly Definition[],
  session: Session,
  diagnostics: Diagnostics,
): Promise<AliasTable | undefined> {
  if (definitions.length === 0) return undefined;
  const { azure } = session;
  const copy = azure.cache.refresh ? undefined : azure.catalog.tenantAliases;
  const passes = copy && (copy.isEmpty || definitions.every((each) => aliasFaults(each, copy).length === 0));
  const own = passes
    ? copy
    : await memoize(aliasReads, azure, () => readAliases({ ...session, diagnostics }, { current: true }));
  return own?.isEmpty ? undefined : own;
}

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
  if (others.size === 0) return withAge(first, project.directory);
  const second = await planWith(others);
  return withAge({ ...second, reads: [...first.reads, ...second.reads] }, project.directory);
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

// Whether what is applied is older than what the tenant holds.

/** Adds the hazard `outdated` to a plan that changes something, if it applies. */
export function withAge(planning: Planning, directory: string, isUsed = false): Planning {
  const { plan, desired, live, session } = planning;
  if (plan === undefined || plan.changes.length === 0) return planning;
  const own = desired.commit;
  const [later] = own ? laterCommits(directory, own, stampedCommits(desired, live)) : [];
  const shown = ({ id, date }: Commit): string => `${id.slice(0, 12)} (${date})`;
  const cause =
    own && later
      ? `The tenant holds objects from the commit ${shown(later)}, which is later than ${shown(own)}`
      : isUsed && 'This saved plan has been applied to its end before, and the tenant has changed since';
  return cause ? { ...planning, plan: withOutdated(plan, cause, desired, session.azure.time.now()) } : planning;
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

/** A later release has deployed this environment, so this one cannot tell what it would undo. */
function laterStampsOfOurs({ ownership }: Desired, live: Live): Diagnostic[] {
  const held = [...live.objects.values(), ...live.grants.values()];
  const ours = held.find((object) => hasLaterStamp(object) && laterStampNames(object, ownership));
  return ours ? [laterStampError(ours.id)] : [];
}

/** A plan may move someone else's exemption or adopt their grant, but not one whose stamp it cannot read. */
function laterStampsWritten(plan: Plan | undefined, live: Live): Diagnostic[] {
  return (plan?.steps ?? []).flatMap(({ objectId = '' }) => {
    const object = live.objects.get(idKey(objectId)) ?? live.grants.get(idKey(objectId));
    return object && hasLaterStamp(object) ? laterStampError(object.id) : [];
  });
}

function laterStampError(id: string): Diagnostic {
  return {
    severity: 'error',
    code: 'stamp-version',
    message: `${id} was stamped by a later release of Edict, in a format that this one cannot read.`,
    remedy: 'Upgrade Edict, and run the command again.',
  };
}
