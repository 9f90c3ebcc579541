import { hostname } from 'node:os';
import type { Clock } from '../../model/clock.js';
import { EdictError } from '../../model/diagnostics.js';

/** Keeps two applies from interleaving. */
export interface Lock {
  /** Aborts, with an `EdictError` as its reason, if the lock can no longer be relied on. */
  readonly lost: AbortSignal;
  /** Never rejects, and may be called again. */
  release(): Promise<void>;
}

/** This process, in words for whoever finds the lock held. */
export function describeSelf(clock: Clock): string {
  const user = process.env.USER || process.env.USERNAME;
  return `${user ? `${user} on ` : ''}${hostname()} (process ${process.pid}) since ${new Date(clock.now()).toISOString()}`;
}

export function lockHeld(name: string, holder: string | undefined, remedy: string): EdictError {
  return new EdictError('lock-held', `The lock ${name} is held by ${holder ?? 'another run'}.`, { remedy });
}

export function lockLost(name: string, reason: string): EdictError {
  return new EdictError('lock-lost', `The lock ${name} was lost: ${reason}`, {
    remedy: 'Make sure that no other run is in progress, then apply again to finish.',
  });
}
