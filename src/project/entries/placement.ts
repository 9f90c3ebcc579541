// Turns an assignment's entry into one draft for each of its scopes.
import type { ScopeName } from '../../model/declared.js';
import { isJsonObject } from '../../model/json.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';
import { conform } from '../shapes/conform.js';
import { word } from '../shapes/parts.js';
import { scopeSettings, shortAssignment } from '../shapes/short-form.js';
import { assignmentFromAzure } from './azure-assignment.js';
import { isAzureForm } from './azure-entry.js';
import { environmentOverlay, forEnvironment, overlay, overlayForEnvironment } from './overlay.js';
import { scopeName } from './scope-names.js';

/** An assignment at one scope, in the short form with its variables filled, and still open to patches. */
export interface Draft {
  readonly settings: Located;
  /** Absent means the root. */
  readonly scope?: ScopeName;
  /** What the source itself calls the scope, where the user has mapped that to another name. */
  readonly scopeAlias?: string;
}

/** Short-form keys that Azure lacks, and that may therefore stand beside `properties`. */
const OUR_KEYS = ['scopes', 'roles', 'effects', 'previously', 'remediation'];

/** Reads an entry of the project's own, in either form. */
export function draftAssignments(entry: Located, fallbackName: string | undefined, context: Context): Draft[] {
  if (!isJsonObject(entry.value)) {
    conform(entry, shortAssignment, 'short', context.findings);
    return [];
  }
  const layers = isAzureForm(entry) ? azureLayers(entry, context) : shortLayers(entry, context);
  if (layers === undefined) return [];
  const named = layers.base.has('name') ? layers.base : overlay(layers.base, entry.holding({ name: fallbackName }));
  return layDown({ settings: named }, layers.top, context);
}

interface Layers {
  /** Its variables are filled. */
  readonly base: Located;
  readonly top: Located;
}

function shortLayers(entry: Located, context: Context): Layers | undefined {
  const top = forEnvironment(entry, shortAssignment, context);
  if (top === undefined) conform(entry.without('environments'), shortAssignment, 'unused', context.findings);
  return top && { base: entry.holding({}), top };
}

function azureLayers(entry: Located, context: Context): Layers | undefined {
  const chosen = environmentOverlay(entry, shortAssignment, context);
  const filled = chosen && context.variables.fill(entry.without('environments', ...OUR_KEYS));
  const base = filled && assignmentFromAzure(filled, context.findings);
  if (chosen === undefined || base === undefined) return undefined;
  const scopes = base.at('scopes');
  const ours = entry.withFields([['scopes', scopes], ...OUR_KEYS.map((key) => [key, entry.at(key)] as const)]);
  const cleared = chosen.fields().filter(([key]) => !OUR_KEYS.includes(key.toLowerCase()));
  const top = overlay(ours, chosen.without(...cleared.map(([key]) => key)));
  return { base: base.without('scopes'), top: top.withFields([...top.fields(), ...cleared]) };
}

/** Lays settings whose variables are not yet filled over a draft. If they have `scopes`, the draft moves there. */
export function layDown(draft: Draft, top: Located, context: Context): Draft[] {
  const filled = context.variables.fill(top.without('scopes'));
  const settings = filled && overlay(draft.settings, filled);
  if (!top.has('scopes')) return settings ? [{ ...draft, settings }] : [];
  const scopes = top.at('scopes');
  if (scopes.value === null) {
    const remedy = 'List its scopes, write [] for none, or remove the key to use the default.';
    return context.findings.error(scopes, 'invalid-value', '"scopes" is blank.', remedy) ?? [];
  }
  const placements = scopes.items().flatMap((item) => placementsOf(item, context));
  if (settings === undefined) return [];
  if (placements.length === 0) conform(settings, shortAssignment, 'short', context.findings);
  return placements.map(({ scope, layers }) => ({ scope, settings: layers.reduce(overlay, settings) }));
}

function placementsOf(item: Located, context: Context): { scope: ScopeName; layers: Located[] }[] {
  const written = isJsonObject(item.value) ? overlayForEnvironment(item, scopeSettings, context) : [item];
  const layers = written?.map((layer) => context.variables.fill(layer));
  if (layers === undefined || !layers.every((layer) => layer !== undefined)) return [];
  const [first = item, ...others] = layers;
  // A variable may stand for several scopes.
  return (Array.isArray(first.value) ? first.items() : [first]).flatMap((one) => {
    const all = [one, ...others];
    const where = isJsonObject(one.value) ? all.findLast((layer) => layer.has('scope'))?.at('scope') : one;
    if (where === undefined) context.findings.error(one, 'missing-key', '"scope" is missing.', 'Add "scope": text.');
    const scope = where && conform(where, word, 'short', context.findings);
    return scope ? [{ scope: scopeName(scope), layers: all.map((layer) => layer.without('scope')) }] : [];
  });
}
