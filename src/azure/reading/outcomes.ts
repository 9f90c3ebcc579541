import type { ReadOutcome } from '../../model/live.js';
import { AzureError, isGone } from '../errors.js';

export const FOUND: ReadOutcome = { status: 'found' };
export const ABSENT: ReadOutcome = { status: 'absent' };

/** Anything but Azure's refusal or silence, such as an interruption or a failed sign-in, ends the whole run. */
export function failureOf(error: unknown): ReadOutcome {
  if (!(error instanceof AzureError)) throw error;
  return { status: 'failed', code: error.code, message: error.message };
}

export function absenceOrFailure(error: unknown): ReadOutcome {
  return isGone(error) ? ABSENT : failureOf(error);
}

/** The outcome of a read that has parts: one failure fails the whole. */
export function whole(parts: readonly ReadOutcome[]): ReadOutcome {
  return parts.find((part) => part.status === 'failed') ?? FOUND;
}

/** For a read that is only a short cut: undefined if Azure refuses it. */
export async function unlessRefused<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof AzureError) return undefined;
    throw error;
  }
}
