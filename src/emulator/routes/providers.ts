import { subscriptionOf } from '../../model/ids.js';
import { isJsonArray, isJsonObject, type JsonObject, sameText } from '../../model/json.js';
import { TYPES } from '../bodies.js';
import { Refusal } from '../errors.js';
import { checkScopeExists } from '../rules/scopes.js';
import { type Answer, type Call, ok, queryOption, type Routes } from './call.js';
import { page } from './paging.js';

/** Aliases are sent only when asked for. */
function providers(call: Call): (JsonObject & { id: string; namespace: string })[] {
  const subscription = subscriptionOf(call.address.id) ?? '';
  checkScopeExists(call.world.current, subscription);
  const wantsAliases = /resourceTypes\/aliases/i.test(queryOption(call, '$expand') ?? '');
  return (call.world.options.tenant.providers ?? []).map((provider) => {
    const types = isJsonArray(provider.resourceTypes) ? provider.resourceTypes.filter(isJsonObject) : [];
    const resourceTypes = wantsAliases ? types : types.map((type) => ({ ...type, aliases: undefined }));
    const id = `${subscription}/providers/${provider.namespace}`;
    return { registrationState: 'Registered', ...provider, id, resourceTypes };
  });
}

function getProvider(call: Call): Answer {
  const { name } = call.address;
  const provider = providers(call).find(({ namespace }) => sameText(namespace, name));
  if (provider) return ok(provider);
  throw new Refusal(404, 'InvalidResourceNamespace', `The resource namespace '${name}' is invalid.`);
}

export const PROVIDER_ROUTES: Routes = {
  'GET microsoft.resources/providers': (call) => page(call, providers(call)),
  'GET microsoft.resources/providers/*': getProvider,
  [`GET ${TYPES.subscription}/providers`]: (call) => page(call, providers(call)),
  [`GET ${TYPES.subscription}/providers/*`]: getProvider,
};
