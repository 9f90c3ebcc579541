// The steps that grant and revoke roles, with their edges.

import { addTo, groupBy, memoize } from '../../model/collections.js';
import type { GrantNeed } from '../../model/desired.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, nameOf } from '../../model/ids.js';
import { type Assignment, principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import { type Grant, grantKey } from '../../model/kinds/grant.js';
import { referencesOf } from '../../model/kinds/index.js';
import { roleName } from '../../model/roles.js';
import { adoptedDescription, grantDescription, grantMadeFor } from '../../model/stamp.js';
import type { PlanContext } from '../context.js';
import type { Ordered } from '../order/index.js';
import type { Successors } from '../successors.js';
import { endingPrincipal, hasSystemIdentity, lastingPrincipal, ofKind, type Transition } from '../transitions.js';
import { adoptsGrant, inheritedCondition, sameCondition, unneededGrants } from './live-grants.js';
import {
  deletion,
  lastWrite,
  type PendingGrantStep,
  type PendingObjectStep,
  type PendingStep,
  runAfter,
} from './pending.js';

/** All the steps, not yet in an order that their edges allow. */
export function withGrants(ordered: Ordered, successors: Successors, diagnostics: Diagnostics): PendingStep[] {
  const grants = new GrantPlanner(ordered, successors, diagnostics);
  const assignments = ofKind(ordered.context.transitions, 'assignment');
  const needsOf = needsIndex(ordered.context);
  for (const transition of assignments) for (const need of needsOf(transition)) grants.meet(need, transition);
  for (const step of ordered.steps) grants.grantBeforeHandover(step);
  for (const transition of assignments) grants.revokeBeforeIdentityEnds(transition);
  for (const grant of unneededGrants(ordered.context)) grants.revokeAfterLastUse(grant);
  return [...ordered.steps, ...grants.steps];
}

class GrantPlanner {
  readonly steps: PendingGrantStep[] = [];
  readonly #diagnostics: Diagnostics;
  readonly #ordered: Ordered;
  readonly #liveByPrincipal: ReadonlyMap<string, Grant[]>;
  readonly #usersByPrincipal: ReadonlyMap<string | undefined, Transition<Assignment>[]>;
  /** The live principals that have done the work of each assignment, by its key. */
  readonly #earlier = new Map<string, string[]>();
  readonly #byGrant = new Map<string, PendingGrantStep>();
  readonly #byAssignment = new Map<string, PendingGrantStep[]>();

  constructor(ordered: Ordered, successors: Successors, diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
    const { live, transitions } = ordered.context;
    const grants = [...live.grants.values()];
    this.#ordered = ordered;
    this.#liveByPrincipal = groupBy(grants, (grant) => grant.principalId);
    this.#usersByPrincipal = groupBy(ofKind(transitions, 'assignment'), (each) => each.live && principalOf(each.live));
    for (const { key, original = key, live: assignment } of ofKind(transitions, 'assignment')) {
      const principal = assignment && principalOf(assignment);
      if (principal)
        for (const each of [idKey(original), ...(successors.get(key) ?? [])]) addTo(this.#earlier, each, principal);
    }
  }

  meet(need: GrantNeed, transition: Transition<Assignment>): void {
    const { scope, role, neededBy, principalId, assignmentId, crossTenant } = need;
    const { desired, held } = this.#ordered.context;
    const own = this.#ordered.byObject.get(transition.key);
    const principal =
      principalId ?? lastingPrincipal(transition) ?? own?.find((step) => hasSystemIdentity(step.write?.body));
    if (principal === undefined) return;
    const key = grantKey(scope, typeof principal === 'string' ? principal : transition.key, role);
    const live = held.get(key);
    if (live) {
      this.#amend(key, live, need, transition);
      return;
    }

    const step = memoize(this.#byGrant, key, () => {
      const madeFor = principalId ? assignmentId : transition.id;
      const cause = neededBy.length > 0 ? 'policy' : crossTenant ? 'cross-tenant' : 'extra';
      const description = grantDescription(desired.ownership, madeFor, cause);
      const isChange = transition.type !== 'twin' || principalId !== undefined;
      const serves = isChange ? changeIdOf(need) : assignmentId;
      const delegation = crossTenant && {
        delegatedIdentity: (transition.desired && userIdentityOf(transition.desired)) ?? madeFor,
      };
      const earlier = (this.#earlier.get(idKey(assignmentId)) ?? []).flatMap(
        (each) => this.#liveByPrincipal.get(each) ?? [],
      );
      const condition = need.condition ?? inheritedCondition(need, earlier);
      return this.#add(
        { action: 'grant', serves, assignmentId: madeFor, scope, role, description, condition, ...delegation },
        principal,
        isChange,
        need,
      );
    });
    addTo(this.#byAssignment, transition.key, step);
  }

  /** Adopts a grant that is held, and gives one of ours the condition that the files state. */
  #amend(key: string, grant: Grant, need: GrantNeed, transition: Transition): void {
    const { ownership } = this.#ordered.context.desired;
    const adopts = adoptsGrant(grant, need, transition, this.#ordered.context);
    const { condition = grant.condition, assignmentId } = need;
    const isUpdate = !sameCondition(condition, grant.condition);
    if (transition.type === 'twin' || !(adopts || isUpdate)) return;
    if (!adopts && grantMadeFor(grant, ownership) === undefined) {
      const message = `The identity of ${nameOf(assignmentId)} holds ${roleName(grant.role)} through ${grant.id}, which is not ours, and not under the condition in the files.`;
      const remedy = 'Delete that role assignment, so that Edict makes its own.';
      this.#diagnostics.error(undefined, 'owned-by-another', message, remedy, subjectOf(assignmentId));
      return;
    }
    const { id: objectId, scope, role, principalId, delegatedIdentity } = grant;
    const description = adopts ? adoptedDescription(ownership, assignmentId, grant) : grant.description;
    const [purpose, serves] = isUpdate ? (['update', changeIdOf(need)] as const) : (['restamp', objectId] as const);
    const body = { scope, role, description, condition, delegatedIdentity };
    const step = { action: 'grant', purpose, serves, objectId, assignmentId, ...body } as const;
    memoize(this.#byGrant, key, () => this.#add(step, principalId, isUpdate, need));
  }

  /** Old protection stays until what replaces it can act. */
  grantBeforeHandover(step: PendingObjectStep): void {
    for (const key of step.takenOverBy) {
      for (const grant of this.#byAssignment.get(key) ?? []) {
        const { principal } = grant;
        const isPossible = typeof principal === 'string' || (principal.position ?? 0) < (step.position ?? 0);
        if (isPossible) runAfter(step, grant, { reason: 'its successor has its roles first', settles: true });
      }
    }
  }

  /** Azure leaves the grants of a deleted identity behind, so they all go just before it does. */
  revokeBeforeIdentityEnds(transition: Transition): void {
    const own = this.#ordered.byObject.get(transition.key) ?? [];
    const { type, serves, id: assignmentId } = transition;
    const end = type === 'twin' ? deletion(own) : own.find(({ write }) => !hasSystemIdentity(write?.body));
    if (!end) return;
    const granting = this.#byAssignment.get(transition.key) ?? [];
    const temporary = type === 'twin' ? granting.filter(({ grant }) => grant.assignmentId === assignmentId) : [];
    const live = this.#liveByPrincipal.get(endingPrincipal(transition) ?? '') ?? [];
    const writable = live.filter((grant) => !this.#ordered.context.isKeptScope(grant.scope));
    const revocations = [
      ...writable.map((grant) => this.#revoke(grant, assignmentId, serves)),
      ...temporary.map((granted) => {
        const revocation = this.#add(
          { ...granted.grant, action: 'revoke', description: undefined, condition: undefined },
          granted.principal,
          false,
        );
        runAfter(revocation, granted, { reason: 'it is the same grant' });
        return revocation;
      }),
    ];
    for (const revocation of revocations) for (const [earlier, edge] of end.after) runAfter(revocation, earlier, edge);
    for (const revocation of revocations) runAfter(end, revocation, { reason: 'no role may be orphaned' });
  }

  revokeAfterLastUse(grant: Grant): void {
    const { context, byObject } = this.#ordered;
    const madeFor = grantMadeFor(grant, context.desired.ownership) ?? '';
    const revocation = this.#revoke(grant, madeFor);
    for (const { key, live, type } of this.#usersByPrincipal.get(grant.principalId) ?? []) {
      const policy = live && context.before.get(idKey(live.properties.policyDefinitionId));
      const policies = policy ? [policy.id, ...referencesOf(policy)].map(idKey) : [];
      const last =
        type === 'twin' || !lastWrite(byObject.get(key)) ? deletion(byObject.get(key)) : lastWrite(byObject.get(key));
      const earlier = [
        last,
        ...policies.map((each) => lastWrite(byObject.get(each))),
        ...(this.#byAssignment.get(key) ?? []),
      ];
      for (const each of earlier) runAfter(revocation, each, { reason: 'the role is needed until then' });
    }
  }

  #revoke({ id, scope, role, principalId }: Grant, assignmentId: string, serves = id): PendingGrantStep {
    return this.#add({ action: 'revoke', serves, assignmentId, scope, role, objectId: id }, principalId, serves === id);
  }

  #add(
    grant: PendingGrantStep['grant'],
    principal: PendingGrantStep['principal'],
    isChange: boolean,
    need?: GrantNeed,
  ): PendingGrantStep {
    const step: PendingGrantStep = { grant, principal, isChange, need, after: new Map(), number: undefined };
    if (typeof principal !== 'string') runAfter(step, principal, { reason: 'that write creates the identity' });
    this.steps.push(step);
    return step;
  }
}

function changeIdOf({ role, scope, assignmentId }: GrantNeed): string {
  return `grant ${role} at ${scope} for ${assignmentId}`;
}

/** The needs of an assignment's transition. A twin needs what its original does. */
function needsIndex({ desired, isKeptScope }: PlanContext): (transition: Transition) => readonly GrantNeed[] {
  const reachable = desired.grants.filter((need) => !isKeptScope(need.scope));
  const byAssignment = groupBy(reachable, (need) => idKey(need.assignmentId));
  return ({ id, original = id, desired: body }) => (body && byAssignment.get(idKey(original))) || [];
}
