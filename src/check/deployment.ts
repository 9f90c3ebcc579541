// A file that has been read, and where it is deployed.

import type { Diagnostics } from '../model/diagnostic-list.js';
import type { JsonObject } from '../model/json.js';
import type { DeployedResource } from './resource.js';

/** Where and when a file is deployed. Its resources depend on that. */
export interface DeploymentTarget {
  /** A resource group, a subscription or a management group. */
  readonly scope: string;
  /** The scope's, or under a management group a new one. */
  readonly subscription: string;
  readonly cloud: string;
  readonly tenantId: string | undefined;
  readonly now: number;
  /** The body of a resource group or subscription, if it is known. */
  container(id: string): JsonObject | undefined;
}

export type DeploymentKind = 'bicep' | 'template' | 'what-if' | 'terraform' | 'bodies';

export interface Deployment {
  readonly kind: DeploymentKind;
  /** It is asked again once more resource groups are known, so only `diagnostics` of the last time count. */
  resources(target: DeploymentTarget, diagnostics: Diagnostics): DeployedResource[];
}
