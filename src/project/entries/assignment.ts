// Reads an assignment's entry, in the short form or in Azure's. It first becomes one *draft* for each of its scopes,
// which patches may still change, and each draft is then declared.

import type { z } from 'zod';
import { sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import type { DeclaredAssignment, DeclaredRole, Placeholder, PolicyName, ScopeName } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject, sameText } from '../../model/json.js';
import type { ReaderContext } from '../context.js';
import { type Field, Located } from '../documents/located.js';
import { conform, leftAfter, word } from '../shapes/conform.js';
import { assignmentSettings, azureAssignment, scopeSettings, shortAssignment } from '../shapes/entries.js';
import { authored, conformAzure, exportedScope, unwrapValues } from './azure-entry.js';
import { readEffects } from './effects.js';
import { type EntryKind, forEnvironment, layersOf, overlay } from './overlay.js';
import { givenValues } from './policies.js';
import { scopeName, scopeNames } from './scope-names.js';

/** An assignment at one scope, in the short form with its variables filled, and still open to patches. */
export interface AssignmentDraft {
  readonly settings: Located;
  /** Absent means the root. */
  readonly scope?: ScopeName;
  /** What the source itself calls the scope, where the user has mapped that to another name. */
  readonly scopeAlias?: string;
  readonly placeholders?: readonly Placeholder[];
  /** Entries of `roles` that its source has. A patch adds to them, or drops them with `grants: none`. */
  readonly sourceRoles?: readonly Located[];
  readonly isExport?: boolean;
}

export const ASSIGNMENT_ENTRY: EntryKind = {
  shortShape: shortAssignment,
  ourKeys: ['scopes', 'roles', 'grants', 'effects', 'previously', 'remediation'],
  fromAzure: assignmentFromAzure,
};

const scopeOnly = scopeSettings.pick({ scope: true });

/** Reads an entry of the project's own, in either form. */
export function draftAssignments(entry: Located, context: ReaderContext, fallbackName?: string): AssignmentDraft[] {
  const layers = layersOf(entry, fallbackName, ASSIGNMENT_ENTRY, context);
  if (layers === undefined) return [];
  const { base, top } = layers;
  const scope = base.has('scopes') ? scopeName(base.at('scopes')) : undefined;
  return applySettings({ settings: base.without('scopes'), scope, isExport: entry.has('id') }, top, context);
}

/** Lays settings whose variables are not yet filled over a draft. If they have `scopes`, the draft moves there. */
export function applySettings(draft: AssignmentDraft, top: Located, context: ReaderContext): AssignmentDraft[] {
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
  return placements.map(({ scope, own }) => ({
    scope,
    settings: overlay(settings, own),
    sourceRoles: draft.sourceRoles,
  }));
}

function placementsOf(item: Located, context: ReaderContext): { scope: ScopeName; own: Located }[] {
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

type AssignmentSettings = Located<z.infer<typeof assignmentSettings>>;

const PLACED = leftAfter(['scopes', 'environments'], assignmentSettings);
const USER_IDENTITY = /^\/subscriptions\/.+\/providers\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i;

export function declareAssignment(
  { settings: draft, scope, placeholders, sourceRoles = [], isExport }: AssignmentDraft,
  context: ReaderContext,
): DeclaredAssignment | undefined {
  const { diagnostics } = context;
  const settings = conform(withoutIdleOverrides(draft), PLACED, 'short', diagnostics);
  const policy = settings && policyOf(settings, diagnostics);
  if (settings === undefined || policy === undefined) return undefined;
  const { name, location, previously = [], remediation, parameters, grants } = settings.value;
  const ours = ['name', 'policy', 'set', 'notScopes', 'parameters', 'identity', 'location', 'roles', 'effects'];
  const properties = settings.without(...ours, 'grants', 'previously', 'remediation')
    .value as DeclaredAssignment['properties'];
  const wrapped = Object.entries(givenValues(parameters)).map(([key, value]) => [key, { value }]);
  const places = scope ? settings.withFields([...settings.fields(), ['scope', placeOf(scope)]]) : settings;
  return {
    name,
    origin: places.origin(([key, inner]) =>
      inner === undefined && (key === 'policy' || key === 'set') ? 'policyDefinitionId' : undefined,
    ),
    scope,
    policy,
    properties: { ...authored(properties), ...(wrapped.length > 0 && { parameters: Object.fromEntries(wrapped) }) },
    notScopes: scopeNames(settings.at('notScopes')),
    ...(isExport && { isExport }),
    identity: identityOf(settings, diagnostics),
    location,
    roles: [
      ...(grants === 'none' || sameText(settings.value.identity, 'none') ? [] : sourceRoles),
      ...settings.at('roles').items(),
    ].map(roleOf),
    grants,
    effects: readEffects(settings.at('effects'), context),
    previously,
    placeholders,
    remediation: remediation === true ? undefined : remediation,
  };
}

function placeOf(scope: NonNullable<AssignmentDraft['scope']>): Located {
  return new Located(scope.text, () => ({ ...scope.position }));
}

/** An override that selects nothing is left out, so that a list variable can start empty and grow ring by ring. */
function withoutIdleOverrides(draft: Located): Located {
  const overrides = draft.at('overrides');
  const isEmpty = ({ value }: Located) => Array.isArray(value) && value.flat().length === 0;
  const selectsNothing = (selector: Located) => isEmpty(selector.at('in')) && selector.at('notIn').items().length === 0;
  const active = overrides.items().filter((override) => !override.at('selectors').items().some(selectsNothing));
  if (active.length === overrides.items().length) return draft;
  const kept: Field[] = active.length > 0 ? [['overrides', overrides.withItems(active)]] : [];
  return draft.withFields([...draft.without('overrides').fields(), ...kept]);
}

function policyOf(settings: AssignmentSettings, diagnostics: Diagnostics): PolicyName | undefined {
  const { policy, set } = settings.value;
  if (policy !== undefined && set !== undefined) {
    const message = 'An assignment takes "policy" or "set", not both.';
    return diagnostics.error(settings.at('set'), 'invalid-value', message, 'Remove one.');
  }
  if (policy !== undefined) return { kind: 'definition', text: policy };
  if (set !== undefined) return { kind: 'set', text: set };
  const message = 'The assignment does not say what it assigns.';
  return diagnostics.error(settings, 'missing-key', message, 'Add "policy" or "set".');
}

function identityOf(settings: AssignmentSettings, diagnostics: Diagnostics): string | undefined {
  const { identity } = settings.value;
  if (identity === undefined || USER_IDENTITY.test(identity)) return identity;
  if (/^system(Assigned)?$/i.test(identity)) return 'system';
  if (/^none$/i.test(identity)) return 'none';
  const remedy = "Write system, none, or a user-assigned identity's full ID.";
  return diagnostics.error(settings.at('identity'), 'invalid-value', `"${identity}" is not an identity.`, remedy);
}

function roleOf(entry: Located): DeclaredRole {
  if (typeof entry.value === 'string') return { role: entry.value, position: entry.position };
  const scope = entry.has('scope') ? scopeName(entry.at('scope')) : undefined;
  return {
    role: entry.at('role').text,
    scope,
    condition: entry.at('condition').text || undefined,
    position: entry.position,
  };
}

/** Rewrites an assignment in Azure's form as the short form, keeping the place of every field. */
function assignmentFromAzure(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const assignment = conformAzure('assignment', entry, azureAssignment, diagnostics);
  const identity = assignment && identityFromAzure(assignment.at('identity'), diagnostics);
  if (assignment === undefined || identity === undefined) return undefined;
  const { policyDefinitionId, location, scope, id } = assignment.value;
  if (scope === '' && !id) {
    diagnostics.warn(assignment.at('scope'), 'blank-value', '"scope" is empty.', 'Give it one, or remove the key.');
  }
  const fields: Field[] = [
    ...assignment.without('id', 'scope', 'policyDefinitionId', 'parameters', 'identity', 'location').fields(),
    [/\/policySetDefinitions\//i.test(policyDefinitionId) ? 'set' : 'policy', assignment.at('policyDefinitionId')],
    ['scopes', exportedScope(assignment)],
    ['parameters', unwrapValues(assignment.at('parameters'))],
    ['identity', identity],
    ['location', assignment.at('location').holding(location || undefined)],
  ];
  return assignment.withFields(fields);
}

/** For the files of other tools, which give an assignment no identity unless it asks for one. Its scope is left out. */
export function assignmentFromSource(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const settings = assignmentFromAzure(entry, diagnostics)?.without('scopes');
  if (settings === undefined || settings.has('identity')) return settings;
  return settings.withFields([...settings.fields(), ['identity', settings.holding('none')]]);
}

function identityFromAzure(identity: Located, diagnostics: Diagnostics): Located | undefined {
  const type = identity.at('type').value;
  if (type === undefined) return identity;
  if (type !== 'UserAssigned') return identity.holding(type === 'None' ? 'none' : 'system');
  const ids = identity.at('userAssignedIdentities').fields();
  if (ids.length === 1) return identity.holding(ids[0]?.[0]);
  const message = `An assignment takes one user-assigned identity, not ${ids.length}.`;
  return diagnostics.error(identity, 'invalid-value', message, 'List exactly one under "userAssignedIdentities".');
}
