import type { Impact } from '../../compliance/impact/result.js';
import type { RemediationTarget } from '../../compliance/remediation/targets.js';
import type { PublishedPlan } from '../../deploy/published-plan.js';
import type { UnmanagedObject } from '../../deploy/unmanaged.js';
import type { HazardKind } from '../../model/answers.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import type { ScopeNode } from '../../model/scope-tree.js';
import type { Suspension, TimedExemption } from '../../model/suspension.js';
import { Places } from '../places.js';

export interface ShownEnvironment {
  readonly name: string;
  readonly owner: string;
  readonly root: string;
  readonly tenantId?: string;
}

/** What the renderers need of the result of `plan`. */
export interface ShownPlan {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly plan?: PublishedPlan;
  readonly environment?: ShownEnvironment;
  readonly scopes?: readonly ScopeNode[];
  /** The display names of the built-ins that the plan mentions, by lower-case GUID. */
  readonly builtInTitles?: Readonly<Record<string, string>>;
  readonly displayNames?: Readonly<Record<string, string>>;
  readonly suspensions?: readonly Suspension[];
  readonly expiring?: readonly TimedExemption[];
  readonly unmanaged?: readonly UnmanagedObject[];
  /** The hazards that the apply at hand has been told to accept. */
  readonly allowed?: readonly HazardKind[];
  /** In milliseconds, if the run waits for an assignment to take over. */
  readonly settle?: number;
  readonly impact?: Impact;
  readonly remediations?: readonly RemediationTarget[];
}

export function placesOf({ scopes, builtInTitles, displayNames }: ShownPlan): Places {
  return new Places(scopes, builtInTitles, displayNames);
}
