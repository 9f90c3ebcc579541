// A case judged by a whole assignment: its members and values, overrides, selectors, exclusions, exemptions and modes.

import { contextOf, withId } from '../../analysis/cases.js';
import { deployedFor } from '../../analysis/remediation.js';
import { ALTERING } from '../../effective/alterations.js';
import { isExcluded } from '../../effective/coverage.js';
import { Evaluator, type MemberVerdict } from '../../effective/evaluator.js';
import { labelOf } from '../../effective/rules.js';
import type { TenantState } from '../../effective/state.js';
import type { Outcome } from '../../language/evaluate.js';
import { describeFinding } from '../../language/policy/index.js';
import type { DeclaredTestCase } from '../../model/declared.js';
import { positionOf } from '../../model/diagnostics.js';
import { nameOf, scopeKeyOf, scopeLevel, scopeOf } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { effectRank } from '../../model/kinds/definition.js';
import { choicesAmong, objectsNamed } from '../../model/names.js';
import { didYouMean } from '../../model/nearest.js';
import { someOf } from '../../model/wording.js';
import { type CaseResult, type Judgement, resultOf, type TestSetting, warningsOn } from './result.js';

export interface TestedTenant {
  /** Once the project is applied. */
  readonly state: TenantState;
  /** The hierarchy was not read. */
  readonly isOffline: boolean;
}

const UNREAD_HIERARCHY =
  "The hierarchy was not read, so the scope was taken to lie directly beneath the assignment's. --refresh reads it.";

/** `scope` is the full ID of the one that the case names. Undefined, with an error, unless it names one assignment. */
export function runAssignmentCase(
  testCase: DeclaredTestCase,
  scope: string | undefined,
  tenant: TestedTenant,
  setting: TestSetting,
): CaseResult | undefined {
  const { tree } = tenant.state;
  const place = typeof testCase.resource.id === 'string' ? testCase.resource.id : scope;
  const assignment = assignmentOf(testCase, place, tenant, setting);
  if (assignment === undefined) return undefined;
  const own = scopeOf(assignment.id);
  const home = place ?? own;
  const resource =
    scopeLevel(home) === 'resource' ? { ...testCase.resource, id: home } : withId(testCase.resource, home);
  const isAssumed = tenant.isOffline && scopeLevel(own) === 'managementGroup' && !tree.contains(own, home);
  const above = [String(resource.id), home, ...(isAssumed ? [own] : [])];
  const lineage = [...new Set(above.flatMap((each) => tree.lineage(each)))];
  const judgement = judge({ ...testCase, resource }, assignment, lineage, tenant.state, setting);
  const assumptions = [...judgement.assumptions, ...(isAssumed ? [UNREAD_HIERARCHY] : [])];
  return resultOf(testCase, { ...judgement, assumptions }, warningsOn(testCase, setting.diagnostics));
}

/** Of an entry's copies at several scopes, the nearest above the resource. */
function assignmentOf(
  { policy: name, origin }: DeclaredTestCase,
  place: string | undefined,
  { state, isOffline }: TestedTenant,
  { diagnostics }: TestSetting,
): Assignment | undefined {
  const { assignments, tree } = state;
  const named = objectsNamed(name, assignments, tree);
  const lineage = place === undefined ? [] : tree.lineage(place);
  const [nearest] = lineage.flatMap((scope) => named.filter(({ id }) => scopeKeyOf(id) === scope));
  if (nearest || named.length === 1 || (named.length > 1 && place !== undefined && !isOffline))
    return nearest ?? named[0];
  const at = positionOf(origin, 'policy');
  if (named.length > 1)
    return diagnostics.error(
      at,
      'ambiguous-name',
      `"${name}" is assigned at several scopes.`,
      `Give a "scope", or name one of ${choicesAmong(named, tree)}.`,
    );
  const remedy = didYouMean(
    name,
    assignments.map(({ id }) => nameOf(id)),
    'Name one that this environment has.',
  );
  return diagnostics.error(at, 'unknown-assignment', `There is no assignment "${name}".`, remedy);
}

function judge(
  testCase: DeclaredTestCase,
  assignment: Assignment,
  lineage: readonly string[],
  state: TenantState,
  { aliases, now }: TestSetting,
): Judgement {
  const { exemptions, enrollments, findPolicy } = state;
  const evaluator = new Evaluator({
    assignments: [assignment],
    exemptions,
    enrollments,
    findPolicy,
    lineage: () => lineage,
    aliases,
  });
  const context = { ...contextOf(testCase, { relatedType: evaluator.relatedTypes[0] }, now), now, explain: true };
  const { resource, denials } = evaluator.admit(testCase.resource, context);
  const isAltering = ({ effect, enforced }: MemberVerdict): boolean => enforced && ALTERING.includes(effect ?? '');
  // What `modify` and `append` have put right is no longer denied or audited.
  const verdicts = [
    ...evaluator.evaluate(testCase.resource, context).filter(isAltering),
    ...evaluator.evaluate(resource, context).filter((each) => !isAltering(each)),
  ];
  const deciding = denials.length > 0 ? denials : decidingAmong(verdicts);
  const isOpen = denials.length === 0 && evaluator.missing.length > 0;
  const absences = isOpen
    ? [`These policies are not at hand: ${someOf(evaluator.missing.map(nameOf))}.`]
    : whyNotReached(assignment, lineage, verdicts);
  return {
    actual: isOpen ? 'unknown' : outcomeOf(deciding.find(({ state }) => state !== 'error') ?? deciding[0]),
    reasons: [...absences, ...(deciding.length > 0 ? deciding : verdicts).flatMap(reasonsOf)],
    assumptions: [...new Set(verdicts.flatMap(({ assumptions }) => assumptions))],
    failure: denials.find(({ member }) => !member.rule.obstacle)?.reason,
    skippedFailure: verdicts
      .map(({ member }) => member.rule.failureOfAnyComparison(resource, { ...context, policy: member.policy }))
      .find(Boolean),
    altered: () => ({ known: true, value: resource }),
    deployed: () => deployedBy(denials.length > 0 ? [] : verdicts, { ...testCase, resource }, now),
  };
}

/** The verdicts with the most forceful outcome. One that cannot be reached offline counts as the effect that it may have. */
function decidingAmong(verdicts: readonly MemberVerdict[]): MemberVerdict[] {
  // The fractions put what is not enforced just after an audit, and what is unknown just after the same effect when sure.
  const rankOf = ({ state, effect, enforced }: MemberVerdict): number =>
    state === 'exempt'
      ? Number.POSITIVE_INFINITY
      : (enforced ? effectRank(effect) : Math.max(effectRank(effect), effectRank('audit') + 0.5)) +
        (state === 'unknown' ? 0.25 : 0);
  const telling = verdicts.filter(({ state, triggered }) => triggered || state !== 'compliant');
  const best = Math.min(...telling.map(rankOf));
  return telling.filter((each) => rankOf(each) === best);
}

function outcomeOf(verdict: MemberVerdict | undefined): string {
  if (verdict === undefined) return 'compliant';
  const { state, effect = 'unknown', enforced, triggered } = verdict;
  if (!triggered || state === 'error') return state;
  return enforced || /^(audit|manual)/.test(effect) ? effect : 'noncompliant';
}

function whyNotReached(
  assignment: Assignment,
  lineage: readonly string[],
  verdicts: readonly MemberVerdict[],
): string[] {
  if (verdicts.length > 0) return [];
  if (!lineage.includes(scopeKeyOf(assignment.id))) return ["The resource lies outside the assignment's scope."];
  return [
    isExcluded(assignment, lineage)
      ? "The resource lies in the assignment's notScopes."
      : 'No member applies: each is disabled, or its selectors, mode or types leave the resource out.',
  ];
}

function reasonsOf({ member, reason, findings, exemption, enforced, triggered }: MemberVerdict): string[] {
  const name = member.referenceId ?? labelOf(member.definition);
  if (exemption) return [`${name}: the exemption ${nameOf(exemption.id)} covers it.`];
  const lines = [
    ...(reason ? [reason] : []),
    ...findings.map(describeFinding),
    ...(triggered && !enforced ? ['It is not enforced here.'] : []),
  ];
  return lines.map((line) => `${name}: ${line}`);
}

function deployedBy(
  verdicts: readonly MemberVerdict[],
  testCase: DeclaredTestCase,
  now: number,
): Outcome<readonly JsonObject[]> {
  const deploying = verdicts.filter(
    ({ effect, triggered, enforced }) => effect === 'deployifnotexists' && triggered && enforced,
  );
  const outcomes = deploying.map(({ member }) =>
    deployedFor(member.rule, { ...testCase, context: { ...testCase.context, policy: member.policy } }, now),
  );
  return (
    outcomes.find(({ known }) => !known) ?? {
      known: true,
      value: outcomes.flatMap((each) => (each.known ? each.value : [])),
    }
  );
}
