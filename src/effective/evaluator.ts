// Evaluates a resource against every assignment that reaches it.

import { unionOfTypes } from '../language/policy/applicability.js';
import type { PreparedResource } from '../language/policy/resources.js';
import { prepareResource, Rule } from '../language/policy/rule.js';
import { type EvaluationContext, NONE, type Verdict } from '../language/policy/verdict.js';
import type { AliasTable } from '../model/aliases.js';
import { groupBy, memoize } from '../model/collections.js';
import { idKey, scopeKeyOf } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isEnforcing } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import type { Definition } from '../model/kinds/definition.js';
import type { Enrollment } from '../model/kinds/enrollment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import type { Attachment } from '../model/kinds/index.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { ALTERING, type AppliedChange, alterBy } from './alterations.js';
import { covers, enforces, isExcluded } from './coverage.js';
import { distinctRegions, type EffectiveRule, effectiveRules, regionKey } from './rules.js';
import { isRegional, type Slice, selects, sliceOfResource } from './selectors.js';

interface EvaluatorOptions {
  readonly assignments: readonly Assignment[];
  readonly exemptions?: readonly Exemption[];
  /** Those in force. */
  readonly enrollments?: readonly Enrollment[];
  readonly findPolicy: PolicyLookup;
  /** The `idKey` of a resource and of every scope above it, as `ScopeTree.lineage` gives them. */
  lineage(id: string): readonly string[];
  readonly aliases?: AliasTable;
}

/** `now` decides which exemptions have expired. */
export type TimedContext = EvaluationContext & { readonly now: number; readonly placement?: Placement };

/** Where a resource is taken to be, when its ID or its location is not wholly known. Only scopes and selectors see it. */
export interface Placement {
  readonly lineage: readonly string[];
  readonly location: string | undefined;
}

export interface MemberVerdict extends Verdict {
  readonly member: CompiledRule;
  /** False under `DoNotEnforce`, and under `Enroll` unless it is enrolled: compliance is judged, but writes are left alone. */
  readonly enforced: boolean;
  /** Present when the state is `exempt`. */
  readonly exemption?: Exemption;
}

type Wanted = (member: CompiledRule, enforced: boolean) => boolean;

interface Admission {
  /** The body after every enforced `modify` and `append`. */
  readonly resource: JsonObject;
  /** Those that are sure to act, with what they make of the body. */
  readonly changes: readonly AppliedChange<MemberVerdict>[];
  /** What refuses the write: a `deny`, a rule whose evaluation fails, or a change that conflicts. */
  readonly denials: readonly MemberVerdict[];
  /** Rules that might deny or change the write, but cannot be evaluated here. */
  readonly unknown: readonly MemberVerdict[];
  /** Of every enforced rule that acts before the resource provider does, audits included. */
  readonly verdicts: readonly MemberVerdict[];
}

interface ScopedRules {
  readonly rules: AssignedRules;
  /** By scope, as is the next. */
  readonly exemptions: ReadonlyMap<string, readonly Exemption[]>;
  readonly enrollments: ReadonlyMap<string, readonly Enrollment[]>;
}

/** These act only after the resource provider has accepted a write, or on no write at all. */
export const AFTERWARDS = ['auditifnotexists', 'deployifnotexists', 'manual', 'denyaction'];
const BY_REQUEST = 'A resource selector depends on the request rather than on the resource.';

/** A snapshot of what it is given, compiled on first use. Make a new one when policy objects change. */
export class Evaluator {
  readonly #reaches: readonly ScopedRules[];
  /** For each type, the assignments that may concern it, by scope. */
  readonly #byType = new Map<string, ReadonlyMap<string, readonly ScopedRules[]>>();
  readonly #lineage: EvaluatorOptions['lineage'];

  constructor({ assignments, exemptions = [], enrollments = [], findPolicy, lineage, aliases }: EvaluatorOptions) {
    const [exemptionsOf, enrollmentsOf] = [indexed(exemptions), indexed(enrollments)];
    const ruleFor = sharingCompiler(aliases);
    this.#reaches = assignments.map((assignment) => ({
      rules: new AssignedRules(assignment, findPolicy, ruleFor),
      exemptions: exemptionsOf(assignment),
      enrollments: enrollmentsOf(assignment),
    }));
    this.#lineage = lineage;
  }

  /** Every rule that is not disabled. A member appears once for each way in which overrides by location treat it. */
  get members(): readonly CompiledRule[] {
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

  /** The definitions and sets that the lookup lacks. They give no verdicts. */
  get missing(): readonly string[] {
    return [...new Set(this.#reaches.flatMap(({ rules }) => rules.missing))];
  }

  /** As a compliance scan: one verdict for each member that applies to the resource, so none is `notApplicable`. */
  evaluate(resource: JsonObject, context: TimedContext, wanted: Wanted = () => true): MemberVerdict[] {
    return this.#judge(prepareResource(resource, context), context, wanted);
  }

  /** The assignments that may enforce in a lineage, with the policies of each that the lookup lacks. */
  missingAt(lineage: readonly string[], now: number): { assignment: Assignment; missing: readonly string[] }[] {
    return this.#reaches.flatMap(({ rules: { assignment, missing }, exemptions, enrollments }) => {
      if (missing.length === 0 || !lineage.includes(scopeKeyOf(assignment.id)) || isExcluded(assignment, lineage))
        return [];
      const mayEnforce = isEnforcing(assignment) || over(enrollments, lineage, now).length > 0;
      const isExempt = over(exemptions, lineage, now).some(({ properties }) => covers(properties, undefined));
      return mayEnforce && !isExempt ? { assignment, missing } : [];
    });
  }

  /** As a write: enforced `modify` and `append` change the body, and then the result may be denied. */
  admit(request: JsonObject, context: TimedContext): Admission {
    const judge = (body: JsonObject, wanted: (effect: string) => boolean) =>
      this.#judge(
        prepareResource(body, context),
        context,
        ({ rule }, enforced) => enforced && wanted(rule.effect ?? ''),
      );
    const altering = judge(request, (effect) => ALTERING.includes(effect));
    const { resource, changes, verdicts: made } = alterBy(altering, request, context);
    const verdicts = [...made, ...judge(resource, (effect) => ![...ALTERING, ...AFTERWARDS].includes(effect))];
    return {
      resource,
      changes,
      denials: verdicts.filter(({ state, effect, triggered }) => state === 'error' || (triggered && effect === 'deny')),
      unknown: verdicts.filter(({ state, effect, mayFail }) => mayFail || (state === 'unknown' && effect !== 'audit')),
      verdicts,
    };
  }

  #reachesOver(lineage: readonly string[], type: string): ScopedRules[] {
    const byScope = memoize(this.#byType, type, () =>
      groupBy(
        this.#reaches.filter(({ rules }) => rules.mayConcern(type)),
        ({ rules }) => scopeKeyOf(rules.assignment.id),
      ),
    );
    const reaches: ScopedRules[] = [];
    for (const scope of lineage) reaches.push(...(byScope.get(scope) ?? NONE));
    return reaches;
  }

  #judge(resource: PreparedResource, context: TimedContext, wanted: Wanted): MemberVerdict[] {
    const { lineage, location } = context.placement ?? {
      lineage: this.#lineage(resource.id),
      location: resource.location,
    };
    const seen = { id: resource.id, typeKey: resource.typeKey, location };
    const slice = sliceOfResource(seen);
    const verdicts: MemberVerdict[] = [];
    // One copy serves every member, since evaluation keeps no hold on it.
    const shared = Object.assign({ policy: context.policy }, context);
    for (const reach of this.#reachesOver(lineage, resource.typeKey)) {
      const members = reach.rules.concerning(seen);
      if (members.length === 0 || isExcluded(reach.rules.assignment, lineage)) continue;
      const isSelected = selects(reach.rules.assignment.properties.resourceSelectors, slice);
      if (isSelected === false) continue;
      const exemptions = over(reach.exemptions, lineage, context.now);
      const enrollments = over(reach.enrollments, lineage, context.now);
      for (const member of members) {
        const enforced = enforces(member.assignment, enrollments, member.referenceId, slice);
        if (!wanted(member, enforced) || member.rule.exclusion(resource) !== undefined) continue;
        shared.policy = member.policy;
        const { state, effect, triggered, reason, findings, assumptions, mayFail } = member.rule.evaluate(
          resource,
          shared,
        );
        if (state === 'notApplicable') continue;
        const verdict = { state, effect, triggered, reason, findings, assumptions, mayFail, member, enforced };
        verdicts.push(isSelected ? withExemptions(verdict, exemptions, slice) : undecided(verdict));
      }
    }
    return verdicts;
  }
}

/** Gives an assignment's own by scope. */
function indexed<T extends Attachment>(attachments: readonly T[]): (assignment: Assignment) => Map<string, T[]> {
  const byAssignment = groupBy(attachments, assignmentKeyOf);
  return (assignment) => groupBy(byAssignment.get(idKey(assignment.id)) ?? [], ({ id }) => scopeKeyOf(id));
}

function over<T extends Attachment>(
  byScope: ReadonlyMap<string, readonly T[]>,
  lineage: readonly string[],
  now: number,
): readonly T[] {
  if (byScope.size === 0) return NONE;
  return lineage.flatMap((scope) => byScope.get(scope) ?? NONE).filter((each) => !isExpired(each, now));
}

function withExemptions(verdict: MemberVerdict, exemptions: readonly Exemption[], slice: Slice): MemberVerdict {
  let result = verdict;
  for (const exemption of exemptions) {
    const isSelected = covers(exemption.properties, verdict.member.referenceId, slice);
    if (isSelected)
      return { ...verdict, state: 'exempt', triggered: false, reason: undefined, mayFail: undefined, exemption };
    if (isSelected === undefined) result = undecided(verdict);
  }
  return result;
}

function undecided(verdict: MemberVerdict): MemberVerdict {
  return verdict.state === 'compliant'
    ? verdict
    : {
        ...verdict,
        state: 'unknown',
        triggered: false,
        reason: BY_REQUEST,
        ...(verdict.state === 'error' && { mayFail: true }),
      };
}

/** An effective rule, compiled so that it can judge resources. */
export interface CompiledRule extends EffectiveRule {
  readonly assignment: Assignment;
  readonly rule: Rule;
  /** What `policy()` returns. */
  readonly policy: JsonObject;
}

interface Variant {
  readonly rules: readonly CompiledRule[];
  readonly missing: readonly string[];
  readonly byType: Map<string, readonly CompiledRule[]>;
}

type Compiler = (rule: EffectiveRule) => Rule;

/** A definition is often applied alike by many assignments, and they share one compiled rule. */
function sharingCompiler(aliases: AliasTable | undefined): Compiler {
  const compiled = new Map<Definition, Map<string, Rule>>();
  return ({ definition, values, unknown, effect }) =>
    memoize(
      memoize(compiled, definition, () => new Map<string, Rule>()),
      JSON.stringify([values, unknown, effect]),
      () => new Rule(definition.properties, { values, unknown, effect, aliases }),
    );
}

/** The rules of one assignment, found by a resource's type and location. */
class AssignedRules {
  readonly assignment: Assignment;
  readonly #findPolicy: PolicyLookup;
  readonly #ruleFor: Compiler;
  readonly #variesByLocation: boolean;
  /** By which of the overrides hold, so that locations that are treated alike share their compiled rules. */
  readonly #variants = new Map<string, Variant>();
  readonly #byLocation = new Map<string | undefined, Variant>();

  constructor(assignment: Assignment, findPolicy: PolicyLookup, ruleFor: Compiler) {
    this.assignment = assignment;
    this.#findPolicy = findPolicy;
    this.#ruleFor = ruleFor;
    this.#variesByLocation = assignment.properties.overrides?.some(isRegional) ?? false;
  }

  /** The rules that are not disabled, in any location. */
  get everywhere(): readonly CompiledRule[] {
    return [
      ...new Set(distinctRegions(this.assignment.properties).flatMap((location) => this.#variantAt(location).rules)),
    ];
  }

  get missing(): readonly string[] {
    return this.#variantAt(undefined).missing;
  }

  /** The rules that are not disabled where the resource is, and that may concern its type. */
  concerning({ location, typeKey }: Pick<PreparedResource, 'location' | 'typeKey'>): readonly CompiledRule[] {
    const { rules, byType } = this.#variantAt(this.#variesByLocation ? location : undefined);
    return (
      byType.get(typeKey) ?? memoize(byType, typeKey, () => rules.filter(({ rule }) => rule.concernsType(typeKey)))
    );
  }

  /** False if no resource of this type is concerned, wherever it is. */
  mayConcern(typeKey: string): boolean {
    return this.#variesByLocation || this.concerning({ location: undefined, typeKey }).length > 0;
  }

  #variantAt(location: string | undefined): Variant {
    return (
      this.#byLocation.get(location) ??
      memoize(this.#byLocation, location, () =>
        memoize(this.#variants, regionKey(this.assignment.properties, location), () => this.#compile(location)),
      )
    );
  }

  #compile(location: string | undefined): Variant {
    const { assignment } = this;
    const { rules, missing } = effectiveRules(assignment, this.#findPolicy, location);
    const compiled = rules
      .filter(({ effect }) => effect !== 'disabled')
      .map((each) => ({
        ...each,
        assignment,
        rule: this.#ruleFor(each),
        policy: {
          assignmentId: assignment.id,
          definitionId: each.definition.id,
          setDefinitionId: each.referenceId === undefined ? '' : assignment.properties.policyDefinitionId,
          definitionReferenceId: each.referenceId ?? '',
        },
      }));
    return { rules: compiled, missing, byType: new Map() };
  }
}
