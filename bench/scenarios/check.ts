import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { corpusPath } from '../../test/support/corpus.js';
import { subscriptionsUnder } from '../large-estate.js';
import { inTurns, type Measured, measure, median } from '../measure.js';
import { atLeast, atMost, type Scenario } from '../rows.js';
import { EMPTY_PLAN, MAIN, type Site } from '../site.js';
import { SAMPLES } from '../terraform/azurerm-samples.js';
import { openTofu } from '../terraform/open-tofu.js';
import { FIRST_APPLY, withAlz } from './alz.js';

const [{ id: SUBSCRIPTION }] = subscriptionsUnder(['corp'], 1);
const ALIASES = ['--aliases', corpusPath('catalog', 'aliases.json.gz')];

/** Deploys ALZ, and gives the means to check a file against its snapshot, with no cache. */
async function snapshotted(site: Site) {
  await site.edict(FIRST_APPLY);
  await site.edict(['import', '../imported', '--root', 'alz', '--snapshot', '../snapshot.json']);
  return async (content: unknown) => {
    writeFileSync(join(site.directory, 'deployment.json'), JSON.stringify(content));
    const args = ['check', 'deployment.json', '--scope', SUBSCRIPTION, '--snapshot', 'snapshot.json', '--json'];
    const run = await measure([process.execPath, MAIN, ...args], site.directory, {
      EDICT_CACHE_DIR: join(site.directory, 'none'),
    });
    const { summary, resources } = JSON.parse(run.output.slice(0, run.output.lastIndexOf('}') + 1));
    return { ...run, summary, resources };
  };
}

const TYPES = {
  'Microsoft.Storage/storageAccounts': { minimumTlsVersion: 'TLS1_2', publicNetworkAccess: 'Disabled' },
  'Microsoft.KeyVault/vaults': { enablePurgeProtection: true },
  'Microsoft.Compute/virtualMachines': {
    storageProfile: { osDisk: { osType: 'Linux' }, imageReference: { publisher: 'Canonical' } },
  },
  'Microsoft.Web/sites': { httpsOnly: true },
  'Microsoft.Sql/servers': { minimalTlsVersion: '1.2' },
};

function templateOf(count: number): object {
  const resources = Object.entries(TYPES).map(([type, properties]) => ({
    copy: { name: type, count: count / Object.keys(TYPES).length },
    type,
    apiVersion: '2023-01-01',
    name: "[format('app{0}', copyIndex())]",
    location: 'westeurope',
    properties,
  }));
  return { contentVersion: '1.0.0.0', resources };
}

export const checkSpeed: Scenario = (report) =>
  withAlz(3, ALIASES, async (site) => {
    const check = await snapshotted(site);
    await site.edict(EMPTY_PLAN);
    const [plan, few] = await inTurns<Measured>(5, [
      () => site.edict(EMPTY_PLAN, 'warm'),
      () => check(templateOf(100)),
    ]);
    const many = await median(3, () => check(templateOf(1000)));
    report('Plan no changes on ALZ; warm cache', plan);
    report(
      'Check 100 resources against its snapshot',
      few,
      atMost(1, few.seconds / plan.seconds, '× that'),
      atMost(300, few.mebibytes, 'MiB'),
    );
    report(
      'Check 1,000',
      many,
      atMost(10, many.seconds / few.seconds, '× that'),
      atLeast(1000, many.resources.length, 'judged'),
    );
  });

const id = (type: string): string => `\${azurerm_${type}.a.id}`;
/** Twenty common types, each with the references that it would have in a real configuration. */
const COMMON = {
  resource_group: {},
  virtual_network: {},
  subnet: { virtual_network_name: '${azurerm_virtual_network.a.name}' },
  network_security_group: {},
  network_security_rule: { network_security_group_name: '${azurerm_network_security_group.a.name}' },
  public_ip: {},
  network_interface: {
    ip_configuration: {
      name: 'a',
      subnet_id: id('subnet'),
      private_ip_address_allocation: 'Dynamic',
      public_ip_address_id: id('public_ip'),
    },
  },
  linux_virtual_machine: { network_interface_ids: [id('network_interface')] },
  storage_account: {},
  key_vault: {},
  log_analytics_workspace: {},
  application_insights: { workspace_id: id('log_analytics_workspace') },
  service_plan: {},
  linux_web_app: { service_plan_id: id('service_plan') },
  mssql_server: {},
  mssql_database: { server_id: id('mssql_server') },
  container_registry: {},
  kubernetes_cluster: {},
  user_assigned_identity: {},
  redis_cache: {},
};

export const checkTerraform: Scenario = (report) =>
  withAlz(3, ALIASES, async (site) => {
    const check = await snapshotted(site);
    await site.serve('--tls');
    const target = {
      url: site.url,
      certificate: site.certificate,
      tenantId: '00000000-0000-4000-8000-000000000000',
      subscriptionId: SUBSCRIPTION.replace('/subscriptions/', ''),
    };
    const tofu = await openTofu(target, join(site.directory, 'tofu'));
    const resources = Object.fromEntries(
      Object.entries(COMMON).map(([type, own]) => {
        const isChild = /^(subnet|network_security_rule|mssql_database)$/.test(type);
        const placed = /^(resource_group|mssql_database)$/.test(type)
          ? {}
          : { resource_group_name: '${azurerm_resource_group.a.name}' };
        return [
          `azurerm_${type}`,
          {
            a: {
              name: 'example',
              ...(isChild ? {} : { location: 'West Europe' }),
              ...placed,
              ...SAMPLES[type][0],
              ...own,
            },
          },
        ];
      }),
    );
    const planned = await tofu(resources, 'plan', '-out', 'plan');
    if (planned.code !== 0) throw new Error(planned.output);
    const run = await check(JSON.parse((await tofu(resources, 'show', '-json', 'plan')).output.split('\n')[0]));
    report(
      'Check an OpenTofu plan of 20 common types under ALZ',
      run,
      atMost(10, (100 * run.summary.unknown) / run.resources.length, '% unknown'),
      atLeast(20, run.resources.length, 'judged'),
    );
  });
