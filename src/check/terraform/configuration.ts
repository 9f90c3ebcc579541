// What a plan says of the configuration behind it: which attributes are set, and what they refer to.

import { unknown } from '../../language/unknown.js';
import { getPath, isJsonArray, itemsIn, type Json, type JsonObject, objectsIn, textIn } from '../../model/json.js';

const INSTANCE_KEY = /\[(?:"(?:\\.|[^"\\])*"|\d+)\]/g;
const MODULE = /module\.[^.[]+(?:\[(?:"(?:\\.|[^"\\])*"|\d+)\])?\./y;
/** A value passes through no more modules than this. */
const MAX_HOPS = 32;

export function withoutInstanceKeys(address: string): string {
  return address.replace(INSTANCE_KEY, '');
}

/** `modules` are the calls that lead to it, each as `module.name[key].`. */
function split(address: string): { modules: string[]; local: string } {
  const modules = [...address.matchAll(new RegExp(MODULE, 'gy'))].map(([call]) => call);
  return { modules, local: withoutInstanceKeys(address.slice(modules.join('').length)) };
}

export class Configuration {
  readonly #plan: JsonObject;

  constructor(plan: JsonObject) {
    this.#plan = plan;
  }

  /** Without a configuration, anything may be set. A plan does not show the expressions of `dynamic` blocks. */
  sets(address: string, path: readonly string[]): boolean {
    const expressions = getPath(this.#resource(address), 'expressions');
    if (this.#resource(address) === undefined) return true;
    const found = expressionsAt(expressions, path);
    return found.length > 0 || (path.length > 1 && expressionsAt(expressions, path.slice(0, -2)).length === 0);
  }

  writes(address: string, name: string): boolean {
    const expression = getPath(this.#resource(address), 'expressions', name);
    return expression !== undefined && getPath(expression, 'constant_value') !== null;
  }

  /** The address of the one resource whose `id` an attribute refers to, through any modules' variables and outputs. */
  idReferencedBy(address: string, path: readonly string[]): string | undefined {
    const [expression, other] = expressionsAt(getPath(this.#resource(address), 'expressions'), path);
    return other === undefined ? this.#follow(expression, split(address).modules, 0) : undefined;
  }

  /** The GUID that the resource's provider is given. Undefined if it takes the one that is signed in to. */
  subscriptionOf(address: string): string | undefined {
    const key = textIn(this.#resource(address), 'provider_config_key') ?? '';
    const provider = getPath(this.#plan, 'configuration', 'provider_config', key);
    const expression = getPath(provider, 'expressions', 'subscription_id');
    const [reference, ...others] = itemsIn(getPath(expression, 'references')).map(String);
    const isVariable = others.length === 0 && !getPath(provider, 'module_address') && reference?.startsWith('var.');
    const value = isVariable
      ? textIn(this.#plan, 'variables', String(reference).slice('var.'.length), 'value')
      : textIn(expression, 'constant_value');
    // The provider without an alias is taken to be for the scope that is checked.
    return value || (reference && getPath(provider, 'alias') ? unknown(`the subscription of ${key}`) : undefined);
  }

  #follow(expression: Json | undefined, modules: readonly string[], hops: number): string | undefined {
    const listed = itemsIn(getPath(expression, 'references'))
      .map(String)
      .filter((each) => !/^(each|count)\./.test(each));
    // Each reference is listed with all that it starts with.
    const [only, other] = listed.filter(
      (each) => !listed.some((longer) => longer.startsWith(`${each}.`) || longer.startsWith(`${each}[`)),
    );
    if (only === undefined || other !== undefined || hops > MAX_HOPS) return undefined;
    const [, variable] = /^var\.([\w-]+)$/.exec(only) ?? [];
    if (variable)
      return this.#follow(getPath(this.#call(modules), 'expressions', variable), modules.slice(0, -1), hops + 1);
    const { modules: inner, local } = split(only);
    if (inner.length > 0) {
      const callee = [...modules, ...inner];
      return this.#follow(getPath(this.#module(callee), 'outputs', local, 'expression'), callee, hops + 1);
    }
    // With an index that is computed, only the resource as a whole is listed.
    return /^az\w+\.[\w-]+(\.id)?$/.test(local) ? modules.join('') + only.replace(/\.id$/, '') : undefined;
  }

  #resource(address: string): JsonObject | undefined {
    const { modules, local } = split(address);
    return objectsIn(getPath(this.#module(modules), 'resources')).find((each) => each.address === local);
  }

  #module(modules: readonly string[]): Json | undefined {
    return modules.length === 0
      ? getPath(this.#plan, 'configuration', 'root_module')
      : getPath(this.#call(modules), 'module');
  }

  #call(modules: readonly string[]): Json | undefined {
    const name = withoutInstanceKeys(modules.at(-1) ?? '').split('.')[1];
    return name === undefined ? undefined : getPath(this.#module(modules.slice(0, -1)), 'module_calls', name);
  }
}

/** Blocks may be in another order than their values, so an index stands for any of them. */
function expressionsAt(expression: Json | undefined, [step, ...rest]: readonly string[]): Json[] {
  if (expression === undefined || expression === null) return [];
  if (step === undefined || getPath(expression, 'references') || getPath(expression, 'constant_value') !== undefined)
    return [expression];
  return isJsonArray(expression)
    ? expression.flatMap((each) => expressionsAt(each, rest))
    : expressionsAt(getPath(expression, step), rest);
}
