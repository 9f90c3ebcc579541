// How one set of short-form keys is laid over another: by an environment, a scope or a patch.
import type { z } from 'zod';
import { isJsonObject, sameText } from '../../model/json.js';
import type { Context } from '../context.js';
import type { Field, Located } from '../documents/located.js';
import { suggest } from '../nearest.js';
import { conform, truthOf } from '../shapes/conform.js';

const MERGED_BY_KEY = ['parameters', 'metadata'];
/** An entry has one of these, so giving one replaces the other. */
const TARGET_KEYS = ['policy', 'set', 'assignment'];

/** `parameters`, `metadata` and `effects` merge by key, null clears, and anything else replaces. */
export function overlay(base: Located, top: Located): Located {
  if (top.fields().length === 0 || !isJsonObject(base.value)) return base;
  const retargets = TARGET_KEYS.filter((key) => top.has(key) && top.at(key).value !== null);
  return layOver(retargets.length > 0 ? base.without(...TARGET_KEYS) : base, top, (key, field) => {
    if (!isJsonObject(field.value)) return field;
    if (sameText(key, 'effects')) return field.withItems([...base.at(key).items(), field]);
    return MERGED_BY_KEY.includes(key.toLowerCase()) ? layOver(base.at(key), field, (_, value) => value) : field;
  });
}

function layOver(base: Located, top: Located, combine: (key: string, field: Located) => Located): Located {
  const kept = base.fields().filter(([key]) => !top.has(key));
  const given = top.fields().filter(([, field]) => field.value !== null);
  const place = base.value === undefined ? top : base;
  return place.withFields([...kept, ...given.map(([key, field]): Field => [key, combine(key, field)])]);
}

/**
 * What an entry's `environments` says for the chosen one, or undefined if it leaves the entry out. The settings of the
 * others are checked against `shape` too, so that a mistake shows before the day that it is deployed.
 */
export function environmentOverlay(entry: Located, shape: z.ZodType, context: Context): Located | undefined {
  const { findings, environmentNames } = context;
  const environments = entry.at('environments');
  if (environments.value === undefined || environments.value === null) return environments;
  if (!isJsonObject(environments.value)) {
    const remedy = 'Write NAME: false to leave the entry out of an environment, or NAME: { settings }.';
    return findings.error(environments, 'invalid-value', '"environments" must be an object.', remedy);
  }
  for (const [name, settings] of environments.fields()) {
    if (!environmentNames.some((known) => sameText(known, name))) {
      findings.error(
        settings,
        'unknown-environment',
        `There is no environment "${name}".`,
        suggest(name, environmentNames),
      );
    }
    if (settings.value !== null && truthOf(settings.value) === undefined) conform(settings, shape, 'unused', findings);
  }
  const chosen = environments.at(context.environment.name);
  const filled = typeof chosen.value === 'string' ? context.variables.fill(chosen) : chosen;
  if (filled === undefined || truthOf(filled.value) === false) return undefined;
  if (typeof chosen.value !== 'string' || truthOf(filled.value) || isJsonObject(filled.value)) return filled;
  return findings.error(chosen, 'invalid-value', 'This must be true, false or an object.', 'Correct its value.');
}

/** The entry as the chosen environment has it, or undefined if that leaves it out. */
export function forEnvironment(entry: Located, shape: z.ZodType, context: Context): Located | undefined {
  const top = environmentOverlay(entry, shape, context);
  return top && overlay(entry.without('environments'), top);
}

/** As `forEnvironment`, for an entry that will itself be laid over another: its nulls are kept for that. */
export function overlayForEnvironment(entry: Located, shape: z.ZodType, context: Context): Located[] | undefined {
  const top = environmentOverlay(entry, shape, context);
  if (top === undefined) return undefined;
  const replaced = top.fields().filter(([, field]) => !isJsonObject(field.value));
  return [entry.without('environments', ...replaced.map(([key]) => key)), top.withFields(top.fields())];
}
