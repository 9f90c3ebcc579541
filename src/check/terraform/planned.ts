// One resource of a plan as its provider sees it, and what that becomes in Resource Manager.

import { isUnknown } from '../../language/unknown.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { DeployedResource } from '../resource.js';

export interface PlannedResource {
  /** Terraform's. */
  readonly type: string;
  /** By attribute. What is known only after apply is unknown. */
  readonly values: JsonObject;
  /** The scope of the provider's subscription. */
  readonly subscription: string;
  /** False if the configuration leaves the attribute out, so that its value is only the provider's to compute. */
  isSet(path: readonly string[]): boolean;
  /** Whether the configuration is known to give the attribute. A plan has no value for one that is write-only. */
  isWritten(name: string): boolean;
  /** The ID of the planned resource whose `id` is all that the attribute refers to. */
  referenced(path: readonly string[]): string | undefined;
  /** Keeps what was made of an attribute out of all output, if the attribute is sensitive. */
  hide(path: readonly string[], value: Json | undefined): void;
}

export interface Translation
  extends Partial<
    Pick<DeployedResource, 'id' | 'type' | 'body' | 'apiVersion' | 'attributeAt' | 'obstacle' | 'action'>
  > {
  /** Destroying it deletes no resource in Azure. */
  readonly survivesDestroy?: true;
}

/** Undefined for an attribute that the provider is not given. */
export function attributeOf({ values, isSet }: PlannedResource, path: readonly string[]): Json | undefined {
  let value: Json | undefined = values;
  for (const [at, step] of path.entries()) {
    value = isJsonArray(value) ? value[Number(step)] : isJsonObject(value) ? value[step] : undefined;
    if (isUnknown(value)) return isSet(path.slice(0, at + 1)) ? value : undefined;
  }
  return value ?? undefined;
}

/** Undefined unless the attribute is a text that is not empty. */
export function textAttributeOf(resource: PlannedResource, name: string): string | undefined {
  const value = attributeOf(resource, [name]);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
