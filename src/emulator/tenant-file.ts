// The tenant file: its format, and its faults with their lines.

import { readFile } from 'node:fs/promises';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { decodeText } from '../disk/decoding.js';
import { LENIENT, parseLenientJson } from '../disk/lenient-json.js';
import { idKey, isBuiltIn, nameOf, scopeLevel, subscriptionOf } from '../model/ids.js';
import { isJsonObject, type Json, type JsonObject } from '../model/json.js';
import { addressOf } from './address.js';
import type { SubscriptionFacts } from './bodies.js';
import { CLOUD_NAMES, type CloudName } from './clouds.js';
import { EmulatorError, messageOf } from './errors.js';

/** A tenant file. A parent is a management group's name or ID; without one, the parent is the tenant's root group. */
export interface Tenant {
  readonly version?: 1;
  readonly cloud?: CloudName;
  readonly tenantId?: string;
  readonly managementGroups?: readonly TenantNode[];
  readonly subscriptions?: readonly (TenantNode & SubscriptionFacts & { readonly tags?: JsonObject })[];
  readonly resources?: readonly (JsonObject & { readonly id: string })[];
  /** In the shape of `providers`, only those that its policies use. They are not served. */
  readonly aliases?: readonly JsonObject[];
  /** As the providers route returns them, with aliases. */
  readonly providers?: readonly (JsonObject & { readonly namespace: string })[];
}

interface TenantNode {
  readonly id: string;
  readonly displayName?: string | null;
  readonly parent?: string | null;
}

export interface Problem {
  readonly path: readonly (string | number)[];
  readonly message: string;
}

export const DEFAULT_TENANT_ID = '00000000-0000-4000-8000-000000000000';

const NODE = { id: z.string().min(1), displayName: z.string().nullish(), parent: z.string().min(1).nullish() };
const STATE = z.enum(['Enabled', 'Warned', 'PastDue', 'Disabled', 'Deleted']);
const TAGS = z.record(z.string(), z.string());
const SUBSCRIPTION = z.strictObject({
  ...NODE,
  state: STATE.optional(),
  tags: TAGS.optional(),
  quotaId: z.string().min(1).optional(),
  tenantId: z.string().min(1).optional(),
  unregistered: z.array(z.string()).optional(),
});

const TENANT = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, 'This version of Edict reads tenant files of version 1').optional(),
  cloud: z.enum(CLOUD_NAMES).optional(),
  tenantId: z.string().min(1).optional(),
  managementGroups: z.array(z.strictObject(NODE)).optional(),
  subscriptions: z.array(SUBSCRIPTION).optional(),
  resources: z.array(z.looseObject({ id: z.string() })).optional(),
  aliases: z.array(z.looseObject({ namespace: z.string() })).optional(),
  providers: z.array(z.looseObject({ namespace: z.string() })).optional(),
});

const nameKey = (id: string): string => nameOf(idKey(id));

/** Where in its file each part of a tenant stands, for a tenant that was read from one. */
const places = new WeakMap<object, (path: Problem['path']) => string>();

/** Throws one error for all that is wrong with a tenant, with a line for each fault. */
export function rejectProblems(tenant: object, problems: readonly Problem[]): void {
  const describe = ({ path, message }: Problem): string => {
    const field = path.length > 0 ? `${path.join('.')}: ` : '';
    return `${places.get(tenant)?.(path) ?? ''}${field}${message.replace(/\.$/, '')}.`;
  };
  if (problems.length > 0) throw invalid(problems.map(describe));
}

export function checkTenant(tenant: Tenant): void {
  if (!places.has(tenant)) rejectProblems(tenant, problemsOf(tenant));
}

export async function readTenantFile(file: string): Promise<Tenant> {
  const text = await readFile(file).then(decodeText, (error: unknown) => {
    const message = `Cannot read the tenant file ${file}: ${messageOf(error)}`;
    throw new EmulatorError('tenant-file-unreadable', message, 'Check the path of the tenant file.', error);
  });
  const content = parseJson(text, file);
  if (!isJsonObject(content)) throw invalid([`${file}:1: A tenant file holds one object.`]);
  let lineOf: ReturnType<typeof lineFinder> | undefined;
  places.set(content, (path) => {
    lineOf ??= lineFinder(text);
    return `${file}:${lineOf(path)}: `;
  });
  rejectProblems(content, problemsOf(content));
  return content as Tenant;
}

/** Gives the line of a path in the text, or of the nearest value around it. */
function lineFinder(text: string): (path: readonly (string | number)[]) => number {
  const root = parseTree(text, [], LENIENT);
  const find = (path: readonly (string | number)[]): number => {
    const node = root && findNodeAtLocation(root, [...path]);
    return node || path.length === 0 ? lineAt(text, node?.offset ?? 0) : find(path.slice(0, -1));
  };
  return find;
}

function* treeProblems(tenant: Tenant, parents: ReadonlyMap<string, string | undefined>): Generator<Problem> {
  for (const list of ['managementGroups', 'subscriptions'] as const) {
    const seen = new Set<string>();
    for (const [index, { id, parent }] of (tenant[list] ?? []).entries()) {
      const at = (key: string, message: string): Problem => ({ path: [list, index, key], message });
      if (seen.size === seen.add(nameKey(id)).size) yield at('id', `"${id}" is listed twice`);
      if (parent && !parents.has(nameKey(parent))) yield at('parent', `"${parent}" is not among managementGroups`);
      if (list === 'subscriptions') continue;
      const above = new Set<string>();
      for (let key = parents.get(nameKey(id)); key && !above.has(key); key = parents.get(key)) above.add(key);
      if (above.has(nameKey(id))) yield at('parent', `"${id}" lies beneath itself`);
    }
  }
}

function* resourceProblems(tenant: Tenant, groups: ReadonlyMap<string, unknown>): Generator<Problem> {
  const subscriptions = new Set(tenant.subscriptions?.map(({ id }) => nameKey(id)));
  const seen = new Set<string>();
  for (const [index, { id }] of (tenant.resources ?? []).entries()) {
    const at = (message: string): Problem => ({ path: ['resources', index, 'id'], message });
    const subscription = subscriptionOf(id);
    const group = /^\/providers\/Microsoft\.Management\/managementGroups\/([^/]+)/i.exec(id)?.[1];
    const isTreeNode = ['subscription', 'managementGroup'].includes(scopeLevel(id) ?? '');
    // A built-in may be listed once for each of its versions.
    if (seen.size === seen.add(idKey(id)).size && !isBuiltIn(id)) yield at(`"${id}" is listed twice`);
    else if (!/^\/(subscriptions|providers)\//i.test(id) || addressOf(id).name === undefined || isTreeNode) {
      yield at(`"${id}" is not the ID of a resource or resource group`);
    } else if (subscription && !subscriptions.has(nameKey(subscription))) {
      yield at(`"${nameOf(subscription)}" is not among subscriptions`);
    } else if (group && !groups.has(nameKey(group))) yield at(`"${group}" is not among managementGroups`);
  }
}

function problemsOf(content: unknown): Problem[] {
  const { error } = TENANT.safeParse(content);
  const issues = (error?.issues ?? []).flatMap((issue): Problem[] => {
    const path = issue.path as Problem['path'];
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
    return issue.keys.map((key) => ({ path: [...path, key], message: 'This key is not known' }));
  });
  if (error?.issues.some(({ code }) => code !== 'unrecognized_keys')) return issues;
  const tenant = content as Tenant;
  const parents = new Map<string, string | undefined>([[nameKey(tenant.tenantId ?? DEFAULT_TENANT_ID), undefined]]);
  for (const { id, parent } of tenant.managementGroups ?? [])
    parents.set(nameKey(id), parent ? nameKey(parent) : undefined);
  return [...issues, ...treeProblems(tenant, parents), ...resourceProblems(tenant, parents)];
}

function invalid(faults: readonly string[]): EmulatorError {
  const remedy = 'Correct the tenant file; docs/emulator.md describes its format.';
  return new EmulatorError('invalid-tenant-file', faults.join('\n'), remedy);
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

function parseJson(text: string, file: string): Json {
  const { value, fault } = parseLenientJson(text);
  if (fault) throw invalid([`${file}:${lineAt(text, fault.offset)}: ${fault.cause}.`]);
  return value as Json;
}
