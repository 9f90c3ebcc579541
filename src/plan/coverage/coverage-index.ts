// `coverage` of effective/, made quick enough to ask after every step. It holds no meaning of its own: a test checks
// that the two agree. Equal answers are one object, and nothing here needs to be told of a write.

import { type AttachmentTerms, covers, isExcluded } from '../../effective/coverage.js';
import { regionKey } from '../../effective/rules.js';
import type { Slice } from '../../effective/selectors.js';
import { selects } from '../../effective/selectors.js';
import type { ObjectLookup, TenantState } from '../../effective/state.js';
import type { ComparedUse } from '../../effective/weakening.js';
import { groupBy, memoize, memoizePairs, newMap } from '../../model/collections.js';
import { idKey, scopeKeyOf } from '../../model/ids.js';
import { stableJson } from '../../model/json.js';
import { type Assignment, isEnrolling, isSwitchedOn } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../../model/kinds/attachment.js';
import { isInForce } from '../../model/kinds/enrollment.js';
import type { Attachment, PolicyObject } from '../../model/kinds/index.js';
import {
  isAssignment,
  isAttachment,
  isDefinition,
  isEnrollment,
  isExemption,
  isPolicy,
  isSet,
  keysReferredToBy,
  referencesOf,
} from '../../model/kinds/index.js';
import { type BuiltIns, builtInBodies, createPolicyLookup } from '../../model/policy-lookup.js';
import { type AppliedPolicy, differingRules, type IndexedRule, NOTHING_APPLIED, type RuleIndex } from './rule-index.js';
import { type NamedScope, ScopeIndex } from './scope-index.js';

/** An attachment, less its place and its name. */
export interface MaskEntry extends AttachmentTerms {
  readonly id: number;
  readonly ends: boolean;
}

/** What an assignment's exemptions, or its enrollments, cover at one scope. */
export type Mask = readonly MaskEntry[];

/** What one enforcing assignment does at one scope. */
export interface Enforcement {
  readonly id: number;
  readonly applied: AppliedPolicy;
  /** What is exempt or excluded. */
  readonly mask: Mask;
  /** What is enforced at all. Without the mode Enroll, everything is. */
  readonly enrolled: Mask;
}

/** What a mask takes from an attachment. One that has expired has no terms. */
interface Held {
  readonly assignment: string;
  readonly terms: MaskEntry | undefined;
}

interface Substitute {
  readonly key: string;
  /** For each scope that it covers, those which it names itself from there down. */
  readonly covered: ReadonlyMap<string, readonly string[]>;
}

const NOTHING: Mask = [];
export const EVERYTHING: Mask = [{ id: -1, ends: false }];

/** Of an assignment that is absent or switched off, or in which the scope is not enrolled. */
export const NO_ENFORCEMENT: Enforcement = { id: 0, applied: NOTHING_APPLIED, mask: NOTHING, enrolled: EVERYTHING };

export class CoverageIndex {
  readonly rules: RuleIndex;
  readonly scopes: ScopeIndex;
  readonly #builtIns: BuiltIns;
  readonly #now: number;
  readonly #bodies: ReadonlyMap<string, readonly PolicyObject[]>;
  readonly #possibleRules = new Map<string, ReadonlySet<string>>();
  readonly #terms = new Map<string, MaskEntry>();
  readonly #termsOf = new Map<Attachment, Held>();
  readonly #masks = new Map<string, Mask>();
  readonly #known = new Map<TenantState, Map<string, Map<string, Enforcement>>>();
  #enforcements = 0;
  readonly #reachOf = memoizePairs((mask: Mask, enrolled: Mask) => ({ mask, enrolled }));
  readonly #enforcementOf = memoizePairs(
    (applied: AppliedPolicy, reach: Pick<Enforcement, 'mask' | 'enrolled'>): Enforcement => ({
      id: ++this.#enforcements,
      applied,
      ...reach,
    }),
  );

  /** `written` are the bodies that any state to be asked about may hold beside those of `start`. */
  constructor(start: TenantState, written: readonly PolicyObject[], rules: RuleIndex, now: number) {
    const bodies = [...start.objects.values(), ...written];
    this.rules = rules;
    this.scopes = new ScopeIndex(start.tree, bodies);
    this.#builtIns = start.builtIns;
    this.#now = now;
    this.#bodies = groupBy(
      bodies.filter((body) => !isAttachment(body)),
      ({ id }) => idKey(id),
    );
  }

  /** `scope` must lie at or below the assignment's. */
  enforcementAt(state: ObjectLookup, key: string, scope: string): Enforcement {
    const assignment = state.get(key);
    if (!isAssignment(assignment) || !isSwitchedOn(assignment)) return NO_ENFORCEMENT;
    const named = this.scopes.namedOver(key, scope);
    const enrolled = isEnrolling(assignment) ? this.#enrolledIn(state, key, assignment, named) : EVERYTHING;
    if (enrolled === NOTHING) return NO_ENFORCEMENT;
    // A scope is spared alike by `notScopes` and by an exemption, so one may be traded for the other.
    const isLeftOut =
      assignment.properties.notScopes?.length && isExcluded(assignment, this.scopes.tree.lineage(scope));
    const mask = isLeftOut ? EVERYTHING : this.#maskOf(state, key, named, isExemption);
    return this.#enforcementOf(this.rules.appliedBy(assignment, state), this.#reachOf(mask, enrolled));
  }

  /** The same for a state that never changes, so that the answers can be kept. */
  enforcementsIn(state: TenantState): (key: string, scope: string) => Enforcement {
    const known = memoize(this.#known, state, () => new Map<string, Map<string, Enforcement>>());
    return (key, scope) => {
      const own = memoize(known, key, newMap<string, Enforcement>);
      const named = this.scopes.nearestNamedBy(key, scope);
      return own.get(named) ?? memoize(own, named, () => this.enforcementAt(state, key, named));
    };
  }

  /**
   * Another assignment that does just what this one does, as after a rename. `own` has that for some of the scopes which
   * it names. The answer covers those where `matches` holds all the way down.
   */
  substituteFor(
    assignment: string,
    own: ReadonlyMap<string, Enforcement>,
    matches: (other: string, scope: string, enforcement: Enforcement) => boolean,
  ): Substitute | undefined {
    const { scopes } = this;
    const [first] = own;
    if (first === undefined) return undefined;
    // A look at its possible rules is far quicker than working out what an assignment does, and rules most of them out.
    const { size } = this.possibleRulesOf(assignment);
    const sample = first[1].applied.rules[0]?.identities[0];
    const key = scopes.findAssignmentOver(assignment, (other) => {
      const possible = this.possibleRulesOf(other);
      return possible.size === size && (sample === undefined || possible.has(sample)) && matches(other, ...first);
    });
    if (key === undefined) return undefined;
    const covered = new Map<string, string[]>();
    for (const [top, enforcement] of own)
      if (matches(key, top, enforcement)) covered.set(top, [scopes.nearestNamedBy(key, top)]);
    for (const scope of scopes.scopesNamedBy(key, scopeKeyOf(assignment))) {
      const top = scopes.nearestNamedBy(assignment, scope);
      if (top === scope || !covered.has(top)) continue;
      if (matches(key, scope, own.get(top) as Enforcement)) covered.get(top)?.push(scope);
      else covered.delete(top);
    }
    return { key, covered };
  }

  /** The assignments whose enforcement a write may change. With no body, it is a deletion. */
  assignmentsAffectedBy(state: ObjectLookup, key: string, body: PolicyObject | undefined): string[] {
    const previous = state.get(key);
    if (isAssignment(previous ?? body)) return [key];
    return isPolicy(previous ?? body)
      ? this.#assignmentsApplying(state, key, body)
      : assignmentsAttachedTo(previous, body, state);
  }

  /** Those for which the write of a policy changes anything. */
  #assignmentsApplying(state: ObjectLookup, key: string, body: PolicyObject | undefined): string[] {
    const exists = (each: string): boolean => isAssignment(state.get(each));
    const written = createPolicyLookup((each) => (each === key ? body : state.get(each)), this.#builtIns);
    const sets = [...this.scopes.referrersOf(key)].filter((each) => {
      const referrer = state.get(each);
      return isSet(referrer) && keysReferredToBy(referrer).has(key);
    });
    const changed = [key, ...sets].filter(
      (each) =>
        this.rules.membersOf(each, undefined, state.findPolicy) !== this.rules.membersOf(each, undefined, written),
    );
    return [...new Set(changed.flatMap((each) => [...this.scopes.referrersOf(each)]))].filter(exists);
  }

  /** The identities of every rule that an object may ever apply. Objects that only name one policy share its set. */
  possibleRulesOf(key: string): ReadonlySet<string> {
    const known = this.#possibleRules.get(key);
    if (known) return known;
    // A set that names itself, which Azure would refuse, must not send this round for ever.
    this.#possibleRules.set(key, new Set());
    const bodies = [...(this.#bodies.get(key) ?? []), ...builtInBodies(key, this.#builtIns)];
    const own = bodies.filter(isDefinition).flatMap((body) => this.rules.identities.of(body));
    const named = [...new Set(bodies.flatMap(referencesOf).map(idKey))].map((each) => this.possibleRulesOf(each));
    const shared = own.length === 0 && named.length === 1 ? named[0] : undefined;
    const possible = shared ?? new Set([...own, ...named.flatMap((each) => [...each])]);
    this.#possibleRules.set(key, possible);
    return possible;
  }

  #enrolledIn(state: ObjectLookup, key: string, assignment: Assignment, named: NamedScope | undefined): Mask {
    const mask = this.#maskOf(state, key, named, (each) => isEnrollment(each) && isInForce(each, assignment));
    return mask.some((terms) => covers(terms, undefined)) ? EVERYTHING : mask;
  }

  #maskOf(
    state: ObjectLookup,
    assignment: string,
    nearest: NamedScope | undefined,
    counts: (attachment: Attachment) => boolean,
  ): Mask {
    let mask = NOTHING;
    for (let named = nearest; named !== undefined; named = named.above) {
      for (const key of named.attachments) {
        const attachment = state.get(key);
        if (!isAttachment(attachment) || !counts(attachment)) continue;
        const held = this.#termsOf.get(attachment) ?? this.#intern(attachment);
        if (held.assignment === assignment && held.terms) mask = this.#with(mask, held.terms);
      }
    }
    return mask;
  }

  #intern(attachment: Attachment): Held {
    const { policyDefinitionReferenceIds, resourceSelectors, expiresOn } = attachment.properties;
    const ends = expiresOn !== undefined;
    const key = `${ends} ${stableJson(referenceKeysOf(attachment).sort())} ${stableJson(resourceSelectors ?? [])}`;
    const make = (): MaskEntry => ({ id: this.#terms.size, policyDefinitionReferenceIds, resourceSelectors, ends });
    const terms = isExpired(attachment, this.#now) ? undefined : memoize(this.#terms, key, make);
    const held = { assignment: assignmentKeyOf(attachment), terms };
    this.#termsOf.set(attachment, held);
    return held;
  }

  readonly #with = memoizePairs((mask: Mask, terms: MaskEntry): Mask => {
    const wider = [...new Set([...mask, terms])].sort((a, b) => a.id - b.id);
    return memoize(this.#masks, wider.map(({ id }) => id).join(), () => wider);
  });
}

/** Those that exist of the assignments that an attachment is on, before a write and after it. */
function assignmentsAttachedTo(
  previous: PolicyObject | undefined,
  body: PolicyObject | undefined,
  state: ObjectLookup,
): string[] {
  const existing = (attachment: PolicyObject | undefined): string | undefined => {
    const key = isAttachment(attachment) ? assignmentKeyOf(attachment) : undefined;
    return key !== undefined && isAssignment(state.get(key)) ? key : undefined;
  };
  const old = existing(previous);
  const next = existing(body);
  if (old === undefined || old === next) return next === undefined ? [] : [next];
  return next === undefined ? [old] : [old, next];
}

/** An assignment's uses of one rule in one slice. `assignment` names it alike before and after the run. */
export function usesOf(
  assignment: string,
  { applied, mask, enrolled }: Enforcement,
  { identities }: IndexedRule,
  slice: Slice,
): ComparedUse<IndexedRule>[] {
  const { properties, regions } = applied;
  const region =
    regions.length > 1 ? regions.find(({ key }) => key === regionKey(properties, slice.resourcelocation)) : regions[0];
  if (!region || mask === EVERYTHING || selects(properties.resourceSelectors, slice) === false) return [];
  return [...new Set(identities.flatMap((identity) => region.members.positions.get(identity) ?? []))].flatMap((at) => {
    const rule = region.rules[at] as IndexedRule;
    if (!enrolled.some((terms) => covers(terms, rule.referenceId, slice))) return [];
    const covering = mask.filter((terms) => covers(terms, rule.referenceId, slice));
    const exempt = covering.length === 0 ? undefined : covering.every(({ ends }) => ends) ? 'for a time' : 'for good';
    return { member: `${assignment} ${rule.referenceKey}`, rule, exempt };
  });
}

/** At least every rule that fares differently under two enforcements. */
export function rulesAtStake(from: Enforcement, to: Enforcement): readonly IndexedRule[] {
  if (from === to) return NOTHING_APPLIED.rules;
  if (from === NO_ENFORCEMENT || to === NO_ENFORCEMENT) return (from === NO_ENFORCEMENT ? to : from).applied.everywhere;
  return reachAlike(from, to) ? differingRules(from.applied, to.applied) : rulesUnderOtherMask(from, to);
}

/** Whether the same is enrolled, exempt and excluded. */
export function reachAlike(a: Enforcement, b: Enforcement): boolean {
  return a.mask === b.mask && a.enrolled === b.enrolled;
}

const rulesUnderOtherMask = memoizePairs((from: Enforcement, to: Enforcement): readonly IndexedRule[] => {
  const rules = from.applied.everywhere;
  if (from.applied !== to.applied) return [...rules, ...to.applied.everywhere];
  const changed = (['mask', 'enrolled'] as const).flatMap((part) =>
    [...from[part], ...to[part]].filter((terms) => from[part].includes(terms) !== to[part].includes(terms)),
  );
  const differing = rules.filter(({ referenceId }) => changed.some((terms) => covers(terms, referenceId) !== false));
  return differing.length === rules.length ? rules : differing;
});
