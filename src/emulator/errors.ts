import type { JsonObject } from '../model/json.js';

/** A fault in what the emulator was started with, which the user can put right. */
export class EmulatorError extends Error {
  readonly code: string;
  readonly remedy: string;

  constructor(code: string, message: string, remedy: string, cause?: unknown) {
    super(message, { cause });
    this.name = 'EmulatorError';
    this.code = code;
    this.remedy = remedy;
  }
}

interface RefusalExtras {
  /** Further members of the error body, such as `details`. */
  readonly members?: JsonObject;
  readonly headers?: Readonly<Record<string, string>>;
  /** Set when the same request would pass after a wait. */
  readonly transient?: 'lag' | 'throttling';
}

/** An error answer of Resource Manager. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly extras: RefusalExtras;

  constructor(status: number, code: string, message: string, extras: RefusalExtras = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.extras = extras;
  }
}

/** Answers 400. */
export function refuse(code: string, message: string): never {
  throw new Refusal(400, code, message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
