// Assignments and exemptions that have no effect.

import { neverMatches } from '../analysis/proof.js';
import { coverage, covers, isEnforced, isExcluded } from '../effective/coverage.js';
import { contentKeyOf, type EffectiveRule, rulesAnywhere } from '../effective/rules.js';
import { selectorsOf, selects, slicesOf } from '../effective/selectors.js';
import type { TenantState } from '../effective/state.js';
import { Rule } from '../language/policy/index.js';
import { groupBy, memoize } from '../model/collections.js';
import { addressOf, idKey, nameOf, scopeKeyOf, scopeLevel, scopeOf } from '../model/ids.js';
import { type Assignment, isEnforcing } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { isExemption, type PolicyObject } from '../model/kinds/index.js';
import { scopeLabel } from '../model/names.js';
import { hasProviderMode } from '../validate/definition.js';
import { type Fault, show, warning } from '../validate/fault.js';
import type { LintSetting } from './linted.js';

export class IdleObjects {
  readonly #state: TenantState;
  readonly #setting: LintSetting;
  readonly #byPolicy: ReadonlyMap<string, readonly Assignment[]>;
  readonly #exempted: ReadonlyMap<string, readonly Exemption[]>;
  readonly #rules = new WeakMap<EffectiveRule, Rule>();
  readonly #unmatched = new WeakMap<EffectiveRule, boolean>();

  constructor(state: TenantState, setting: LintSetting) {
    this.#state = state;
    this.#setting = setting;
    const assignments = state.assignments.flatMap((assignment) =>
      state.rulesOf(assignment).rules.map(({ definition }) => ({ assignment, definition })),
    );
    const groups = groupBy(assignments, ({ definition }) => idKey(definition.id));
    this.#byPolicy = new Map(
      [...groups].map(([key, uses]) => [key, [...new Set(uses.map(({ assignment }) => assignment))]]),
    );
    this.#exempted = groupBy(state.exemptions, assignmentKeyOf);
  }

  faultsOf(object: PolicyObject): Fault[] {
    const [cause, code] = isExemption(object)
      ? [this.#whyExemptionIdle(object), 'exemption-without-effect' as const]
      : [object.kind === 'assignment' ? this.#whyIdle(object) : undefined, 'assignment-without-effect' as const];
    return cause ? [warning('', code, `has no effect, as ${cause}`, 'Remove it, or correct what keeps it idle.')] : [];
  }

  /** One whose every effect is disabled has a warning from `validate`. */
  #whyIdle(assignment: Assignment): string | undefined {
    const { rules, missing } = rulesAnywhere(assignment, this.#state.findPolicy);
    const active = rules.filter(({ effect }) => effect !== 'disabled');
    if (missing.length > 0 || active.length === 0) return undefined;
    const [scope, { resourceSelectors }] = [scopeOf(assignment.id), assignment.properties];
    const usual = this.#state.rulesOf(assignment).rules.filter(({ effect }) => effect !== 'disabled');
    if (usual.length === active.length && usual.every((each) => this.#neverMatches(each)))
      return 'no resource can match with its values';
    const isUnselected = (rule: EffectiveRule): boolean =>
      this.#rule(rule).types?.every((resourcetype) => selects(resourceSelectors, { resourcetype }) === false) ?? false;
    if (resourceSelectors?.length && active.every(isUnselected))
      return 'its resource selectors leave out every type that its rules name';
    if (active.every((rule) => this.#isOfOtherType(scope, rule)))
      return 'its scope is a resource of a type that its rules do not name';
    const lasting = this.#state
      .exemptionsOver(idKey(assignment.id), scope)
      .find(
        ({ properties }) => !properties.expiresOn && active.every(({ referenceId }) => covers(properties, referenceId)),
      );
    if (lasting) return `the exemption ${show(nameOf(lasting.id))} covers all of it, with no end date`;
    const others = usual.length === active.length ? this.#doingTheSame(assignment, usual) : undefined;
    return (
      others &&
      `${show(nameOf(others.id))} at ${show(scopeLabel(scopeOf(others.id), this.#state.tree))} already does all that it does there`
    );
  }

  /** Another assignment that enforces the same rules, values and effects throughout this one's scope. Of two alike, the first stays. */
  #doingTheSame(assignment: Assignment, rules: readonly EffectiveRule[]): Assignment | undefined {
    const [{ tree }, scope] = [this.#state, scopeOf(assignment.id)];
    const keyOf = (rule: EffectiveRule): string => `${rule.effect} ${contentKeyOf(rule)}`;
    const leavesScopesOut = ({ id, properties }: Assignment): boolean =>
      [...(properties.notScopes ?? []), ...(this.#exempted.get(idKey(id)) ?? []).map((each) => scopeOf(each.id))].some(
        (leftOut) => !tree.knows(leftOut) || tree.contains(scope, leftOut),
      );
    return this.#byPolicy.get(idKey(rules[0]?.definition.id ?? ''))?.find((other) => {
      if (
        other === assignment ||
        !tree.contains(scopeOf(other.id), scope) ||
        selectorsOf(other).length > 0 ||
        leavesScopesOut(other)
      )
        return false;
      const uses = coverage(this.#state, { scope, slice: {}, now: this.#setting.now }, [other]).filter(isEnforced);
      const isLater =
        scopeKeyOf(other.id) === idKey(scope) &&
        uses.length === rules.length &&
        isEnforcing(assignment) &&
        other.id > assignment.id;
      const held = new Set(isLater ? [] : uses.map(({ rule }) => keyOf(rule)));
      return rules.every((rule) => held.has(keyOf(rule)));
    });
  }

  #whyExemptionIdle(exemption: Exemption): string | undefined {
    const [{ tree, findPolicy }, scope, { properties }] = [this.#state, scopeOf(exemption.id), exemption];
    const assignment = this.#state.assignment(assignmentKeyOf(exemption));
    if (assignment === undefined || isExpired(exemption, this.#setting.now)) return undefined;
    if (isExcluded(assignment, tree.lineage(scope)))
      return `its scope is in the notScopes of ${show(nameOf(assignment.id))}`;
    const { rules, missing } = rulesAnywhere(assignment, findPolicy);
    const named = rules.filter(({ referenceId }) =>
      covers({ policyDefinitionReferenceIds: properties.policyDefinitionReferenceIds }, referenceId),
    );
    if (missing.length > 0 || named.length === 0) return undefined;
    const active = named.filter(({ effect }) => effect !== 'disabled');
    if (active.length === 0) return 'all that it covers is disabled';
    if (active.every((rule) => this.#isOfOtherType(scope, rule)))
      return 'its scope is a resource of a type that the rules do not name';
    const slices = slicesOf([...selectorsOf(assignment), ...selectorsOf(exemption)]);
    if (
      slices.every((slice) =>
        [assignment.properties, properties].some((each) => selects(each.resourceSelectors, slice) === false),
      )
    )
      return "its resource selectors and the assignment's have nothing in common";
    const endOf = ({ properties: { expiresOn } }: Exemption): number =>
      expiresOn ? Date.parse(expiresOn) : Number.POSITIVE_INFINITY;
    const outlasts = (a: Exemption, b: Exemption): boolean =>
      endOf(a) >= endOf(b) &&
      tree.contains(scopeOf(a.id), scopeOf(b.id)) &&
      active.every(({ referenceId }) => covers(a.properties, referenceId));
    const wider = this.#state
      .exemptionsOver(idKey(assignment.id), scope)
      .find(
        (other) =>
          other !== exemption && outlasts(other, exemption) && !(outlasts(exemption, other) && other.id > exemption.id),
      );
    return wider && `the exemption ${show(nameOf(wider.id))} covers the same for at least as long`;
  }

  /** A resource's children, and extensions such as its diagnostic settings, lie in its scope too. */
  #isOfOtherType(scope: string, rule: EffectiveRule): boolean {
    const own = scopeLevel(scope) === 'resource' ? addressOf(scope)?.type.toLowerCase() : undefined;
    const mayLieWithin = (type: string): boolean =>
      `${type}/`.startsWith(`${own}/`) ||
      /^microsoft\.(authorization|insights|security|guestconfiguration|maintenance|kubernetesconfiguration)\//.test(
        type,
      );
    return (
      own !== undefined && !hasProviderMode(rule.definition) && this.#rule(rule).types?.some(mayLieWithin) === false
    );
  }

  #neverMatches(rule: EffectiveRule): boolean {
    return memoize(this.#unmatched, rule, () => !hasProviderMode(rule.definition) && neverMatches(this.#rule(rule)));
  }

  #rule(rule: EffectiveRule): Rule {
    return memoize(
      this.#rules,
      rule,
      () => new Rule(rule.definition.properties, { ...rule, aliases: this.#setting.aliases }),
    );
  }
}
