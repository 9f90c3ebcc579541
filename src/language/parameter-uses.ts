import { memoize, memoizeTexts } from '../model/collections.js';
import { type Json, type JsonObject, sameText } from '../model/json.js';
import { attempt } from './evaluate.js';
import { isExpression, parseExpression, visitExpression } from './expression.js';

export interface ParameterUses {
  /** One entry for each use, in order. `path` is dotted, from the value given: `if.allOf.0.equals`. */
  readonly names: readonly { readonly name: string; readonly path: string }[];
  /** Some name is not a literal, or an expression does not parse, so other parameters may be used too. */
  readonly computed: boolean;
}

export interface ExpressionSite {
  readonly text: string;
  readonly path: string;
}

/** Policy hands this part of a rule to Resource Manager unevaluated; its parameters are the template's own. */
const TEMPLATE_PATH = /^then\.details\.deployment\.properties\.template$/i;

const sitesOfRules = new WeakMap<JsonObject, readonly ExpressionSite[]>();

const usesInText = memoizeTexts((text) => usesAt(expressionsIn(text)));

export function parametersUsedBy(value: Json): ParameterUses {
  return typeof value === 'string' ? usesInText(value) : usesAt(expressionsIn(value));
}

export function parametersUsedByRule(policyRule: JsonObject): ParameterUses {
  return usesAt(expressionsInRule(policyRule));
}

/** The name in an expression that is nothing but `[parameters('name')]`. */
export function soleParameterOf(value: Json | undefined): string | undefined {
  const parsed = typeof value === 'string' && isExpression(value) ? attempt(() => parseExpression(value)) : undefined;
  if (!parsed?.known || parsed.value.type !== 'call' || parsed.value.name !== 'parameters') return undefined;
  const [name] = parsed.value.args;
  return name?.type === 'literal' ? String(name.value) : undefined;
}

/** The expressions that Policy itself evaluates in a rule. */
export function expressionsInRule(policyRule: JsonObject): readonly ExpressionSite[] {
  return memoize(sitesOfRules, policyRule, () => expressionsIn(policyRule, TEMPLATE_PATH));
}

/** Every string and key in a value that is an expression, in order. */
export function expressionsIn(value: Json, skipped?: RegExp): ExpressionSite[] {
  const sites: ExpressionSite[] = [];
  const pending: { readonly item: Json | undefined; readonly path: string }[] = [{ item: value, path: '' }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { item, path } = next;
    if (typeof item === 'string' && isExpression(item)) sites.push({ text: item, path });
    if (typeof item !== 'object' || item === null) continue;
    for (const key of Object.keys(item).reverse()) {
      const child = (item as JsonObject)[key];
      if (!mayHoldExpression(child) && !isExpression(key)) continue;
      const childPath = path === '' ? key : `${path}.${key}`;
      if (!sameText(key, 'template') || !skipped?.test(childPath)) pending.push({ item: child, path: childPath });
      if (isExpression(key)) pending.push({ item: key, path: childPath });
    }
  }
  return sites;
}

function mayHoldExpression(value: Json | undefined): boolean {
  return typeof value === 'string' ? isExpression(value) : typeof value === 'object';
}

function usesAt(sites: readonly ExpressionSite[]): ParameterUses {
  const names: { name: string; path: string }[] = [];
  let computed = false;
  for (const { text, path } of sites) {
    const parsed = attempt(() => parseExpression(text));
    if (!parsed.known) {
      computed = true;
      continue;
    }
    visitExpression(parsed.value, (node) => {
      if (node.type !== 'call' || node.name !== 'parameters') return;
      const [name] = node.args;
      if (name?.type === 'literal') names.push({ name: String(name.value), path });
      else computed = true;
    });
  }
  return { names, computed };
}
