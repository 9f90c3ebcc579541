// One resource of a template: one pass of its loop, if it has one. Each part is evaluated only when it is needed.

import { managementGroupScope } from '../../model/ids.js';
import {
  getIgnoringCase,
  getPath,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  sameText,
} from '../../model/json.js';
import { asBoolean } from '../functions/arguments.js';
import { addressOf } from '../resource-ids.js';
import { expand, expandObject, inside, type Place, passesOf, textAt } from './expand.js';
import { faultAt, lazy } from './faults.js';
import { resourceIdIn, scopeFrom } from './scope-functions.js';

export const DEPLOYMENT_TYPE = 'microsoft.resources/deployments';

/** The keys that direct the deployment and are not sent to the resource provider. */
const DIRECTIVES =
  /^(@options|apiVersion|comments|condition|copy|dependsOn|existing|metadata|name|resourceGroup|resources|scope|subscriptionId|type)$/i;

/** An entry of `resources`, before its loop is expanded. */
export interface Entry {
  /** Its symbolic name, in a template that has them. */
  readonly symbol: string | undefined;
  readonly json: JsonObject;
  readonly path: string;
  type(): string;
  instances(): readonly Declaration[];
}

export function entriesIn(owner: JsonObject, place: Place, scope: string, parent?: Declaration): Entry[] {
  const resources = getIgnoringCase(owner, 'resources') ?? [];
  const list = inside(place, 'resources');
  if (!isJsonArray(resources) && !isJsonObject(resources))
    throw faultAt(list.path, 'This must be an array or an object.');
  return Object.entries(resources).map(([key, json]) => {
    const here = inside(list, key);
    if (!isJsonObject(json)) throw faultAt(here.path, 'A resource must be an object.');
    const type = lazy(here.path, () => textAt(getPath(json, 'type'), inside(here, 'type')));
    const instances = lazy(here.path, () =>
      passesFor(json, here).map((pass) => new Declaration(json, pass, scope, parent)),
    );
    return { symbol: isJsonArray(resources) ? undefined : key, json, path: here.path, type, instances };
  });
}

function passesFor(json: JsonObject, place: Place): Place[] {
  const loop = getPath(json, 'copy');
  if (!isJsonObject(loop)) return [place];
  const name = textAt(getPath(loop, 'name'), inside(place, 'copy'));
  return passesOf(loop, name, true, inside(place, 'copy')).map((pass) => ({ ...pass, path: place.path }));
}

export class Declaration {
  readonly json: JsonObject;
  readonly place: Place;
  /** Its condition holds, and it is not merely `existing`. */
  readonly isDeployed: () => boolean;
  /** As written, completed from its parent's. */
  readonly type: () => string;
  readonly name: () => string;
  /** The scope or resource that it is placed in. */
  readonly container: () => string;
  readonly id: () => string;
  readonly body: () => JsonObject;
  readonly children: () => readonly Entry[];

  constructor(json: JsonObject, place: Place, scope: string, parent: Declaration | undefined) {
    const { path } = place;
    this.json = json;
    this.place = place;
    // A child's type and name may be relative, which shows in the lack of a namespace.
    const base = () => (this.text('type').split('/')[0]?.includes('.') ? undefined : parent);
    const joined = (key: 'type' | 'name') => [base()?.[key]() ?? [], this.text(key)].flat().join('/');
    this.isDeployed = lazy(
      `${path}.condition`,
      () => !getPath(json, 'existing') && asBoolean(this.#value('condition') ?? true),
    );
    this.type = lazy(`${path}.type`, () => joined('type'));
    this.name = lazy(`${path}.name`, () => joined('name'));
    this.container = lazy(path, () => base()?.container() ?? this.#ownContainer(scope));
    this.id = lazy(`${path}.name`, () => resourceIdIn(this.container(), this.type(), this.name()));
    this.body = lazy(path, () => this.#evaluateBody());
    this.children = lazy(path, () => entriesIn(json, place, scope, this));
  }

  /** The type that it really has: `vaults/providers/diagnosticSettings` keeps the namespace in its name. */
  get actualType(): string {
    return /\/providers\//i.test(this.type()) ? (addressOf(this.id())?.type ?? this.type()) : this.type();
  }

  text(key: string): string {
    return textAt(getPath(this.json, key), inside(this.place, key));
  }

  optionalText(key: string): string | undefined {
    return this.#value(key) ? this.text(key) : undefined;
  }

  #value(key: string): Json {
    return expand(getPath(this.json, key), inside(this.place, key));
  }

  #ownContainer(scope: string): string {
    const home = scopeFrom(scope, this.optionalText('subscriptionId'), this.optionalText('resourceGroup'));
    const target = this.optionalText('scope');
    if (target === undefined) return sameText(this.type(), 'Microsoft.Management/managementGroups') ? '' : home;
    if (/^(\/|subscriptions\/|providers\/)/i.test(target)) return `/${target}`.replace(/^\/+/, '/').replace(/\/$/, '');
    const [, group] = /^Microsoft\.Management\/managementGroups\/(.+)$/i.exec(target) ?? [];
    return group === undefined ? `${home}/providers/${target}` : managementGroupScope(group);
  }

  #evaluateBody(): JsonObject {
    const sent = Object.fromEntries(Object.entries(this.json).filter(([key]) => !DIRECTIVES.test(key)));
    const body = withoutNulls(expandObject(sent, this.place));
    const properties = isJsonObject(body.properties) ? { properties: withoutNulls(body.properties) } : {};
    return { ...body, ...properties, id: this.id(), name: this.name().split('/').at(-1), type: this.actualType };
  }
}

/** In a template, null is the way to leave a property out. */
function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}
