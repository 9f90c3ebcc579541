// Turns a condition into a function, doing once all the work that does not depend on the resource.

import { normalLocation } from '../../model/ids.js';
import { isJsonArray, type Json } from '../../model/json.js';
import { attempt, type Unresolved, unresolvedBy } from '../evaluate.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import { asText, describeType, toText } from '../functions/arguments.js';
import { interpretValue } from '../interpreter.js';
import { isUnknown, unknownIn, unknownValue } from '../unknown.js';
import { countedArrayOf, fieldNamed } from './fields.js';
import { OPERATORS, type ValueTest } from './operators.js';
import type { FieldValues } from './paths.js';
import type { Check, CountFrame, RuleEnvironment, Run, Truth } from './run.js';
import { sharedAnswerTo } from './shared-answers.js';
import { type ComparedValue, type Comparison, type Condition, type Count, fieldTestedBy } from './syntax.js';
import { holdsForAll, isFallible, unknownTest } from './unknowns.js';
import type { Finding } from './verdict.js';

/** What one pass of a count is charged, in values. */
const PASS = 10;

export function compileCondition(condition: Condition, environment: RuleEnvironment): Check {
  const shared = sharedAnswerTo(condition, environment.aliases, () => compileOwn(condition, environment));
  if (shared === undefined) return compileOwn(condition, environment);
  let own: Check | undefined;
  return (run) => {
    const holds = shared.ask(run);
    if (holds !== undefined) return holds;
    own ??= compileOwn(condition, environment);
    return own(run);
  };
}

function compileOwn(condition: Condition, environment: RuleEnvironment): Check {
  if (condition.kind === 'comparison') return compileComparison(condition, environment);
  if (condition.kind === 'not') {
    const check = compileCondition(condition.part, environment);
    return (run) => {
      const truth = check(run);
      return typeof truth === 'boolean' ? !truth : truth;
    };
  }
  // Most parts of a large rule are never reached, so each is compiled on first use.
  const checks: Check[] = condition.parts.map((part, index) => (run) => {
    checks[index] = compileCondition(part, environment);
    return checks[index](run);
  });
  const decisive = condition.kind === 'anyOf';
  return (run) => firstDecisive(checks, decisive, run);
}

/**
 * `anyOf` when `decisive` is true, else `allOf`. It stops at the first check that decides it, and keeps only that one's
 * findings. An unknown one matters only if no later one decides.
 */
export function firstDecisive(checks: readonly Check[], decisive: boolean, run: Run): Truth {
  const start = run.findings?.length ?? 0;
  let unknown: Unresolved | undefined;
  for (const check of checks) {
    const before = run.findings?.length ?? 0;
    const truth = check(run);
    if (truth === decisive) {
      run.findings?.splice(start, before - start);
      return truth;
    }
    if (typeof truth === 'boolean') continue;
    run.mayFail ||= truth.failed === true && unknown !== undefined;
    if (truth.failed) return unknown ?? truth;
    unknown ??= truth;
  }
  return unknown ?? !decisive;
}

/** `prepare` applied to a value: now if the value needs no resource, and otherwise on every run. */
function compileValue<T>(written: Json, environment: RuleEnvironment, prepare: (value: Json) => T): (run: Run) => T {
  const fixed = attempt(() => prepare(interpretValue(written, environment.host)));
  if (fixed.known) return () => fixed.value;
  return (run) => {
    const value = interpretValue(written, run.host);
    run.spend(isJsonArray(value) ? value.length : 1);
    return prepare(value);
  };
}

function compileComparison(comparison: Comparison, environment: RuleEnvironment): Check {
  const { path, source, operator } = comparison;
  const operatorKey = operator.toLowerCase();
  const prepare = OPERATORS.get(operatorKey) as (operand: Json) => ValueTest;
  const isLocation = fieldTestedBy(comparison) === 'location' && !operatorKey.includes('match');
  const operandOf = compileValue(comparison.operand, environment, (expected) => ({
    expected,
    test: unknownIn(expected) ? unknownTest(expected) : prepare(isLocation ? withNormalLocations(expected) : expected),
  }));
  const { read, label } = compileSource(source, environment);
  return (run) => {
    try {
      const values = read(run);
      run.spend(1 + values.length);
      const { expected, test } = operandOf(run);
      if (source.kind === 'count' && values.some((total) => test(total) !== test(values[0])))
        throw new UnknownValue(run.uncounted);
      const holds = run.context.hasUnknowns ? holdsForAll(values, test, operatorKey, expected) : values.every(test);
      if (run.findings) {
        const subject = label(run);
        const isList =
          (values.length !== 1 && source.kind !== 'count') || (source.kind === 'field' && subject.includes('[*]'));
        const actual = isList ? values.map((value) => value ?? null) : values[0];
        const related = run.subject === run.resource ? {} : { related: run.subject.id || run.subject.name };
        const within = source.kind === 'count' && run.counted?.length ? { within: run.counted } : {};
        run.findings.push({ path, subject, operator, expected, actual, holds, ...related, ...within });
      }
      return holds;
    } catch (error) {
      const unresolved = unresolvedBy(error);
      if (!unresolved.failed && run.context.hasUnknowns && isFallible(comparison)) run.mayFail = true;
      // A fault within a count has its own, longer path.
      return unresolved.reason.startsWith(path)
        ? unresolved
        : { ...unresolved, reason: `${path}: ${unresolved.reason}` };
    }
  };
}

function withNormalLocations(operand: Json): Json {
  const normal = (item: Json) => (typeof item === 'string' ? normalLocation(item) : item);
  return isJsonArray(operand) ? operand.map(normal) : normal(operand);
}

function compileField(written: Json, environment: RuleEnvironment) {
  return compileValue(written, environment, (text) => {
    if (isUnknown(text)) throw unknownValue(text);
    return fieldNamed(asText(text), environment.aliases);
  });
}

function compileSource(
  source: ComparedValue,
  environment: RuleEnvironment,
): { read(run: Run): FieldValues; label(run: Run): string } {
  const label = () => toText(source.written);
  switch (source.kind) {
    case 'field': {
      const fieldOf = compileField(source.written, environment);
      return { read: (run) => run.read(fieldOf(run), run.subject), label: (run) => fieldOf(run).text };
    }
    case 'value':
      return { read: compileValue(source.written, environment, (value) => [value]), label };
    case 'count': {
      const count = compileCount(source, environment);
      return { read: count, label: () => `count of ${label()}` };
    }
    case 'source':
      return { read: unknownSource, label };
  }
}

function unknownSource(): never {
  throw new UnknownValue('"source" conditions test the request, and Azure no longer supports them.');
}

function compileCount(count: Count, environment: RuleEnvironment): (run: Run) => FieldValues {
  const where = count.where && compileCondition(count.where, environment);
  if (count.over === 'value') {
    const itemsOf = compileValue(count.written, environment, (items) => {
      if (isUnknown(items)) throw unknownValue(items);
      if (!isJsonArray(items)) throw new ExpressionError(`A value count takes an array, not ${describeType(items)}.`);
      return items;
    });
    return (run) => countPasses(itemsOf(run), where, run, { key: count.name, wildcards: 0 });
  }
  const arrayOf = compileValue(count.written, environment, (written) => {
    const text = asText(written);
    if (isUnknown(text)) throw unknownValue(text);
    const array = countedArrayOf(text);
    if (array === undefined) throw new ExpressionError(`A field count takes an alias with [*], not ${text}.`);
    return fieldNamed(array, environment.aliases);
  });
  return (run) => {
    const field = arrayOf(run);
    const { subject } = run;
    return countPasses(run.read(field, subject), where, run, { key: field.key, subject, wildcards: field.wildcards });
  };
}

/** The totals that it may come to: one, unless it is not known of some items whether they count. */
function countPasses(
  items: FieldValues,
  where: Check | undefined,
  run: Run,
  over: Omit<CountFrame, 'item' | 'outer'>,
): FieldValues {
  run.counted = undefined;
  if (where === undefined) return [items.length];
  run.spend(PASS * items.length);
  const { frame: outer, findings } = run;
  let [passed, open, reason] = [0, 0, ''];
  // The findings of every pass would bury the count's own, so only those of the first item that counts are kept.
  let first: Finding[] | undefined;
  try {
    for (const item of items) {
      run.frame = { key: over.key, subject: over.subject, wildcards: over.wildcards, item, outer };
      run.findings = findings && passed === 0 ? [] : undefined;
      const truth = where(run);
      if (typeof truth !== 'boolean' && truth.failed) throw new ExpressionError(truth.reason);
      if (typeof truth !== 'boolean' && !run.context.hasUnknowns) throw new UnknownValue(truth.reason);
      if (typeof truth !== 'boolean') [open, reason] = [open + 1, reason || truth.reason];
      else if (truth && passed++ === 0) first = run.findings;
    }
    return Array.from({ length: open + 1 }, (_, more) => passed + more);
  } finally {
    Object.assign(run, { frame: outer, findings, counted: first, uncounted: reason });
  }
}
