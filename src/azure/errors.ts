// Azure's refusals, and what each means for a read: that the thing is absent, or only that it could not be read.

import type { AzureCode } from '../model/codes.js';
import { EdictError } from '../model/diagnostics.js';
import { getPath, isJsonArray, type Json, textIn } from '../model/json.js';
import type { ReadOutcome } from '../model/live.js';

interface AzureFault {
  readonly status: number;
  readonly code: string;
  readonly message: string;
  readonly requestId?: string;
  readonly detailCodes?: readonly string[];
  readonly remedy?: string;
  /** Our own patience ran out, so the request may still be at work. */
  readonly timedOut?: boolean;
}

/** A request that Azure refused, with Azure's own code and message, or one that got no usable answer (status 0). */
export class AzureError extends EdictError {
  readonly status: number;
  readonly requestId: string | undefined;
  readonly detailCodes: readonly string[];
  readonly timedOut: boolean;

  constructor(fault: AzureFault) {
    super(fault.code as AzureCode, fault.message, { remedy: fault.remedy });
    this.name = 'AzureError';
    this.status = fault.status;
    this.requestId = fault.requestId;
    this.detailCodes = fault.detailCodes ?? [];
    this.timedOut = fault.timedOut ?? false;
  }
}

const REMEDIES: ReadonlyMap<number, string> = new Map([
  [401, 'Sign in again, and check that the account belongs to this tenant and cloud.'],
  [403, 'Give the signed-in principal the missing permission at that scope; docs/sign-in.md lists them.'],
  [429, 'Azure kept throttling this principal. Run again later, or when its other jobs are done.'],
]);

export const REGISTER_INSIGHTS =
  'Have a Contributor of the subscription run: az provider register --namespace Microsoft.PolicyInsights --subscription ID';

const REMEDIES_BY_CODE: ReadonlyMap<string, string> = new Map([
  ['MissingSubscriptionRegistration', REGISTER_INSIGHTS],
  [
    'InvalidVersionIdentifier',
    'Azure did not take this `version` for the policy. Give it the version that it has in Azure, or give the policy a new name.',
  ],
]);

export function textAt(value: Json | undefined, ...keys: readonly string[]): string | undefined {
  return textIn(value, ...keys) || undefined;
}

export function refusalOf(status: number, body: Json | undefined, requestId: string | undefined): AzureError {
  const error = getPath(body, 'error') ?? body;
  const listed = getPath(error, 'details');
  const details = isJsonArray(listed) ? listed : [];
  const messages = new Set([error, ...details].flatMap((part) => textAt(part, 'message') ?? []));
  const code = textAt(error, 'code') ?? `Http${status}`;
  return new AzureError({
    status,
    code,
    message: [...messages].join(' ') || `The endpoint answered with status ${status}.`,
    requestId,
    detailCodes: details.flatMap((detail) => textAt(detail, 'code') ?? []),
    remedy: REMEDIES_BY_CODE.get(code) ?? REMEDIES.get(status),
  });
}

export function unusableAnswer(message: string): AzureError {
  return new AzureError({ status: 0, code: 'UnusableAnswer', message });
}

/** Whether Resource Manager said that the scope around the thing asked for is gone. */
export function isScopeGone(error: unknown): boolean {
  return error instanceof AzureError && /^(ResourceGroup|Subscription)NotFound$/i.test(error.code);
}

/** Whether Resource Manager said that the thing or its scope is gone. A bare 404, as from a proxy, says nothing. */
export function isGone(error: unknown): boolean {
  return isScopeGone(error) || (error instanceof AzureError && error.status === 404 && /NotFound$/i.test(error.code));
}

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
