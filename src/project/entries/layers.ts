import type { z } from 'zod';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject } from '../../model/json.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';
import { conform } from '../shapes/conform.js';
import { isAzureForm } from './azure-entry.js';
import { forEnvironment, overlay } from './overlay.js';

/** A kind of entry that comes in both forms and takes variables and `environments`. */
export interface EntryKind {
  readonly shortShape: z.ZodType;
  /** Short-form keys that Azure lacks, and that may therefore stand beside `properties`. */
  readonly ourKeys: readonly string[];
  fromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined;
}

/** Both are in the short form. */
export interface Layers {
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
  context: Context,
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
