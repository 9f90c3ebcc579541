import { locationKey } from '../address.js';
import { TYPES } from '../bodies.js';
import { checkScopeExists } from '../rules/scopes.js';
import { type Answer, type Call, ok, type Routes } from './call.js';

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

/** A tenant file can add a region by holding a resource there. */
function listLocations({ world, address }: Call): Answer {
  checkScopeExists(world.current, address.parent);
  const used = world.current.all().flatMap(({ location }) => (location ? locationKey(location) : []));
  const names = [...new Set([...REGIONS, ...used])];
  return ok({ value: names.map((name) => ({ id: `${address.parent}/locations/${name}`, name, type: 'Region' })) });
}

export const LOCATION_ROUTES: Routes = { [`GET ${TYPES.subscription}/locations`]: listLocations };
