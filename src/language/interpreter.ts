import { isJsonArray, isJsonObject, type Json } from '../model/json.js';
import type { Call, Expression, MemberAccess } from './expression.js';
import { ExpressionError, isExpression, literalText, parseExpression, UnknownValue } from './expression.js';
import { type Arguments, checkLength, describeType, MANY, type PureFunction, toText } from './functions/arguments.js';
import { findMember, memberOf } from './functions/collections.js';
import { PURE_FUNCTIONS } from './functions/index.js';
import { callWithUnknowns, derived, possibleMember } from './functions/unknowns.js';
import { isUnknown, isWhollyUnknown, unknown, unknownIn } from './unknown.js';

/**
 * Evaluates the calls that depend on where an expression stands, such as `parameters` and `field`. It is handed the
 * arguments unevaluated, and the innermost host with which to evaluate them.
 */
export interface Host {
  (call: Call, host: Host): Json;
  /** What a property that does not exist stands for. Undefined makes it the usual failure. */
  absent?(access: MemberAccess): Json | undefined;
  /** Is shown each argument and result of a pure function, and throws if it is too large. */
  checkSize?(value: Json): void;
  watcher?: Watcher;
  /** What cannot be known becomes a value of `unknown.ts`, and evaluation goes on. */
  keepsUnknowns?: boolean;
  /** An escaped expression is unknown too. */
  isCautious?: boolean;
  /** `coalesce` stops at its first value. Templates such as Azure/missionlz have a fallback that would fail. */
  coalescesLazily?: boolean;
}

/** Is shown the work of evaluating, and may end it by throwing. */
export interface Watcher {
  /** Before each call and each access to a member. */
  step(): void;
  /** Runs a function whose arguments have been evaluated. */
  call(name: string, args: Arguments, run: () => Json): Json;
}

/** Deeper than any JSON that Azure accepts. */
export const MAX_JSON_DEPTH = 256;

/** Throws `ExpressionError` where Azure would fail, and `UnknownValue` where the result cannot be known. */
export function interpret(expression: Expression, host: Host): Json {
  if (expression.type === 'literal') return expression.value;
  if (!host.keepsUnknowns) return interpretPart(expression, host);
  try {
    return interpretPart(expression, host);
  } catch (error) {
    if (!(error instanceof UnknownValue)) throw error;
    return unknown(error.message);
  }
}

function interpretPart(expression: Call | MemberAccess, host: Host): Json {
  host.watcher?.step();
  if (expression.type === 'member') return accessMember(expression, host);
  const { name, args } = expression;
  if (name === 'coalesce' && host.coalescesLazily && args.length > 0) return firstPresent(args, host);
  const pure = PURE_FUNCTIONS.get(name);
  if (pure) return applyFunction(name, pure, argumentsOf(expression, host), host);
  if (name === 'if') {
    checkCount(name, args.length, 3, 3);
    const [condition, whenTrue, whenFalse] = args as [Expression, Expression, Expression];
    const choice = interpret(condition, host);
    if (host.keepsUnknowns && isUnknown(choice)) return derived(name, [choice, JSON.stringify(args)]);
    return interpret(isTrue(name, choice) ? whenTrue : whenFalse, host);
  }
  if (name !== 'and' && name !== 'or') return host(expression, host);
  checkCount(name, args.length, 2, MANY);
  return firstDecisive(expression, host);
}

function firstPresent(args: readonly Expression[], host: Host): Json {
  for (const argument of args) {
    const value = interpret(argument, host);
    if (value !== null) return isWhollyUnknown(value) ? derived('coalesce', [value, JSON.stringify(args)]) : value;
  }
  return null;
}

/** An unknown argument of `and` or `or` matters only if no later one decides. It may be what guards a later one that fails. */
function firstDecisive({ name, args }: Call, host: Host): Json {
  const decisive = name === 'or';
  let open: string | undefined;
  for (const argument of args) {
    try {
      const value = interpret(argument, host);
      if (host.keepsUnknowns && isUnknown(value)) open ??= value;
      else if (isTrue(name, value) === decisive) return decisive;
    } catch (error) {
      if (open === undefined || !(error instanceof ExpressionError)) throw error;
      return open;
    }
  }
  return open ?? !decisive;
}

function accessMember(access: MemberAccess, host: Host): Json {
  const [target, key] = [interpret(access.target, host), interpret(access.key, host)];
  const found = (host.keepsUnknowns ? possibleMember : findMember)(target, key);
  return found === undefined ? (host.absent?.(access) ?? memberOf(target, key)) : found;
}

/** Evaluates every expression in a value, those in the keys of objects included. */
export function interpretValue(value: Json, host: Host, depth = 0): Json {
  // What a template escapes, a nested deployment may evaluate.
  if (host.isCautious && typeof value === 'string' && /^\[\[\w+\(.*\]$/s.test(value))
    return unknown('an escaped expression', value);
  if (typeof value === 'string')
    return isExpression(value) ? interpret(parseExpression(value), host) : literalText(value);
  if (depth > MAX_JSON_DEPTH) throw new ExpressionError(`The value is nested more than ${MAX_JSON_DEPTH} deep.`);
  if (isJsonArray(value)) return value.map((item) => interpretValue(item, host, depth + 1));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      toText(interpretValue(key, host)),
      item === undefined ? undefined : interpretValue(item, host, depth + 1),
    ]),
  );
}

export function argumentsOf(call: Call, host: Host): Arguments {
  return call.args.map((argument) => interpret(argument, host));
}

/** The one argument of a call such as `parameters('name')`. */
export function nameArgument(call: Call, host: Host): string {
  checkCount(call.name, call.args.length, 1, 1);
  const name = interpret(call.args[0] as Expression, host);
  if (typeof name !== 'string') throw new ExpressionError(`${call.name}() takes a string, not ${describeType(name)}.`);
  if (host.keepsUnknowns && isUnknown(name)) throw new UnknownValue(unknownIn(name) ?? '');
  return name;
}

/** Runs a function, and names it in any failure. */
export function applyFunction(
  name: string,
  [least, most, run]: PureFunction,
  args: Arguments,
  { checkSize, watcher, keepsUnknowns }: Host,
): Json {
  checkCount(name, args.length, least, most);
  try {
    for (const argument of args) checkSize?.(argument);
    const work = (): Json => (keepsUnknowns ? callWithUnknowns(name, args, () => run(args)) : run(args));
    const result = watcher ? watcher.call(name, args, work) : work();
    checkSize?.(result);
    if (typeof result === 'string') checkLength(result.length);
    if (typeof result === 'number' && !Number.isFinite(result)) throw new ExpressionError('the result is too large');
    return result;
  } catch (error) {
    // The runtime reports oversized, overdeep and ill-encoded values with errors of its own.
    if (!(error instanceof ExpressionError || error instanceof RangeError || error instanceof URIError)) throw error;
    throw new ExpressionError(`${name}() failed: ${error.message.replace(/\.$/, '')}.`);
  }
}

function isTrue(name: string, value: Json): boolean {
  if (typeof value !== 'boolean') throw new ExpressionError(`${name}() takes a boolean, not ${describeType(value)}.`);
  return value;
}

function checkCount(name: string, count: number, least: number, most: number): void {
  if (count >= least && count <= most) return;
  const wanted = least === most ? least : most === MANY ? `at least ${least}` : `${least} to ${most}`;
  throw new ExpressionError(`${name}() takes ${wanted} argument${most === 1 ? '' : 's'}, not ${count}.`);
}
