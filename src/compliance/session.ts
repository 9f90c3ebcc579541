import type { Azure, TenantReader } from '../azure/index.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey, scopeLevel, subscriptionOf } from '../model/ids.js';

/** The tenant that a command works on, and the ways to tell its caller what happens. */
export interface ComplianceSession {
  readonly azure: Azure;
  readonly tenant: TenantReader;
  readonly signal: AbortSignal;
  readonly root: string;
  /** Whether a scope is at or below one that is neither read nor written. */
  isExcluded(scope: string): boolean;
  progress(message: string): void;
  report(diagnostic: Diagnostic): void;
}

/** The enabled subscriptions under a management group, or else the one that the scope lies in. */
export function subscriptionsIn({ tenant, isExcluded }: ComplianceSession, scope: string): string[] {
  const { tree } = tenant.live;
  const own = subscriptionOf(scope);
  const ids = own === undefined ? tree.descendants(scope).map(({ id }) => id) : [own];
  return ids
    .filter((id) => scopeLevel(id) === 'subscription' && !tree.node(id)?.disabled && !isExcluded(id))
    .map(idKey);
}

export function subscriptionKeyOf(id: string): string {
  return idKey(subscriptionOf(id) ?? '');
}
