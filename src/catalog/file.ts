// The catalogue's file, which the cache uses too. It is gzip, whose checksum shows damage. Inside are a line of JSON, the
// index, and then the JSON of each built-in, of each provider and of the roles, which are parsed only when they are used.

import { readFileSync, statSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod';
import type { ProviderList } from '../model/aliases.js';
import { EdictError } from '../model/diagnostics.js';
import { getPath, type JsonObject } from '../model/json.js';
import type { RoleDefinition } from '../model/roles.js';
import { BuiltInEntry, type BuiltInStore } from './built-in-store.js';

/** A file need not have every part. */
export interface CatalogParts {
  /** The origin of the Resource Manager that it was read from, or where else it came from. */
  readonly source: string;
  readonly readAt: number;
  readonly builtIns?: BuiltInStore;
  readonly aliases?: ProviderList;
  readonly roles?: () => readonly RoleDefinition[];
}

const FORMAT = 'edict-catalog';
const VERSION = 1;
/** Of a file or a download, packed or not. The public cloud's largest part is a fifth of this. */
export const MAX_CATALOG_BYTES = 400 * 1024 * 1024;

const kind = z.enum(['definition', 'set']);
const length = z.int().min(0);
const texts = { name: z.string(), displayName: z.string(), description: z.string(), category: z.string() };
const header = z.object({
  kind,
  ...texts,
  version: z.string(),
  deprecated: z.boolean(),
  label: z.string(),
  readAt: z.number(),
});
const entryList = z.array(z.tuple([header, length]));
type EntryList = z.infer<typeof entryList>;

function indexWith(entries: z.ZodType<EntryList>) {
  return z.object({
    format: z.literal(FORMAT),
    version: z.literal(VERSION),
    source: z.string(),
    readAt: z.number(),
    builtIns: z.object({ complete: z.array(kind), entries }).optional(),
    aliases: z.array(z.tuple([z.string(), length])).optional(),
    roles: length.optional(),
  });
}

const INDEX = indexWith(entryList);
/** Edict wrote the cache itself, and the checksum vouches for its thousands of entries. */
const CACHED_INDEX = indexWith(z.custom<EntryList>(Array.isArray));
type Index = z.infer<typeof INDEX>;

/** The cache is read on every run, so it is stored without compression. */
export function encodeCatalog(parts: CatalogParts, use: 'cache' | 'export'): Buffer {
  const blobs: Uint8Array[] = [];
  const add = (bytes: Uint8Array): number => {
    blobs.push(bytes);
    return bytes.length;
  };
  const json = (value: unknown): number => add(Buffer.from(JSON.stringify(value)));
  const { source, readAt, builtIns, aliases, roles } = parts;
  const index: Index = {
    format: FORMAT,
    version: VERSION,
    source,
    readAt,
    builtIns: builtIns && {
      complete: [...builtIns.complete],
      entries: [...builtIns.entries.values()].map((entry) => [entry.header, add(entry.bytes)]),
    },
    aliases: aliases && [...aliases].map(([namespace, types]) => [namespace, json(types().map(essentialsOf))]),
    roles: roles && json(roles()),
  };
  const content = Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...blobs]);
  // With room for all of it and gzip's framing, no pieces have to be joined.
  return gzipSync(content, { level: use === 'cache' ? 0 : 9, chunkSize: Math.ceil(content.length * 1.01) + 1024 });
}

function essentialsOf(type: JsonObject): JsonObject {
  return Object.fromEntries(
    ['resourceType', 'apiVersions', 'capabilities', 'aliases'].map((key) => [key, getPath(type, key)]),
  );
}

/** Throws an error that says what is wrong with the bytes. */
export function decodeCatalog(bytes: Buffer, shape = INDEX): CatalogParts {
  const content = unpacked(bytes);
  let end = content.indexOf('\n') + 1;
  const { source, readAt, builtIns, aliases, roles } = indexIn(content.toString('utf8', 0, end), shape);
  const take = (size: number): Buffer => {
    end += size;
    return content.subarray(end - size, end);
  };
  const lazily =
    <T>(blob: Buffer): (() => T) =>
    () =>
      JSON.parse(blob.toString());
  const entries = builtIns?.entries.map(([each, size]) => new BuiltInEntry(each, take(size))) ?? [];
  const parts: CatalogParts = {
    source,
    readAt,
    builtIns: builtIns && {
      entries: new Map(entries.map((entry) => [entry.key, entry])),
      complete: new Set(builtIns.complete),
    },
    aliases: aliases && new Map(aliases.map(([namespace, size]) => [namespace, lazily<JsonObject[]>(take(size))])),
    roles: roles === undefined ? undefined : lazily(take(roles)),
  };
  if (end !== content.length) throw new Error('its index does not match its content');
  return parts;
}

function indexIn(line: string, shape: typeof INDEX): Index {
  const written = line.startsWith(`{"format":"${FORMAT}"`) ? JSON.parse(line) : undefined;
  if (written?.version > VERSION) {
    const message = `it is in format ${written.version}, and this release of Edict reads format ${VERSION}`;
    throw new EdictError('newer-format', message, { remedy: 'Upgrade Edict.' });
  }
  const { data } = shape.safeParse(written);
  if (data === undefined) throw new Error('it is not a catalogue');
  return data;
}

/** The content of a gzip file, within the limit. */
export function unpacked(bytes: Buffer): Buffer {
  // A gzip file ends with the size of its content, and one buffer of that size spares a copy.
  const stated = bytes.length > 4 ? bytes.readUInt32LE(bytes.length - 4) : 0;
  const chunkSize = stated < MAX_CATALOG_BYTES ? stated + 1024 : undefined;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_CATALOG_BYTES, chunkSize });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : new Error(`it is cut short, damaged or not gzip (${message})`);
  }
}

export function tooLarge(): Error {
  return new Error(`it is larger than ${MAX_CATALOG_BYTES / 1024 / 1024} MB`);
}

export function readBounded(path: string): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(stats ? 'it is not a file' : 'it does not exist');
  if (stats.size > MAX_CATALOG_BYTES) throw tooLarge();
  return readFileSync(path);
}

/** A file of the cache. One that is missing or damaged counts as none, and the next save replaces it. */
export function loadCached(path: string | undefined): CatalogParts | undefined {
  try {
    return path === undefined ? undefined : decodeCatalog(readBounded(path), CACHED_INDEX);
  } catch {
    return undefined;
  }
}
