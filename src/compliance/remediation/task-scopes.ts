// The scopes at which a member's tasks go, and at which someone else's may be running.

import { groupBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import type { ComplianceSession } from '../session.js';
import type { Job } from './job.js';
import { MAX_RESOURCES } from './tasks.js';

export interface TaskScope {
  readonly scope: string;
  /** By `idKey`. */
  readonly resources: readonly string[];
  /** The resource is the scope itself, and the task must name it to spare what lies beneath. */
  readonly named?: boolean;
}

/** Tasks go at the member's own scope if one there will do, and otherwise further down. None lies above `ceiling`. */
export function taskScopesOf(
  session: ComplianceSession,
  job: Job,
  resources: readonly string[],
  ceiling?: string,
): TaskScope[] {
  const { tree } = session.tenant.live;
  // A task reaches everything beneath its scope, so none may lie above a resource that is to be left alone.
  const barred = new Set(
    [...job.spared, ...tree.nodes.map(({ id }) => id).filter(session.isExcluded)].flatMap((id) => tree.lineage(id)),
  );
  const place = (scope: string, inside: readonly string[]): TaskScope[] => {
    if (inside.length <= MAX_RESOURCES && !barred.has(idKey(scope))) return [{ scope, resources: inside }];
    const childHolding = (resource: string): string => {
      const lineage = tree.lineage(resource);
      return lineage[lineage.indexOf(idKey(scope)) - 1] ?? resource;
    };
    return [...groupBy(inside, childHolding)].flatMap(([child, beneath]) =>
      child === idKey(scope)
        ? [{ scope, resources: beneath, named: true }]
        : place(tree.node(child)?.id ?? child, beneath),
    );
  };
  return job.target.scopes.flatMap((scope) => {
    const inside = resources.filter((resource) => tree.contains(scope, resource));
    return inside.length > 0 ? place(ceiling && tree.contains(scope, ceiling) ? ceiling : scope, inside) : [];
  });
}

/** The groups and subscriptions at which someone's task could be fixing these resources. */
export function scopesAbove({ tenant: { live } }: ComplianceSession, job: Job, resources: readonly string[]): string[] {
  const above = new Set(resources.flatMap((resource) => live.tree.lineage(resource)));
  const own = scopeOf(job.assignment.id);
  return [own, ...[...above].filter((scope) => live.tree.node(scope) && live.tree.contains(own, scope))];
}
