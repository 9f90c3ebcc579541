import { addTo, groupBy, remember } from '../../model/collections.js';
import type { GrantNeed } from '../../model/desired.js';
import { grantKey } from '../../model/grant-id.js';
import { idKey } from '../../model/ids.js';
import { type Assignment, type Grant, principalOf, referencesOf } from '../../model/objects.js';
import { grantDescription, grantMadeFor } from '../../model/stamp.js';
import type { Ordered } from '../ordering/order-steps.js';
import { type Draft, deletion, type GrantDraft, lastWrite, type ObjectDraft, runAfter } from '../scripts/draft.js';
import { ofKind, type Transition } from '../transitions.js';
import { endingPrincipal, endOfIdentity, hasSystemIdentity, lastingPrincipal, needsIndex } from './identities.js';
import { unneededGrants } from './unneeded.js';

/** Adds the steps that grant and revoke roles. The result is not yet in an order that its edges allow. */
export function addGrants(ordered: Ordered): Draft[] {
  const grants = new GrantPlanner(ordered);
  const assignments = ofKind(ordered.situation.transitions, 'assignment');
  const needsOf = needsIndex(ordered.situation);
  for (const transition of assignments) for (const need of needsOf(transition)) grants.meet(need, transition);
  for (const draft of ordered.drafts) grants.putHeirsFirst(draft);
  for (const transition of assignments) grants.revokeBeforeIdentityEnds(transition);
  for (const grant of unneededGrants(ordered.situation)) grants.revokeAfterLastUse(grant);
  return [...ordered.drafts, ...grants.drafts];
}

class GrantPlanner {
  readonly drafts: GrantDraft[] = [];
  readonly #ordered: Ordered;
  readonly #positions: ReadonlyMap<Draft, number>;
  readonly #liveByPrincipal: ReadonlyMap<string, Grant[]>;
  readonly #usersByPrincipal: ReadonlyMap<string | undefined, Transition<Assignment>[]>;
  readonly #byGrant = new Map<string, GrantDraft>();
  readonly #byAssignment = new Map<string, GrantDraft[]>();

  constructor(ordered: Ordered) {
    const { live, transitions } = ordered.situation;
    const grants = [...live.grants.values()];
    this.#ordered = ordered;
    this.#positions = new Map(ordered.drafts.map((draft, index) => [draft, index]));
    this.#liveByPrincipal = groupBy(grants, (grant) => grant.principalId);
    this.#usersByPrincipal = groupBy(ofKind(transitions, 'assignment'), (each) => each.live && principalOf(each.live));
  }

  meet({ scope, role, neededBy, principalId, assignmentId, crossTenant }: GrantNeed, transition: Transition): void {
    const script = this.#ordered.scripts.get(transition.key);
    const principal =
      principalId ?? lastingPrincipal(transition) ?? script?.find((draft) => hasSystemIdentity(draft.write?.body));
    if (principal === undefined) return;
    const key = grantKey(scope, typeof principal === 'string' ? principal : transition.key, role);
    if (this.#ordered.situation.held.has(key)) return;
    const draft = remember(this.#byGrant, key, () => {
      const madeFor = principalId ? assignmentId : transition.id;
      const cause = neededBy.length > 0 ? 'policy' : crossTenant ? 'cross-tenant' : 'extra';
      const description = grantDescription(this.#ordered.situation.desired.ownership, madeFor, cause);
      const serves = transition.twin && !principalId ? assignmentId : `grant ${role} at ${scope} for ${assignmentId}`;
      const delegation = crossTenant && { delegatedIdentity: madeFor };
      return this.#add(
        { action: 'grant', serves, assignmentId: madeFor, scope, role, description, ...delegation },
        principal,
        neededBy,
      );
    });
    addTo(this.#byAssignment, transition.key, draft);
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
          { ...granted.grant, action: 'revoke', description: undefined },
          granted.principal,
          [],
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
      for (const each of earlier)
        runAfter(revocation, each, { reason: 'the role is needed until then', settles: true });
    }
  }

  #revoke({ id, scope, role, principalId }: Grant, assignmentId: string, serves = id): GrantDraft {
    return this.#add({ action: 'revoke', serves, assignmentId, scope, role, objectId: id }, principalId, []);
  }

  #add(grant: GrantDraft['grant'], principal: GrantDraft['principal'], neededBy: readonly string[]): GrantDraft {
    const draft: GrantDraft = { grant, principal, neededBy, needs: new Map() };
    if (typeof principal !== 'string') runAfter(draft, principal, { reason: 'that write creates the identity' });
    this.drafts.push(draft);
    return draft;
  }
}
