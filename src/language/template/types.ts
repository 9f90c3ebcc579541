// What goes into a template's evaluation and what comes out.

import type { Budget } from '../../model/budget.js';
import type { JsonObject } from '../../model/json.js';
import type { Secrets } from '../../model/secrets.js';
import type { TemplateFault } from './faults.js';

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
  /** With `keepsUnknowns`: a deployed resource's state, an escaped expression and an output that fails are unknown too. */
  readonly isCautious?: boolean;
  /** Wanted resources of these types are only listed if they cannot be evaluated. */
  canSpare?(type: string): boolean;
  /** The faults of a nested template for which this is false are not reported. */
  needs?(template: JsonObject): boolean;
  /** The address of the template, and the means to follow its links. Without these a link is a fault. */
  readonly links?: TemplateLinks;
  /** What the template is called in the message when the budget runs out. */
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

export interface TemplateResult {
  /** In the order written, with loops and nested deployments expanded. Incomplete if there are faults. */
  readonly resources: readonly TemplateResource[];
  /** The declarations that `wants` turned down, once each however often they loop. */
  readonly skipped: readonly { readonly type: string; readonly path: string }[];
  readonly faults: readonly TemplateFault[];
}
