// Why Resource Manager would refuse a deployIfNotExists template, as far as that shows without evaluating it.

import { attempt } from '../language/evaluate.js';
import { type Expression, isExpression, parseExpression } from '../language/expression.js';
import { isExcludedFunction, POLICY_FUNCTIONS } from '../language/functions/index.js';
import { soleParameterOf } from '../language/parameter-uses.js';
import { DEPLOYMENT_TYPE, hasInnerScope, missingParameters } from '../language/template/index.js';
import {
  getIgnoringCase,
  getPath,
  isJsonObject,
  itemsIn,
  type Json,
  type JsonObject,
  keyIgnoringCase,
  sameText,
  textIn,
} from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { didYouMean, nearest } from '../model/nearest.js';
import { error, type Fault, show, showAll, warning } from '../validate/fault.js';
import { DEPLOYMENT, deploymentIn } from './template.js';

/** The template that an expression stands in, and what `parameters()` and `variables()` may name there. */
interface TemplateScope {
  readonly template: JsonObject;
  readonly parameters: readonly string[];
  readonly variables: readonly string[];
}

const POLICY_ONLY = ['field', 'current', 'requestcontext', 'policy'];

export function templateFaults(definition: Definition): Fault[] {
  const deployment = deploymentIn(definition);
  const details = getPath(definition.properties.policyRule, 'then', 'details');
  const faults = [...deploymentFaults(deployment, DEPLOYMENT, undefined), ...mistypedValues(definition, deployment)];
  if (sameText(textIn(details, 'deploymentScope'), 'subscription') && !getPath(deployment, 'location'))
    faults.push(
      fails(DEPLOYMENT, 'is to a subscription, and has no location', 'Add "location" beside its "properties".'),
    );
  if (sameText(textIn(deployment, 'properties', 'mode'), 'complete')) {
    const cause = 'deploys in the mode Complete, which deletes all else in the resource group';
    faults.push(warning(`${DEPLOYMENT}.properties.mode`, 'deployment-deletes', cause, 'Use "incremental".'));
  }
  return faults;
}

function fails(field: string, cause: string, remedy: string, report: typeof warning = error): Fault {
  return report(
    field,
    'deployment-fails',
    `has a deployment that ${report === error ? 'cannot succeed' : 'may fail'}: it ${cause}`,
    remedy,
  );
}

/** A nested template uses the names of the one around it, `outer`, unless its scope is `inner`. */
function deploymentFaults(deployment: Json | undefined, base: string, outer: TemplateScope | undefined): Fault[] {
  const template = getPath(deployment, 'properties', 'template');
  if (!isJsonObject(template)) return [];
  const isOwn = outer === undefined || hasInnerScope(getPath(deployment, 'properties'), outer.template);
  const faults = isOwn
    ? parameterFaults(getPath(deployment, 'properties', 'parameters'), template, `${base}.properties`)
    : [];
  const scope = isOwn ? scopeIn(template) : { ...outer, template };
  // User-defined functions have parameters of their own.
  for (const [key, part] of Object.entries(template))
    if (!/^(functions|metadata)$/i.test(key)) findFaults(part, `${base}.properties.template.${key}`, scope, faults);
  return faults;
}

function scopeIn(template: JsonObject): TemplateScope {
  const keysAt = (key: string): string[] => Object.keys([getPath(template, key)].find(isJsonObject) ?? {});
  const looped = itemsIn(getPath(template, 'variables', 'copy')).flatMap((loop) => textIn(loop, 'name') ?? []);
  return { template, parameters: keysAt('parameters'), variables: [...keysAt('variables'), ...looped] };
}

function parameterFaults(given: Json | undefined, template: JsonObject, base: string): Fault[] {
  if (typeof given === 'string') return [];
  const [passed = {}, declared = {}] = [given, getPath(template, 'parameters')].map((each) =>
    [each].find(isJsonObject),
  );
  const missing = missingParameters(template, Object.keys(passed));
  const stray = Object.keys(passed).filter((name) => !keyIgnoringCase(declared, name));
  return [
    ...stray.map((name) =>
      fails(
        `${base}.parameters.${name}`,
        `passes ${show(name)}, which its template does not declare`,
        didYouMean(name, missing, 'Declare it in the template, or do not pass it.'),
      ),
    ),
    ...missing.map((name) =>
      fails(
        `${base}.template.parameters.${name}`,
        `passes no value for ${show(name)}, which its template requires`,
        'Pass one under deployment.properties.parameters, or give it a defaultValue.',
      ),
    ),
  ];
}

function mistypedValues({ properties }: Definition, deployment: Json | undefined): Fault[] {
  const sortOf = (type: string | undefined): string | undefined =>
    /array|object/i.exec(type ?? '')?.[0].toLowerCase() ?? (type && 'one value');
  return Object.entries([getPath(deployment, 'properties', 'parameters')].find(isJsonObject) ?? {}).flatMap(
    ([name, entry]) => {
      const passed = getIgnoringCase(properties.parameters, soleParameterOf(getPath(entry, 'value')) ?? '')?.type;
      const declared = textIn(deployment, 'properties', 'template', 'parameters', name, 'type');
      if (!passed || !declared || sortOf(passed) === sortOf(declared)) return [];
      return fails(
        `${DEPLOYMENT}.properties.parameters.${name}`,
        `passes ${show(name)} a value of type ${passed}, where its template declares ${declared}`,
        'Give both the same type.',
      );
    },
  );
}

function findFaults(value: Json | undefined, field: string, scope: TemplateScope, faults: Fault[]): void {
  if (typeof value === 'string' && isExpression(value)) {
    const parsed = attempt(() => parseExpression(value));
    if (parsed.known) findMisnamed(parsed.value, { field, scope, faults }, false);
    else faults.push(fails(field, `has the malformed expression ${show(value)}`, parsed.reason));
  }
  if (typeof value !== 'object' || value === null) return;
  const isNested = isJsonObject(value) && typeof value.type === 'string' && sameText(value.type, DEPLOYMENT_TYPE);
  if (isNested) faults.push(...deploymentFaults(value, field, scope));
  const own = isNested ? { ...value, properties: getPath(value, 'properties', 'parameters') } : value;
  for (const [key, part] of Object.entries(own)) findFaults(part, `${field}.${key}`, scope, faults);
}

function findMisnamed(
  node: Expression,
  place: { field: string; scope: TemplateScope; faults: Fault[] },
  isInBranch: boolean,
): void {
  if (node.type === 'literal') return;
  const parts = node.type === 'member' ? [node.target, node.key] : node.args;
  const name = node.type === 'call' ? node.name : '';
  for (const [at, part] of parts.entries()) findMisnamed(part, place, isInBranch || (name === 'if' && at > 0));
  const [{ field, scope, faults }, [first], report] = [place, parts, isInBranch ? warning : error];
  if (POLICY_ONLY.includes(name))
    faults.push(
      fails(
        field,
        `calls ${name}() inside its template, where Policy evaluates nothing`,
        'Pass the value in under deployment.properties.parameters.',
        warning,
      ),
    );
  // Azure gains functions, so only a near miss is told of.
  const meant = name && !POLICY_FUNCTIONS.has(name) && !isExcludedFunction(name) && nearest(name, POLICY_FUNCTIONS, 1);
  if (meant) faults.push(fails(field, `calls ${name}(), which is no function`, `Did you mean ${meant}()?`, warning));
  if ((name !== 'parameters' && name !== 'variables') || first?.type !== 'literal') return;
  const [wanted, known] = [String(first.value), scope[name]];
  if (known.some((each) => sameText(each, wanted))) return;
  const otherwise = `Declare it in the template, which has ${showAll(known) || 'none'}.`;
  faults.push(
    fails(
      field,
      `uses the ${name.slice(0, -1)} ${show(wanted)}, which its template does not declare`,
      didYouMean(wanted, known, otherwise),
      report,
    ),
  );
}
