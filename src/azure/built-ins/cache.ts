// Format 1 is one file: a line with the SHA-256 of all that follows, a line of JSON with the index, then the volumes.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BuiltIns } from '../../model/catalog.js';
import type { Cloud } from '../../model/declared.js';
import type { Policy } from '../../model/kinds/index.js';
import { cacheFolder, replaceCacheFile } from '../cache-folder.js';
import { originOf } from '../clouds.js';
import { builtInsOf, type Heading, type Shelf, Volume } from './shelf.js';

interface Index {
  readonly complete: readonly Policy['kind'][];
  readonly volumes: readonly (readonly [heading: Heading, bytes: number])[];
}

const FILE_NAME = 'built-ins-v1';

function digestOf(parts: readonly Uint8Array[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

function splitLine(bytes: Buffer): [line: string, rest: Buffer] {
  const end = bytes.indexOf('\n');
  return [bytes.toString('utf8', 0, Math.max(0, end)), bytes.subarray(end + 1)];
}

/** A file that is missing or damaged gives an empty shelf, and is replaced by the next save. */
export function loadShelf(folder: string | undefined): Shelf {
  const empty: Shelf = { volumes: new Map(), complete: new Set() };
  if (folder === undefined) return empty;
  try {
    const [digest, content] = splitLine(readFileSync(join(folder, FILE_NAME)));
    if (digest !== digestOf([content])) return empty;
    const [indexText, bodies] = splitLine(content);
    const index: Index = JSON.parse(indexText);
    let end = 0;
    const volumes = index.volumes.map(([heading, length]) => {
      end += length;
      return new Volume(heading, bodies.subarray(end - length, end));
    });
    return { volumes: new Map(volumes.map((volume) => [volume.key, volume])), complete: new Set(index.complete) };
  } catch {
    return empty;
  }
}

export function saveShelf(folder: string, shelf: Shelf): void {
  const volumes = [...shelf.volumes.values()];
  const index: Index = {
    complete: [...shelf.complete],
    volumes: volumes.map(({ heading, bytes }) => [heading, bytes.length]),
  };
  const parts = [Buffer.from(`${JSON.stringify(index)}\n`), ...volumes.map((volume) => volume.bytes)];
  replaceCacheFile(join(folder, FILE_NAME), Buffer.concat([Buffer.from(`${digestOf(parts)}\n`), ...parts]));
}

/** The built-ins that earlier runs have read, which may be only some. It uses no network. */
export async function cachedBuiltIns(options: {
  readonly cloud: Cloud;
  readonly endpoint?: string;
  readonly cacheDirectory: string;
  /** Gives none unless they have read them all. */
  readonly whole?: boolean;
}): Promise<BuiltIns | undefined> {
  const { cloud, endpoint, cacheDirectory, whole } = options;
  const { volumes, complete } = loadShelf(cacheFolder(cacheDirectory, cloud, originOf(cloud, endpoint)));
  const isEnough = whole ? complete.has('definition') && complete.has('set') : volumes.size > 0;
  return isEnough ? builtInsOf(volumes) : undefined;
}
