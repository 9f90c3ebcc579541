// The placeholders that the module fills from resources of its own making, so that its users never had to give them.
import { groupBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import type { Located } from '../../documents/located.js';
import type { Draft } from '../../entries/placement.js';
import { missingMark, missingValues } from './rendering.js';

const NOWHERE = '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/placeholder/providers';
const RULES = `${NOWHERE}/Microsoft.Insights/dataCollectionRules`;
const STAND_INS = new Map(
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
export function withoutStandIn(settings: Located): string[] {
  return missingValues(settings.value).filter((name) => !STAND_INS.has(name));
}

/** Fills the other missing values with IDs that lead nowhere, like those that the library's files hold themselves. */
export function withStandIns(drafts: readonly Draft[], values: Located, diagnostics: Diagnostics): Draft[] {
  const needs = drafts.flatMap(({ settings }) =>
    missingValues(settings.value).map((name) => ({ name, assignment: settings.at('name').text })),
  );
  for (const [name, uses] of groupBy(needs, (need) => need.name)) {
    const assignments = [...new Set(uses.map(({ assignment }) => assignment))].join(', ');
    const message = `"${name}" has no value, so a placeholder stands in, and these cannot remediate: ${assignments}.`;
    const remedy = `Add "${name}" under the source's "values", or remove those assignments with patches.`;
    diagnostics.warn(values, 'stand-in-value', message, remedy, {
      kind: 'assignment',
      names: [...new Set(uses.map(({ assignment }) => assignment))],
    });
  }
  return drafts.map((draft) => ({
    ...draft,
    settings: [...STAND_INS].reduce(
      (filled, [name, text]) => filled.replacing(missingMark(name), text),
      draft.settings,
    ),
  }));
}
