import { relative, sep } from 'node:path';

/** With forward slashes, so that it reads the same on every platform. */
export function pathBetween(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/');
}
