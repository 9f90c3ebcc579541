// Reads a library of the CAF enterprise-scale Terraform module, with the values that the module itself would provide.

import * as z from 'zod';
import { groupBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { nameOf, TENANT_SCOPE } from '../../../model/ids.js';
import { getPath, type JsonObject } from '../../../model/json.js';
import type { ReaderContext } from '../../context.js';
import type { Located } from '../../documents/located.js';
import type { AssignmentDraft } from '../../entries/assignment.js';
import { readDefinition, readSet } from '../../entries/policies.js';
import { groupIdOf, groupName } from '../../entries/scope-names.js';
import { bareValues, word, words } from '../../shapes/conform.js';
import {
  type IsOwn,
  type NeededValue,
  withoutIncomplete,
  withPlaceholdersListed,
  withPlainMembers,
  withPlainPolicy,
} from '../libraries.js';
import type { SourceContent, SourceKind } from '../source-kind.js';
import {
  archetypeAt,
  checkNames,
  enforcementByAssignment,
  parametersByAssignment,
  readAssignment,
  warnOfIdleChanges,
} from './archetypes.js';
import { CafLibrary, type CafPolicyKind, missingMark, missingValues, type PlaceholderValues } from './library.js';

const byAssignment = {
  parameters: parametersByAssignment.describe("Parameter values, by assignment's name.").optional(),
  enforcementMode: enforcementByAssignment.describe("true or false, by assignment's name.").optional(),
};

const shape = z.strictObject({
  caf: z.union([word, words]).describe("A library's folder, or a list with the module's own before yours."),
  archetypes: z
    .record(z.string(), z.union([word, z.strictObject({ archetype: word, ...byAssignment })]))
    .describe('The archetype of each management group.'),
  ...byAssignment,
  values: bareValues
    .describe("Values for the library's ${placeholders}: the module's template_file_variables.")
    .optional(),
});

type CafSettings = Located<z.infer<typeof shape>>;

/** A library of the CAF enterprise-scale Terraform module. Its groups, custom roles and access control are not created. */
export const cafSource: SourceKind<typeof shape> = { key: 'caf', shape, read };

function read(settings: CafSettings, context: ReaderContext): SourceContent | undefined {
  const { diagnostics, environment } = context;
  const before = diagnostics.errorCount;
  const library = new CafLibrary(settings.at('caf').items(), valuesOf(settings, context), context);
  if (diagnostics.errorCount > before) return undefined;
  warnOfIdleChanges(library, diagnostics);
  const groups = settings
    .at('archetypes')
    .fields()
    .flatMap(([name, entry]) => {
      const archetype = archetypeAt(groupIdOf(name, environment), archetypeNameIn(entry), library, diagnostics);
      return archetype ? [{ entry, archetype, scope: groupName(entry.holding(name)) }] : [];
    });
  const placed = (kind: CafPolicyKind) =>
    groups.flatMap((group) => group.archetype.documents(kind).map((document) => ({ ...group, document })));
  const [definitions, sets] = [placed('policy_definition'), placed('policy_set_definition')];
  const assignments = placed('policy_assignment');
  if (diagnostics.errorCount > before) return undefined;

  const namesOf = (items: readonly { document: Located }[]) => items.map(({ document }) => document.at('name').text);
  checkNames(settings, namesOf(assignments), diagnostics);
  for (const { entry } of groups)
    checkNames(entry, namesOf(assignments.filter((one) => one.entry === entry)), diagnostics);
  for (const { document } of [...definitions, ...sets]) reportMissingValues(document, diagnostics);
  const own = { definition: new Set(namesOf(definitions)), set: new Set(namesOf(sets)) };
  const isOwn: IsOwn = ({ kind, scope, name }) =>
    scope !== TENANT_SCOPE && own[kind === 'set' ? kind : 'definition'].has(name);
  return {
    definitions: definitions.flatMap(({ document, scope }) => {
      const definition = readDefinition(document, diagnostics);
      return definition ? [{ ...definition, scope }] : [];
    }),
    sets: sets.flatMap(({ document, scope }) => {
      const set = readSet(document, diagnostics);
      return set ? [{ ...withPlainMembers(set, isOwn), scope }] : [];
    }),
    assignments: assignments.flatMap(({ document, scope, archetype, entry }) => {
      const written = readAssignment(
        document,
        { archetype: archetype.configs, source: settings, group: entry },
        diagnostics,
      );
      return written ? [{ settings: withPlainPolicy(written, isOwn), scope }] : [];
    }),
    afterPatches: (drafts) => {
      const values = settings.at('values');
      const complete = withoutIncomplete(drafts, withoutPlaceholder, values, diagnostics);
      return withPlaceholders(complete.map(withPlaceholdersListed), values, diagnostics);
    },
  };
}

function archetypeNameIn(entry: Located): Located {
  return entry.has('archetype') ? entry.at('archetype') : entry;
}

/** The source's `values` come first, then what the module itself provides, then the project's variables. */
function valuesOf(
  settings: CafSettings,
  { environment, variables }: ReaderContext,
): (group?: string) => PlaceholderValues {
  const given = settings.at('values');
  const groups = settings.at('archetypes').fields();
  const [topGroup] = groups.find(([, entry]) => archetypeNameIn(entry).text === 'es_root') ?? [];
  const root = groupIdOf(given.at('root_scope_id').text || topGroup || environment.root, environment);
  return (group = root) => {
    const provided: JsonObject = {
      root_scope_id: nameOf(root),
      root_scope_resource_id: root,
      current_scope_id: nameOf(group),
      current_scope_resource_id: group,
      default_location: environment.location,
      location: environment.location,
    };
    return (dotted, at) => {
      const [name = '', ...keys] = dotted.split('.');
      const value =
        getPath(settings.value.values, name) ?? getPath(provided, name) ?? variables.valueIfDefined(name, at);
      return getPath(value, ...keys);
    };
  };
}

function reportMissingValues(document: Located, diagnostics: Diagnostics): void {
  for (const name of missingValues(document.value)) {
    const remedy = `Add "${name}" under the source's "values", or write $\${ for a literal \${.`;
    diagnostics.error(document, 'missing-value', `The library needs a value for "${name}".`, remedy);
  }
}

const NOWHERE = '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/placeholder/providers';
const RULES = `${NOWHERE}/Microsoft.Insights/dataCollectionRules`;
const PLACEHOLDERS = new Map(
  Object.entries({
    azure_monitor_data_collection_rule_change_tracking_resource_id: `${RULES}/change-tracking`,
    azure_monitor_data_collection_rule_sql_resource_id: `${RULES}/sql`,
    azure_monitor_data_collection_rule_vm_insights_resource_id: `${RULES}/vm-insights`,
    connectivity_location_short: 'placeholder',
    private_dns_zone_prefix: `${NOWHERE}/Microsoft.Network/privateDnsZones/`,
    user_assigned_managed_identity_resource_id: `${NOWHERE}/Microsoft.ManagedIdentity/userAssignedIdentities/agent`,
  }),
);

/** The missing values that only the user can know. */
function withoutPlaceholder(settings: Located): NeededValue[] {
  return missingValues(settings.value).flatMap((name) => (PLACEHOLDERS.has(name) ? [] : { name }));
}

/** Fills the other missing values with IDs that lead nowhere, like those that the library's files hold themselves. */
function withPlaceholders(
  drafts: readonly AssignmentDraft[],
  values: Located,
  diagnostics: Diagnostics,
): AssignmentDraft[] {
  const needs = drafts.flatMap(({ settings }) =>
    missingValues(settings.value).map((name) => ({ name, assignment: settings.at('name').text })),
  );
  for (const [name, uses] of groupBy(needs, (need) => need.name)) {
    const names = [...new Set(uses.map(({ assignment }) => assignment))];
    const message = `"${name}" has no value, so a placeholder stands in, and these cannot remediate: ${names.join(', ')}.`;
    const remedy = `Add "${name}" under the source's "values", or remove those assignments with patches.`;
    diagnostics.warn(values, 'stand-in-value', message, remedy, { kind: 'assignment', names });
  }
  return drafts.map((draft) => ({
    ...draft,
    settings: [...PLACEHOLDERS].reduce(
      (filled, [name, text]) => filled.replacing(missingMark(name), text),
      draft.settings,
    ),
  }));
}
