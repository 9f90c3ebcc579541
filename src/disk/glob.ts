// Few runs look for files by a pattern, so the library is loaded only when one does.

import { createRequire } from 'node:module';
import type { GlobOptions } from 'tinyglobby';

const tinyglobby = (): typeof import('tinyglobby') => createRequire(import.meta.url)('tinyglobby');

export function filesMatching(pattern: string, options: Omit<GlobOptions, 'patterns'>): string[] {
  return tinyglobby().globSync(pattern, options);
}

/** A pattern in which only `*` has a meaning. */
export function starsOnly(pattern: string): string {
  return pattern.split('*').map(tinyglobby().escapePath).join('*');
}
