import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { replaceFile } from '../disk/output-file.js';
import type { Cloud } from '../model/declared.js';
import { hashOf } from '../model/json.js';

/** `EDICT_CACHE_DIR`, else a folder in the platform's place for caches. */
export function defaultCacheDirectory(): string {
  return process.env.EDICT_CACHE_DIR || envPaths('edict', { suffix: '' }).cache;
}

export function cacheFolder(cacheDirectory: string, cloud: Cloud, origin: string): string {
  return join(cacheDirectory, `${cloud}-${hashOf(origin, 16)}`);
}

/** A cache that cannot be written is done without. */
export function replaceCacheFile(path: string, content: Uint8Array): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, Buffer.from(content.buffer, content.byteOffset, content.byteLength));
  } catch {
    // The next run reads from Azure again.
  }
}

/** In a tenant's folder: the parts of the catalogue that runs have read from it. */
export function cachedPartIn(folder: string, part: 'built-ins' | 'aliases'): string {
  return join(folder, `${part}.catalog`);
}

/** What `catalog update` writes. */
export function updatedCatalogIn(cacheDirectory: string, cloud: Cloud): string {
  return join(cacheDirectory, `${cloud}.catalog`);
}
