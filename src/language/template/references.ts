// `reference()` and its relatives, which read other resources.

import { addressOf, idKey, nameOf, sameId } from '../../model/ids.js';
import { getPath, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import { type Arguments, asText } from '../functions/arguments.js';
import { isWhollyUnknown, opened, unknown } from '../unknown.js';
import { TemplateError } from './faults.js';
import { COSTS, type Meter } from './meter.js';
import { DEPLOYMENT_TYPE, type ResourceEntry, type ResourceInstance } from './resources.js';
import { onlyInAzure } from './scope-functions.js';
import type { TemplateOptions } from './types.js';

interface TemplateResources {
  readonly options: TemplateOptions;
  readonly meter: Meter;
  entries(): readonly ResourceEntry[];
  outputsOf(deployment: ResourceInstance): ReadonlyMap<string, () => Json>;
}

/** Undefined if `name` is none of these functions. */
export function readResource(name: string, args: () => Arguments, others: TemplateResources): Json | undefined {
  if (!/^(references?|resourceinfo|list.*)$/.test(name)) return undefined;
  const [first, ...rest] = args();
  const target = asText(first);
  if (!others.options.isCautious) return read(name, target, rest, others);
  try {
    return read(name, target, rest, others);
  } catch (error) {
    // The target may be one whose name is not known, or a linked template.
    if (!(error instanceof ExpressionError || error instanceof UnknownValue || error instanceof TemplateError))
      throw error;
    return unknown(`${name}()`, [target, ...rest]);
  }
}

function read(name: string, target: string, rest: Arguments, others: TemplateResources): Json {
  const isFull = rest.some((argument) => typeof argument === 'string' && sameText(argument, 'full'));
  const view = (body: JsonObject) => (isFull ? body : (body.properties ?? {}));
  if (name === 'references') {
    const entry = others.entries().find(({ symbol }) => sameText(symbol, target));
    if (entry === undefined) throw new ExpressionError(`The template has no resource loop "${target}".`);
    others.meter.spend(COSTS.pass * entry.instances().length);
    if (entry.instances().some((each) => each.doubt())) onlyInAzure(name);
    return entry
      .instances()
      .filter((each) => each.isDeployed())
      .map((each) => view(stateOf(each, others)));
  }
  const declared = findDeclaration(target, others);
  if (declared === undefined && !target.includes('/providers/') && !target.startsWith('/')) {
    if (!target.includes('/')) throw new ExpressionError(`The template has no resource "${target}".`);
    throw new UnknownValue(`"${target}" is neither in the template nor a full ID.`);
  }
  if (name === 'reference') return view(declared ? stateOf(declared, others) : existing(target, others));
  if (declared && name === 'resourceinfo') {
    return { id: declared.id(), name: declared.name(), type: declared.type(), apiVersion: declared.text('apiVersion') };
  }
  if (declared && name === 'listoutputswithsecurevalues') return outputsOf(declared, others, (value) => value);
  return onlyInAzure(name);
}

/** Stands for the principal of a policy assignment's own identity, or of a user-assigned one. It is never empty. */
export function principalOf(id: string): string {
  return `@${unknown(`the principal of ${nameOf(id)}`, idKey(id))}`.toLowerCase();
}

/** A resource's state as far as `known` tells it, with the principal that Azure would add. */
function openState(id: string, known: JsonObject): JsonObject {
  const [label, principalId] = [`the state of ${id.replaceAll('/', '\\')}`, principalOf(id)];
  const part = (key: string, added: JsonObject): JsonObject => {
    const own = getPath(known, key);
    return opened({ ...added, ...(isJsonObject(own) && own) }, label);
  };
  const isIdentity = /\/userAssignedIdentities\/[^/]+$/i.test(id);
  // Azure adds nothing that matters to a policy object, and templates pass those on whole.
  const isPolicy = /\/Microsoft\.Authorization\/policy\w+\/[^/]+$/i.test(id) && known.properties !== undefined;
  const properties = isPolicy ? known.properties : part('properties', isIdentity ? { principalId } : {});
  return opened({ id, ...known, properties, identity: part('identity', { principalId }) }, label);
}

function existing(id: string, { options }: TemplateResources): JsonObject {
  if (options.keepsUnknowns && !options.isCautious) return openState(id, options.lookup?.(id) ?? {});
  if (options.lookup === undefined || options.keepsUnknowns)
    throw new UnknownValue(`The state of ${id} is known only during a real deployment.`);
  const body = options.lookup(id);
  if (body === undefined) throw new ExpressionError(`The resource ${id} was not found.`);
  return body;
}

/** What the resource would be once deployed, as far as the template and its present state tell. */
function stateOf(declared: ResourceInstance, others: TemplateResources): JsonObject {
  if (!declared.isDeployed()) return existing(declared.id(), others);
  if (sameText(declared.type(), DEPLOYMENT_TYPE)) {
    const outputs = outputsOf(declared, others, (value) => ({ value }));
    return { properties: { outputs, provisioningState: 'Succeeded' } };
  }
  // A provider may add to what it is sent, and change it.
  if (others.options.isCautious) {
    const label = `the state of ${declared.name()}`;
    return opened(
      { id: declared.id(), location: declared.optionalText('location'), properties: unknown(label) },
      label,
    );
  }
  const [before = {}, body] = [others.options.lookup?.(declared.id()), declared.body()];
  const merged = (key: string) => {
    const [old, sent] = [getPath(before, key), getPath(body, key)];
    return isJsonObject(old) && isJsonObject(sent) ? { [key]: { ...old, ...sent } } : {};
  };
  const state = { ...before, ...body, ...merged('properties'), ...merged('identity') };
  return others.options.keepsUnknowns ? openState(declared.id(), state) : state;
}

/** One output that needs a real deployment must not spoil the others, so each is evaluated when it is read. */
function outputsOf(declared: ResourceInstance, others: TemplateResources, wrap: (value: Json) => Json): JsonObject {
  const values = others.outputsOf(declared);
  others.meter.spend(COSTS.pass + COSTS.declaration * values.size);
  const outputOf = (name: string, value: () => Json): Json => {
    const known = others.options.isCautious ? others.meter.attempt(value) : value();
    return known === undefined ? unknown(`the output ${name}`) : known;
  };
  const getters = [...values].map(([name, value]) => [
    name,
    { enumerable: true, get: () => wrap(outputOf(name, value)) },
  ]);
  return Object.defineProperties({}, Object.fromEntries(getters));
}

/** By symbolic name, ID or name. Of several with one ID, the one that is deployed counts. */
function findDeclaration(target: string, others: TemplateResources): ResourceInstance | undefined {
  const [entries, { meter }] = [others.entries(), others];
  // A resource that cannot be evaluated is not the one sought. If it is wanted, its fault is reported in its turn.
  const passes = (test: () => boolean) => meter.attempt(test) === true;
  meter.spend(COSTS.comparison * entries.length);
  const [, symbol, index = '0'] = /^([^/]*?)(?:\[(\d+)\])?$/.exec(target) ?? [];
  const symbolic = symbol === undefined ? undefined : entries.find((entry) => entry.symbol === symbol);
  if (symbolic) return symbolic.instances()[Number(index)];
  if (isWhollyUnknown(target)) return undefined;
  const type = /(^|\/)providers\//i.test(target) ? addressOf(target)?.type : undefined;
  const candidates = allIn(entries, meter).filter(
    (each) => type === undefined || passes(() => sameText(each.actualType, type)),
  );
  const fits = (each: ResourceInstance) =>
    type
      ? sameId(each.id(), target)
      : sameText(each.name(), target) || each.id().toLowerCase().endsWith(`/providers/${target.toLowerCase()}`);
  let found = candidates.filter((each) => passes(() => fits(each)));
  // Templates for a management group often name a resource with resourceId(), which leaves out the group.
  if (
    found.length === 0 &&
    (sameText(type, DEPLOYMENT_TYPE) || /^\/providers\/Microsoft\.Authorization\/policyAssignments\//i.test(target))
  ) {
    found = candidates.filter((each) => passes(() => sameText(each.name(), nameOf(target))));
  }
  return found.find((each) => each.isDeployed()) ?? found[0];
}

function allIn(entries: readonly ResourceEntry[], meter: Meter): ResourceInstance[] {
  const instances = entries.flatMap((entry) => meter.attempt(entry.instances) ?? []);
  meter.spend(COSTS.step * instances.length);
  return instances.flatMap((each) => [each, ...allIn(each.children(), meter)]);
}
