// What a function makes of arguments that are not all known.

import { isJsonArray, isJsonObject, type Json, keyIgnoringCase } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { isUnknown, isWhollyUnknown, restOf, unknown, unknownIn } from '../unknown.js';
import type { Arguments } from './arguments.js';
import { findMember, memberOf } from './collections.js';

/** These only arrange or pick their arguments' parts. */
const ARRANGING = /^(concat|first|(try)?indexfromend|last|length|skip|take)$/;
/** These keep a text whole, so an unknown part stays one. */
const JOINING = /^(concat|format|to(low|upp)er|.*resourceid)$/;

/** `target[key]`. Undefined if there is surely no such member. */
export function possibleMember(target: Json | undefined, key: Json | undefined): Json | undefined {
  if (isUnknown(target) || isUnknown(key)) return derived('member', [target ?? null, key ?? null]);
  const member = findMember(target, key);
  const isOpen = member === undefined && isJsonObject(target) && keyIgnoringCase(target, String(key)) === undefined;
  const rest = isOpen && restOf(target, String(key));
  return rest ? derived('member', [rest, key ?? null]) : member;
}

/** `run` is the function itself. */
export function callWithUnknowns(name: string, args: Arguments, run: () => Json): Json {
  // These never look at a value, and measuring a module's outputs would evaluate them all.
  if (name === 'createarray' || name === 'createobject') return run();
  if (name === 'coalesce') {
    const value = run();
    return isWhollyUnknown(value) ? derived(name, args) : value;
  }
  if (name === 'tryget') return tryGet(args);
  if (args.every((each) => unknownIn(each) === undefined)) return run();
  const answer = answerFromKnownPart(name, args);
  if (answer !== undefined) return answer;
  try {
    return passesUnknownsOn(name, args) ? run() : derived(name, args);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return derived(name, args);
  }
}

/** The unknown result of a function. It has the label of the first unknown argument. */
export function derived(name: string, args: Arguments): string {
  const label = args.map(unknownIn).find(Boolean) ?? name;
  return unknown(label, [name, ...args.map((each) => (typeof each === 'object' ? (unknownIn(each) ?? null) : each))]);
}

function tryGet([target, key, ...rest]: Arguments): Json {
  const first = possibleMember(target, key) ?? null;
  return first === null ? null : rest.reduce<Json>((at, step) => possibleMember(at, step) ?? memberOf(at, step), first);
}

/** The answers that the known part is enough for. */
function answerFromKnownPart(name: string, [first, second]: Arguments): Json | undefined {
  const isFilled = (value: Json | undefined): boolean =>
    !isWhollyUnknown(value) && (isUnknown(value) || Object.keys(value ?? {}).some((key) => !isUnknown(key)));
  if (name === 'empty' && isFilled(first)) return false;
  if (name === 'equals' && [first, second].includes(null) && !isWhollyUnknown(first ?? second)) return false;
  if (name !== 'contains' || !isJsonObject(first) || typeof second !== 'string' || isUnknown(second)) return undefined;
  const key = keyIgnoringCase(first, second);
  return key === undefined ? (restOf(first, second) ? undefined : false) : first[key] !== undefined;
}

/** Whether the function only moves the unknown parts of its arguments, and can therefore be run on them. */
function passesUnknownsOn(name: string, args: Arguments): boolean {
  if (name === 'format' && isUnknown(args[0])) return false;
  if (JOINING.test(name) && args.every((each) => typeof each !== 'object')) return true;
  if (args.some(isUnknown)) return false;
  if (name === 'union') return args.every(isClosedThroughout);
  if (name === 'shallowmerge') return isJsonArray(args[0]) && args[0].every(isClosed);
  if (name === 'flatten') return isJsonArray(args[0]) && args[0].every(isJsonArray);
  if (/^(items|objectkeys|length)$/.test(name) && isJsonObject(args[0])) return isClosed(args[0]);
  return (ARRANGING.test(name) || name === 'array') && isJsonArray(args[0]);
}

function isClosed(value: Json | undefined): boolean {
  return isJsonObject(value) && restOf(value) === undefined;
}

/** An unknown member may be null or an object, which a union treats in its own way, so no two may share its key. */
function isClosedThroughout(value: Json, at: number, all: Arguments): boolean {
  const isShared = (key: string): boolean =>
    all.some((other, index) => index !== at && findMember(other, key) !== undefined);
  return (
    value === null ||
    (isClosed(value) &&
      Object.entries(value).every(([key, part]) => {
        if (unknownIn(part) === undefined || !isShared(key)) return true;
        return isClosedThroughout(
          part ?? null,
          at,
          all.map((other) => findMember(other, key) ?? null),
        );
      }))
  );
}
