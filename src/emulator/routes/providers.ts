// What the cloud offers: resource providers and regions.

import { normalLocation, subscriptionOf } from '../../model/ids.js';
import { type JsonObject, objectsIn, sameText } from '../../model/json.js';
import { type TreeNode, TYPES } from '../bodies.js';
import { Refusal } from '../errors.js';
import { checkScopeExists } from '../rules/scopes.js';
import { type Answer, type Call, ok, page, queryOption, type Routes } from './call.js';

export const PROVIDER_ROUTES: Routes = {
  'GET microsoft.resources/providers': (call) => page(call, providers(call)),
  'GET microsoft.resources/providers/*': getProvider,
  [`GET ${TYPES.subscription}/providers`]: (call) => page(call, providers(call)),
  [`GET ${TYPES.subscription}/providers/*`]: getProvider,
  [`GET ${TYPES.subscription}/locations`]: listLocations,
};

/** The regions of all three clouds. */
const REGIONS = `australiacentral australiacentral2 australiaeast australiasoutheast austriaeast belgiumcentral
  brazilsouth brazilsoutheast canadacentral canadaeast centralindia centralus centraluseuap
  chilecentral chinaeast chinaeast2 chinaeast3 chinanorth chinanorth2 chinanorth3 denmarkeast eastasia
  eastus eastus2 eastus2euap francecentral francesouth germanynorth germanywestcentral global
  indonesiacentral israelcentral italynorth japaneast japanwest jioindiacentral jioindiawest
  koreacentral koreasouth malaysiawest mexicocentral newzealandnorth northcentralus northeurope
  norwayeast norwaywest polandcentral qatarcentral southafricanorth southafricawest southcentralus
  southeastasia southindia spaincentral swedencentral swedensouth switzerlandnorth switzerlandwest
  uaecentral uaenorth uksouth ukwest usdodcentral usdodeast usgovarizona usgovtexas usgovvirginia
  westcentralus westeurope westindia westus westus2 westus3`.split(/\s+/);

/** A subscription lists this provider whatever the tenant file holds. */
const INSIGHTS: JsonObject & { namespace: string } = { namespace: 'Microsoft.PolicyInsights', resourceTypes: [] };

/** Aliases are sent only when asked for. */
function providers(call: Call): (JsonObject & { id: string; namespace: string })[] {
  const subscription = subscriptionOf(call.address.id) ?? '';
  checkScopeExists(call.backend.current, subscription);
  const wantsAliases = /resourceTypes\/aliases/i.test(queryOption(call, '$expand') ?? '');
  const { unregistered = [] } = call.backend.current.get<TreeNode>(subscription)?.properties ?? {};
  const given = call.backend.options.tenant.providers ?? [];
  const hasInsights = subscription === '' || given.some(({ namespace }) => sameText(namespace, INSIGHTS.namespace));
  return [...given, ...(hasInsights ? [] : [INSIGHTS])].map((provider) => {
    const types = objectsIn(provider.resourceTypes);
    const resourceTypes = wantsAliases ? types : types.map((type) => ({ ...type, aliases: undefined }));
    const id = `${subscription}/providers/${provider.namespace}`;
    const isUnregistered = unregistered.some((each) => sameText(each, provider.namespace));
    const registrationState = isUnregistered ? 'NotRegistered' : 'Registered';
    return { ...provider, registrationState, id, resourceTypes };
  });
}

function getProvider(call: Call): Answer {
  const { name } = call.address;
  const provider = providers(call).find(({ namespace }) => sameText(namespace, name));
  if (provider) return ok(provider);
  throw new Refusal(404, 'InvalidResourceNamespace', `The resource namespace '${name}' is invalid.`);
}

/** A tenant file can add a region by holding a resource there. */
function listLocations({ backend, address }: Call): Answer {
  checkScopeExists(backend.current, address.parent);
  const used = backend.current.all().flatMap(({ location }) => (location ? normalLocation(location) : []));
  const names = [...new Set([...REGIONS, ...used])];
  return ok({ value: names.map((name) => ({ id: `${address.parent}/locations/${name}`, name, type: 'Region' })) });
}
