import { groupBy } from '../../model/collections.js';
import { isJsonObject, type Json, sameText } from '../../model/json.js';
import { type Call, type Expression, ExpressionError, UnknownValue } from '../expression.js';
import { asArray, asBoolean, asObject, asText } from '../functions/arguments.js';
import { type Host, interpret, nameArgument } from '../interpreter.js';
import { isUnknown, restOf, unknownIn } from '../unknown.js';
import { extendHost } from './expand.js';
import { COSTS, type Meter } from './meter.js';

type Lambda = (...values: Json[]) => Json;
type HigherOrder = (target: Json, lambda: (position: number) => Lambda, call: Call, host: Host) => Json;

const FUNCTIONS = new Map<string, HigherOrder>([
  ['filter', (items, lambda) => asArray(items).filter((item, index) => asBoolean(lambda(1)(item, index)))],
  ['map', (items, lambda) => asArray(items).map((item, index) => lambda(1)(item, index))],
  ['sort', (items, lambda) => asArray(items).toSorted((a, b) => order(lambda(1), a, b))],
  ['groupby', grouped],
  ['mapvalues', mapValues],
  ['reduce', reduce],
  ['toobject', toObject],
]);

/** Undefined if the call is not to a function that takes a lambda. */
export function callWithLambda(call: Call, host: Host, meter: Meter): Json | undefined {
  const run = FUNCTIONS.get(call.name);
  if (run === undefined) return undefined;
  const [target] = call.args;
  if (target === undefined || call.args.length < 2)
    throw new ExpressionError(`${call.name}() takes a value and a lambda.`);
  const lambdas: Lambda[] = [];
  const lambdaAt = (position: number) => (lambdas[position] ??= lambdaOf(call.args[position], host, meter));
  // Only the lambdas that give values may give unknown ones. The rest give keys, or choose.
  const givesValues = (position: number): boolean => position === 2 || call.name.startsWith('map');
  const checked =
    (position: number): Lambda =>
    (...values) =>
      known(lambdaAt(position)(...values), givesValues(position));
  const known = (value: Json, mayBeUnknown = false): Json => {
    const open = isJsonObject(value) ? restOf(value) : value;
    if (!mayBeUnknown && isUnknown(open)) throw new UnknownValue(unknownIn(open) ?? '');
    return value;
  };
  return meter.making(`the function ${call.name}()`, () =>
    host.keepsUnknowns
      ? run(known(interpret(target, host)), checked, call, host)
      : run(interpret(target, host), lambdaAt, call, host),
  );
}

function lambdaOf(expression: Expression | undefined, outer: Host, meter: Meter): Lambda {
  const parts = expression?.type === 'call' && expression.name === 'lambda' ? expression.args : [];
  const body = parts.at(-1);
  if (body === undefined) throw new ExpressionError('Expected a lambda.');
  const names = parts.slice(0, -1).map((name) => asText(interpret(name, outer)));
  return (...values) => {
    meter.spend(COSTS.pass);
    const variable = (call: Call, host: Host) => {
      if (call.name !== 'lambdavariables') return undefined;
      const wanted = nameArgument(call, host);
      return values[names.findIndex((name) => sameText(name, wanted))];
    };
    return meter.checkFits(interpret(body, extendHost(outer, variable)));
  };
}

function order(isBefore: Lambda, a: Json, b: Json): number {
  return Number(asBoolean(isBefore(b, a))) - Number(asBoolean(isBefore(a, b)));
}

/** Keys ignore case, and take their first spelling. */
function grouped(...[items, lambda]: Parameters<HigherOrder>): Json {
  const keyed = asArray(items).map((item) => ({ key: asText(lambda(1)(item)), item }));
  const groups = [...groupBy(keyed, ({ key }) => key.toLowerCase()).values()];
  return Object.fromEntries(groups.map((group) => [group[0]?.key, group.map(({ item }) => item)]));
}

function mapValues(...[object, lambda]: Parameters<HigherOrder>): Json {
  return Object.fromEntries(Object.entries(asObject(object)).map(([key, value]) => [key, lambda(1)(value ?? null)]));
}

function reduce(...[items, lambda, call, host]: Parameters<HigherOrder>): Json {
  const initial = interpret(call.args[1] as Expression, host);
  return asArray(items).reduce<Json>((total, item, index) => lambda(2)(total, item, index), initial);
}

function toObject(...[items, lambda, call]: Parameters<HigherOrder>): Json {
  const entries = asArray(items).map((item) => [
    asText(lambda(1)(item)),
    call.args.length > 2 ? lambda(2)(item) : item,
  ]);
  const object = Object.fromEntries(entries);
  if (new Set(Object.keys(object).map((key) => key.toLowerCase())).size < entries.length)
    throw new ExpressionError('toObject() was given a key twice.');
  return object;
}
