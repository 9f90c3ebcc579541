import { findScope, type Session } from '../deploy/session.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { scopeLevel, subscriptionOf } from '../model/ids.js';
import type { Exemption } from '../model/kinds/exemption.js';
import type { ScopeNode } from '../model/scope-tree.js';
import type { Owner } from '../model/stamp.js';
import { describeTimed, type Suspension } from '../model/suspension.js';
import { readEnvironment } from '../project/index.js';
import type { ShownEnvironment } from '../report/plan/result.js';
import { suspensionsToEnd } from '../suspension/resume.js';
import { openNarrowly } from '../suspension/session.js';
import { planSuspension, type SuspendedPolicy } from '../suspension/suspend.js';
import { type CommonOptions, guarded, halt, haltOnFailure, type Result } from './command.js';
import { checkTerm } from './option-checks.js';
import { targetOf, withConnection } from './session.js';
import { shownEnvironment } from './shown-environment.js';

export interface ResumeOptions extends CommonOptions {
  /** Its name, display name or ID. */
  readonly assignment: string;
  /** Only here and below. It also chooses among assignments with one name. */
  readonly scope?: string;
  /** Asked before anything is written. Without it, the answer is yes. */
  readonly confirm?: (planned: SuspendResult) => boolean | Promise<boolean>;
}

export interface SuspendOptions extends ResumeOptions {
  /** Milliseconds until Azure ends it. */
  readonly for: number;
  readonly reason: string;
  /** Only these members of a set. */
  readonly members?: readonly string[];
}

export interface SuspendResult extends Result {
  /** Absent if it failed. */
  readonly status?: 'planned' | 'declined' | 'suspended' | 'resumed';
  /** Those that begin, or end. */
  readonly suspensions?: readonly Suspension[];
  /** Of `suspend`: what is no longer applied, and in how many subscriptions. */
  readonly stops?: readonly SuspendedPolicy[];
  readonly subscriptions?: number;
  readonly environment?: ShownEnvironment;
  readonly scopes?: readonly ScopeNode[];
}

interface SuspensionChange extends Pick<SuspendResult, 'stops' | 'subscriptions'> {
  readonly exemptions: readonly Exemption[];
}

/** Switches an assignment off for a time, with an exemption that no apply removes before its end. */
export function suspend(given: SuspendOptions): Promise<SuspendResult> {
  const { assignment, members = [], reason, for: milliseconds } = given;
  return changeSuspensions(
    given,
    'suspended',
    (diagnostics) => checkTerm(given, diagnostics),
    async (session, owner, scope, diagnostics) => {
      const request = { assignment, scope, members, reason, milliseconds };
      const { exemptions, stops } = await planSuspension(session, owner, request, diagnostics);
      const top = describeTimed(exemptions[0] as Exemption).scope;
      const below = session.tenant.live.tree.descendants(top).filter(({ id }) => scopeLevel(id) === 'subscription');
      return { exemptions, stops, subscriptions: subscriptionOf(top) ? 1 : below.length };
    },
  );
}

/** Ends an assignment's suspensions early. */
export function resume(given: ResumeOptions): Promise<SuspendResult> {
  return changeSuspensions(
    given,
    'resumed',
    () => {},
    async (session, owner, scope, diagnostics) => ({
      exemptions: await suspensionsToEnd(session, owner, given.assignment, scope, diagnostics),
    }),
  );
}

function changeSuspensions(
  given: ResumeOptions,
  status: 'suspended' | 'resumed',
  check: (diagnostics: Diagnostics) => void,
  find: (
    session: Session,
    owner: Owner,
    scope: string | undefined,
    diagnostics: Diagnostics,
  ) => Promise<SuspensionChange>,
): Promise<SuspendResult> {
  return guarded(given, async (diagnostics, options): Promise<Partial<SuspendResult>> => {
    if (!options.assignment) diagnostics.error(undefined, 'invalid-option', 'No assignment is named.', 'Name one.');
    check(diagnostics);
    const project = (await readEnvironment({ ...options, directory: options.directory ?? '.' }, diagnostics)) ?? halt();
    haltOnFailure(diagnostics);
    // An incident does not wait for a pipeline's lock, and its caller may have no right to it.
    return withConnection(
      { ...targetOf(project), lock: undefined },
      { ...options, writes: true },
      async (connection) => {
        const session = await openNarrowly(connection, project, options.scope);
        const { azure, signal, tenant, root: top } = session;
        const narrowed = { ...project, environment: { ...project.environment, root: top } };
        const scope = options.scope && ((await findScope(session, narrowed, options.scope, diagnostics)) ?? halt());
        const { exemptions, ...rest } = await find(session, project.ownership, scope, diagnostics);
        const planned = {
          ...rest,
          environment: shownEnvironment(project.ownership, tenant.live),
          scopes: tenant.live.tree.nodes,
          suspensions: exemptions.map(describeTimed),
        };
        const { confirm } = options;
        if (confirm && !(await confirm({ ...planned, status: 'planned', ok: true, diagnostics: diagnostics.all })))
          return { ...planned, status: 'declined', ok: false };
        for (const each of exemptions)
          await (status === 'suspended' ? azure.put(each, { signal }) : azure.delete(each.id, { signal }));
        return { ...planned, status };
      },
    );
  });
}
