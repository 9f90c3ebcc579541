// Projects made of the corpus's files, as {path: content}.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { corpusPath } from '../support/corpus.js';
import { APP } from '../validate/bodies.js';

export function filesUnder(folder, pattern, ignore = []) {
  return globSync(pattern, { cwd: folder, ignore })
    .sort()
    .map((path) => ({ path, text: readFileSync(join(folder, path), 'utf8') }));
}

const STAND_INS = {
  string: 'text',
  array: [],
  object: {},
  boolean: true,
  integer: 1,
  float: 1,
  datetime: '2026-01-01',
};

/** A value for each of a policy's parameters: its default where it has one, but an effect other than Disabled. */
export function valuesFor({ parameters }) {
  const valueFor = ({ type, defaultValue, allowedValues }) => {
    const choices = [defaultValue, ...(/array/i.test(type) ? [] : (allowedValues ?? []))];
    return (
      choices.find((one) => one !== undefined && one !== 'Disabled' && one !== 'disabled') ??
      defaultValue ??
      STAND_INS[type.toLowerCase()]
    );
  };
  return Object.fromEntries(Object.entries(parameters ?? {}).map(([name, declared]) => [name, valueFor(declared)]));
}

/** Every definition, set and assignment of the CAF library. The assignments are all made at the root. */
export function cafFiles(root) {
  const shared = `${APP}/providers`;
  const placeholders = {
    current_scope_resource_id: root,
    root_scope_resource_id: root,
    root_scope_id: basename(root),
    default_location: 'westeurope',
    user_assigned_managed_identity_resource_id: `${shared}/Microsoft.ManagedIdentity/userAssignedIdentities/agent`,
    azure_monitor_data_collection_rule_change_tracking_resource_id: `${shared}/Microsoft.Insights/dataCollectionRules/a`,
    azure_monitor_data_collection_rule_sql_resource_id: `${shared}/Microsoft.Insights/dataCollectionRules/b`,
    azure_monitor_data_collection_rule_vm_insights_resource_id: `${shared}/Microsoft.Insights/dataCollectionRules/c`,
    connectivity_location_short: 'weu',
    private_dns_zone_prefix: `${shared}/Microsoft.Network/privateDnsZones/`,
  };
  const library = corpusPath('caf-es', 'modules', 'archetypes', 'lib');
  const folders = {
    policy_definitions: 'definitions',
    policy_set_definitions: 'sets',
    policy_assignments: 'assignments',
  };
  return Object.fromEntries(
    Object.entries(folders).flatMap(([source, target]) =>
      filesUnder(join(library, source), '*.json').map(({ path, text }) => [
        `${target}/${path}`,
        text.replace(/\$\{(\w+)\}/g, (whole, name) => placeholders[name] ?? whole),
      ]),
    ),
  );
}
