import type { z } from 'zod';
import type { DeclaredAssignment, DeclaredRole, PolicyName } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Context } from '../context.js';
import { type Field, Located } from '../documents/located.js';
import { conform, leftAfter } from '../shapes/conform.js';
import { assignmentSettings } from '../shapes/short-form.js';
import { authored } from './azure-entry.js';
import { readEffects } from './effects.js';
import type { Draft } from './placement.js';
import { scopeName, scopeNames } from './scope-names.js';
import { givenValues } from './set.js';

type Settings = Located<z.infer<typeof assignmentSettings>>;

const PLACED = leftAfter(['scopes', 'environments'], assignmentSettings);
const USER_IDENTITY = /^\/subscriptions\/.+\/providers\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i;

export function declareAssignment(
  { settings: draft, scope, placeholders }: Draft,
  context: Context,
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
    identity: identityOf(settings, diagnostics),
    location,
    roles: settings.at('roles').items().map(roleOf),
    grants,
    effects: readEffects(settings.at('effects'), context),
    previously,
    placeholders,
    remediation: remediation === true ? undefined : remediation,
  };
}

function placeOf(scope: NonNullable<Draft['scope']>): Located {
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

function policyOf(settings: Settings, diagnostics: Diagnostics): PolicyName | undefined {
  const { policy, set } = settings.value;
  if (policy !== undefined && set !== undefined) {
    return diagnostics.error(
      settings.at('set'),
      'invalid-value',
      'An assignment takes "policy" or "set", not both.',
      'Remove one.',
    );
  }
  if (policy !== undefined) return { kind: 'definition', text: policy };
  if (set !== undefined) return { kind: 'set', text: set };
  return diagnostics.error(
    settings,
    'missing-key',
    'The assignment does not say what it assigns.',
    'Add "policy" or "set".',
  );
}

function identityOf(settings: Settings, diagnostics: Diagnostics): string | undefined {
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
