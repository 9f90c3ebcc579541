// Expressions that fail on some requests. Azure denies a write on which a rule fails, whatever its effect.

import type { Outline } from '../analysis/outline.js';
import { attempt } from '../language/evaluate.js';
import {
  type Call,
  type Expression,
  isExpression,
  parseExpression,
  UnknownValue,
  visitExpression,
} from '../language/expression.js';
import { type Host, interpret, nameArgument } from '../language/interpreter.js';
import type { Comparison } from '../language/policy/syntax.js';
import { type Json, sameText } from '../model/json.js';
import { error, type Fault, note, show, warning } from '../validate/fault.js';

const COERCES_NULL = /^(not)?(equals|in|like|contains|match|matchInsensitively)$/i;

export function expressionFaults({ comparisons, expressions }: Outline): Fault[] {
  return [
    ...comparisons.flatMap(tryGetFaults),
    ...identityFaults(expressions),
    ...expressions.filter(({ path }) => /^if\b/i.test(path)).flatMap(shortTextFaults),
  ];
}

function tryGetFaults({ source, operator, operand, path }: Comparison): Fault[] {
  const faults: Fault[] = [];
  if (isTryGet(operand)) {
    const cause = `gives ${show(operator)} a bare tryGet(), whose null fails the evaluation and so denies the write`;
    faults.push(
      error(
        `policyRule.${path}.${operator}`,
        'unguarded-tryget-operator-value',
        cause,
        "Give it a fallback: coalesce(tryGet(…), '').",
      ),
    );
  }
  if (source.kind === 'value' && isTryGet(source.written) && COERCES_NULL.test(operator)) {
    const cause = `tests a tryGet() with ${show(operator)}, which takes a missing value for empty text`;
    faults.push(
      note(
        `policyRule.${path}.value`,
        'tryget-use-with-null-coercing-operator',
        cause,
        'If it should count as something else, wrap it in coalesce().',
      ),
    );
  }
  return faults;
}

function isTryGet(written: Json): boolean {
  const parsed =
    typeof written === 'string' && isExpression(written) ? attempt(() => parseExpression(written)) : undefined;
  return parsed?.known === true && isCall(parsed.value, 'tryget');
}

function isCall(node: Expression | undefined, name: string): boolean {
  return node?.type === 'call' && node.name === name;
}

function isIdentity(node: Expression): boolean {
  const [target, key] =
    node.type === 'member' ? [node.target, node.key] : node.type === 'call' && node.name === 'tryget' ? node.args : [];
  return isCall(target, 'requestcontext') && key?.type === 'literal' && sameText(String(key.value), 'identity');
}

function identityFaults(expressions: Outline['expressions']): Fault[] {
  const [reading, unguarded] = [new Set<string>(), new Set<string>()];
  for (const { path, expression } of expressions) {
    visitExpression(expression, (node) => {
      if (isIdentity(node)) reading.add(`policyRule.${path}`);
      if (node.type === 'member' && isIdentity(node.target)) unguarded.add(`policyRule.${path}`);
    });
  }
  return [
    ...[...reading]
      .slice(0, 1)
      .map((field) =>
        note(
          field,
          'request-context-identity-is-enforcement-only',
          'reads who makes the request, so compliance scans say nothing of it',
          'Watch the activity log for its denials.',
        ),
      ),
    ...[...unguarded].map((field) =>
      warning(
        field,
        'unguarded-request-context-identity-access',
        "reads a claim that a caller's token may lack, which fails the evaluation and so denies the write",
        "Write tryGet(requestContext().identity, 'CLAIM').",
      ),
    ),
  ];
}

/** Names and tags are whatever people choose, so each is tried at every length up to this. */
const MAX_SHORT = 24;

function shortHost(length: number): Host {
  const text = 'a'.repeat(length);
  return (call, host) => {
    if (call.name === 'resourcegroup') return { name: text };
    if (call.name === 'field' && /^(name|tags[.[].+)$/i.test(nameArgument(call, host))) return text;
    throw new UnknownValue('It is no name.');
  };
}

/** A condition beside it is no guard that can be relied on: whether Azure skips the rest of an `allOf` is not documented. */
function shortTextFaults({ path, expression }: Outline['expressions'][number]): Fault[] {
  let mayFail = false;
  visitExpression(expression, (node) => {
    mayFail ||= needsLongText(node);
  });
  const lengths = Array.from({ length: mayFail ? MAX_SHORT : 0 }, (_, at) => at + 1);
  const reason = lengths.map((length) => failureIn(expression, shortHost(length))).find(Boolean);
  if (reason === undefined) return [];
  const cause = `fails on a short name or tag, which denies the write whatever the effect: ${reason.replace(/\.$/, '')}`;
  return [
    warning(
      `policyRule.${path}`,
      'fails-on-short-text',
      cause,
      'Test the length with if() in the same expression, or use take() and skip().',
    ),
  ];
}

function failureIn(node: Expression, host: Host): string | undefined {
  if (node.type === 'literal') return undefined;
  const parts = node.type === 'member' ? [node.target, node.key] : reachedArguments(node, host);
  const inner = parts.map((part) => failureIn(part, host)).find(Boolean);
  if (inner || !needsLongText(node)) return inner;
  const outcome = attempt(() => interpret(node, host));
  return !outcome.known && outcome.failed ? outcome.reason : undefined;
}

function needsLongText(node: Expression): boolean {
  return isCall(node, 'substring') || (node.type === 'member' && isCall(node.target, 'split'));
}

/** A guard that cannot be worked out is taken to hold. */
function reachedArguments({ name, args }: Call, host: Host): readonly Expression[] {
  const [first] = args;
  if (first === undefined || !['if', 'and', 'or'].includes(name)) return args;
  const choice = name === 'if' ? attempt(() => interpret(first, host)) : undefined;
  return choice?.known ? [first, ...args.slice(1).filter((_, at) => (at === 0) === choice.value)] : [first];
}
