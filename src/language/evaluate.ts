// Evaluates the expressions of a policy without a resource, within Azure's limits on what a function takes and returns.

import { sizeOf } from '../model/budget.js';
import type { Json } from '../model/json.js';
import { ExpressionError, UnknownValue } from './expression.js';
import { CONTEXT_FUNCTIONS, isExcludedFunction } from './functions/index.js';
import { type Host, interpretValue, nameArgument } from './interpreter.js';

export interface ParameterScope {
  /** Is given the name as the expression spells it, so it should ignore case. Undefined where there is no value. */
  parameter(name: string): Json | undefined;
}

export interface Unresolved {
  readonly known: false;
  readonly reason: string;
  /** Azure would fail too. Otherwise the value depends on a resource, or on a parameter that has no value. */
  readonly failed?: true;
}

export type Outcome<T = Json> = { readonly known: true; readonly value: T } | Unresolved;

/** Evaluates the expressions in a value as far as that can be done without a resource. It never throws. */
export function evaluateValue(value: Json, scope: ParameterScope): Outcome {
  return attempt(() => interpretValue(value, parameterHost(scope)));
}

/** Undefined where the value fails, or needs more than the host knows. */
export function knownValue(written: Json, host: Host): Json | undefined {
  const outcome = attempt(() => interpretValue(written, host));
  return outcome.known ? outcome.value : undefined;
}

/** Turns the two ways in which evaluation stops into an outcome. */
export function attempt<T>(work: () => T): Outcome<T> {
  try {
    return { known: true, value: work() };
  } catch (error) {
    return unresolvedBy(error);
  }
}

export function unresolvedBy(error: unknown): Unresolved {
  if (error instanceof UnknownValue) return { known: false, reason: error.message };
  if (error instanceof ExpressionError) return { known: false, reason: error.message, failed: true };
  throw error;
}

/** Answers `parameters()`, and refuses every other call that needs a context. */
export function parameterHost(scope: ParameterScope): Host {
  const answer: Host = (call, host) => {
    const { name } = call;
    if (name === 'parameters') {
      const parameter = nameArgument(call, host);
      const value = scope.parameter(parameter);
      if (value === undefined) throw new UnknownValue(`Parameter "${parameter}" has no value.`);
      return value;
    }
    if (CONTEXT_FUNCTIONS.has(name)) throw new UnknownValue(`${name}() is known only when a resource is evaluated.`);
    throw new ExpressionError(
      isExcludedFunction(name) ? `${name}() cannot be used in a policy.` : `There is no function ${name}().`,
    );
  };
  answer.checkSize = checkPolicySize;
  return answer;
}

// Passing one of these is a failure, which denies a write.
const MAX_STRING_CHARACTERS = 131_072;
const MAX_DEPTH = 128;
const MAX_NODES = 32_768;

/** Gives the size, in values. */
export function checkPolicySize(value: Json): number {
  if (typeof value === 'string' && value.length > MAX_STRING_CHARACTERS) {
    throw new ExpressionError(`a string is longer than ${MAX_STRING_CHARACTERS} characters`);
  }
  return typeof value === 'object' ? nodesAfter(0, value, 1) : sizeOf(value);
}

/** `counted`, plus the nodes of a value. */
function nodesAfter(counted: number, value: Json | undefined, depth: number): number {
  let total = counted + 1;
  if (total > MAX_NODES) throw new ExpressionError(`a value has more than ${MAX_NODES} nodes`);
  if (typeof value !== 'object' || value === null) return total;
  if (depth > MAX_DEPTH) throw new ExpressionError(`a value is nested more than ${MAX_DEPTH} deep`);
  for (const part of Object.values(value)) total = nodesAfter(total, part, depth + 1);
  return total;
}
