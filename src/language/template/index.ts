// ARM templates, evaluated offline to the resources that they would deploy.

import { uniqueBy } from '../../model/collections.js';
import { getPath, keyIgnoringCase, sameText } from '../../model/json.js';
import type { Outcome } from '../evaluate.js';
import { ExpressionError } from '../expression.js';
import { DEPLOYMENT_TYPE, type Declaration, type Entry } from './declaration.js';
import { Deployment } from './deployment.js';
import { at, describeFault, PlacedError } from './faults.js';
import type { TemplateFault, TemplateOptions, TemplateResource, TemplateResult } from './types.js';

export { describeFault } from './faults.js';
export type { TemplateFault, TemplateOptions, TemplateResource, TemplateResult } from './types.js';

/** Many times what the largest template that Azure accepts needs, but it ends one whose loops multiply without bound. */
const MOST_STEPS = 5_000_000;

/** Never throws for a bad template: every resource that cannot be evaluated gives a fault, and the rest go on. */
export function evaluateTemplate(options: TemplateOptions): TemplateResult {
  const given = Object.entries(options.parameters ?? {}).filter(([, value]) => value !== undefined);
  const collector = new Collector(options);
  const top = new Deployment({
    template: options.template,
    path: '',
    scope: options.scope.replace(/\/$/, ''),
    supplied: new Map(given.map(([name, value]) => [name, () => value])),
    name: () => options.name ?? 'main',
    location: () => options.location,
    options,
    spend: () => collector.spend(),
  });
  collector.collect(top, '');
  return {
    resources: collector.resources,
    skipped: uniqueBy(collector.skipped, ({ path }) => path),
    faults: uniqueBy(collector.faults, describeFault),
    output: (name) => outputOf(top, name),
  };
}

function outputOf(deployment: Deployment, name: string): Outcome {
  const output = [...deployment.outputs()].find(([candidate]) => sameText(candidate, name))?.[1];
  if (output === undefined) return { known: false, reason: `There is no output "${name}".`, failed: true };
  try {
    return { known: true, value: output() };
  } catch (error) {
    if (!(error instanceof PlacedError)) throw error;
    return { known: false, reason: describeFault(error.fault), ...(error.fault.failed && { failed: true }) };
  }
}

class Collector {
  readonly resources: TemplateResource[] = [];
  readonly skipped: { type: string; path: string }[] = [];
  readonly faults: TemplateFault[] = [];
  readonly #wants: (type: string) => boolean;
  #steps = 0;

  constructor({ wants }: TemplateOptions) {
    this.#wants = (type) => sameText(type, DEPLOYMENT_TYPE) || (wants?.(type.toLowerCase()) ?? true);
  }

  spend(): void {
    if (++this.#steps > MOST_STEPS) throw new ExpressionError(`The template takes more than ${MOST_STEPS} steps.`);
  }

  collect(deployment: Deployment, path: string): void {
    const { parameterFaults } = deployment;
    this.faults.push(...parameterFaults);
    if (parameterFaults.length === 0) this.#guard(path, () => this.#collectEntries(deployment.entries(), deployment));
  }

  #collectEntries(entries: readonly Entry[], deployment: Deployment): void {
    for (const entry of entries) {
      this.#guard(entry.path, () => {
        if (this.#skipsWhole(entry)) return;
        for (const each of entry.instances()) this.#guard(entry.path, () => this.#collectOne(each, deployment));
      });
    }
  }

  /** Where the written type settles it, not even the loop and the condition of an unwanted resource are evaluated. */
  #skipsWhole({ json, path, type }: Entry): boolean {
    if (getPath(json, 'existing') === true) return true;
    const isPlain = /^[^/]+\./.test(type()) && !/\/providers\//i.test(type()) && !keyIgnoringCase(json, 'resources');
    if (!isPlain || this.#wants(type())) return false;
    this.skipped.push({ type: type(), path });
    return true;
  }

  #collectOne(declaration: Declaration, deployment: Deployment): void {
    const { path } = declaration.place;
    // A false condition does not pass to the children.
    if (declaration.isDeployed()) {
      const type = declaration.actualType;
      if (sameText(type, DEPLOYMENT_TYPE)) this.collect(deployment.nested(declaration), path);
      else if (!this.#wants(type)) this.skipped.push({ type, path });
      else {
        const apiVersion = declaration.text('apiVersion');
        this.resources.push({ id: declaration.id(), type, apiVersion, path, body: declaration.body() });
      }
    }
    this.#collectEntries(declaration.children(), deployment);
  }

  #guard(path: string, work: () => void): void {
    if (this.#steps > MOST_STEPS && this.faults.length > 0) return;
    try {
      at(path, work);
    } catch (error) {
      if (!(error instanceof PlacedError)) throw error;
      this.faults.push(error.fault);
    }
  }
}
