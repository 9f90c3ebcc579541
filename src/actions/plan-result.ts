import type { Impact } from '../compliance/impact/result.js';
import type { RemediationTarget } from '../compliance/remediation/targets.js';
import { settleFor } from '../deploy/converge.js';
import { expiringExemptions } from '../deploy/expiring.js';
import type { Planning } from '../deploy/planning.js';
import { type PublishedPlan, published } from '../deploy/published-plan.js';
import type { DoubtOptions } from '../deploy/review.js';
import type { UnmanagedObject } from '../deploy/unmanaged.js';
import { displayNamesOf } from '../model/names.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { type Suspension, suspensionsInForce, type TimedExemption } from '../model/suspension.js';
import type { CommonOptions, Result } from './command.js';
import { shownEnvironment } from './shown-environment.js';

export interface PlanResult extends Result {
  /** Absent if there are errors. */
  readonly plan?: PublishedPlan;
  readonly environment?: {
    readonly name: string;
    readonly owner: string;
    readonly root: string;
    readonly tenantId?: string;
  };
  /** The management groups and subscriptions at, above and below the root. */
  readonly scopes?: readonly ScopeNode[];
  /** The display names of the built-ins that the plan mentions, by lower-case name. */
  readonly builtInTitles?: Readonly<Record<string, string>>;
  /** The display names of the objects with generated names, by lower-case name. */
  readonly displayNames?: Readonly<Record<string, string>>;
  /** Those in force, if there are any. */
  readonly suspensions?: readonly Suspension[];
  /** Other people's exemptions from our assignments that end soon, if there are any. */
  readonly expiring?: readonly TimedExemption[];
  /** With `unmanaged`. */
  readonly unmanaged?: readonly UnmanagedObject[];
  /** Where one assignment takes over from another: the milliseconds for which both stay in place. */
  readonly settle?: number;
  /** With `impact`: what the plan means for the resources that exist. */
  readonly impact?: Impact;
  /** With `remediate`: the tasks that follow the changes. */
  readonly remediations?: readonly RemediationTarget[];
}

export function doubtOptionsOf({ secrets, remediate }: DoubtOptions & { readonly remediate?: boolean }): DoubtOptions {
  const checkSequel: DoubtOptions['checkSequel'] = async (planning, diagnostics) =>
    (await import('../compliance/remediation/after-apply.js')).checkRemediations(planning, diagnostics);
  return { secrets, checkSequel: remediate ? checkSequel : undefined };
}

export async function describePlanning(
  { plan, desired, live, session }: Planning,
  { remediate, ...options }: CommonOptions & { readonly remediate?: boolean; readonly settle?: number },
): Promise<Omit<PlanResult, keyof Result>> {
  const takesOver = plan?.steps.some(({ after }) => after.some(({ settles }) => settles));
  const settle = (takesOver && settleFor(session, options)) || undefined;
  const suspensions = suspensionsInForce(live.objects.values(), session.azure.time.now());
  const expiring = expiringExemptions({ desired, live }, session.azure.time.now());
  const described = {
    plan: plan && (options.withBodies ? plan : published(plan)),
    environment: shownEnvironment(desired.ownership, live),
    settle,
    scopes: live.tree.nodes,
    builtInTitles: plan?.builtInTitles,
    displayNames: displayNamesOf([
      ...session.tenant.live.objects.values(),
      ...desired.objects.map(({ object }) => object),
    ]),
    suspensions: suspensions.length > 0 ? suspensions : undefined,
    expiring: expiring.length > 0 ? expiring : undefined,
  };
  if (!remediate || plan === undefined) return described;
  const { remediationsFor } = await import('../compliance/remediation/after-apply.js');
  return { ...described, remediations: remediationsFor({ desired, live, plan }) };
}
