import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { replaceFile } from '../disk/replace-file.js';
import type { Cloud } from '../model/declared.js';
import { hashOf } from '../model/json.js';

/** `EDICT_CACHE_DIR`, else a folder in the platform's place for caches. */
export function defaultCacheDirectory(): string {
  const { env, platform } = process;
  if (env.EDICT_CACHE_DIR) return env.EDICT_CACHE_DIR;
  if (platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'edict', 'Cache');
  if (platform === 'darwin') return join(homedir(), 'Library', 'Caches', 'edict');
  return join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'edict');
}

export function cacheFolder(cacheDirectory: string, cloud: Cloud, origin: string): string {
  return join(cacheDirectory, `${cloud}-${hashOf(origin, 16)}`);
}

/** A cache that cannot be written is done without. */
export function replaceCacheFile(path: string, content: string | Uint8Array): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, [content]);
  } catch {
    // The next run reads from Azure again.
  }
}
