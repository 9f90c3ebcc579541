import { isAbsolute, relative, sep } from 'node:path';

/** With forward slashes, so that it reads the same on every platform. */
export function pathBetween(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/');
}

/** Whether a path is a folder, or lies beneath it. Links are not followed. */
export function liesIn(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}
