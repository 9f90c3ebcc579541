import { subscriptionOf } from '../../model/ids.js';
import { getPath, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { asObject } from '../functions/arguments.js';
import { interpretValue } from '../interpreter.js';
import { UnknownValue } from '../unknown-value.js';
import { detailText, targetGroup } from './existence.js';
import type { Run } from './run.js';

/** What deployIfNotExists sends to Resource Manager. It can be passed to `evaluateTemplate` as it is. */
export interface Deployment {
  /** The ID of a resource group or a subscription. */
  readonly scope: string;
  readonly location?: string;
  readonly template: JsonObject;
  /** Bare values, not wrapped in `value`. */
  readonly parameters: JsonObject;
}

export function deploymentOf(details: Json | undefined, run: Run): Deployment {
  const deployment = getPath(details, 'deployment');
  const template = getPath(deployment, 'properties', 'template');
  if (getPath(deployment, 'properties', 'templateLink')) throw new UnknownValue('The template is linked, not inline.');
  if (!isJsonObject(template)) throw new ExpressionError('then.details has no deployment template.');
  const isWide = sameText(detailText(details, 'deploymentScope', run), 'subscription');
  const scope = isWide ? subscriptionOf(run.resource.id) : targetGroup(details, run);
  if (scope === undefined) throw new ExpressionError('The resource lies in no scope to deploy to.');
  const wrapped = asObject(interpretValue(getPath(deployment, 'properties', 'parameters') ?? {}, run.host));
  const secret = Object.keys(wrapped).find((name) => getPath(wrapped[name], 'reference'));
  if (secret !== undefined) throw new UnknownValue(`The template's parameter "${secret}" comes from a key vault.`);
  const parameters = Object.fromEntries(
    Object.entries(wrapped).map(([name, entry]) => [name, getPath(entry, 'value')]),
  );
  return { scope, location: detailText(deployment, 'location', run), template, parameters };
}
