// Two policies that conflict: both are enforced at some scope, and one undoes or refuses what the other asks for.

import { type Case, contextOf, evaluateCase, someCaseOf } from '../analysis/cases.js';
import { isImpossible } from '../analysis/proof.js';
import { alteredCase, deployedFor } from '../analysis/remediation.js';
import { exclusionOfType } from '../analysis/search/index.js';
import { coverage, isEnforced } from '../effective/coverage.js';
import { contentKeyOf, type EffectiveRule, labelOf } from '../effective/rules.js';
import { type Slice, selectorsOf, slicesOf } from '../effective/selectors.js';
import type { TenantState } from '../effective/state.js';
import { acts } from '../effective/weakening.js';
import { knownValue } from '../language/evaluate.js';
import { fieldKey } from '../language/policy/fields.js';
import { describeFinding, type Finding, Rule } from '../language/policy/index.js';
import { type Comparison, type Condition, comparisonsIn } from '../language/policy/syntax.js';
import { addTo, memoize } from '../model/collections.js';
import { idKey, nameOf, scopeOf } from '../model/ids.js';
import { getPath, isJsonArray, itemsIn, type Json, type JsonObject } from '../model/json.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { scopeLabel } from '../model/names.js';
import { type Fault, show, warning } from '../validate/fault.js';
import type { LintSetting } from './linted.js';

/** One rule with its values and effect, and the assignments that apply it so. */
interface AssignedRule {
  readonly rule: Rule;
  readonly label: string;
  readonly uses: { readonly assignment: Assignment; readonly referenceId?: string }[];
  /** What it tests, or for `modify` and `append` what it writes, by `fieldKey`. */
  readonly fields: ReadonlySet<string>;
}

/** For rules that name no type. */
const ANY_TYPE = 'Microsoft.Storage/storageAccounts';
const IS_REGIONAL: Comparison = {
  kind: 'comparison',
  path: '',
  source: { kind: 'field', written: 'location' },
  operator: 'notEquals',
  operand: 'global',
};

/** By the key of the assignment that gets the warning: the one at the lower scope. */
export function conflictFaults(state: TenantState, { aliases, now }: LintSetting): Map<string, Fault[]> {
  const rules = assignedRulesIn(state, aliases);
  const faults = new Map<string, Fault[]>();
  const deployments = new Map<AssignedRule, readonly JsonObject[]>();
  for (const [at, a] of rules.entries()) {
    for (const [other, b] of rules.entries()) {
      // A pair with the same sort of effect is looked at once.
      const isRepeat = other <= at && (isAltering(a) ? isAltering(b) : a.rule.effect === b.rule.effect);
      const deploys = (): readonly JsonObject[] => memoize(deployments, a, () => deployedBy(a.rule, now));
      const cause = !isRepeat && conflictBetween(a, b, deploys, now);
      const [first, second] = (cause && overlapOf(a, b, state, now)) || [];
      if (!first || !second) continue;
      const named = (assigned: AssignedRule, { id }: Assignment): string =>
        `${show(assigned.label)} in ${show(nameOf(id))}`;
      const lower = state.tree.contains(scopeOf(first.id), scopeOf(second.id)) ? second : first;
      const message = `has a policy that fights another at ${show(scopeLabel(scopeOf(lower.id), state.tree))}: ${named(a, first)} and ${named(b, second)}. ${cause}`;
      addTo(
        faults,
        idKey(lower.id),
        warning(
          '',
          'policies-conflict',
          message,
          'Make their values agree, or keep one from that scope with notScopes.',
        ),
      );
    }
  }
  return faults;
}

function assignedRulesIn(state: TenantState, aliases: LintSetting['aliases']): AssignedRule[] {
  const rules = new Map<string, AssignedRule>();
  const keys = new WeakMap<EffectiveRule, string>();
  for (const assignment of state.assignments.filter(isSwitchedOn)) {
    for (const each of state.rulesOf(assignment).rules.filter(({ effect }) => effect !== undefined && acts(effect))) {
      const assigned = memoize(
        rules,
        memoize(keys, each, () => `${each.effect} ${contentKeyOf(each)}`),
        () => {
          const rule = new Rule(each.definition.properties, { ...each, aliases });
          return { rule, label: labelOf(each.definition), uses: [], fields: fieldsOf(rule) };
        },
      );
      assigned.uses.push({ assignment, referenceId: each.referenceId });
    }
  }
  return [...rules.values()].filter(({ rule }) => !rule.obstacle);
}

function isAltering({ rule }: Pick<AssignedRule, 'rule'>): boolean {
  return rule.effect === 'modify' || rule.effect === 'append';
}

function fieldsOf(rule: Rule): Set<string> {
  const operations = isJsonArray(rule.details) ? rule.details : itemsIn(getPath(rule.details, 'operations'));
  const tested = (rule.condition ? comparisonsIn(rule.condition) : []).flatMap(({ source }): Json[] =>
    source.kind === 'field' ? [source.written] : [],
  );
  const written = isAltering({ rule }) ? operations.map((each) => getPath(each, 'field') ?? '') : tested;
  const names = written.map((each) => knownValue(each, rule.environment.host));
  return new Set(
    names.flatMap((name) => (name === undefined ? [] : fieldKey(String(name)))).filter((key) => key !== 'type'),
  );
}

/** In a sentence, if they would conflict wherever both were enforced. */
function conflictBetween(
  a: AssignedRule,
  b: AssignedRule,
  deploys: () => readonly JsonObject[],
  now: number,
): string | undefined {
  const denies = b.rule.effect === 'deny';
  if (a.rule.effect === 'deployifnotexists') return denies ? refusedDeployment(deploys(), b.rule, now) : undefined;
  if (a.rule.effect === 'denyaction' || ![...a.fields].some((field) => b.fields.has(field))) return undefined;
  const types = (a.rule.types ?? b.rule.types ?? [ANY_TYPE]).filter((type) =>
    [a, b].every(({ rule }) => rule.concernsType(type) && !exclusionOfType(rule, type)),
  );
  if (types.length === 0) return undefined;
  if (a.rule.effect === 'deny') return denies ? nothingPasses(a.rule, b.rule, types) : undefined;
  const found = denies || isAltering(b) ? alteredCase(a.rule, now, types) : undefined;
  if (found === undefined) return undefined;
  const next = { ...found, resource: found.altered };
  const reasons = reasonsFor(b.rule, next, now);
  if (denies)
    return reasons?.length && reasons.every(({ subject }) => a.fields.has(fieldKey(subject)))
      ? `The second denies what the first writes: ${describeFinding(reasons[0] as Finding)}`
      : undefined;
  const undone = reasons && b.rule.alter(next.resource, contextOf(next, b.rule, now));
  if (!undone?.known) return undefined;
  const isUndone =
    undone.value.conflict !== undefined ||
    (undone.value.resource !== next.resource && reasonsFor(a.rule, { ...next, resource: undone.value.resource }, now));
  return isUndone
    ? `They write different values to ${show([...a.fields].find((field) => b.fields.has(field)))}`
    : undefined;
}

/** What triggers a rule, beside the type. Undefined if it does not trigger. */
function reasonsFor(rule: Rule, given: Case, now: number): Finding[] | undefined {
  const { triggered, findings } = evaluateCase(rule, given, now, { explain: true });
  return triggered ? findings.filter(({ subject }) => fieldKey(subject) !== 'type') : undefined;
}

function deployedBy(rule: Rule, now: number): readonly JsonObject[] {
  const found = someCaseOf(rule);
  const deployed = found && deployedFor(rule, found, now);
  // What it writes to the resource itself is only a part of that.
  return deployed?.known ? deployed.value.filter(({ type }) => !rule.types?.includes(String(type).toLowerCase())) : [];
}

/** A name or a place follows the resource that is remediated, which here is only an example. */
function refusedDeployment(bodies: readonly JsonObject[], deny: Rule, now: number): string | undefined {
  for (const resource of bodies) {
    const reasons =
      deny.concernsType(String(resource.type)) && !deny.exclusion(resource)
        ? reasonsFor(deny, { resource }, now)
        : undefined;
    if (!reasons || reasons.some(({ subject }) => /^(name|fullName|id|location|\[.*)$/i.test(subject))) continue;
    return `The second denies the ${resource.type} that the first deploys${reasons[0] ? `: ${describeFinding(reasons[0])}` : ''}`;
  }
  return undefined;
}

function nothingPasses(a: Rule, b: Rule, types: readonly string[]): string | undefined {
  const passing = [a, b].map((rule) => ({
    rule,
    condition: { kind: 'allOf', parts: [{ kind: 'not', part: rule.condition as Condition }, IS_REGIONAL] } as const,
  }));
  const type = types.find(
    (each) => isImpossible(passing, [each]) && !passing.some((one) => isImpossible([one], [each])),
  );
  return type && `No ${a.types || b.types ? type : 'resource'} can pass both`;
}

/** An assignment of each, where both are enforced at the lower one's scope. */
function overlapOf(
  a: AssignedRule,
  b: AssignedRule,
  state: TenantState,
  now: number,
): [Assignment, Assignment] | undefined {
  for (const x of a.uses) {
    for (const y of b.uses) {
      const scopes = [x, y].map(({ assignment }) => scopeOf(assignment.id));
      const scope = scopes.find((each) => scopes.every((other) => state.tree.contains(other, each)));
      const isEnforcedIn = (slice: Slice): boolean =>
        [x, y].every(({ assignment, referenceId = '' }) =>
          coverage(state, { scope: scope ?? '', slice, now, referenceKey: referenceId.toLowerCase() }, [
            assignment,
          ]).some(isEnforced),
        );
      if (scope && slicesOf([x, y].flatMap(({ assignment }) => selectorsOf(assignment))).some(isEnforcedIn))
        return [x.assignment, y.assignment];
    }
  }
  return undefined;
}
