// JSON Schemas for editors, made from the shapes that check the files.

import * as z from 'zod';
import { memoize } from '../src/model/collections.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers } from '../src/model/json.js';
import { ASSIGNMENT_ENTRY } from '../src/project/entries/assignment.js';
import { word } from '../src/project/shapes/conform.js';
import {
  azureAssignment,
  azureDefinition,
  azureEnrollment,
  azureExemption,
  azureSet,
  ENVELOPE_KEYS,
  perEnvironment,
  ruleTests,
  shortAssignment,
  shortEnrollment,
  shortExemption,
  shortSet,
} from '../src/project/shapes/entries.js';
import { environmentSettings, projectSettings } from '../src/project/shapes/settings.js';
import { SOURCE_KINDS, sourceShape } from '../src/project/sources/index.js';

const schemaKey = { $schema: z.string().optional() };
const MIN_SHARED_CHARACTERS = 120;
const VARIABLE = { type: 'string', pattern: '\\$\\{' };

/** By the name of the file that each is shipped as, without `.schema.json`. */
export function jsonSchemas(): Record<string, JsonObject> {
  const assignment = perEnvironment(shortAssignment);
  const beside = (shape: z.ZodObject, keys: readonly string[]) => pick(shape, ['environments', ...keys]);
  const attachments = (title: string, short: z.ZodObject, azure: z.ZodObject) =>
    fileOf(
      title,
      perEnvironment(short).extend({ name: word.optional() }),
      enveloped(azure).extend(beside(perEnvironment(short), [])),
    );
  const settings = projectSettings.extend({
    ...schemaKey,
    environments: z.record(z.string(), environmentSettings),
    sources: z.array(z.union(SOURCE_KINDS.map((kind) => perEnvironment(sourceShape(kind))))).optional(),
  });
  return {
    edict: withoutRepeats({ title: 'Edict settings', ...schemaOf(settings) }),
    definition: fileOf('Policy definitions', enveloped(azureDefinition), azureDefinition),
    set: fileOf('Policy sets', shortSet, enveloped(azureSet), azureSet),
    assignment: fileOf(
      'Policy assignments',
      assignment,
      enveloped(azureAssignment).extend(beside(assignment, ASSIGNMENT_ENTRY.ourKeys)),
    ),
    exemption: attachments('Policy exemptions', shortExemption, azureExemption),
    enrollment: attachments('Policy enrollments', shortEnrollment, azureEnrollment),
    test: fileOf('Rule tests', ruleTests),
  };
}

function pick({ shape }: z.ZodObject, keys: readonly string[]): z.ZodRawShape {
  return Object.fromEntries(Object.entries(shape).filter(([key]) => keys.includes(key)));
}

function enveloped(flat: z.ZodObject): z.ZodObject {
  const inner = Object.keys(flat.shape).filter((key) => !ENVELOPE_KEYS.includes(key));
  return z.looseObject({ ...pick(flat, ENVELOPE_KEYS), properties: z.looseObject(pick(flat, inner)) });
}

function fileOf(title: string, ...forms: readonly z.ZodObject[]): JsonObject {
  const { $schema, ...entry } = schemaOf(z.union(forms.map((form) => form.extend(schemaKey))));
  const one = { $ref: '#/definitions/entry' };
  return withoutRepeats({ $schema, title, anyOf: [one, { type: 'array', items: one }], definitions: { entry } });
}

function schemaOf(shape: z.ZodType): JsonObject {
  return loosened(z.toJSONSchema(shape, { target: 'draft-7' }) as JsonObject) as JsonObject;
}

/** Lets an editor accept what the reader does: null for an optional key, a variable, and one value for a list. */
function loosened(node: Json | undefined): Json | undefined {
  if (isJsonArray(node)) return node.map((item) => loosened(item) ?? null);
  if (!isJsonObject(node)) return node;
  const copy = mapMembers(node, loosened);
  if (copy.type !== 'object' || !isJsonObject(copy.properties)) return copy;
  const required = isJsonArray(copy.required) ? copy.required : [];
  const properties = Object.entries(copy.properties).map(([key, property]) => {
    const { description, ...strict } = property as JsonObject;
    const others = [
      ...(strict.type === 'string' && !strict.enum ? [] : [VARIABLE]),
      ...(isJsonObject(strict.items) && strict.items.type === 'string' ? [strict.items] : []),
      ...(required.includes(key) ? [] : [{ type: 'null' }]),
    ];
    return [key, others.length > 0 ? { description, anyOf: [strict, ...others] } : property];
  });
  return { ...copy, properties: Object.fromEntries(properties) };
}

/** Keys recur under environments, scopes and patches. Each long one that does is defined once, under its own name. */
function withoutRepeats(schema: JsonObject): JsonObject {
  const whole = JSON.stringify(schema);
  const shared: Record<string, Json | undefined> = {};
  const references = new Map<string, JsonObject>();
  const share = (property: Json | undefined, key: string) => {
    const text = JSON.stringify(property);
    if (text.length < MIN_SHARED_CHARACTERS || whole.indexOf(text) === whole.lastIndexOf(text)) return visit(property);
    return memoize(references, text, () => {
      const body = visit(property);
      let name = key;
      for (let count = 2; Object.hasOwn(shared, name); count++) name = `${key}${count}`;
      shared[name] = body;
      return { $ref: `#/definitions/${name}` };
    });
  };
  const visit = (node: Json | undefined): Json | undefined => {
    if (isJsonArray(node)) return node.map((item) => visit(item) ?? null);
    if (!isJsonObject(node)) return node;
    const isProperties = (key: string) => key === 'properties' && node.type === 'object';
    return mapMembers(node, (part, key) => (isProperties(key) ? mapMembers(part as JsonObject, share) : visit(part)));
  };
  const top = visit(schema) as JsonObject;
  return { ...top, definitions: { ...(top.definitions as JsonObject), ...shared } };
}
