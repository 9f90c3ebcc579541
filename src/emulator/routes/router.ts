import { Refusal, refuse } from '../errors.js';
import { GRAPH_ROUTES } from '../graph/route.js';
import { type Answer, type Call, queryOption, type Route } from './call.js';
import { LIST_ROUTES } from './lists.js';
import { LOCATION_ROUTES } from './locations.js';
import { OBJECT_ROUTES } from './objects.js';
import { POLICY_STATE_ROUTES } from './policy-states.js';
import { VERSION_ROUTES } from './policy-versions.js';
import { PROVIDER_ROUTES } from './providers.js';
import { REMEDIATION_ROUTES } from './remediations.js';
import { ANY_TYPE_ROUTES, RESOURCE_ROUTES } from './resources.js';
import { TREE_ROUTES } from './tree.js';

const ROUTES = new Map<string, Route>(
  [
    OBJECT_ROUTES,
    LIST_ROUTES,
    VERSION_ROUTES,
    REMEDIATION_ROUTES,
    POLICY_STATE_ROUTES,
    TREE_ROUTES,
    RESOURCE_ROUTES,
    PROVIDER_ROUTES,
    LOCATION_ROUTES,
    GRAPH_ROUTES,
    ANY_TYPE_ROUTES,
  ].flatMap((routes) => Object.entries(routes)),
);

export function route(method: string, call: Call): Answer {
  const version = queryOption(call, 'api-version');
  if (!version) refuse('MissingApiVersionParameter', 'The api-version query parameter is required for all requests.');
  if (!/^\d{4}-\d\d-\d\d(-[a-z]+)?$/i.test(version)) {
    refuse('InvalidApiVersionParameter', `The api-version '${version}' is invalid.`);
  }
  const { id, type, name } = call.address;
  const item = name === undefined ? '' : '/*';
  // A policy object must never be written as a plain resource, round its rules.
  const isPlain = !/^microsoft\.(authorization\/(policy|role)|policyinsights\/|management\/)/.test(type);
  const handle =
    ROUTES.get(`${method} ${type}${item}`) ?? (isPlain || method === 'GET' ? ROUTES.get(method + item) : undefined);
  if (handle === undefined) throw new Refusal(405, 'MethodNotAllowed', `The emulator has no ${method} for '${id}'.`);
  return handle(call);
}
