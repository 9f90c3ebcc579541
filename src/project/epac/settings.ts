import * as z from 'zod';
import { type DeclaredProject, displayNamePatternOf, type Environment, type EpacRules } from '../../model/declared.js';
import type { PolicyKind } from '../../model/ids.js';
import type { Ownership } from '../../model/stamp.js';
import { readAnswers } from '../answers.js';
import type { Field, Located } from '../documents/located.js';
import { scopeNames } from '../entries/scope-names.js';
import { chooseEnvironment, rootScope } from '../settings.js';
import { anyObject, anything, text, word, words } from '../shapes/conform.js';
import { answers, environmentSettings } from '../shapes/settings.js';
import type { EpacDocuments } from './documents.js';

export const SETTINGS_FILE = 'global-settings.jsonc';

const flag = z.boolean().optional();
const patterns = words.optional();

const globalSettings = z.object({ pacOwnerId: word, pacEnvironments: z.array(anyObject), telemetryOptOut: flag });

const pacEnvironment = z.object({
  pacSelector: word,
  cloud: environmentSettings.shape.cloud.unwrap(),
  tenantId: word,
  deploymentRootScope: word,
  managedIdentityLocation: word,
  desiredState: anyObject,
  deployedBy: text.optional(),
  globalNotScopes: patterns,
  skipResourceValidationForExemptions: flag,
  managedTenantId: text.optional(),
  defaultContext: anything.optional(),
  filterRoleAssignmentsByEffect: flag,
  // Edict's own, which EPAC passes over.
  adoptFrom: environmentSettings.shape.adoptFrom,
  lock: environmentSettings.shape.lock,
  compareExactly: flag,
  ...answers,
});

const desiredState = z.object({
  strategy: z.enum(['ownedOnly', 'full']),
  keepDfcSecurityAssignments: z.boolean(),
  keepDfcPlanAssignments: flag,
  excludedScopes: patterns,
  excludeSubscriptions: flag,
  excludedPolicyDefinitions: patterns,
  excludedPolicySetDefinitions: patterns,
  excludedPolicyAssignments: patterns,
  excludedPolicyDefinitionFiles: patterns,
  excludedPolicySetDefinitionFiles: patterns,
  excludedPolicyAssignmentFiles: patterns,
  doNotDisableDeprecatedPolicies: flag,
  manageChildScopeDefinitions: flag,
  cleanupObsoleteExemptions: flag,
  filterRoleAssignmentsByEffect: flag,
});

/** Keys that EPAC has refused since version 10, with what to do about each. */
const RETIRED = {
  top: {
    globalNotScopes: 'Move it into each environment.',
    managedIdentityLocation: 'Move it into each environment.',
    managedIdentityLocations: 'Give each environment a managedIdentityLocation.',
  },
  environment: {
    rootScope: 'Rename it to deploymentRootScope.',
    defaultSubscriptionId: 'Remove it.',
    inheritedDefinitionsScopes: 'Remove it.',
  },
  state: {
    includeResourceGroups: 'Remove it, and list resource groups to leave alone in excludedScopes.',
    deleteExpiredExemptions: 'Remove it.',
    deleteOrphanedExemptions: 'Remove it.',
  },
};

export interface EpacSettings extends Pick<DeclaredProject, 'allow' | 'ignore'> {
  readonly environment: Environment;
  readonly ownership: Ownership;
  readonly deployedBy: string;
  /** Of every environment. */
  readonly selectors: readonly string[];
  /** Names of files that count as absent. */
  readonly excludedFiles: Readonly<Partial<Record<PolicyKind, readonly string[]>>>;
  readonly rules: Omit<EpacRules, 'managed' | 'siblings' | 'exemptions'>;
}

export interface GlobalSettings {
  readonly owner: string;
  /** By selector. */
  readonly environments: Located;
  readonly selectors: readonly string[];
}

export function readGlobalSettings(documents: EpacDocuments): GlobalSettings | undefined {
  const document = documents.object(SETTINGS_FILE);
  const top = document && documents.exactly(withoutRetired(document, RETIRED.top, documents), globalSettings);
  if (top === undefined) return undefined;
  const environments = bySelector(top.at('pacEnvironments'), documents);
  return { owner: top.value.pacOwnerId, environments, selectors: environments.fields().map(([selector]) => selector) };
}

/** Chooses one environment, and reads its settings. */
export function settingsFor(
  wanted: string | undefined,
  { owner, environments, selectors }: GlobalSettings,
  documents: EpacDocuments,
): EpacSettings | undefined {
  const { diagnostics } = documents;
  const name = chooseEnvironment(environments, wanted, diagnostics);
  const written = environments.fields().find(([selector]) => selector === name)?.[1];
  if (name === undefined || written === undefined) return undefined;
  const entry = documents.exactly(withoutRetired(written, RETIRED.environment, documents), pacEnvironment);
  const state = written.has('desiredState')
    ? documents.exactly(withoutRetired(written.at('desiredState'), RETIRED.state, documents), desiredState)
    : undefined;
  const environment = entry && environmentOf(entry, documents);
  if (!entry || !state || !environment) return undefined;
  const deployedBy = entry.value.deployedBy || `epac/${owner}/${name}`;
  return {
    environment,
    ownership: {
      owner,
      environment: name,
      root: environment.root,
      adoptFrom: entry.value.adoptFrom ?? [],
      epac: { deployedBy },
      ...(state.value.strategy === 'full' && { seeksUnmarked: true }),
    },
    deployedBy,
    selectors,
    ...readAnswers([entry], diagnostics),
    excludedFiles: {
      definition: state.value.excludedPolicyDefinitionFiles,
      set: state.value.excludedPolicySetDefinitionFiles,
      assignment: state.value.excludedPolicyAssignmentFiles,
    },
    rules: rulesOf(entry, state, documents),
  };
}

function withoutRetired(
  entry: Located,
  retired: Readonly<Record<string, string>>,
  { diagnostics }: EpacDocuments,
): Located {
  for (const [key, remedy] of Object.entries(retired).filter(([name]) => entry.has(name))) {
    diagnostics.error(entry.at(key), 'retired-key', `"${key}" belongs to EPAC before version 10.`, remedy);
  }
  return entry.without(...Object.keys(retired));
}

function bySelector(list: Located, { diagnostics }: EpacDocuments): Located {
  const seen = new Set<string>();
  const fields = list.items().flatMap((entry): Field[] => {
    const selector = entry.at('pacSelector').text;
    if (selector === '') {
      return diagnostics.error(entry, 'missing-key', '"pacSelector" is missing.', 'Name the environment.') ?? [];
    }
    if (seen.has(selector.toLowerCase())) {
      return (
        diagnostics.error(entry, 'duplicate-key', `Two environments are named "${selector}".`, 'Rename one.') ?? []
      );
    }
    seen.add(selector.toLowerCase());
    return [[selector, entry]];
  });
  return list.withFields(fields);
}

function environmentOf(
  entry: Located<z.infer<typeof pacEnvironment>>,
  { diagnostics }: EpacDocuments,
): Environment | undefined {
  const { pacSelector: name, deploymentRootScope, cloud, tenantId, managedIdentityLocation, lock } = entry.value;
  const root = rootScope(deploymentRootScope);
  if (root === undefined) {
    const remedy = 'Give the full ID of a management group or subscription.';
    const message = `"${deploymentRootScope}" cannot be a root.`;
    return diagnostics.error(entry.at('deploymentRootScope'), 'invalid-value', message, remedy);
  }
  return {
    name,
    origin: entry.origin(),
    root,
    cloud,
    location: managedIdentityLocation,
    lock,
    // Under Lighthouse the caller signs in to one tenant, and the root reports the other.
    tenantId: entry.value.managedTenantId ? undefined : tenantId,
    notScopes: [],
    excludeScopes: [],
    metadata: {},
  };
}

function rulesOf(
  entry: Located<z.infer<typeof pacEnvironment>>,
  state: Located<z.infer<typeof desiredState>>,
  documents: EpacDocuments,
): EpacSettings['rules'] {
  const [globalNotScopes, excludedScopes] = [entry.at('globalNotScopes'), state.at('excludedScopes')];
  for (const scope of [...globalNotScopes.items(), ...excludedScopes.items()]) refuseRetiredPattern(scope, documents);
  const { value } = state;
  return {
    globalNotScopes: scopeNames(globalNotScopes),
    excludedScopes: scopeNames(
      excludedScopes.withItems(excludedScopes.items().filter((each) => compiles(each, documents))),
    ),
    excludesSubscriptions: value.excludeSubscriptions ?? false,
    hidden: {
      definition: value.excludedPolicyDefinitions,
      set: value.excludedPolicySetDefinitions,
      assignment: value.excludedPolicyAssignments,
    },
    managesChildPolicies: value.manageChildScopeDefinitions ?? false,
    keepsDefender: { compliance: value.keepDfcSecurityAssignments, plans: value.keepDfcPlanAssignments ?? true },
    comparesExactly: entry.value.compareExactly ?? false,
    disablesDeprecated: !value.doNotDisableDeprecatedPolicies,
    filtersRolesByEffect: value.filterRoleAssignmentsByEffect ?? entry.value.filterRoleAssignmentsByEffect ?? true,
    trustsExemptedResources: entry.value.skipResourceValidationForExemptions ?? false,
    isDelegated: Boolean(entry.value.managedTenantId),
  };
}

export function refuseRetiredPattern(scope: Located, { diagnostics }: EpacDocuments): void {
  if (!/\/resourceGroupPatterns\//i.test(scope.text)) return;
  const remedy = 'Write /subscriptions/*/resourceGroups/PATTERN.';
  diagnostics.error(scope, 'retired-key', '"/resourceGroupPatterns/" belongs to EPAC before version 10.', remedy);
}

/** In `excludedScopes`, and only there, a pattern over display names is a regular expression. */
function compiles(scope: Located, { diagnostics }: EpacDocuments): boolean {
  const pattern = displayNamePatternOf(scope.text.trim()) ?? '';
  try {
    return Boolean(new RegExp(pattern));
  } catch {
    const remedy = 'Here it is not a wildcard: write .* for any text.';
    return diagnostics.error(scope, 'invalid-value', `"${pattern}" is not a regular expression.`, remedy) ?? false;
  }
}
