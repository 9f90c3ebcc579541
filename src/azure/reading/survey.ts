import { memoize } from '../../model/collections.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import type { Ownership } from '../../model/stamp.js';
import type { Azure } from '../client.js';
import type { LiveCache } from './findings.js';

/** What all the reads of one tenant share. */
export interface Survey {
  readonly azure: Azure;
  readonly signal: AbortSignal | undefined;
  readonly ownership: Ownership;
  readonly tree: ScopeTree;
  readonly findings: LiveCache;
  readonly answers: Answers;
  readonly diagnostics: Diagnostic[];
  readonly excludedReferrers: Map<string, string[]>;
  /** Whether a scope is at or below an excluded one. */
  isExcluded(scope: string): boolean;
}

/** Lets several reads share the answer to one request, for as long as it can be taken as current. */
export class Answers {
  readonly #held = new Map<string, Promise<unknown>>();

  once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    return memoize(this.#held, question.toLowerCase(), ask) as Promise<T>;
  }

  has(question: string): boolean {
    return this.#held.has(question.toLowerCase());
  }

  forget(): void {
    this.#held.clear();
  }
}

/** From this many questions about one subscription on, it is cheaper to list the whole of it. */
export const WORTH_SHARING = 3;
