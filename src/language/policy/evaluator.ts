// Evaluates a resource against every assignment that reaches it.

import type { Catalog } from '../../model/catalog.js';
import { groupBy, remember } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { type Assignment, coversMember, type Exemption, isExpired } from '../../model/objects.js';
import type { AliasTable } from './aliases.js';
import { unionOfTypes } from './applicability.js';
import { type AssignedRule, AssignedRules, sharingCompiler } from './assigned-rules.js';
import { selectsResource } from './resource-selectors.js';
import { subjectOf } from './rule.js';
import type { Subject } from './subject.js';
import { type EvaluationContext, NONE, type Verdict } from './verdict.js';

export interface EvaluatorOptions {
  readonly assignments: readonly Assignment[];
  readonly exemptions?: readonly Exemption[];
  readonly catalog: Catalog;
  /** The `idKey` of a resource and of every scope above it, as `ScopeTree.lineage` gives them. */
  lineage(id: string): readonly string[];
  readonly aliases?: AliasTable;
}

/** `now` decides which exemptions have expired. */
export type TimedContext = EvaluationContext & { readonly now: number };

export interface MemberVerdict extends Verdict {
  readonly member: AssignedRule;
  /** Present when the state is `exempt`. */
  readonly exemption?: Exemption;
}

export interface Admission {
  /** The body after every enforced `modify` and `append`. */
  readonly resource: JsonObject;
  /** What refuses the write: a `deny`, a rule whose evaluation fails, or a change that conflicts. */
  readonly denials: readonly MemberVerdict[];
  /** Rules that might deny or change the write, but cannot be evaluated here. */
  readonly unknown: readonly MemberVerdict[];
}

interface Reach {
  readonly rules: AssignedRules;
  readonly notScopes: readonly string[];
  readonly exemptions: ReadonlyMap<string, readonly Exemption[]>;
}

const ALTERING = ['modify', 'append'];
/** These act only after the resource provider has accepted a write, or on no write at all. */
const AFTERWARDS = ['auditifnotexists', 'deployifnotexists', 'manual', 'denyaction'];
const BY_REQUEST = 'A resource selector depends on the request rather than on the resource.';

/** A snapshot of what it is given, compiled on first use. Make a new one when policy objects change. */
export class Evaluator {
  readonly #reaches: readonly Reach[];
  /** For each type, the assignments that may concern it, by scope. */
  readonly #byType = new Map<string, ReadonlyMap<string, readonly Reach[]>>();
  readonly #lineage: EvaluatorOptions['lineage'];

  constructor({ assignments, exemptions = [], catalog, lineage, aliases }: EvaluatorOptions) {
    const byAssignment = groupBy(exemptions, (exemption) => idKey(exemption.properties.policyAssignmentId));
    const ruleFor = sharingCompiler(aliases);
    this.#reaches = assignments.map((assignment) => ({
      rules: new AssignedRules(assignment, catalog, ruleFor),
      notScopes: (assignment.properties.notScopes ?? []).map(idKey),
      exemptions: groupBy(byAssignment.get(idKey(assignment.id)) ?? [], ({ id }) => idKey(scopeOf(id))),
    }));
    this.#lineage = lineage;
  }

  /** Every rule that is not disabled. A member appears once for each way in which overrides by location treat it. */
  get members(): readonly AssignedRule[] {
    return this.#reaches.flatMap(({ rules }) => rules.everywhere);
  }

  /** The types that the rules can match, in lower case and sorted. Undefined if some rule is not limited to a list. */
  get types(): readonly string[] | undefined {
    return unionOfTypes(this.members.map(({ rule }) => rule.types));
  }

  /** The types that existence checks look for, which the inventory should hold. */
  get relatedTypes(): readonly string[] {
    return [...new Set(this.members.flatMap(({ rule }) => rule.relatedType ?? []))].sort();
  }

  /** The definitions and sets that the catalog lacks. They give no verdicts. */
  get missing(): readonly string[] {
    return [...new Set(this.#reaches.flatMap(({ rules }) => rules.missing))];
  }

  /** As a compliance scan: one verdict for each member that applies to the resource, so none is `notApplicable`. */
  evaluate(resource: JsonObject, context: TimedContext): MemberVerdict[] {
    return this.#judge(subjectOf(resource, context), context, () => true);
  }

  /** As a write: enforced `modify` and `append` change the body, and then the result may be denied. */
  admit(request: JsonObject, context: TimedContext): Admission {
    const judge = (body: JsonObject, wanted: (effect: string) => boolean) =>
      this.#judge(subjectOf(body, context), context, ({ enforced, rule }) => enforced && wanted(rule.effect ?? ''));
    let resource = request;
    const changes = judge(request, (effect) => ALTERING.includes(effect)).map((verdict): MemberVerdict => {
      if (!verdict.triggered) return verdict;
      const { rule, policy } = verdict.member;
      const altered = rule.alter(resource, { ...context, policy });
      if (!altered.known) return { ...verdict, state: altered.failed ? 'error' : 'unknown', reason: altered.reason };
      const { conflict } = altered.value;
      resource = altered.value.resource;
      return conflict?.denies ? { ...verdict, state: 'error', reason: conflict.reason } : verdict;
    });
    const verdicts = [...changes, ...judge(resource, (effect) => ![...ALTERING, ...AFTERWARDS].includes(effect))];
    return {
      resource,
      denials: verdicts.filter(({ state, effect, triggered }) => state === 'error' || (triggered && effect === 'deny')),
      unknown: verdicts.filter(({ state, effect }) => state === 'unknown' && effect !== 'audit'),
    };
  }

  #reachesOver(lineage: readonly string[], type: string): Reach[] {
    const byScope = remember(this.#byType, type, () =>
      groupBy(
        this.#reaches.filter(({ rules }) => rules.mayConcern(type)),
        ({ rules }) => idKey(scopeOf(rules.assignment.id)),
      ),
    );
    const reaches: Reach[] = [];
    for (const scope of lineage) reaches.push(...(byScope.get(scope) ?? NONE));
    return reaches;
  }

  #judge(resource: Subject, context: TimedContext, wanted: (member: AssignedRule) => boolean): MemberVerdict[] {
    const lineage = this.#lineage(resource.id);
    const verdicts: MemberVerdict[] = [];
    // One copy serves every member, since evaluation keeps no hold on it.
    const shared = Object.assign({ policy: context.policy }, context);
    for (const reach of this.#reachesOver(lineage, resource.typeKey)) {
      const members = reach.rules.concerning(resource);
      if (members.length === 0 || reach.notScopes.some((scope) => lineage.includes(scope))) continue;
      const isSelected = selectsResource(reach.rules.assignment.properties.resourceSelectors, resource);
      if (isSelected === false) continue;
      const exemptions = exemptionsOver(reach, lineage, context.now);
      for (const member of members) {
        if (!wanted(member) || member.rule.exclusion(resource) !== undefined) continue;
        shared.policy = member.policy;
        const { state, effect, triggered, reason, findings, assumptions } = member.rule.evaluate(resource, shared);
        if (state === 'notApplicable') continue;
        const verdict = { state, effect, triggered, reason, findings, assumptions, member };
        verdicts.push(isSelected ? withExemptions(verdict, exemptions, resource) : undecided(verdict));
      }
    }
    return verdicts;
  }
}

function exemptionsOver({ exemptions }: Reach, lineage: readonly string[], now: number): readonly Exemption[] {
  if (exemptions.size === 0) return NONE;
  return lineage.flatMap((scope) => exemptions.get(scope) ?? NONE).filter((exemption) => !isExpired(exemption, now));
}

function withExemptions(verdict: MemberVerdict, exemptions: readonly Exemption[], resource: Subject): MemberVerdict {
  let result = verdict;
  for (const exemption of exemptions) {
    if (!coversMember(exemption, verdict.member)) continue;
    const isSelected = selectsResource(exemption.properties.resourceSelectors, resource);
    if (isSelected) return { ...verdict, state: 'exempt', triggered: false, reason: undefined, exemption };
    if (isSelected === undefined) result = undecided(verdict);
  }
  return result;
}

function undecided(verdict: MemberVerdict): MemberVerdict {
  return verdict.state === 'compliant'
    ? verdict
    : { ...verdict, state: 'unknown', triggered: false, reason: BY_REQUEST };
}
