// What goes into a template's evaluation and what comes out, with the means to give a fault its place.

import type { Budget } from '../../model/budget.js';
import type { JsonObject } from '../../model/json.js';
import type { Secrets } from '../../model/secrets.js';
import { unresolvedBy } from '../evaluate.js';
import { ExpressionError } from '../expression.js';

export interface TemplateOptions {
  readonly template: JsonObject;
  /** Bare values, by name in any case. */
  readonly parameters?: JsonObject;
  /** The ID of a resource group, subscription or management group; empty for the tenant. */
  readonly scope: string;
  /** Resources of other types are only listed, and their bodies are not evaluated. Is given a type in lower case. */
  wants?(type: string): boolean;
  /** Holds each parameter that is used to its declared type and bounds. Otherwise only `allowedValues` count. */
  readonly checksTypes?: boolean;
  /**
   * Is charged for the work and for each resource, and throws. Without one, a template that is too large has a fault.
   */
  readonly budget?: Budget;
  /** A parameter that is not given, and whatever only Azure knows, becomes a value of `unknown.ts` in place of a fault. */
  readonly keepsUnknowns?: boolean;
  /** With that: so does what is only likely, as that a resource stays as it was sent, and an output that fails. */
  readonly isCautious?: boolean;
  /** Wanted resources of these types are only listed if they cannot be evaluated. */
  canSpare?(type: string): boolean;
  /** The faults of a nested template for which this is false are not reported. */
  needs?(template: JsonObject): boolean;
  /** The address of the template, and the means to follow its links. Without these a link is a fault. */
  readonly links?: TemplateLinks;
  /** What the budget's refusal calls the template. */
  readonly file?: string;
  /** Is given each value that the template marks as secure, and what functions make of any secret. */
  readonly secrets?: Secrets;

  // An expression that needs one of the following is a fault where it is not given.

  /** The deployment's own, for `deployment()`. */
  readonly location?: string;
  readonly tenantId?: string;
  /** For `utcNow()`, in milliseconds since 1970. */
  readonly now?: number;
  newGuid?(): string;
  /** The body of an existing resource, resource group, subscription or management group. */
  lookup?(id: string): JsonObject | undefined;
  /** For `deployment()`. By default `main`. */
  readonly name?: string;
  /** For `environment()`. By default `AzureCloud`. */
  readonly cloud?: string;
}

export interface TemplateLinks {
  readonly uri: string;
  /** A linked template or file of parameters, or a sentence that says why it is not followed. */
  follow(uri: string): LinkedDocument | string;
}

export interface LinkedDocument {
  readonly document: JsonObject;
  /** The first step of the paths within it. */
  readonly path: string;
}

export interface TemplateResource {
  readonly id: string;
  readonly type: string;
  readonly apiVersion: string;
  /** Dotted, from the template: `resources.2.properties.template.resources.0`. */
  readonly path: string;
  /** As a PUT would send it, with `id`, `name` and `type` added. */
  readonly body: JsonObject;
  /** The label of the unknown on which it depends whether the resource is deployed. */
  readonly doubt?: string;
}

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

export interface TemplateResult {
  /** In the order written, with loops and nested deployments expanded. Incomplete if there are faults. */
  readonly resources: readonly TemplateResource[];
  /** The declarations that `wants` turned down, once each however often they loop. */
  readonly skipped: readonly { readonly type: string; readonly path: string }[];
  readonly faults: readonly TemplateFault[];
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
