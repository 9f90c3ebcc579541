// Judges a deployment by the policy that is in force where it goes.

import { evaluatorOf, ResourceInventory } from '../compliance/inventory.js';
import type { ComplianceSession } from '../compliance/session.js';
import type { TenantState } from '../effective/state.js';
import { isUnknown, shown, unknown } from '../language/unknown.js';
import type { AliasTable } from '../model/aliases.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, resourceGroupOf, sameId, scopeLevel, subscriptionOf } from '../model/ids.js';
import { mapTexts } from '../model/json.js';
import type { Live } from '../model/live.js';
import type { Deployment, DeploymentTarget } from './deployment.js';
import { ExistingResources } from './existing.js';
import { type CheckFinding, findingOf } from './findings.js';
import { PolicyInForce } from './in-force.js';
import { withInlineChildren } from './inline.js';
import { judge, type ResourceVerdict, VERDICTS, verdictOf } from './judge.js';
import { Placements } from './placements.js';
import { type DeployedResource, type ResourceSource, withObstacle } from './resource.js';

export interface CheckedResource {
  /** A part that is not known is written `<so>`. */
  readonly id: string;
  readonly type: string;
  readonly action: 'write' | 'delete';
  readonly source: ResourceSource;
  /** It is written as a part of its parent's body. */
  readonly inline?: true;
  readonly verdict: ResourceVerdict;
  /** Why no rule could be tried on it. */
  readonly reason?: string;
  readonly findings: readonly CheckFinding[];
}

interface CheckSetting {
  /** A resource group, a subscription, or a management group, in which the deployment goes to a new subscription. */
  readonly scope: string;
  readonly cloud: string;
  readonly isSnapshot: boolean;
  readonly aliases: AliasTable | undefined;
  /** The policy to judge by, given what the tenant has. */
  stateOf(live: Live): TenantState;
}

const NEW_SUBSCRIPTION = `/subscriptions/${unknown('new subscription')}`;

export async function checkDeployment(
  deployment: Deployment,
  session: ComplianceSession,
  setting: CheckSetting,
): Promise<CheckedResource[]> {
  const { scope, aliases } = setting;
  const inForce = new PolicyInForce(session);
  const existing = new ExistingResources(session, setting.isSnapshot);
  await readScope(inForce, scope);
  const expanded = await expand(deployment, existing, session, setting);
  const resources = await Promise.all(
    expanded.flatMap(withInlineChildren).map((each) => withPolicyRead(withObstacle(each), inForce, scope)),
  );
  const state = setting.stateOf(await inForce.live());
  const placements = new Placements(state, (id) =>
    isInNewSubscription(id) ? [...inForce.lineage(id), ...inForce.lineage(scope)] : inForce.lineage(id),
  );
  const evaluator = evaluatorOf(state, state.assignments, aliases);
  const inventoryOver = existing.inventory(resources);
  const now = session.azure.time.now();
  const acting = resources.filter(({ action }) => action !== 'keep');
  const checked = new Map<DeployedResource, CheckedResource>();
  await ResourceInventory.onDemand(session, aliases).visit(
    acting,
    (resource, stored) => {
      const { apiVersion } = resource;
      const context = {
        now,
        hasUnknowns: true,
        inventory: inventoryOver(stored),
        requestContext: apiVersion ? { apiVersion } : {},
      };
      const input = { evaluator, context, contentsOf: (group: string) => existing.contentsOf(group) };
      return { context, judgements: resource.obstacle ? [] : judge(resource, placements.of(resource), input) };
    },
    (resource, { context, judgements }) => {
      const findings = judgements.map((each) => findingOf(each, resource, context));
      checked.set(resource, resultOf(resource, resource.obstacle ? 'unknown' : verdictOf(judgements), findings));
    },
  );
  return acting.flatMap((each) => checked.get(each) ?? []);
}

/** Without the policy at the scope itself, nothing could be said. */
export async function readScope(inForce: PolicyInForce, scope: string): Promise<void> {
  const refusal = await inForce.read(scope);
  if (refusal === undefined) return;
  const message = `Could not read the policy at ${scope}: ${refusal.code}: ${refusal.message}`;
  throw new EdictError('read-failed', message, { remedy: 'Check the scope, and that you have the Reader role there.' });
}

/** A template may read the resource group that it deploys to, which may be one that it creates, or one still to be read. */
async function expand(
  deployment: Deployment,
  existing: ExistingResources,
  session: ComplianceSession,
  { scope, cloud, isSnapshot }: CheckSetting,
): Promise<DeployedResource[]> {
  let groups: readonly DeployedResource[] = [];
  const target: DeploymentTarget = {
    scope,
    subscription: subscriptionOf(scope) ?? NEW_SUBSCRIPTION,
    cloud,
    tenantId: session.tenant.live.tenantId,
    now: session.azure.time.now(),
    container: (id) => groups.find((each) => sameId(each.id, id))?.body ?? existing.container(id),
  };
  await existing.readAround([scope]);
  let diagnostics = new Diagnostics();
  let resources = deployment.resources(target, diagnostics);
  groups = resources.filter(
    ({ id, action, doubt }) => scopeLevel(id) === 'resourceGroup' && action === 'write' && !doubt,
  );
  const hasMore = await existing.readAround(resources.map(({ id }) => id));
  if ((hasMore || groups.length > 0) && ['bicep', 'template'].includes(deployment.kind)) {
    diagnostics = new Diagnostics();
    resources = deployment.resources(target, diagnostics);
    await existing.readAround(resources.map(({ id }) => id));
  }
  session.diagnostics.add(diagnostics.all);
  if (scopeLevel(scope) === 'resourceGroup' && !isSnapshot && target.container(scope) === undefined)
    session.diagnostics.note(
      undefined,
      'new-resource-group',
      `The resource group ${scope} was not found, so it is taken to be new, with no exemptions.`,
      'Check its name.',
    );
  return resources;
}

function isInNewSubscription(id: string): boolean {
  return idKey(id).startsWith(idKey(NEW_SUBSCRIPTION));
}

async function withPolicyRead(
  resource: DeployedResource,
  inForce: PolicyInForce,
  scope: string,
): Promise<DeployedResource> {
  const { id, obstacle, action } = resource;
  if (obstacle || action === 'keep' || (isInNewSubscription(id) && scopeLevel(scope) === 'managementGroup'))
    return resource;
  const top = subscriptionOf(id) ?? /^\/providers\/Microsoft\.Management\/managementGroups\/[^/]+(?=\/)/i.exec(id)?.[0];
  // No assignment lies above what belongs to the tenant itself.
  if (top === undefined) return resource;
  if (isUnknown(top)) return { ...resource, obstacle: `It goes to ${top}, and so its policy is not known.` };
  const group = resourceGroupOf(id);
  const refusal = await inForce.read(group === undefined || isUnknown(group) ? top : group);
  return refusal
    ? { ...resource, obstacle: `The policy at ${group ?? top} could not be read: ${refusal.code}.` }
    : resource;
}

function resultOf(
  { id, type, action, source, isInline, obstacle }: DeployedResource,
  verdict: ResourceVerdict,
  findings: readonly CheckFinding[],
): CheckedResource {
  const rankOf = ({ outcome, undecided }: CheckFinding): number =>
    VERDICTS.indexOf(outcome) + (undecided ? (outcome === 'denied' ? 1 : VERDICTS.length) : 0);
  const sorted = findings.toSorted((a, b) => rankOf(a) - rankOf(b));
  return mapTexts(
    { id, type, action, source, inline: isInline, verdict, reason: obstacle, findings: sorted },
    shown,
  ) as CheckedResource;
}
