import { addTo, groupBy, memoize } from '../../model/collections.js';
import type { GrantNeed } from '../../model/desired.js';
import { idKey } from '../../model/ids.js';
import { type Assignment, principalOf } from '../../model/kinds/assignment.js';
import { type Grant, grantKey } from '../../model/kinds/grant.js';
import { referencesOf } from '../../model/kinds/index.js';
import { adoptedDescription, grantDescription, grantMadeFor, stampOf } from '../../model/stamp.js';
import type { Ordered } from '../ordering/order-steps.js';
import { type Draft, deletion, type GrantDraft, lastWrite, type ObjectDraft, runAfter } from '../scripts/draft.js';
import type { Successors } from '../successors.js';
import { ofKind, type Transition } from '../transitions.js';
import { adoptsGrant, inheritedCondition, sameCondition } from './held.js';
import { endingPrincipal, endOfIdentity, hasSystemIdentity, lastingPrincipal, needsIndex } from './identities.js';
import { unneededGrants } from './unneeded.js';

export interface Granted {
  /** Not yet in an order that their edges allow. */
  readonly drafts: readonly Draft[];
  /** The grants that are someone else's, and lack the condition that the files state. */
  readonly unmet: readonly { readonly grant: Grant; readonly need: GrantNeed }[];
}

/** Adds the steps that grant and revoke roles. */
export function addGrants(ordered: Ordered, successors: Successors): Granted {
  const grants = new GrantPlanner(ordered, successors);
  const assignments = ofKind(ordered.situation.transitions, 'assignment');
  const needsOf = needsIndex(ordered.situation);
  for (const transition of assignments) for (const need of needsOf(transition)) grants.meet(need, transition);
  for (const draft of ordered.drafts) grants.putHeirsFirst(draft);
  for (const transition of assignments) grants.revokeBeforeIdentityEnds(transition);
  for (const grant of unneededGrants(ordered.situation)) grants.revokeAfterLastUse(grant);
  return { drafts: [...ordered.drafts, ...grants.drafts], unmet: grants.unmet };
}

class GrantPlanner {
  readonly drafts: GrantDraft[] = [];
  readonly unmet: Granted['unmet'][number][] = [];
  readonly #ordered: Ordered;
  readonly #positions: ReadonlyMap<Draft, number>;
  readonly #liveByPrincipal: ReadonlyMap<string, Grant[]>;
  readonly #usersByPrincipal: ReadonlyMap<string | undefined, Transition<Assignment>[]>;
  /** The live principals that have done the work of each assignment, by its key. */
  readonly #earlier = new Map<string, string[]>();
  readonly #byGrant = new Map<string, GrantDraft>();
  readonly #byAssignment = new Map<string, GrantDraft[]>();

  constructor(ordered: Ordered, successors: Successors) {
    const { live, transitions } = ordered.situation;
    const grants = [...live.grants.values()];
    this.#ordered = ordered;
    this.#positions = new Map(ordered.drafts.map((draft, index) => [draft, index]));
    this.#liveByPrincipal = groupBy(grants, (grant) => grant.principalId);
    this.#usersByPrincipal = groupBy(ofKind(transitions, 'assignment'), (each) => each.live && principalOf(each.live));
    for (const { key, live: assignment } of ofKind(transitions, 'assignment')) {
      const principal = assignment && principalOf(assignment);
      const heirs = [idKey((assignment && stampOf(assignment)?.twinOf) ?? key), ...(successors.get(key) ?? [])];
      if (principal) for (const heir of heirs) addTo(this.#earlier, heir, principal);
    }
  }

  meet(need: GrantNeed, transition: Transition): void {
    const { scope, role, neededBy, principalId, assignmentId, crossTenant } = need;
    const { desired, held } = this.#ordered.situation;
    const script = this.#ordered.scripts.get(transition.key);
    const principal =
      principalId ?? lastingPrincipal(transition) ?? script?.find((draft) => hasSystemIdentity(draft.write?.body));
    if (principal === undefined) return;
    const key = grantKey(scope, typeof principal === 'string' ? principal : transition.key, role);
    const live = held.get(key);
    if (live) {
      this.#amend(key, live, need, transition);
      return;
    }

    const draft = memoize(this.#byGrant, key, () => {
      const madeFor = principalId ? assignmentId : transition.id;
      const cause = neededBy.length > 0 ? 'policy' : crossTenant ? 'cross-tenant' : 'extra';
      const description = grantDescription(desired.ownership, madeFor, cause);
      const serves = transition.twin && !principalId ? assignmentId : changeIdOf(need);
      const delegation = crossTenant && { delegatedIdentity: madeFor };
      const earlier = (this.#earlier.get(idKey(assignmentId)) ?? []).flatMap(
        (each) => this.#liveByPrincipal.get(each) ?? [],
      );
      const condition = need.condition ?? inheritedCondition(need, earlier);
      return this.#add(
        { action: 'grant', serves, assignmentId: madeFor, scope, role, description, condition, ...delegation },
        principal,
        need,
      );
    });
    addTo(this.#byAssignment, transition.key, draft);
  }

  /** Adopts a grant that is held, and gives one of ours the condition that the files state. */
  #amend(key: string, grant: Grant, need: GrantNeed, transition: Transition): void {
    const { ownership } = this.#ordered.situation.desired;
    const adopts = adoptsGrant(grant, need, transition, ownership);
    const { condition = grant.condition, assignmentId } = need;
    const isUpdate = !sameCondition(condition, grant.condition);
    if (transition.twin || !(adopts || isUpdate)) return;
    if (!adopts && grantMadeFor(grant, ownership) === undefined) {
      this.unmet.push({ grant, need });
      return;
    }
    const { id: objectId, scope, role, principalId, delegatedIdentity } = grant;
    const description = adopts ? adoptedDescription(ownership, assignmentId, grant) : grant.description;
    const change = isUpdate
      ? ({ purpose: 'update', serves: changeIdOf(need) } as const)
      : ({ purpose: 'restamp', serves: objectId } as const);
    const step = {
      action: 'grant',
      ...change,
      objectId,
      assignmentId,
      scope,
      role,
      description,
      condition,
      delegatedIdentity,
    } as const;
    memoize(this.#byGrant, key, () => this.#add(step, principalId, need));
  }

  /** Old protection stays until what replaces it can act. */
  putHeirsFirst(draft: ObjectDraft): void {
    for (const grant of [...draft.heirs].flatMap((heir) => this.#byAssignment.get(heir) ?? [])) {
      const { principal } = grant;
      const isPossible =
        typeof principal === 'string' || (this.#positions.get(principal) ?? 0) < (this.#positions.get(draft) ?? 0);
      if (isPossible) runAfter(draft, grant, { reason: 'its successor has its roles first', settles: true });
    }
  }

  /** Azure leaves the grants of a deleted identity behind, so they all go just before it does. */
  revokeBeforeIdentityEnds(transition: Transition): void {
    const script = this.#ordered.scripts.get(transition.key) ?? [];
    const end = transition.twin ? deletion(script) : endOfIdentity(script);
    if (!end) return;
    const { twin, id: assignmentId } = transition;
    const own = this.#byAssignment.get(transition.key) ?? [];
    const temporary = twin ? own.filter(({ grant }) => grant.assignmentId === assignmentId) : [];
    const live = this.#liveByPrincipal.get(endingPrincipal(transition) ?? '') ?? [];
    const writable = live.filter((grant) => !this.#ordered.situation.isKeptScope(grant.scope));
    const revocations = [
      ...writable.map((grant) => this.#revoke(grant, assignmentId, twin?.serves)),
      ...temporary.map((granted) => {
        const revocation = this.#add(
          { ...granted.grant, action: 'revoke', description: undefined, condition: undefined },
          granted.principal,
        );
        runAfter(revocation, granted, { reason: 'it is the same grant' });
        return revocation;
      }),
    ];
    for (const revocation of revocations) for (const [earlier, need] of end.needs) runAfter(revocation, earlier, need);
    for (const revocation of revocations) runAfter(end, revocation, { reason: 'no role may be orphaned' });
  }

  revokeAfterLastUse(grant: Grant): void {
    const { situation, scripts } = this.#ordered;
    const madeFor = grantMadeFor(grant, situation.desired.ownership) ?? '';
    const revocation = this.#revoke(grant, madeFor);
    for (const { key, live, twin } of this.#usersByPrincipal.get(grant.principalId) ?? []) {
      const policy = live && situation.before(idKey(live.properties.policyDefinitionId));
      const policies = policy ? [policy.id, ...referencesOf(policy)].map(idKey) : [];
      const last = twin || !lastWrite(scripts.get(key)) ? deletion(scripts.get(key)) : lastWrite(scripts.get(key));
      const earlier = [
        last,
        ...policies.map((each) => lastWrite(scripts.get(each))),
        ...(this.#byAssignment.get(key) ?? []),
      ];
      for (const each of earlier) runAfter(revocation, each, { reason: 'the role is needed until then' });
    }
  }

  #revoke({ id, scope, role, principalId }: Grant, assignmentId: string, serves = id): GrantDraft {
    return this.#add({ action: 'revoke', serves, assignmentId, scope, role, objectId: id }, principalId);
  }

  #add(grant: GrantDraft['grant'], principal: GrantDraft['principal'], need?: GrantNeed): GrantDraft {
    const draft: GrantDraft = { grant, principal, need, needs: new Map() };
    if (typeof principal !== 'string') runAfter(draft, principal, { reason: 'that write creates the identity' });
    this.drafts.push(draft);
    return draft;
  }
}

function changeIdOf({ role, scope, assignmentId }: GrantNeed): string {
  return `grant ${role} at ${scope} for ${assignmentId}`;
}
