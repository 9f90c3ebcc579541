// Why a part of a template cannot be evaluated, and the means to say where in the template that part is.

import { unresolvedBy } from '../evaluate.js';
import { ExpressionError } from '../expression.js';

export interface TemplateFault {
  /** Dotted, from the template. */
  readonly path: string;
  /** The expression that could not be evaluated, if that is the cause. */
  readonly expression?: string;
  readonly reason: string;
  /** Azure would fail too. Otherwise the value exists only during a real deployment. */
  readonly failed: boolean;
  /** A nested deployment could not be entered, and may hold anything. */
  readonly isLink?: true;
}

/** Carries a fault out from the innermost place that it concerns. */
export class TemplateError extends Error {
  readonly fault: TemplateFault;

  constructor(fault: TemplateFault) {
    super(fault.reason);
    this.fault = fault;
  }
}

export function faultAt(path: string, reason: string): TemplateError {
  return new TemplateError({ path, reason, failed: true });
}

export function dependsOnItself(path: string): TemplateError {
  return faultAt(path, 'The value depends on itself.');
}

/** Gives a place to whatever stops `work`, unless it has one already. */
export function at<T>(path: string, work: () => T, expression?: string): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof TemplateError) throw error;
    // Variables, functions and modules may refer to one another to any depth, which can exhaust the stack.
    const { reason, failed } = unresolvedBy(error instanceof RangeError ? new ExpressionError(TOO_DEEP) : error);
    throw new TemplateError({ path, expression, reason, failed: failed === true });
  }
}

const TOO_DEEP = 'The template refers to its own parts too deeply.';

/** Runs `work` on first use and keeps its result. */
export function lazy<T>(path: string, work: () => T): () => T {
  let result: { value: T } | undefined;
  let isRunning = false;
  return () => {
    if (result) return result.value;
    if (isRunning) throw dependsOnItself(path);
    isRunning = true;
    try {
      result = { value: at(path, work) };
      return result.value;
    } finally {
      isRunning = false;
    }
  };
}

/** A fault as one line of text. */
export function describeFault({ path, expression, reason }: TemplateFault): string {
  return `${path}: ${expression === undefined ? '' : `cannot evaluate ${expression}: `}${reason}`;
}
