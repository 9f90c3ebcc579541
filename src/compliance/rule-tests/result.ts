// What a case came to, against what it expects.

import { CONTEXT_KEYS } from '../../analysis/cases.js';
import type { Outcome } from '../../language/evaluate.js';
import type { AliasTable } from '../../model/aliases.js';
import type { WarningCode } from '../../model/codes.js';
import type { DeclaredTestCase } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Position, positionOf } from '../../model/diagnostics.js';
import { getIgnoringCase, isJsonArray, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { didYouMean } from '../../model/nearest.js';

export interface CaseResult extends Position {
  /** The definition or the assignment. */
  readonly policy: string;
  readonly name: string;
  readonly passed: boolean;
  /** In lower case, as is the next. */
  readonly expected: string;
  /** An effect, `compliant`, `unknown` if only Azure can tell, or `error` if the evaluation fails. */
  readonly actual: string;
  /** How the resource or the deployment differs from `result` and `deploys`. */
  readonly mismatches?: readonly string[];
  /** The conditions that decided it, with the values that they saw. */
  readonly reasons: readonly string[];
  /** The guesses that it rests on, such as an alias whose path was inferred. */
  readonly assumptions: readonly string[];
}

export interface TestSetting {
  readonly aliases: AliasTable | undefined;
  readonly now: number;
  readonly diagnostics: Diagnostics;
}

export type Warn = (code: WarningCode, field: string, message: string, remedy: string) => void;

export interface Judgement extends Pick<CaseResult, 'actual' | 'reasons' | 'assumptions'> {
  /** Why the write is denied, where that is only because a rule fails on it. */
  readonly failure?: string;
  /** Why a comparison fails that evaluation did not reach. */
  readonly skippedFailure?: string;
  altered(): Outcome<JsonObject>;
  deployed(): Outcome<readonly JsonObject[]>;
}

/** The other expectations that an outcome meets. */
const ALSO_MEETS: Readonly<Record<string, string>> = {
  disabled: 'compliant',
  exempt: 'compliant',
  noncompliant: 'audit',
};

export function warningsOn({ name, origin }: DeclaredTestCase, diagnostics: Diagnostics): Warn {
  return (code, field, message, remedy) =>
    diagnostics.warn(positionOf(origin, field), code, `In the case "${name}", ${message}`, remedy);
}

export function resultOf(testCase: DeclaredTestCase, judgement: Judgement, warn: Warn): CaseResult {
  const { name, policy, origin } = testCase;
  const { actual, reasons, assumptions, failure, skippedFailure } = judgement;
  const expected = testCase.expect.toLowerCase();
  const isDeniedByFailure = actual === 'error' && expected === 'deny' && failure !== undefined;
  if (isDeniedByFailure)
    warn(
      'denied-by-error',
      'expect',
      `the write is denied only because the rule fails: ${failure}`,
      'Guard the expression with if(), or write `expect: error`.',
    );
  if (skippedFailure !== undefined && actual !== 'error') {
    const remedy =
      'Guard it with if() in the same expression. Azure may evaluate it all the same, and then denies the write.';
    warn(
      'skipped-condition-fails',
      'resource',
      `a condition that is skipped here would fail: ${skippedFailure}`,
      remedy,
    );
  }
  warnOfContext(testCase, warn);
  const isMet = expected === actual || isDeniedByFailure || ALSO_MEETS[actual] === expected;
  const mismatches = isMet
    ? [...resultMismatches(testCase, judgement), ...deploymentMismatches(testCase, judgement)]
    : [];
  const passed = isMet && mismatches.length === 0;
  return {
    ...positionOf(origin),
    policy,
    name,
    passed,
    expected,
    actual,
    ...(mismatches.length > 0 && { mismatches }),
    reasons,
    assumptions,
  };
}

function resultMismatches({ result }: DeclaredTestCase, { altered }: Judgement): string[] {
  if (result === undefined) return [];
  const outcome = altered();
  return outcome.known
    ? differences(result, outcome.value, 'result')
    : [`the result cannot be worked out: ${outcome.reason}`];
}

function deploymentMismatches({ deploys }: DeclaredTestCase, { deployed }: Judgement): string[] {
  if (deploys === undefined) return [];
  const outcome = deployed();
  if (!outcome.known) return [`the deployment ${outcome.failed ? 'fails' : 'cannot be worked out'}: ${outcome.reason}`];
  const types = outcome.value.map(({ type }) => String(type));
  if (deploys.length === 0) return types.length === 0 ? [] : [`expected no deployment, got ${types.join(', ')}`];
  // Each resource answers for one entry.
  const left = [...outcome.value];
  return deploys.flatMap((part, index) => {
    const match = left.findIndex((each) => differences(part, each, '').length === 0);
    if (match >= 0) {
      left.splice(match, 1);
      return [];
    }
    return (
      closest(part, left, `deploys.${index}`) ??
      `expected deploys.${index}, but nothing ${types.length > 0 ? 'more ' : ''}is deployed`
    );
  });
}

/** Where `whole` does not hold `part`. Null stands for a property that is absent, and a list's items may be in any order. */
function differences(part: Json | undefined, whole: Json | undefined, path: string): string[] {
  if (isJsonObject(part) && isJsonObject(whole))
    return Object.entries(part).flatMap(([key, value]) =>
      differences(value, getIgnoringCase(whole, key), `${path}.${key}`),
    );
  if (isJsonArray(part) && isJsonArray(whole) && part.length > 0 && whole.length > 0)
    return part.flatMap((item, index) => closest(item, whole, `${path}.${index}`) ?? []);
  const isAbsent = (value: Json | undefined): boolean =>
    (value ?? null) === null ||
    (isJsonObject(value) && Object.keys(value).length > 0 && Object.values(value).every(isAbsent));
  const isSame = /\.(type|id)$/i.test(path)
    ? sameText(String(part), String(whole))
    : JSON.stringify(part) === JSON.stringify(whole);
  if (isSame || (isAbsent(part) && (whole ?? null) === null)) return [];
  return [
    `expected ${path} to be ${part === null ? 'absent' : JSON.stringify(part)}, got ${JSON.stringify(whole) ?? 'nothing'}`,
  ];
}

/** The differences from the item that comes nearest. Undefined if there is no item. */
function closest(part: Json, items: readonly Json[], path: string): string[] | undefined {
  return items.map((item) => differences(part, item, path)).sort((a, b) => a.length - b.length)[0];
}

function warnOfContext({ context }: DeclaredTestCase, warn: Warn): void {
  for (const key of Object.keys(context).filter((each) => !CONTEXT_KEYS.some((known) => sameText(known, each)))) {
    warn(
      'unknown-context',
      `context.${key}`,
      `context has no part "${key}".`,
      didYouMean(key, CONTEXT_KEYS, `Use ${CONTEXT_KEYS.join(', ')}.`),
    );
  }
}
