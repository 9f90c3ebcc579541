// A saved plan that has run to its end looks, once its work is undone, like one that has not run. The cache remembers.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { replaceCacheFile } from '../../azure/cache-folder.js';
import { cacheDirectoryOf } from '../connection.js';
import type { CommonOptions } from '../options.js';

function pathOf(hash: string, options: CommonOptions): string | undefined {
  const cache = cacheDirectoryOf(options);
  return cache && join(cache, 'used-plans', hash);
}

export function wasUsed(hash: string, options: CommonOptions): boolean {
  return existsSync(pathOf(hash, options) ?? '');
}

export function noteUsed(hash: string, options: CommonOptions): void {
  const path = pathOf(hash, options);
  if (path !== undefined) replaceCacheFile(path, '');
}
