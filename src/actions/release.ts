import { planRelease } from '../deploy/release.js';
import { resolveLive } from '../deploy/session.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import type { PolicyKind } from '../model/ids.js';
import type { ScopeNode } from '../model/scope-tree.js';
import type { ShownEnvironment } from '../report/plan/result.js';
import { type CommonOptions, guarded, haltOnFailure, type Result } from './command.js';
import { withSession } from './project.js';
import { shownEnvironment } from './shown-environment.js';

export interface ReleaseOptions extends CommonOptions {
  /** Names, display names or full IDs of objects of ours that the files no longer hold. */
  readonly names: readonly string[];
  /** Asked before anything is written. Without it, the answer is yes. */
  readonly confirm?: (planned: ReleaseResult) => boolean | Promise<boolean>;
}

export interface ReleasedObject {
  readonly kind: PolicyKind;
  readonly id: string;
  readonly displayName?: string;
}

export interface ReleaseResult extends Result {
  /** Absent if it failed. What was released by then stays so, and the same command releases the rest. */
  readonly status?: 'planned' | 'declined' | 'released';
  readonly objects?: readonly ReleasedObject[];
  /** The IDs of their role assignments. */
  readonly grants?: readonly string[];
  readonly environment?: ShownEnvironment;
  readonly scopes?: readonly ScopeNode[];
}

/** Gives objects up. They stay in force, for someone else to adopt. */
export function release(given: ReleaseOptions): Promise<ReleaseResult> {
  return guarded({ ...given, names: given.names ?? [], writes: true }, (diagnostics, options) =>
    withSession(options, diagnostics, async (session, project): Promise<Partial<ReleaseResult>> => {
      const { azure, signal, tenant } = session;
      const { desired, live, diagnostics: found } = await resolveLive(session, project);
      diagnostics.add(found.filter(({ severity }) => severity === 'error'));
      haltOnFailure(diagnostics);
      const { objects: named } = planRelease(options.names, desired, live, new Diagnostics());
      // A list may be stale, and what is read is written back.
      const fresh = await tenant.read(named.map(({ id }) => ({ what: 'object', id })));
      const { objects, grants } = planRelease(options.names, desired, fresh, diagnostics);
      diagnostics.holdAgainst(objects.map(({ kind, id }) => ({ action: 'delete', kind, id })));
      haltOnFailure(diagnostics, options);
      const planned = {
        objects: objects.map(({ kind, id, properties: { displayName } }) => ({ kind, id, displayName })),
        grants: grants.map(({ id }) => id),
        environment: shownEnvironment(desired.ownership, live),
        scopes: live.tree.nodes,
      };
      const { confirm } = options;
      if (confirm && !(await confirm({ ...planned, status: 'planned', ok: true, diagnostics: diagnostics.all })))
        return { ...planned, status: 'declined', ok: false };
      // A grant that still bore our stamp after its assignment had lost it would be revoked by the next apply.
      for (const batch of [grants, objects]) for (const each of batch) await azure.put(each, { signal });
      await tenant.untilWritesShow(() =>
        options.onEvent?.({ type: 'progress', message: 'Waiting until Azure lists the changes' }),
      );
      return { ...planned, status: 'released' };
    }),
  );
}
