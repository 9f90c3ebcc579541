// A probe prepares objects of its own, and observes one thing that Azure does.
import { AzureError } from '../azure/index.js';
import { isNotServed, type Sandbox } from './sandbox.js';

export const ACCEPTED = 'accepted';

/** Gives a fixed phrase, or the result of `printableCode`: whatever it gives is printed. */
export type Observe = (sandbox: Sandbox) => Promise<string>;

/** `known` has evidence from Azure's documentation or from a real answer. `assumed` is the emulator's own reading. */
export type Basis = 'known' | 'assumed';

/** A probe that creates a resource group needs a subscription. */
export type Probe = readonly [name: string, basis: Basis, expected: string, observe: Observe, needs?: 'subscription'];

/** A code or state of Azure's. Any other text could name something in the tenant. */
export function printableCode(value: unknown): string {
  return typeof value === 'string' && /^[A-Za-z]{1,80}$/.test(value) ? value : 'another answer';
}

/** The code with which a request is refused, or that it was accepted. */
export async function codeOf(request: Promise<unknown>): Promise<string> {
  try {
    await request;
    return ACCEPTED;
  } catch (error) {
    if (error instanceof AzureError && error.status > 0 && !isNotServed(error)) return printableCode(error.code);
    throw error;
  }
}

/** Like `Promise.all`, but nothing is still in flight when it rejects, so cleaning up overtakes no write. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
