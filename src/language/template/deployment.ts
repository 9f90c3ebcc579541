// A template at a scope with its parameters: the top one, or a nested one.

import { memoize } from '../../model/collections.js';
import { getPath, isJsonObject, itemsIn, type Json, type JsonObject, sameText } from '../../model/json.js';
import { type Call, callAtRootOf, type Expression, ExpressionError, UnknownValue } from '../expression.js';
import { type Arguments, asBoolean, type PureFunction } from '../functions/arguments.js';
import { findMember } from '../functions/collections.js';
import { dateFunctions } from '../functions/dates.js';
import { applyFunction, argumentsOf, type Host, nameArgument, type Watcher } from '../interpreter.js';
import { isUnknown } from '../unknown.js';
import { holdsSecure } from './declared-types.js';
import { entriesOf, expand, expandLoop, extendHost, inside, type TemplatePlace } from './expand.js';
import { faultAt, lazy, type TemplateFault } from './faults.js';
import { callWithLambda } from './lambdas.js';
import { hasInnerScope, nestedTemplateOf } from './links.js';
import { COSTS, type Meter } from './meter.js';
import { parameterFaults, parametersOf, type Supplied } from './parameters.js';
import { readResource } from './references.js';
import { entriesIn, type ResourceEntry, type ResourceInstance } from './resources.js';
import { scopeFunctions } from './scope-functions.js';
import type { SecureValues } from './secure-values.js';
import type { TemplateOptions } from './types.js';

interface DeploymentInput {
  readonly template: JsonObject;
  readonly path: string;
  readonly scope: string;
  readonly supplied: Supplied;
  /** The addresses of the linked templates that lead here. The last is this one's own, or the nearest around it. */
  readonly chain: readonly string[];
  name(): string;
  location(): string | undefined;
  /** For a nested template with the scope `outer`, whose expressions belong to the template around it. */
  readonly outerHost?: Host;
  readonly doubt?: string;
  readonly options: TemplateOptions;
  readonly meter: Meter;
  readonly secure: SecureValues | undefined;
  /** Of every deployment, as there are few scopes and may be many modules. */
  readonly functionsByScope: Map<string, ReadonlyMap<string, PureFunction>>;
}

/** Of what these return, only a part is known without Azure. */
const PARTLY_KNOWN = /^(deployment|environment|managementgroup|reference|resourcegroup|subscription|tenant)$/;

export class Deployment {
  readonly options: TemplateOptions;
  readonly meter: Meter;
  readonly entries: () => readonly ResourceEntry[];
  readonly outputs: () => ReadonlyMap<string, () => Json>;
  readonly #input: DeploymentInput;
  readonly #place: TemplatePlace;
  readonly #parameters: ReadonlyMap<string, () => Json>;
  readonly #variables: () => ReadonlyMap<string, () => Json>;
  readonly #nested = new Map<ResourceInstance, Deployment>();

  constructor(input: DeploymentInput) {
    const { template, path, scope, options, meter, secure } = input;
    meter.spend(COSTS.deployment);
    const ownHost: Host = (call, host) => this.#call(call, host);
    ownHost.absent = absent;
    ownHost.watcher = watcherOf(input);
    ownHost.keepsUnknowns = options.keepsUnknowns;
    ownHost.isCautious = options.isCautious;
    ownHost.coalescesLazily = true;
    const place = { path, host: input.outerHost ?? ownHost, meter, doubt: input.doubt };
    this.options = options;
    this.meter = meter;
    this.#input = input;
    this.#place = place;
    this.#parameters = parametersOf(input.supplied, {
      template,
      place,
      secure,
      checksTypes: options.checksTypes === true,
    });
    this.#variables = lazy(inside(place, 'variables').path, () => variablesOf(template, place));
    this.entries = lazy(path, () => entriesIn(template, place, scope));
    this.outputs = lazy(path, () => outputsOf(template, place, secure));
  }

  /** Evaluates every secure parameter and output, since a resource may show a secret's value without reading it. */
  findSecureValues(): void {
    const { template, secure } = this.#input;
    const secureNames = (key: string) => {
      const declared = secure && getPath(template, key);
      return isJsonObject(declared)
        ? Object.keys(declared).filter((name) => holdsSecure(declared[name], template))
        : [];
    };
    for (const name of secureNames('parameters')) this.meter.attempt(() => named(this.#parameters, 'parameter', name));
    for (const name of secureNames('outputs')) this.meter.attempt(() => this.outputs().get(name)?.());
  }

  get template(): JsonObject {
    return this.#input.template;
  }

  get parameterFaults(): readonly TemplateFault[] {
    const { template, supplied, outerHost } = this.#input;
    return outerHost ? [] : parameterFaults(template, supplied, this.#place);
  }

  /** The deployment that a resource of the type `Microsoft.Resources/deployments` starts. */
  nested(declaration: ResourceInstance): Deployment {
    return memoize(this.#nested, declaration, () => {
      const properties = getPath(declaration.json, 'properties');
      const place = inside({ ...declaration.place, doubt: declaration.doubt() }, 'properties');
      const { chain, options } = this.#input;
      const { uri, ...nested } = nestedTemplateOf(properties, place, chain, options.links);
      return new Deployment({
        ...this.#input,
        ...nested,
        chain: uri ? [...chain, uri] : chain,
        scope: declaration.container(),
        name: () => declaration.name(),
        location: () => declaration.optionalText('location'),
        outerHost: uri || hasInnerScope(properties, this.#input.template) ? undefined : place.host,
        doubt: place.doubt,
      });
    });
  }

  /** Frees a nested deployment that has been gone through, unless it has outputs that may yet be read. */
  release(declaration: ResourceInstance): void {
    const nested = this.#nested.get(declaration);
    if (nested && getPath(nested.#input.template, 'outputs') === undefined) this.#nested.delete(declaration);
  }

  outputsOf(declaration: ResourceInstance): ReadonlyMap<string, () => Json> {
    return this.nested(declaration).outputs();
  }

  #call(call: Call, host: Host): Json {
    const { name } = call;
    const args = () => argumentsOf(call, host);
    if (name === 'parameters') return named(this.#parameters, 'parameter', nameArgument(call, host));
    if (name === 'variables') return named(this.#variables(), 'variable', nameArgument(call, host));
    if (name === 'deployment') return this.#describe();
    if (name.includes('.'))
      return this.meter.making(`the function ${name}()`, () => this.#callUserFunction(name, args()));
    const builtIn = this.#functions().get(name);
    if (builtIn) return applyFunction(name, builtIn, args(), host);
    const withLambda = callWithLambda(call, host, this.meter);
    const result = withLambda === undefined ? readResource(name, args, this) : withLambda;
    if (result !== undefined) return result;
    if (name === 'copyindex') throw new ExpressionError('copyIndex() names no loop around it.');
    throw new ExpressionError(`There is no function ${name}() here.`);
  }

  #functions(): ReadonlyMap<string, PureFunction> {
    const { functionsByScope, scope, options } = this.#input;
    return memoize(functionsByScope, scope, () => {
      this.meter.spend(COSTS.deployment);
      const functions = Object.entries({ ...scopeFunctions(scope, options), ...dateFunctions(options.now) });
      return new Map(functions.map(([name, body]) => [name.toLowerCase(), body]));
    });
  }

  #describe(): JsonObject {
    const { template, name, location, chain } = this.#input;
    const link = chain.length > 0 && { templateLink: { uri: chain.at(-1) } };
    return { name: name(), location: location(), properties: { template, mode: 'Incremental', ...link } };
  }

  #callUserFunction(name: string, args: Arguments): Json {
    const { template, secure } = this.#input;
    const dot = name.lastIndexOf('.');
    const namespaces = itemsIn(getPath(template, 'functions'));
    const member = name.slice(dot + 1);
    const index = namespaces.findIndex(
      (each) => sameText(String(getPath(each, 'namespace')), name.slice(0, dot)) && getPath(each, 'members', member),
    );
    if (index === -1) throw new ExpressionError(`There is no function ${name}().`);
    const definition = getPath(namespaces[index], 'members', member);
    const declared = getPath(definition, 'parameters');
    const names = itemsIn(declared).map((each) => String(getPath(each, 'name')).toLowerCase());
    if (args.length > names.length) throw new ExpressionError(`${name}() takes ${names.length} arguments.`);
    this.meter.spend(COSTS.pass + COSTS.declaration * names.length);
    for (const [position, value] of args.entries()) secure?.mark(value, findMember(declared, position), template);
    const values = new Map(names.map((each, position) => [each, () => args[position] ?? null]));
    const host = extendHost(this.#place.host, (call, inner) =>
      call.name === 'parameters' ? named(values, 'parameter', nameArgument(call, inner)) : undefined,
    );
    const place = inside({ ...this.#place, host }, `functions.${index}.members.${member}.output.value`);
    const result = expand(getPath(definition, 'output', 'value'), place);
    secure?.mark(result, getPath(definition, 'output'), template);
    return result;
  }
}

function watcherOf({ meter, secure }: DeploymentInput): Watcher {
  return {
    step: () => meter.spend(COSTS.step),
    call(name, args, run) {
      const result = meter.call(name, args, run);
      secure?.follow(name, args, result);
      return result;
    },
  };
}

function named(values: ReadonlyMap<string, () => Json>, kind: string, name: string): Json {
  const value = values.get(name.toLowerCase());
  if (value === undefined) throw new ExpressionError(`There is no ${kind} "${name}".`);
  return value();
}

function absent(access: Expression): undefined {
  const source = callAtRootOf(access);
  if (PARTLY_KNOWN.test(source))
    throw new UnknownValue(`That part of ${source}() is known only during a real deployment.`);
}

function variablesOf(template: JsonObject, place: TemplatePlace): Map<string, () => Json> {
  const variables = getPath(template, 'variables');
  const here = inside(place, 'variables');
  const entries = isJsonObject(variables) ? entriesOf(variables, here) : [];
  place.meter.spend(COSTS.declaration * entries.length);
  return new Map(
    entries.map(([name, value]) => [
      name.toLowerCase(),
      lazy(inside(here, name).path, () => place.meter.making(`the variable "${name}"`, value)),
    ]),
  );
}

function outputsOf(
  template: JsonObject,
  place: TemplatePlace,
  secure: SecureValues | undefined,
): Map<string, () => Json> {
  const outputs = getPath(template, 'outputs');
  return new Map(
    Object.entries(isJsonObject(outputs) ? outputs : {}).map(([name, output]) => {
      const here = inside(place, `outputs.${name}`);
      place.meter.spend(COSTS.declaration);
      const evaluate = () => {
        const condition = expand(getPath(output, 'condition') ?? true, inside(here, 'condition'));
        if (isUnknown(condition)) return condition;
        if (!asBoolean(condition)) {
          throw faultAt(here.path, 'The output is read, but its condition is false.');
        }
        const [loop, written] = [getPath(output, 'copy'), getPath(output, 'value')];
        if (!loop && written === undefined) throw faultAt(here.path, 'The output has no "value".');
        const value = loop ? expandLoop(loop, undefined, inside(here, 'copy')) : expand(written, inside(here, 'value'));
        secure?.mark(value, output, template);
        return value;
      };
      return [name, lazy(here.path, () => place.meter.making(`the output "${name}"`, evaluate))];
    }),
  );
}
