// The state of one rule's evaluation on one resource, and the functions that read it.

import type { AliasTable } from '../../model/aliases.js';
import { MAX_VALUES } from '../../model/budget.js';
import { nameOf, resourceGroupOf, subscriptionOf } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { checkPolicySize, type Unresolved } from '../evaluate.js';
import { type Call, callAtRootOf, type Expression, ExpressionError, UnknownValue } from '../expression.js';
import { policyTime } from '../functions/dates.js';
import { possibleMember } from '../functions/unknowns.js';
import { type Host, nameArgument } from '../interpreter.js';
import { opened } from '../unknown.js';
import { fieldNamed, type RuleField } from './fields.js';
import { type FieldValues, select, stepAfterEach } from './paths.js';
import { type PreparedResource, RESOURCE_GROUP_KEY, SUBSCRIPTION_KEY } from './resources.js';
import type { EvaluationContext, Finding } from './verdict.js';

export type Truth = boolean | Unresolved;
export type Check = (run: Run) => Truth;

/** What is fixed when a rule is compiled. */
export interface RuleEnvironment {
  /** Answers `parameters()`, and refuses unknown functions. */
  readonly host: Host;
  readonly aliases: AliasTable | undefined;
}

/** One pass of a count. */
export interface CountFrame {
  /** A value count's name, or a field count's alias up to its last `[*]`; in lower case. */
  readonly key: string;
  /** For a field count, the resource whose array is counted, and how many `[*]` the alias has. */
  readonly subject?: PreparedResource;
  readonly wildcards: number;
  readonly item: Json | undefined;
  readonly outer: CountFrame | undefined;
}

/** Later than any real version, since a compliance scan uses the latest. */
const LATEST_API_VERSION = '9999-12-31';

export class Run {
  readonly environment: RuleEnvironment;
  readonly context: EvaluationContext;
  /** The resource under evaluation, which `field()` always reads. */
  readonly resource: PreparedResource;
  /** What `field` conditions read: the resource, or a related one during an existence check. */
  subject: PreparedResource;
  frame: CountFrame | undefined;
  findings: Finding[] | undefined;
  assumptions: string[] | undefined;
  /** Of the last count: the findings of the first item that counted. */
  counted: Finding[] | undefined;
  /** Of the last count: why it is not known whether some item counts. */
  uncounted = '';
  /** A comparison that could not be decided may fail once its values are known. */
  mayFail = false;
  #host: Host | undefined;
  #spent = 0;

  constructor(
    environment: RuleEnvironment,
    resource: PreparedResource,
    context: EvaluationContext,
    explain = context.explain,
  ) {
    this.environment = environment;
    this.context = context;
    this.resource = resource;
    this.subject = resource;
    this.findings = explain ? [] : undefined;
  }

  get host(): Host {
    if (this.#host === undefined) {
      this.#host = (call, host) => this.#call(call, host);
      this.#host.absent = (access) => this.#absent(access);
      this.#host.keepsUnknowns = this.context.hasUnknowns;
      this.#host.checkSize = (value) => this.spend(checkPolicySize(value));
    }
    return this.#host;
  }

  /** Counts nest, and each pass may call many functions on large values. */
  spend(values: number): void {
    this.#spent += values;
    if (this.#spent > MAX_VALUES) throwUnknown(`The rule reads more than ${MAX_VALUES.toLocaleString('en')} values.`);
  }

  assume(assumption: string | undefined): void {
    if (assumption === undefined) return;
    this.assumptions ??= [];
    if (!this.assumptions.includes(assumption)) this.assumptions.push(assumption);
  }

  /** What a field selects. Inside a count, the counted array holds only the current item. */
  read(field: RuleField, subject: PreparedResource): FieldValues {
    const { path, assumption } = field.locationIn(subject);
    this.assume(assumption);
    const frame = this.frame && this.#frameOver(field, subject);
    return frame && path ? select(frame.item, path, stepAfterEach(path, frame.wildcards)) : field.read(subject);
  }

  /** The innermost count of an array that the field lies in. */
  #frameOver(field: RuleField, subject: PreparedResource): CountFrame | undefined {
    let frame = this.frame;
    while (frame && !(frame.subject === subject && field.key.startsWith(frame.key))) frame = frame.outer;
    return frame;
  }

  #call(call: Call, host: Host): Json {
    switch (call.name) {
      case 'field':
        return this.#valueOf(nameArgument(call, host), this.resource, 0);
      case 'current':
        return this.#current(call.args.length === 0 ? undefined : nameArgument(call, host));
      case 'resourcegroup':
      case 'subscription':
        return this.#container(call.name);
      case 'requestcontext':
        return { apiVersion: this.#apiVersion(), ...this.context.requestContext };
      case 'policy':
        return { ...NO_SET, ...(this.context.policy ?? throwUnknown('policy() is known only for an assignment.')) };
      case 'utcnow':
        return policyTime(this.context.now ?? throwUnknown('utcNow() needs the time of the evaluation.'));
      default:
        return this.environment.host(call, host);
    }
  }

  /** An array if the field has more `[*]` than the `bound` ones, and otherwise its one value. */
  #valueOf(text: string, subject: PreparedResource, bound: number): Json {
    const field = fieldNamed(text, this.environment.aliases);
    const values = this.read(field, subject);
    if (field.wildcards > bound || values.length !== 1) return values.map((value) => value ?? null);
    return values[0] ?? '';
  }

  #current(name: string | undefined): Json {
    const key = name?.toLowerCase();
    for (let frame = this.frame; frame; frame = frame.outer) {
      if (key === undefined || key === frame.key) return frame.item ?? null;
      if (name && frame.subject && key.startsWith(frame.key))
        return this.#valueOf(name, frame.subject, frame.wildcards);
    }
    throw new ExpressionError(`current(${name === undefined ? '' : `'${name}'`}) names no count around it.`);
  }

  #apiVersion(): string {
    const { apiVersion } = this.resource;
    if (apiVersion === undefined) this.assume('The API version was taken to be the latest, as in a compliance scan.');
    return apiVersion ?? LATEST_API_VERSION;
  }

  #containerId(name: string): string | undefined {
    return (name === 'subscription' ? subscriptionOf : resourceGroupOf)(this.resource.id);
  }

  #containerBody(name: string): JsonObject | undefined {
    const isSubscription = name === 'subscription';
    const given = isSubscription ? this.context.subscription : this.context.resourceGroup;
    if (given) return given;
    if (this.resource.typeKey === (isSubscription ? SUBSCRIPTION_KEY : RESOURCE_GROUP_KEY)) return this.resource.body;
    const id = this.#containerId(name);
    return id === undefined ? undefined : this.context.inventory?.get(id);
  }

  #container(name: string): JsonObject {
    const id = this.#containerId(name);
    const body = this.#containerBody(name);
    const fromId = id === undefined ? {} : { id, [name === 'subscription' ? 'subscriptionId' : 'name']: nameOf(id) };
    if (body === undefined)
      return this.context.hasUnknowns
        ? opened(fromId, `the ${name === 'subscription' ? name : 'resource group'}`)
        : fromId;
    return Object.assign(fromId, body, { tags: possibleMember(body, 'tags') ?? {} });
  }

  /** The built-ins that inherit tags rely on a missing `resourceGroup().tags[name]` being empty, not a failure. */
  #absent(access: Expression): Json | undefined {
    const name = callAtRootOf(access);
    if (name === 'requestcontext') return throwUnknown('The rule reads a part of requestContext() that was not given.');
    if (name !== 'resourcegroup' && name !== 'subscription') return undefined;
    const what = name === 'subscription' ? name : 'resource group';
    return this.#containerBody(name) ? '' : throwUnknown(`The rule reads the resource's ${what}, which was not given.`);
  }
}

const NO_SET = { setDefinitionId: '', definitionReferenceId: '' };

function throwUnknown(reason: string): never {
  throw new UnknownValue(reason);
}
