import { memoize } from '../collections.js';
import { roleGuid } from '../ids.js';
import { getIgnoringCase, getPath, isJsonArray, type Json, type JsonObject, mapMembers, sameText } from '../json.js';
import type { Described, Spelling, Stored } from './kind.js';
import {
  AUDIT_KEYS,
  caseless,
  compact,
  type Kind,
  mapOf,
  type Property,
  passThrough,
  plain,
  READ_ONLY,
  typed,
} from './kind.js';

export type ParameterDeclaration = {
  readonly type: string;
  readonly defaultValue?: Json;
  readonly allowedValues?: readonly Json[];
  readonly schema?: JsonObject;
  readonly metadata?: JsonObject;
};
export type ParameterDeclarations = Readonly<Record<string, ParameterDeclaration>>;

/** What definitions and sets both have. */
export type Versioned = Described & {
  readonly parameters?: ParameterDeclarations;
  readonly version?: string;
  /** Set by Azure, as is `policyType`. */
  readonly versions?: readonly string[];
  readonly policyType?: string;
};

export type DefinitionProperties = Versioned & {
  readonly mode?: string;
  readonly policyRule: JsonObject;
  readonly externalEvaluationEnforcementSettings?: JsonObject;
};

export type Definition = Stored<'definition', DefinitionProperties>;

const HINT_KEYS = ['displayName', 'description', 'strongType', 'assignPermissions'];

export const VERSIONED: Readonly<Record<string, Property>> = {
  version: { read: plain, compare: (version: string | undefined, spell) => spell(version ?? '1.0.0') },
  parameters: {
    read: mapOf(typed(['type', 'defaultValue', 'allowedValues', 'schema', 'metadata'])),
    compare: declarationsForm,
  },
  versions: READ_ONLY,
  policyType: READ_ONLY,
};

export const DEFINITION: Kind<Definition> = {
  properties: {
    ...VERSIONED,
    mode: caseless('Indexed'),
    policyRule: { read: plain, compare: (rule: JsonObject) => rule },
    externalEvaluationEnforcementSettings: passThrough('object'),
  },
  required: { policyRule: {} },
  auditKeys: AUDIT_KEYS,
  references: () => [],
};

function declarationsForm(declarations: ParameterDeclarations | undefined, spell: Spelling): JsonObject {
  const formOf = (declaration: Json | undefined): JsonObject => {
    const { type, defaultValue, metadata, ...rest } = declaration as ParameterDeclaration;
    const others = compact(Object.assign(rest, { metadata: hintsForm(metadata) }));
    // An empty default is still a default.
    return { type: spell(type), ...others, defaultValue: defaultValue ?? undefined };
  };
  return mapMembers(declarations ?? {}, formOf, spell);
}

/** Azure re-cases the keys of a parameter's metadata that it knows, and keeps any other as written. */
function hintsForm(metadata: JsonObject | undefined): JsonObject {
  const spelt = (key: string): string => HINT_KEYS.find((known) => sameText(known, key)) ?? key;
  return mapMembers(metadata ?? {}, (value) => value, spelt);
}

/** The GUIDs of the roles that a definition lists. */
export function rolesListedBy(definition: Definition): readonly string[] {
  return memoize(listedRoles, definition, () => {
    const remediating = rolesIn(getPath(definition.properties.policyRule, 'then', 'details'));
    const evaluating = rolesToEvaluate(definition);
    return evaluating.length === 0 ? remediating : [...new Set([...remediating, ...evaluating])];
  });
}

const listedRoles = new WeakMap<Definition, readonly string[]>();

/** Those among them that call an external endpoint, which is needed whatever the effect. */
export function rolesToEvaluate({ properties }: Definition): readonly string[] {
  return rolesIn(properties.externalEvaluationEnforcementSettings);
}

function rolesIn(holder: Json | undefined): string[] {
  const listed = getPath(holder, 'roleDefinitionIds');
  return isJsonArray(listed) ? [...new Set(listed.filter((id) => typeof id === 'string').map(roleGuid))] : [];
}

/** Whether an effect deploys or modifies. */
export function isRemediating(effect: string | undefined): boolean {
  return /^(deployIfNotExists|modify)$/i.test(effect ?? '');
}

export function isDeprecated({ properties: { metadata } }: { readonly properties: Versioned }): boolean {
  const version = getIgnoringCase(metadata, 'version');
  const flagged = String(getIgnoringCase(metadata, 'deprecated')).toLowerCase() === 'true';
  return flagged || (typeof version === 'string' && /-deprecated$/i.test(version));
}

/** In lower case. */
export function modeOf({ properties }: Definition): string {
  return (properties.mode || 'Indexed').toLowerCase();
}

/** The most forceful first. */
const EFFECTS = [
  'Deny',
  'DenyAction',
  'DeployIfNotExists',
  'Modify',
  'Append',
  'Mutate',
  'AddToNetworkGroup',
  'Audit',
  'AuditIfNotExists',
  'AuditAction',
  'Manual',
  'Disabled',
];
const EFFECT_RANKS = new Map(EFFECTS.map((effect, rank) => [effect.toLowerCase(), rank]));

/** An effect as Azure's documentation spells it. */
export function effectName(effect: string | undefined): string {
  return EFFECTS[effectRank(effect)] ?? (effect || 'Unknown');
}

/** Sorts the most forceful effects first. */
export function effectRank(effect: string | undefined): number {
  return EFFECT_RANKS.get(effect?.toLowerCase() ?? '') ?? EFFECTS.length;
}

/** What an effect does to a write, the gravest first. */
export const FORCES = ['denies', 'alters', 'audits', 'none'] as const;
export type Force = (typeof FORCES)[number];

/** An effect that cannot be worked out may deny, and one that is not listed here may alter. */
export function forceOf(effect: string | undefined): Force {
  const name = effectName(effect).toLowerCase();
  if (name === 'disabled') return 'none';
  return /^(deny|unknown$)/.test(name) ? 'denies' : /^(audit|manual$)/.test(name) ? 'audits' : 'alters';
}

export function gravest(forces: readonly Force[]): Force {
  return FORCES.find((force) => forces.includes(force)) ?? 'none';
}
