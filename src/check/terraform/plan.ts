// A plan of Terraform or OpenTofu, as `show -json` prints it.

import { unknown } from '../../language/unknown.js';
import { groupBy } from '../../model/collections.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { subscriptionOf, subscriptionScope } from '../../model/ids.js';
import {
  getPath,
  isJsonArray,
  isJsonObject,
  itemsIn,
  type Json,
  type JsonObject,
  objectsIn,
  textIn,
} from '../../model/json.js';
import type { Secrets } from '../../model/secrets.js';
import type { Located } from '../../project/documents/located.js';
import type { DeploymentTarget } from '../deployment.js';
import { type DeployedResource, untranslated } from '../resource.js';
import { azapiResource } from './azapi.js';
import { azurermResource } from './azurerm.js';
import { Configuration, withoutInstanceKeys } from './configuration.js';
import type { PlannedResource, Translation } from './planned.js';

export function isTerraformPlan(document: Located): boolean {
  return document.has('resource_changes') || (document.has('format_version') && document.has('planned_values'));
}

export function terraformResources(
  document: Located,
  target: DeploymentTarget,
  secrets: Secrets,
  diagnostics: Diagnostics,
): DeployedResource[] {
  const [plan, { file }] = [document.value as JsonObject, document.position];
  if (plan.errored === true)
    diagnostics.error(
      document.at('errored'),
      'invalid-value',
      'The plan failed, so it is not whole.',
      'Mend what Terraform reports, and plan again.',
    );
  if (!/^[01]\./.test(textIn(plan, 'format_version') ?? '1.'))
    diagnostics.error(
      document.at('format_version'),
      'newer-format',
      'The plan is in a later format than Edict reads.',
      'Upgrade Edict.',
    );
  const variables = getPath(plan, 'configuration', 'root_module', 'variables');
  for (const [name, variable] of Object.entries(isJsonObject(variables) ? variables : {}))
    if (getPath(variable, 'sensitive') === true) secrets.add(getPath(plan, 'variables', name, 'value'));
  const isWellFormed = (entry: Located): boolean => {
    if (isChange(entry.value as Json)) return true;
    const remedy = 'Give the output of `terraform show -json PLAN`, unedited.';
    return diagnostics.error(entry, 'invalid-value', 'This is no change as Terraform writes one.', remedy) ?? false;
  };
  const entries = document.at('resource_changes').items().filter(isWellFormed);
  const changes = entries.map(({ value }) => value as JsonObject).filter(isOfAzure);
  const deferred = objectsIn(objectsIn(plan.deferred_changes).map((each) => each.resource_change ?? null))
    .filter(isOfAzure)
    .map(({ type, address }) =>
      untranslated(String(type), { file, address: String(address) }, 'Terraform has put off planning it.'),
    );
  const translator = new Translator(changes, new Configuration(plan), target, secrets);
  const planned = changes.flatMap((change) => {
    const source = { file, address: String(change.address) };
    const actions = itemsIn(getPath(change, 'change', 'actions'));
    return actions.flatMap((action): DeployedResource[] => {
      if (action === 'forget' || action === 'read') return [];
      const translation = translator.translate(change, action === 'delete' ? 'before' : 'after');
      const kind = action === 'delete' ? 'delete' : action === 'no-op' ? 'keep' : 'write';
      if (translation === undefined || (kind === 'delete' && translation.survivesDestroy)) return [];
      if (translation.obstacle)
        return [{ ...untranslated(String(change.type), source, translation.obstacle), action: kind }];
      return [
        { ...(translation as Required<Translation>), action: (kind === 'write' && translation.action) || kind, source },
      ];
    });
  });
  return [...planned, ...deferred];
}

function isOfAzure({ mode, type }: JsonObject): boolean {
  return mode !== 'data' && /^az(urerm|api)_/.test(String(type));
}

function isChange(entry: Json): boolean {
  const sides = ['before', 'after'].map((side) => getPath(entry, 'change', side) ?? {});
  return !!textIn(entry, 'type') && isJsonArray(getPath(entry, 'change', 'actions')) && sides.every(isJsonObject);
}

class Translator {
  readonly #configuration: Configuration;
  readonly #target: DeploymentTarget;
  readonly #secrets: Secrets;
  /** By address, without the keys of instances. */
  readonly #instances: ReadonlyMap<string, readonly JsonObject[]>;
  readonly #planned = new Map<JsonObject, Translation | undefined>();

  constructor(
    changes: readonly JsonObject[],
    configuration: Configuration,
    target: DeploymentTarget,
    secrets: Secrets,
  ) {
    this.#configuration = configuration;
    this.#target = target;
    this.#secrets = secrets;
    this.#instances = groupBy(
      changes.filter((each) => getPath(each, 'change', 'after')),
      ({ address }) => withoutInstanceKeys(String(address)),
    );
  }

  /** Undefined for what sends Resource Manager no write. */
  translate(entry: JsonObject, side: 'before' | 'after'): Translation | undefined {
    if (side === 'after' && this.#planned.has(entry)) return this.#planned.get(entry);
    // A reference that leads back here finds nothing.
    if (side === 'after') this.#planned.set(entry, undefined);
    const [address, change] = [String(entry.address), entry.change];
    const sensitive = getPath(change, `${side}_sensitive`);
    this.#secrets.add(markedIn(getPath(change, side), sensitive));
    const provider = this.#configuration.subscriptionOf(address);
    const resource: PlannedResource = {
      type: String(entry.type),
      values: withUnknowns(
        getPath(change, side),
        side === 'after' ? getPath(change, 'after_unknown') : false,
        address,
        [],
      ) as JsonObject,
      subscription:
        subscriptionOf(textIn(change, 'before', 'id') ?? textIn(change, 'after', 'id') ?? '') ??
        (provider === undefined ? this.#target.subscription : subscriptionScope(provider)),
      isSet: (path) => side === 'before' || this.#configuration.sets(address, path),
      isWritten: (name) => this.#configuration.writes(address, name),
      referenced: (path) => this.#referenced(address, path),
      hide: (path, value) => (isMarked(sensitive, path) ? this.#secrets.add(value) : undefined),
    };
    const translation = (resource.type.startsWith('azapi_') ? azapiResource : azurermResource)(resource);
    if (side === 'after') this.#planned.set(entry, translation);
    return translation;
  }

  /** Of several instances, only what their IDs have in common is known. */
  #referenced(address: string, path: readonly string[]): string | undefined {
    const referencedAddress = this.#configuration.idReferencedBy(address, path);
    const instances =
      referencedAddress === undefined ? [] : (this.#instances.get(withoutInstanceKeys(referencedAddress)) ?? []);
    const exact = instances.filter((each) => each.address === referencedAddress);
    const ids = (exact.length > 0 ? exact : instances).map((each) => this.translate(each, 'after')?.id?.split('/'));
    const [first] = ids;
    if (first === undefined || ids.some((each) => each?.length !== first.length)) return undefined;
    return first
      .map((part, at) => (ids.every((each) => each?.[at] === part) ? part : unknown(path.join('.'), address)))
      .join('/');
  }
}

/** `marks` has the value's shape, with `true` for what is known only after apply. */
function withUnknowns(
  value: Json | undefined,
  marks: Json | undefined,
  address: string,
  path: readonly string[],
): Json | undefined {
  if (marks === true) return unknown(`${path.join('.') || 'its values'}, after apply`, address);
  const inner = (part: Json | undefined, key: string | number) =>
    withUnknowns(part, (marks as Record<string, Json> | undefined)?.[key], address, [...path, String(key)]);
  if (typeof marks !== 'object' || marks === null) return value ?? (path.length === 0 ? {} : value);
  if (isJsonArray(marks))
    return Array.from(
      { length: Math.max(marks.length, itemsIn(value).length) },
      (_, at) => inner(itemsIn(value)[at], at) ?? null,
    );
  const known = isJsonObject(value) ? value : {};
  if (value === null && Object.keys(marks).length === 0) return value;
  return Object.fromEntries(
    [...new Set([...Object.keys(known), ...Object.keys(marks)])].map((key) => [key, inner(known[key], key)]),
  );
}

function markedIn(value: Json | undefined, marks: Json | undefined): Json[] {
  if (marks === true) return [value ?? null];
  if (typeof marks !== 'object' || marks === null || typeof value !== 'object' || value === null) return [];
  return Object.entries(marks).flatMap(([key, mark]) => markedIn((value as JsonObject)[key], mark));
}

function isMarked(marks: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (typeof marks !== 'object' || marks === null || step === undefined) return marks === true;
  return isMarked((marks as JsonObject)[step], rest);
}
