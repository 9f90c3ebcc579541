// The template and the parameters of a nested deployment, whether written inline or linked.

import { getPath, isJsonObject, type Json, type JsonObject, sameText, textIn } from '../../model/json.js';
import { isUnknown, shown } from '../unknown.js';
import { expand, inside, type TemplatePlace } from './expand.js';
import { TemplateError } from './faults.js';
import { givenValues, type Supplied, suppliedBy } from './parameters.js';
import type { LinkedDocument, TemplateLinks } from './types.js';

export interface NestedTemplate {
  readonly template: JsonObject;
  readonly path: string;
  /** Of a linked one. */
  readonly uri?: string;
  readonly supplied: Supplied;
}

/** `place` is that of the deployment's `properties`. `chain` holds the addresses of the templates that led here. */
export function nestedTemplateOf(
  properties: Json | undefined,
  place: TemplatePlace,
  chain: readonly string[],
  links: TemplateLinks | undefined,
): NestedTemplate {
  const follow = (key: string) => followed(getPath(properties, key), inside(place, key), chain, links);
  const supplied = getPath(properties, 'parametersLink')
    ? givenValues(getPath(follow('parametersLink').document, 'parameters'), inside(place, 'parametersLink'))
    : suppliedBy(getPath(properties, 'parameters'), inside(place, 'parameters'));
  const template = getPath(properties, 'template');
  if (isJsonObject(template)) return { template, path: inside(place, 'template').path, supplied };
  if (!getPath(properties, 'templateLink')) throw refusal(place, 'A computed template cannot be evaluated.');
  const { document, path, uri } = follow('templateLink');
  return { template: document, path, uri, supplied };
}

/** Whether an inline template has parameters and variables of its own. Under language version 2.0 that is the default. */
export function hasInnerScope(properties: Json | undefined, outer: JsonObject): boolean {
  const written = textIn(properties, 'expressionEvaluationOptions', 'scope');
  if (written !== undefined) return sameText(written, 'inner');
  return getPath(outer, 'languageVersion') === '2.0' || isJsonObject(getPath(outer, 'resources'));
}

function followed(
  written: Json | undefined,
  place: TemplatePlace,
  chain: readonly string[],
  links: TemplateLinks | undefined,
): LinkedDocument & { readonly uri: string } {
  if (links === undefined) throw refusal(place, 'Only what is written inline can be evaluated, not what is linked.');
  const link = expand(written, place);
  const [relative, specification] = [getPath(link, 'relativePath'), getPath(link, 'id')];
  const target = isUnknown(link) ? link : String(getPath(link, 'uri') ?? relative ?? '');
  if (specification) throw refusal(place, `The template spec ${shown(String(specification))} is not on disk.`);
  // A query string holds a token, which says nothing of the file.
  const [address = ''] = target.split('?', 1);
  const known = address.replace(/(?<=\.jsonc?)\uFDD0.*$/is, '');
  if (isUnknown(known)) throw refusal(place, `The link ${shown(known)} is known only during a real deployment.`);
  const base = relative ? chain.at(-1) : undefined;
  if (!URL.canParse(known, base)) throw refusal(place, `The link "${known}" is no address.`);
  const uri = new URL(known, base).href;
  const found = links.follow(uri);
  if (typeof found === 'string') throw refusal(place, found);
  if (chain.includes(uri))
    throw refusal(place, `The link to ${uri.split('/').at(-1)} loops: that template has led here.`);
  return { ...found, uri };
}

function refusal({ path }: TemplatePlace, reason: string): TemplateError {
  return new TemplateError({ path, reason, failed: false, isLink: true });
}
