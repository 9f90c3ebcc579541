// How one set of short-form keys is laid over another: by an environment, a scope or a patch, or over Azure's form.

import type { z } from 'zod';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject, sameText } from '../../model/json.js';
import { suggest } from '../../model/nearest.js';
import type { ReaderContext } from '../context.js';
import type { Field, Located } from '../documents/located.js';
import { conform, truthOf } from '../shapes/conform.js';
import { isAzureForm } from './azure-entry.js';

const MERGED_BY_KEY = ['parameters', 'metadata', 'effects', 'remediation', 'values', 'groups', 'archetypes'];
/** An entry has one of these, so giving one replaces the other. */
const TARGET_KEYS = ['policy', 'set', 'assignment'];
/** A null that clears these has no meaning further down. */
const PLACEMENT_KEYS = ['scopes', 'at'];

/** Maps of values merge by key, null clears, and anything else replaces. */
export function overlay(base: Located, top: Located): Located {
  return combine(base, top, () => false);
}

export function withParameters(settings: Located, parameters: readonly Field[]): Located {
  if (parameters.length === 0) return settings;
  return overlay(settings, settings.withFields([['parameters', settings.at('parameters').withFields(parameters)]]));
}

function combine(base: Located, top: Located, keepsNull: (key: string) => boolean): Located {
  if (top.fields().length === 0) return base;
  const retargets = TARGET_KEYS.some((key) => top.has(key) && top.at(key).value !== null);
  return mergeFields(retargets ? base.without(...TARGET_KEYS) : base, top, keepsNull, (key, field) => {
    if (!isJsonObject(field.value) || !MERGED_BY_KEY.includes(key.toLowerCase())) return field;
    const under = base.at(key);
    // Effects in a file are read later, so single ones are listed after it.
    if (sameText(key, 'effects') && under.value && !isJsonObject(under.value))
      return field.withItems([...under.items(), field]);
    return mergeFields(
      under,
      field,
      () => keepsNull(key),
      (_, value) => value,
    );
  });
}

function mergeFields(
  base: Located,
  top: Located,
  keepsNull: (key: string) => boolean,
  merge: (key: string, field: Located) => Located,
): Located {
  const kept = base.fields().filter(([key]) => !top.has(key));
  const written = top.fields();
  const given = written
    .filter(([key, field]) => field.value !== null || keepsNull(key))
    .map(([key, field]): Field => [key, merge(key, field)]);
  const place = base.value === undefined ? top : base;
  // Most entries are laid over nothing, and a copy of each would hold on to the place of every field.
  const isAsWritten =
    kept.length === 0 && given.length === written.length && given.every(([, field], at) => field === written[at]?.[1]);
  if (isAsWritten && isJsonObject(top.value) && (place === top || place.locate === top.locate)) return top;
  return place.withFields([...kept, ...given]);
}

/**
 * An entry as the chosen environment has it, or undefined if that leaves it out. Its variables are not yet filled, and
 * its nulls are kept, to clear what it is laid over. What other environments use is checked against `shape` too, so that
 * a mistake shows before the day that it is deployed.
 */
export function forEnvironment(entry: Located, shape: z.ZodType, context: ReaderContext): Located | undefined {
  const { diagnostics, environmentNames } = context;
  const [base, environments] = [entry.without('environments'), asMap(entry.at('environments'), environmentNames)];
  if (environments.value === undefined || environments.value === null) return base;
  context.variables.noteUsesIn(entry);
  if (!isJsonObject(environments.value)) {
    const remedy = 'List the environments that have the entry, or write NAME: false or NAME: { settings }.';
    return diagnostics.error(
      environments,
      'invalid-value',
      '"environments" must be an object, or a list of one or more names.',
      remedy,
    );
  }
  for (const [name, settings] of environments.fields()) {
    if (!environmentNames.some((known) => sameText(known, name))) {
      const message = `There is no environment "${name}".`;
      diagnostics.error(settings, 'unknown-environment', message, suggest(name, environmentNames));
    }
    if (settings.value !== null && truthOf(settings.value) === undefined)
      conform(settings, shape, 'unused', diagnostics);
  }
  const chosen = environments.at(context.environment.name);
  if (isJsonObject(chosen.value)) {
    const merged = MERGED_BY_KEY.filter((key) => base.has(key) && chosen.has(key));
    const keepsNull = (key: string) => !PLACEMENT_KEYS.includes(key.toLowerCase());
    return combine(withMapsSpeltOut(base, merged, context), withMapsSpeltOut(chosen, merged, context), keepsNull);
  }
  if (isIncluded(chosen, context)) return base;
  conform(base, shape, 'unused', diagnostics);
  return undefined;
}

/** A list of names leaves the entry out of all the others. */
function asMap(environments: Located, known: readonly string[]): Located {
  const items = environments.items();
  if (!Array.isArray(environments.value) || items.length === 0 || items.some(({ value }) => typeof value === 'object'))
    return environments;
  const others = known.filter((name) => !items.some(({ text }) => sameText(text, name)));
  return environments.withFields([
    ...items.map((item): Field => [item.text, item.holding(true)]),
    ...others.map((name): Field => [name, environments.holding(false)]),
  ]);
}

/** A variable that stands for a whole map can be merged only once it is filled. It is escaped against a second filling. */
function withMapsSpeltOut(entry: Located, keys: readonly string[], { variables }: ReaderContext): Located {
  const spellOut = ([key, field]: Field): Field => {
    const isVariable = typeof field.value === 'string' && keys.includes(key.toLowerCase());
    return [key, (isVariable && variables.fill(field)?.replacing('${', '$${')) || field];
  };
  return entry.withFields(entry.fields().map(spellOut));
}

function isIncluded(choice: Located, { variables, diagnostics }: ReaderContext): boolean {
  const filled = variables.fill(choice);
  const truth = filled ? truthOf(filled.value ?? true) : false;
  if (truth === undefined && filled !== choice) {
    diagnostics.error(choice, 'invalid-value', 'This variable must be true or false.', 'Correct its value.');
  }
  return truth ?? false;
}

/** A kind of entry that comes in both forms and takes variables and `environments`. */
export interface EntryKind {
  readonly shortShape: z.ZodType;
  /** Short-form keys that Azure lacks, and that may therefore stand beside `properties`. */
  readonly ourKeys: readonly string[];
  fromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined;
}

/** Both are in the short form. */
interface Layers {
  /** What was written in Azure's form, with its variables filled, and a name if there is one to fall back on. */
  readonly base: Located;
  /** What was written in the short form, for the chosen environment, with its variables not yet filled. */
  readonly top: Located;
}

/** Undefined if the entry is wrong or left out of this environment. */
export function layersOf(
  entry: Located,
  fallbackName: string | undefined,
  kind: EntryKind,
  context: ReaderContext,
): Layers | undefined {
  const { diagnostics, variables } = context;
  if (!isJsonObject(entry.value)) return void conform(entry, kind.shortShape, 'short', diagnostics);
  const named = entry.holding(fallbackName === undefined ? {} : { name: fallbackName });
  const keys = ['environments', ...kind.ourKeys];
  const isAzure = isAzureForm(entry);
  const top = forEnvironment(isAzure ? entry.only(...keys) : entry, kind.shortShape, context);
  if (top === undefined || !isAzure) return top && { base: named, top };
  const filled = variables.fill(entry.without(...keys));
  const converted = filled && kind.fromAzure(filled, diagnostics);
  return converted && { base: converted.has('name') ? converted : overlay(converted, named), top };
}
