// ARM templates, evaluated offline to the resources that they would deploy.

import { Budget, OverBudget, sizeOf } from '../../model/budget.js';
import { getPath, isJsonObject, type Json, keyIgnoringCase, sameText } from '../../model/json.js';
import { MAX_JSON_DEPTH } from '../interpreter.js';
import { unknown } from '../unknown.js';
import { Deployment } from './deployment.js';
import type { TemplateFault } from './faults.js';
import { at, describeFault, faultAt, TemplateError } from './faults.js';
import { COSTS, Meter } from './meter.js';
import { missingParameters } from './parameters.js';
import { DEPLOYMENT_TYPE, type ResourceEntry, type ResourceInstance } from './resources.js';
import { SecureValues } from './secure-values.js';
import type { TemplateOptions, TemplateResource, TemplateResult } from './types.js';

export type { TemplateFault } from './faults.js';
export { describeFault } from './faults.js';
export { hasInnerScope } from './links.js';
export { missingParameters } from './parameters.js';
export { principalOf } from './references.js';
export { DEPLOYMENT_TYPE } from './resources.js';
export { secureParameters } from './secure-values.js';
export type { LinkedDocument, TemplateLinks, TemplateOptions, TemplateResource, TemplateResult } from './types.js';

/** Every resource that cannot be evaluated gives a fault, and the rest go on. Only the caller's own budget throws. */
export function evaluateTemplate(options: TemplateOptions): TemplateResult {
  try {
    return evaluate(options);
  } catch (error) {
    return { resources: [], skipped: [], faults: [faultFor(error, options)] };
  }
}

function faultFor(error: unknown, { budget }: TemplateOptions): TemplateFault {
  if (error instanceof TemplateError) return error.fault;
  if (!(error instanceof OverBudget) || budget !== undefined) throw error;
  return { path: '', reason: error.message.replace('The project', 'The template'), failed: true };
}

function evaluate(options: TemplateOptions): TemplateResult {
  const meter = new Meter(options.budget ?? new Budget(), options.file ?? 'the template');
  const given = Object.entries(options.parameters ?? {}).filter(([, value]) => value !== undefined);
  if (options.keepsUnknowns)
    given.push(
      ...missingParameters(
        options.template,
        given.map(([name]) => name),
      ).map((name): [string, Json] => [name, unknown(`parameter ${name}`)]),
    );
  const collector = new ResourceCollector(options, meter);
  const top = new Deployment({
    template: options.template,
    path: '',
    scope: options.scope.replace(/\/$/, ''),
    supplied: new Map(given.map(([name, value]) => [name, () => value])),
    chain: options.links ? [options.links.uri] : [],
    name: () => options.name ?? 'main',
    location: () => options.location,
    options,
    meter,
    secure: options.secrets && new SecureValues(options.secrets, meter),
    functionsByScope: new Map(),
  });
  collector.collect(top, '');
  return {
    resources: collector.resources,
    skipped: [...collector.skipped].map(([path, type]) => ({ type, path })),
    faults: [...collector.faults.values()],
  };
}

class ResourceCollector {
  readonly resources: TemplateResource[] = [];
  /** Types, by path. */
  readonly skipped = new Map<string, string>();
  /** By description. */
  readonly faults = new Map<string, TemplateFault>();
  readonly #wants: (type: string) => boolean;
  readonly #canSpare: (type: string) => boolean;
  readonly #needs: TemplateOptions['needs'];
  readonly #meter: Meter;
  #isNeeded = true;

  constructor({ wants, canSpare, needs }: TemplateOptions, meter: Meter) {
    this.#canSpare = (type) => canSpare?.(type.toLowerCase()) ?? false;
    this.#meter = meter;
    this.#needs = needs;
    this.#wants = (type) => sameText(type, DEPLOYMENT_TYPE) || (wants?.(type.toLowerCase()) ?? true);
  }

  collect(deployment: Deployment, path: string): void {
    deployment.findSecureValues();
    const { parameterFaults } = deployment;
    for (const fault of parameterFaults) this.#report(fault);
    if (parameterFaults.length === 0) this.#guard(path, () => this.#collectEntries(deployment.entries(), deployment));
  }

  #collectEntries(entries: readonly ResourceEntry[], deployment: Deployment): void {
    for (const entry of entries)
      this.#within(getPath(entry.json, 'properties', 'template'), () => this.#collectEntry(entry, deployment));
  }

  #within(template: Json | undefined, work: () => void): void {
    const around = this.#isNeeded;
    if (isJsonObject(template) && this.#needs?.(template) === false) this.#isNeeded = false;
    try {
      work();
    } finally {
      this.#isNeeded = around;
    }
  }

  #collectEntry(entry: ResourceEntry, deployment: Deployment): void {
    this.#guard(entry.path, () => {
      if (this.#skipsWhole(entry)) return;
      const collectAll = () => {
        const collect = (each: ResourceInstance) => this.#collectOne(each, deployment);
        if (!this.#canSpare(entry.type()))
          for (const each of entry.instances()) this.#guard(entry.path, () => collect(each), each);
        else if (!this.#meter.attempt(() => entry.instances().map(collect))) this.skipped.set(entry.path, entry.type());
      };
      const loop = entry.loop();
      if (loop === undefined) collectAll();
      else this.#meter.within(`the loop "${loop}"`, collectAll);
    });
  }

  /** Where the written type settles it, not even the loop and the condition of an unwanted resource are evaluated. */
  #skipsWhole({ json, path, type }: ResourceEntry): boolean {
    if (getPath(json, 'existing') === true) return true;
    const isPlain = /^[^/]+\./.test(type()) && !/\/providers\//i.test(type()) && !keyIgnoringCase(json, 'resources');
    if (!isPlain || this.#wants(type())) return false;
    this.skipped.set(path, type());
    return true;
  }

  #collectOne(declaration: ResourceInstance, deployment: Deployment): void {
    const { path } = declaration.place;
    // A false condition does not pass to the children.
    if (declaration.isDeployed()) {
      const type = declaration.actualType;
      if (sameText(type, DEPLOYMENT_TYPE)) {
        const nested = deployment.nested(declaration);
        this.#within(nested.template, () => this.collect(nested, path));
        deployment.release(declaration);
      } else if (!this.#wants(type)) this.skipped.set(path, type);
      else this.#take(declaration, type);
    }
    this.#collectEntries(declaration.children(), deployment);
  }

  #take(declaration: ResourceInstance, type: string): void {
    const { path } = declaration.place;
    const [apiVersion, id, body] = [declaration.text('apiVersion'), declaration.id(), declaration.body()];
    const unpaid = Math.max(0, sizeOf(body) - COSTS.resource);
    this.#meter.within(`the resource "${declaration.name()}"`, () => this.#meter.spend(unpaid));
    if (isDeeperThan(MAX_JSON_DEPTH, body))
      throw faultAt(path, `The resource is nested more than ${MAX_JSON_DEPTH} deep.`);
    const doubt = declaration.doubt();
    this.resources.push({ id, type, apiVersion, path, body, ...(doubt && { doubt }) });
  }

  #report(fault: TemplateFault): void {
    this.#meter.spend(COSTS.fault + sizeOf(fault.reason));
    if (this.#isNeeded) this.faults.set(describeFault(fault), fault);
  }

  /** Reports what stops the work. Where it is not known whether the resource is deployed, that is no sure failure. */
  #guard(path: string, work: () => void, instance?: ResourceInstance): void {
    try {
      at(path, work);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      this.#report(this.#meter.attempt(() => instance?.doubt()) ? { ...error.fault, failed: false } : error.fault);
    }
  }
}

function isDeeperThan(depth: number, value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((part) => isDeeperThan(depth - 1, part));
}
