// A remediation is a write like any other, so a Deny can refuse it.

import { readAliases } from '../../azure/index.js';
import type { CompiledRule, Evaluator, TimedContext } from '../../effective/evaluator.js';
import { rulesAnywhere } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import type { Inventory } from '../../language/policy/index.js';
import { evaluateTemplate } from '../../language/template/index.js';
import { uniqueBy } from '../../model/collections.js';
import { scopeOf } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { type Assignment, isSwitchedOn } from '../../model/kinds/assignment.js';
import type { Resource } from '../../model/live.js';
import { evaluatorOf, ResourceInventory } from '../inventory.js';
import { canRemediate, type MemberName, memberKey, nameOfMember, remediatingMembers } from '../members.js';
import { readPolicies } from '../reads.js';
import { type ComplianceSession, subscriptionsIn } from '../session.js';

export interface BlockedRemediation {
  readonly resourceId: string;
  readonly member: MemberName;
  readonly blockers: readonly MemberName[];
}

/** The members of `inForce` that are sure to deny what remediating a resource writes. */
export function blockersOf(
  member: CompiledRule,
  resource: Resource,
  inForce: Evaluator,
  context: TimedContext,
): MemberName[] {
  const denials = writesOf(member, resource, context).flatMap((body) => inForce.admit(body, context).denials);
  const names = denials.map((each) => nameOfMember(each.member));
  return uniqueBy(names, ({ assignmentId, referenceId }) => memberKey(assignmentId, referenceId));
}

function writesOf({ rule, policy }: CompiledRule, resource: Resource, context: TimedContext): JsonObject[] {
  if (rule.effect === 'modify') {
    const altered = rule.alter(resource, { ...context, policy });
    return altered.known && !altered.value.conflict ? [altered.value.resource] : [];
  }
  const deployment = rule.deployment(resource, { ...context, policy });
  if (!deployment.known) return [];
  const lookup = (id: string): JsonObject | undefined => context.inventory?.get(id);
  const { resources } = evaluateTemplate({ ...deployment.value, now: context.now, lookup });
  return resources.map(({ id, type, apiVersion, body }) => ({ ...body, id, type, apiVersion }));
}

/** Tries what these assignments would remediate against all that has been read of the tenant. */
export async function findBlocked(
  session: ComplianceSession,
  assignments: readonly Assignment[],
): Promise<BlockedRemediation[]> {
  const enforcing = new TenantState(session.tenant.live).assignments.filter(isSwitchedOn);
  const findPolicy = await readPolicies(session.tenant, enforcing);
  const remediating = assignments.filter((each) => remediatingMembers(each, findPolicy).length > 0);
  const denies = (each: Assignment): boolean =>
    rulesAnywhere(each, findPolicy).rules.some(({ effect }) => effect === 'deny');
  if (remediating.length === 0 || !enforcing.some(denies)) return [];
  const state = new TenantState(session.tenant.live);
  session.progress('Trying remediations against the rules that deny');
  const providers = await readAliases(session, { required: true });
  const aliases = session.azure.catalog.aliasesBeside(providers);
  const [own, inForce] = [evaluatorOf(state, remediating, aliases), evaluatorOf(state, enforcing, aliases)];
  const subscriptions = [...new Set(remediating.map(({ id }) => scopeOf(id)))].flatMap((scope) =>
    subscriptionsIn(session, scope),
  );
  const existing = await ResourceInventory.read(session, providers, own, subscriptions);
  const now = session.azure.time.now();
  const judge = (resource: Resource, inventory: Inventory): BlockedRemediation[] => {
    // An existence check can cost a request, so it is made only where the remediation would be refused.
    const unlisted = { now, inventory: { get: inventory.get, find: () => undefined } };
    return own.evaluate(resource, unlisted, canRemediate).flatMap(({ member, state }) => {
      const blockers = ['nonCompliant', 'unknown'].includes(state)
        ? blockersOf(member, resource, inForce, unlisted)
        : [];
      const isDue = () => own.evaluate(resource, { now, inventory }, (each) => each === member)[0]?.triggered;
      return blockers.length > 0 && isDue() ? { resourceId: resource.id, member: nameOfMember(member), blockers } : [];
    });
  };
  const blocked: BlockedRemediation[] = [];
  await existing.visit(existing.resources, judge, (_, found) => blocked.push(...found));
  return blocked;
}
