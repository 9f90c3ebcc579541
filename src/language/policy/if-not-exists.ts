// The existence check of auditIfNotExists and deployIfNotExists, and the deployment that follows it.

import { resourceGroupOf, sameId, scopeLevel, subscriptionOf } from '../../model/ids.js';
import { getPath, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { attempt } from '../evaluate.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import { asObject, asText } from '../functions/arguments.js';
import { interpretValue } from '../interpreter.js';
import { firstDecisive } from './conditions.js';
import { PreparedResource, SUBSCRIPTION_KEY } from './resources.js';
import type { Check, Run, Truth } from './run.js';

/** These are looked for on the resource that they extend, wherever a rule says to look. */
const EXTENSION_TYPES = new Set([
  'microsoft.guestconfiguration/guestconfigurationassignments',
  'microsoft.insights/datacollectionruleassociations',
  'microsoft.insights/diagnosticsettings',
  'microsoft.maintenance/configurationassignments',
  'microsoft.security/assessments',
]);

/** Whether some related resource satisfies the check, and a sentence that says so. */
export function checkExistence(details: Json, check: Check | undefined, run: Run): { truth: Truth; reason?: string } {
  const found = attempt(() => relatedResources(details, run));
  if (!found.known) return { truth: found };
  const { type, related } = found.value;
  if (related.length === 0) return { truth: false, reason: `There is no related ${type}.` };
  const checkOf = (subject: PreparedResource) => () => {
    run.subject = subject;
    return check?.(run) ?? true;
  };
  const truth = firstDecisive(related.map(checkOf), true, run);
  run.subject = run.resource;
  return { truth, reason: `${truth ? 'A' : 'No'} related ${type} satisfies the existence check.` };
}

/** An entry of `details` that holds text. Empty text counts as absent. */
export function detailText(details: Json | undefined, key: string, run: Run): string | undefined {
  return asText(interpretValue(getPath(details, key) ?? '', run.host) ?? '') || undefined;
}

/** The ID of the resource group that `details` names, else of the resource's own. */
function targetGroup(details: Json | undefined, run: Run): string | undefined {
  const name = detailText(details, 'resourceGroupName', run);
  const subscription = subscriptionOf(run.resource.id);
  return name && subscription ? `${subscription}/resourceGroups/${name}` : resourceGroupOf(run.resource.id);
}

function relatedResources(details: Json, run: Run): { type: string; related: PreparedResource[] } {
  const { resource } = run;
  const type = detailText(details, 'type', run);
  if (type === undefined) throw new ExpressionError('then.details needs the type of the related resources.');
  const typeKey = type.toLowerCase();
  const name = detailText(details, 'name', run);
  const isNamed = (subject: PreparedResource) => name === undefined || hasName(subject, name);
  const isOwnType = typeKey === resource.typeKey;
  const { inventory } = run.context;
  const namesItself = isOwnType && name !== undefined && isNamed(resource);
  const bodies = namesItself
    ? (inventory?.find(typeKey, resource.id) ?? [])
    : inventory?.find(typeKey, searchScope(typeKey, details, run));
  if (bodies === undefined) throw new UnknownValue(`The resources of type ${type} were not read.`);
  const others = bodies.map((body) => withType(body, type)).filter((other) => belongsTo(other, resource));
  // During a write, the resource as it is sent stands in for its stored form.
  const related = isOwnType ? [resource, ...others.filter(({ id }) => id === '' || !sameId(id, resource.id))] : others;
  return { type, related: related.filter(isNamed) };
}

function withType(body: JsonObject, type: string): PreparedResource {
  const subject = new PreparedResource(body);
  return subject.type === undefined ? new PreparedResource({ ...body, type }) : subject;
}

function searchScope(type: string, details: Json, run: Run): string {
  const { id, typeKey } = run.resource;
  const isChild = typeKey !== SUBSCRIPTION_KEY && type.startsWith(`${typeKey}/`);
  if (isChild || EXTENSION_TYPES.has(type)) return id;
  const isWide = sameText(detailText(details, 'existenceScope', run), 'subscription');
  return (isWide ? undefined : targetGroup(details, run)) ?? subscriptionOf(id) ?? id;
}

/** What extends one resource says nothing about another. */
function belongsTo(other: PreparedResource, resource: PreparedResource): boolean {
  const container = other.address?.container;
  if (container === undefined || resource.id === '' || sameId(container, resource.id)) return true;
  if (other.typeKey.startsWith(`${resource.typeKey}/`)) return true;
  return scopeLevel(container) !== 'resource' && !EXTENSION_TYPES.has(other.typeKey);
}

/** A name may leave out those of the parents, and `?` stands for any one segment. */
function hasName(subject: PreparedResource, name: string): boolean {
  const actual = subject.fullName?.split('/').reverse() ?? [];
  const fits = (wanted: string, index: number) =>
    wanted === '?' || index >= actual.length || sameText(wanted, actual[index]);
  return name.split('/').reverse().every(fits);
}

/** What deployIfNotExists sends to Resource Manager. It can be passed to `evaluateTemplate` as it is. */
export interface RemediationDeployment {
  /** The ID of a resource group or a subscription. */
  readonly scope: string;
  readonly location?: string;
  readonly template: JsonObject;
  /** Bare values, not wrapped in `value`. */
  readonly parameters: JsonObject;
}

export function deploymentOf(details: Json | undefined, run: Run): RemediationDeployment {
  const deployment = getPath(details, 'deployment');
  const template = getPath(deployment, 'properties', 'template');
  if (getPath(deployment, 'properties', 'templateLink')) throw new UnknownValue('The template is linked, not inline.');
  if (!isJsonObject(template)) throw new ExpressionError('then.details has no deployment template.');
  const isWide = sameText(detailText(details, 'deploymentScope', run), 'subscription');
  const scope = isWide ? subscriptionOf(run.resource.id) : targetGroup(details, run);
  if (scope === undefined) throw new ExpressionError('The resource lies in no scope to deploy to.');
  const wrapped = asObject(interpretValue(getPath(deployment, 'properties', 'parameters') ?? {}, run.host));
  const secret = Object.keys(wrapped).find((name) => getPath(wrapped[name], 'reference'));
  if (secret !== undefined) throw new UnknownValue(`The template's parameter "${secret}" comes from a key vault.`);
  const parameters = Object.fromEntries(
    Object.entries(wrapped).map(([name, entry]) => [name, getPath(entry, 'value')]),
  );
  return { scope, location: detailText(deployment, 'location', run), template, parameters };
}
