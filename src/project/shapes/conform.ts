// Checks values against shapes. It walks zod's shapes itself, to forgive more and to report at each value's own place. So
// it must follow every new zod type that a shape uses: one with no case in `Conformer.conform` is checked as a scalar.

import * as z from 'zod';
import { memoize } from '../../model/collections.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { didYouMean, nearest, suggest } from '../../model/nearest.js';
import type { Located } from '../documents/located.js';

/**
 * - `short`: an unknown key is an error.
 * - `azure`: an unknown key is dropped, since Azure would refuse it, with a doubt unless exports are known to hold it.
 *   An empty limit is dropped too, as Azure writes one where there is none.
 * - `typed`: Azure's form as a person wrote it. A slip for a known key is an error, and so is an empty limit.
 * - `unused`: as `short`, for settings of another environment: they may be partial, and their variables have no value.
 */
type Form = 'short' | 'azure' | 'typed' | 'unused';

export const anything = z.unknown() as z.ZodType<Json>;
export const anyObject = z.record(z.string(), anything) as z.ZodType<JsonObject>;
export const bareValues = z.record(z.string(), anything);
export const text = z.string();
export const word = z.string().regex(/\S/, 'Give it a value.');
export const words = z.array(word);
/** A list that limits something, and that Azure takes for no limit when it is empty. */
export const limitingWords = words.min(1);

const EXPORTED_KEYS = new Set(
  `id type apiVersion dependsOn comments systemData etag sku scope resourceGroup policyType versions instanceId policyAssignmentInstanceId
  latestDefinitionVersion effectiveDefinitionVersion principalId tenantId clientId`
    .toLowerCase()
    .split(/\s+/),
);
const TRUTHS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));
const NOUNS = new Map(
  Object.entries({
    string: 'text',
    number: 'a number',
    boolean: 'true or false',
    array: 'a list',
    object: 'an object',
    record: 'an object',
  }),
);

/**
 * Checks a value against a shape and gives it the shape's spelling of keys and fixed values. Nulls are dropped, a
 * number will do for text, and one value for a list. Undefined if anything is wrong.
 */
export function conform<Shape extends z.ZodType>(
  entry: Located,
  shape: Shape,
  form: Form,
  diagnostics: Diagnostics,
  label = 'This entry',
): Located<z.infer<Shape>> | undefined {
  const before = diagnostics.errorCount;
  const value = new Conformer(form, diagnostics).conform(entry, shape, label);
  return diagnostics.errorCount === before ? entry.holding(value as z.infer<Shape>) : undefined;
}

const takenKeys = new WeakMap<object, readonly string[]>();

/** The shape of what is left of an entry once `keys` have been read. A slip for one of them is still recognised. */
export function leftAfter<Shape extends z.ZodObject>(keys: readonly string[], shape: Shape): Shape {
  const left = shape.clone();
  takenKeys.set(left, keys);
  return left;
}

interface Keys {
  /** By their lower case. */
  readonly known: ReadonlyMap<string, string>;
  readonly required: readonly string[];
}

const keysOfShapes = new WeakMap<object, Keys>();

function keysOf({ shape }: z.ZodObject): Keys {
  return memoize(keysOfShapes, shape, () => ({
    known: new Map(Object.keys(shape).map((key) => [key.toLowerCase(), key])),
    required: Object.keys(shape).filter((key) => shape[key].def.type !== 'optional'),
  }));
}

class Conformer {
  readonly #form: Form;
  readonly #diagnostics: Diagnostics;

  constructor(form: Form, diagnostics: Diagnostics) {
    this.#form = form;
    this.#diagnostics = diagnostics;
  }

  get #isAzures(): boolean {
    return this.#form === 'azure' || this.#form === 'typed';
  }

  conform(entry: Located, shape: z.ZodType, label: string): unknown {
    const { value } = entry;
    if (this.#form === 'unused' && typeof value === 'string' && value.includes('${')) return value;
    switch (shape.def.type) {
      case 'unknown':
        return value;
      case 'optional':
        return this.conform(entry, (shape as z.ZodOptional<z.ZodType>).unwrap(), label);
      case 'union':
        return this.#union(entry, shape as z.ZodUnion<z.ZodType[]>, label);
      case 'array':
        return this.#list(entry, shape as z.ZodArray<z.ZodType>, label);
      case 'object':
        return isJsonObject(value) ? this.#object(entry, shape as z.ZodObject) : this.#mismatch(entry, shape, label);
      case 'record':
        return isJsonObject(value) ? this.#record(entry, shape as z.ZodRecord) : this.#mismatch(entry, shape, label);
      default:
        return this.#scalar(entry, shape, label);
    }
  }

  #union(entry: Located, shape: z.ZodUnion<z.ZodType[]>, label: string): unknown {
    const noun = nounOf(entry.value);
    const fitting = shape.options.find((option) => NOUNS.get(option.def.type) === noun);
    const option = fitting ?? shape.options.find((other) => other.safeParse(coerce(entry.value, other)).success);
    return option ? this.conform(entry, option, label) : this.#mismatch(entry, shape, label);
  }

  #list(entry: Located, list: z.ZodArray<z.ZodType>, label: string): unknown {
    const { element } = list;
    // A list variable among other names is spliced in.
    const items = entry
      .items()
      .flatMap((item) => (element.def.type === 'string' && Array.isArray(item.value) ? item.items() : [item]));
    if (items.length === 0 && !list.safeParse([]).success) {
      if (this.#form === 'azure') return undefined;
      const remedy =
        'List what it is limited to. For no limit, remove the key, or write null where it overrides another.';
      const message = `${label} is empty, which Azure would take for all.`;
      return this.#diagnostics.error(entry, 'empty-limit', message, remedy);
    }
    return items.map((item) =>
      this.conform(item, element, Array.isArray(entry.value) ? `Each item of ${label}` : label),
    );
  }

  #object(entry: Located, object: z.ZodObject): unknown {
    const { shape } = object;
    const { known, required } = keysOf(object);
    const result: Record<string, unknown> = {};
    for (const written of this.#distinctKeys(entry)) {
      const field = entry.at(written);
      const key = known.get(written.toLowerCase());
      if (key === undefined) this.#unknownKey(written, field, object);
      else if (field.value !== null && field.value !== undefined)
        result[key] = this.conform(field, shape[key], `"${key}"`);
    }
    for (const key of this.#form === 'unused' ? [] : required) {
      if (Object.hasOwn(result, key)) continue;
      this.#diagnostics.error(entry, 'missing-key', `"${key}" is missing.`, `Add "${key}": ${expected(shape[key])}.`);
    }
    return result;
  }

  #record(entry: Located, shape: z.ZodRecord): unknown {
    const values = shape.valueType as z.ZodType;
    if (values.def.type === 'unknown' && this.#isAzures) return entry.value;
    const keys = this.#distinctKeys(entry).filter(
      (key) => (entry.value as JsonObject)[key] !== null || values.def.type === 'unknown',
    );
    return Object.fromEntries(keys.map((key) => [key, this.conform(entry.at(key), values, `"${key}"`)]));
  }

  #distinctKeys(entry: Located): string[] {
    const keys = Object.keys(entry.value as JsonObject);
    if (keys.length < 2) return keys;
    const seen = new Map<string, string>();
    return keys.filter((key) => {
      const first = memoize(seen, key.toLowerCase(), () => key);
      if (first === key) return true;
      const message = `"${first}" and "${key}" are the same key.`;
      return this.#diagnostics.error(entry.at(key), 'duplicate-key', message, 'Keep one of them.');
    });
  }

  #unknownKey(key: string, field: Located, object: z.ZodObject): void {
    if (key === '$schema') return;
    const isHarmless = field.value === null || EXPORTED_KEYS.has(key.toLowerCase()) || isRemark(key);
    if (this.#isAzures && isHarmless) return;
    const known = [...keysOf(object).known.values(), ...otherTaken(object, key)];
    if (!this.#isAzures || (this.#form === 'typed' && nearest(key, known) !== undefined)) {
      this.#diagnostics.error(field, 'unknown-key', `"${key}" is not a known key here.`, suggest(key, known));
    } else {
      const remedy = didYouMean(key, known, 'Remove it, or move it to where it belongs.');
      this.#diagnostics.warn(field, 'unknown-key', `Azure has no "${key}" here, so it is left out.`, remedy);
    }
  }

  #scalar(entry: Located, shape: z.ZodType, label: string): unknown {
    const value = coerce(entry.value, shape);
    if (shape === text && typeof value === 'string') return value;
    const issue = shape.safeParse(value).error?.issues[0];
    if (issue === undefined) return value;
    if (issue.code === 'invalid_type' || issue.code === 'invalid_value') return this.#mismatch(entry, shape, label);
    return this.#diagnostics.error(entry, 'invalid-value', `${label} cannot be ${shown(value)}.`, issue.message);
  }

  #mismatch(entry: Located, shape: z.ZodType, label: string): undefined {
    const { value } = entry;
    let remedy = `Write ${expected(shape)}.`;
    if (shape.def.type === 'enum' && typeof value === 'string') remedy = suggest(value, choicesOf(shape));
    if (shape.def.type === 'string' && value !== null) remedy = 'If it is meant as text, put it in quotes.';
    const message = `${label} must be ${expected(shape)}, not ${shown(value)}.`;
    return this.#diagnostics.error(entry, 'invalid-value', message, remedy);
  }
}

/** JSON has no comments, so people write them as keys. */
export function isRemark(key: string): boolean {
  return /^[$_/#]|comment|^(note|remark)s?$/i.test(key);
}

function otherTaken(shape: z.ZodObject, written: string): string[] {
  return (takenKeys.get(shape) ?? []).filter((key) => !sameText(key, written));
}

function coerce(value: unknown, shape: z.ZodType): unknown {
  const { type } = shape.def;
  if (type === 'string') return typeof value === 'number' ? String(value) : value;
  if (typeof value !== 'string') return value;
  if (type === 'enum') return choicesOf(shape).find((choice) => sameText(choice, value.trim())) ?? value;
  if (type === 'number') return /^\d+$/.test(value) ? Number(value) : value;
  return truthOf(value) ?? value;
}

/** Reads `no` and its like as people mean them, where only true or false would do. */
export function truthOf(value: unknown): boolean | undefined {
  if (typeof value === 'string') return TRUTHS.get(value.toLowerCase());
  return typeof value === 'boolean' ? value : undefined;
}

function choicesOf(shape: z.ZodType): string[] {
  return (shape as z.ZodEnum).options.map(String);
}

function expected(shape: z.ZodType): string {
  if (shape.def.type === 'union') return (shape as z.ZodUnion<z.ZodType[]>).options.map(expected).join(' or ');
  if (shape.def.type === 'enum') return choicesOf(shape).join(' or ');
  if (shape.def.type === 'literal') return String((shape as z.ZodLiteral).value);
  return NOUNS.get(shape.def.type) ?? 'a value';
}

function nounOf(value: unknown): string {
  return value === null ? 'empty' : (NOUNS.get(Array.isArray(value) ? 'array' : typeof value) ?? 'empty');
}

function shown(value: unknown): string {
  return typeof value === 'object' || value === undefined ? nounOf(value) : JSON.stringify(value).slice(0, 120);
}
