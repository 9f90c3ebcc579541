// Turns an assignment's entry into one draft for each of its scopes.

import { sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import type { Placeholder, ScopeName } from '../../model/declared.js';
import { isJsonObject } from '../../model/json.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';
import { conform } from '../shapes/conform.js';
import { word } from '../shapes/parts.js';
import { scopeSettings, shortAssignment } from '../shapes/short-form.js';
import { assignmentFromAzure } from './azure-assignment.js';
import { type EntryKind, layersOf } from './layers.js';
import { forEnvironment, overlay } from './overlay.js';
import { scopeName } from './scope-names.js';

/** An assignment at one scope, in the short form with its variables filled, and still open to patches. */
export interface Draft {
  readonly settings: Located;
  /** Absent means the root. */
  readonly scope?: ScopeName;
  /** What the source itself calls the scope, where the user has mapped that to another name. */
  readonly scopeAlias?: string;
  readonly placeholders?: readonly Placeholder[];
}

export const ASSIGNMENT: EntryKind = {
  shortShape: shortAssignment,
  ourKeys: ['scopes', 'roles', 'grants', 'effects', 'previously', 'remediation'],
  fromAzure: assignmentFromAzure,
};

const scopeOnly = scopeSettings.pick({ scope: true });

/** Reads an entry of the project's own, in either form. */
export function draftAssignments(entry: Located, fallbackName: string | undefined, context: Context): Draft[] {
  const layers = layersOf(entry, fallbackName, ASSIGNMENT, context);
  if (layers === undefined) return [];
  const { base, top } = layers;
  const scope = base.has('scopes') ? scopeName(base.at('scopes')) : undefined;
  return layDown({ settings: base.without('scopes'), scope }, top, context);
}

/** Lays settings whose variables are not yet filled over a draft. If they have `scopes`, the draft moves there. */
export function layDown(draft: Draft, top: Located, context: Context): Draft[] {
  const filled = context.variables.fill(top.without('scopes'));
  const settings = filled && overlay(draft.settings, filled);
  if (!top.has('scopes')) return settings ? [{ ...draft, settings }] : [];
  const scopes = top.at('scopes');
  if (scopes.value === null) {
    const remedy = 'List its scopes, write [] for none, or remove the key to use the default.';
    return context.diagnostics.error(scopes, 'invalid-value', '"scopes" is blank.', remedy) ?? [];
  }
  const placements = scopes.items().flatMap((item) => placementsOf(item, context));
  if (settings === undefined) return [];
  const cost = placements.length * Math.max(VALUES_PER_OBJECT, sizeOf(settings.value));
  context.budget.spend(cost, () => `the scopes of the assignment "${settings.at('name').text}"`, scopes.position);
  if (placements.length === 0) conform(settings, shortAssignment, 'short', context.diagnostics);
  return placements.map(({ scope, own }) => ({ scope, settings: overlay(settings, own) }));
}

function placementsOf(item: Located, context: Context): { scope: ScopeName; own: Located }[] {
  const { diagnostics, variables } = context;
  const written = forEnvironment(item, scopeSettings, context);
  const filled = written && variables.fill(written);
  if (filled === undefined) return [];
  // A variable may stand for several scopes.
  return (Array.isArray(filled.value) ? filled.items() : [filled]).flatMap((one) => {
    const scope = isJsonObject(one.value)
      ? conform(one.only('scope'), scopeOnly, 'short', diagnostics)?.at('scope')
      : conform(one, word, 'short', diagnostics, 'A scope');
    return scope ? [{ scope: scopeName(scope), own: one.without('scope') }] : [];
  });
}
