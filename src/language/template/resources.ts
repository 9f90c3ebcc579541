// One resource of a template: one pass of its loop, if it has one. Each part is evaluated only when it is needed.

import { addressOf, managementGroupScope } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { getIgnoringCase, getPath, isJsonArray, isJsonObject, sameText } from '../../model/json.js';
import { asBoolean } from '../functions/arguments.js';
import { isUnknown, unknown, unknownIn } from '../unknown.js';
import { expand, expandObject, expandText, inside, passesOf, type TemplatePlace } from './expand.js';
import { at, dependsOnItself, faultAt, lazy } from './faults.js';
import { COSTS } from './meter.js';
import { resourceIdIn, scopeFrom } from './scope-functions.js';

export const DEPLOYMENT_TYPE = 'microsoft.resources/deployments';

/** The keys that direct the deployment and are not sent to the resource provider. */
const DIRECTIVES =
  /^(@options|apiVersion|comments|condition|copy|dependsOn|existing|metadata|name|resourceGroup|resources|scope|subscriptionId|type)$/i;

/** An entry of `resources`, before its loop is expanded. */
export interface ResourceEntry {
  /** Its symbolic name, in a template that has them. */
  readonly symbol: string | undefined;
  readonly json: JsonObject;
  readonly path: string;
  type(): string;
  /** The name of its loop, if it has one. */
  loop(): string | undefined;
  instances(): readonly ResourceInstance[];
}

export function entriesIn(
  owner: JsonObject,
  place: TemplatePlace,
  scope: string,
  parent?: ResourceInstance,
): ResourceEntry[] {
  const resources = getIgnoringCase(owner, 'resources') ?? [];
  const list = inside(place, 'resources');
  if (!isJsonArray(resources) && !isJsonObject(resources))
    throw faultAt(list.path, 'This must be an array or an object.');
  return Object.entries(resources).map(([key, json]) => {
    const here = inside(list, key);
    if (!isJsonObject(json)) throw faultAt(here.path, 'A resource must be an object.');
    const type = lazy(here.path, () => expandText(getPath(json, 'type'), inside(here, 'type')));
    const loop = () => loopNameOf(json, here);
    const instances = lazy(here.path, () =>
      passesFor(json, here).map((pass) => new ResourceInstance(json, pass, scope, parent)),
    );
    place.meter.spend(COSTS.pass);
    return { symbol: isJsonArray(resources) ? undefined : key, json, path: here.path, type, loop, instances };
  });
}

function loopNameOf(json: JsonObject, place: TemplatePlace): string | undefined {
  const [loop = null, here] = [getPath(json, 'copy'), inside(place, 'copy')];
  if (loop === null) return undefined;
  if (!isJsonObject(loop))
    throw faultAt(here.path, 'A resource\'s loop must be an object with a "name" and a "count".');
  return expandText(getPath(loop, 'name'), inside(here, 'name'));
}

function passesFor(json: JsonObject, place: TemplatePlace): TemplatePlace[] {
  const name = loopNameOf(json, place);
  if (name === undefined) return [place];
  return passesOf(getPath(json, 'copy') ?? null, name, true, inside(place, 'copy')).map((pass) => ({
    ...pass,
    path: place.path,
  }));
}

const RUNNING = Symbol('running');

export class ResourceInstance {
  readonly json: JsonObject;
  readonly place: TemplatePlace;
  readonly #scope: string;
  readonly #parent: ResourceInstance | undefined;
  /** The parts evaluated so far. A closure for each would cost too much memory in a large loop. */
  readonly #parts: Record<string, unknown> = {};

  constructor(json: JsonObject, place: TemplatePlace, scope: string, parent: ResourceInstance | undefined) {
    place.meter.spend(COSTS.resource);
    this.json = json;
    this.place = place;
    this.#scope = scope;
    this.#parent = parent;
  }

  /** Its condition holds, and it is not merely `existing`. */
  isDeployed(): boolean {
    const work = () => !this.#flag('existing', false) && this.#flag('condition', true);
    return this.#once('isDeployed', '.condition', work);
  }

  /** The label of the unknown on which it depends whether it is deployed. */
  doubt(): string | undefined {
    const own = () =>
      this.place.host.keepsUnknowns
        ? unknownIn(expand(getPath(this.json, 'condition'), inside(this.place, 'condition')))
        : undefined;
    return this.place.doubt ?? (this.#once('doubt', '.condition', () => own() ?? '') || undefined);
  }

  /** As written, completed from its parent's. */
  type(): string {
    return this.#once('type', '.type', () => this.#joined('type'));
  }

  name(): string {
    return this.#once('name', '.name', () => this.#joined('name'));
  }

  /** The scope or resource that it is placed in. */
  container(): string {
    return this.#once('container', '', () => this.#base()?.container() ?? this.#ownContainer(this.#scope));
  }

  id(): string {
    return this.#once('id', '.name', () => resourceIdIn(this.container(), this.type(), this.#segments().join('/')));
  }

  body(): JsonObject {
    return this.#once('body', '', () => this.#evaluateBody());
  }

  children(): readonly ResourceEntry[] {
    return this.#once('children', '', () => entriesIn(this.json, this.place, this.#scope, this));
  }

  /** The type that it really has: `vaults/providers/diagnosticSettings` keeps the namespace in its name. */
  get actualType(): string {
    return /\/providers\//i.test(this.type()) ? (addressOf(this.id())?.type ?? this.type()) : this.type();
  }

  text(key: string): string {
    return expandText(getPath(this.json, key), inside(this.#doubted(), key));
  }

  optionalText(key: string): string | undefined {
    return this.#value(key) ? this.text(key) : undefined;
  }

  #once<T>(part: string, step: string, work: () => T): T {
    const known = this.#parts[part];
    if (known !== undefined && known !== RUNNING) return known as T;
    const path = this.place.path + step;
    if (known === RUNNING) throw dependsOnItself(path);
    let value: T | undefined;
    this.#parts[part] = RUNNING;
    try {
      value = at(path, work);
      return value;
    } finally {
      this.#parts[part] = value;
    }
  }

  /** An unknown name may stand for those of the parents too. */
  #segments(): string[] {
    const names = this.name().split('/');
    const lacking = this.type().split('/').filter(Boolean).length - 1 - names.length;
    const open = lacking > 0 && this.place.host.keepsUnknowns && unknownIn(names);
    return open ? Array.from({ length: names.length + lacking }, () => unknown(open, names)) : names;
  }

  /** A child's type and name may be relative, which shows in the lack of a namespace. */
  #base(): ResourceInstance | undefined {
    return this.#parent && !this.text('type').split('/')[0]?.includes('.') ? this.#parent : undefined;
  }

  #joined(key: 'type' | 'name'): string {
    const base = this.#base();
    return base ? `${base[key]()}/${this.text(key)}` : this.text(key);
  }

  /** Only a key that is absent has the default: a condition that comes out as null does not hold. */
  #flag(key: string, absent: boolean): boolean {
    if (getPath(this.json, key) === undefined) return absent;
    const value = expand(getPath(this.json, key), inside(this.place, key));
    return isUnknown(value) || at(inside(this.place, key).path, () => asBoolean(value));
  }

  #value(key: string): Json {
    return expand(getPath(this.json, key), inside(this.#doubted(), key));
  }

  #doubted(): TemplatePlace {
    const doubt = this.doubt();
    return doubt === this.place.doubt ? this.place : { ...this.place, doubt };
  }

  #ownContainer(scope: string): string {
    const home = scopeFrom(scope, this.optionalText('subscriptionId'), this.optionalText('resourceGroup'));
    const target = this.optionalText('scope');
    if (target === undefined) return sameText(this.type(), 'Microsoft.Management/managementGroups') ? '' : home;
    if (isUnknown(target.split('/')[0]))
      return `${home}/providers${`/${unknown(unknownIn(target) ?? '', target)}`.repeat(3)}`;
    if (/^(\/|subscriptions\/|providers\/)/i.test(target)) return `/${target}`.replace(/^\/+/, '/').replace(/\/$/, '');
    const [, group] = /^Microsoft\.Management\/managementGroups\/(.+)$/i.exec(target) ?? [];
    return group === undefined ? `${home}/providers/${target}` : managementGroupScope(group);
  }

  #evaluateBody(): JsonObject {
    const sent = Object.fromEntries(Object.entries(this.json).filter(([key]) => !DIRECTIVES.test(key)));
    const body = withoutNulls(expandObject(sent, this.#doubted()));
    const properties = isJsonObject(body.properties) ? { properties: withoutNulls(body.properties) } : {};
    return { ...body, ...properties, id: this.id(), name: this.#segments().at(-1), type: this.actualType };
  }
}

/** In a template, null is the way to leave a property out. */
function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}
