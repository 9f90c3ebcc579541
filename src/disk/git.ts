// What git says of the folder that a project lies in. It never fetches.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

interface Commit {
  readonly id: string;
  readonly date: string;
}

const COMMIT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;

function git(directory: string, args: readonly string[], input?: string) {
  const options = { cwd: directory, input, encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY } as const;
  // Without this setting, a partial clone would ask its remote for a commit that it lacks.
  return spawnSync('git', ['-c', 'protocol.allow=never', ...args], options);
}

/** The top of the repository that an absolute path lies in. */
export function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

/** Undefined outside a repository, and before its first commit. `fault` says why git would not answer. */
export function headOf(directory: string): Commit | { readonly fault: string } | undefined {
  if (!repositoryAround(resolve(directory))) return undefined;
  const { status, stdout, stderr, error } = git(directory, [
    'rev-list',
    '-1',
    '--ignore-missing',
    '--format=%cI',
    'HEAD',
    '--',
  ]);
  if (status !== 0) return { fault: error?.message ?? stderr.trim().split('\n', 1)[0] ?? '' };
  const [, id, date] = /^commit (\S+)\n(\S+)/.exec(stdout) ?? [];
  return id && date ? { id, date } : undefined;
}

/** Those of `others` that are later than `own`: by ancestry where git can tell, and otherwise by date. */
export function laterCommits(directory: string, own: Commit, others: readonly Commit[]): Commit[] {
  const candidates = others.filter(({ id }) => id !== own.id && COMMIT_ID.test(id));
  if (candidates.length === 0) return [];
  const ids = [own, ...candidates].map(({ id }) => id).join('\n');
  const held = repositoryAround(resolve(directory))
    ? (git(directory, ['cat-file', '--batch-check'], ids).stdout ?? '')
    : '';
  const isHeld = ({ id }: Commit): boolean => held.includes(`${id} commit`);
  const comparable = isHeld(own) ? candidates.filter(isHeld) : [];
  const revisions = [...comparable.map(({ id }) => id), `^${own.id}`].join('\n');
  const unreached = comparable.length > 0 ? git(directory, ['rev-list', '--stdin'], revisions).stdout : '';
  return candidates.filter((other) => {
    if (comparable.includes(other)) {
      if (!unreached.includes(other.id)) return false;
      if (git(directory, ['merge-base', '--is-ancestor', own.id, other.id]).status === 0) return true;
    }
    return Date.parse(other.date) > Date.parse(own.date);
  });
}

/** Whether a `.gitmodules` above a folder names it, and git has put nothing there. It needs no git to tell. */
export function isUnfetchedSubmodule(folder: string): boolean {
  if (existsSync(join(folder, '.git'))) return false;
  for (let above = dirname(folder), below = folder; above !== below; [above, below] = [dirname(above), above]) {
    const file = join(above, '.gitmodules');
    const paths = existsSync(file) ? readFileSync(file, 'utf8').matchAll(/^\s*path\s*=\s*"?(.*?)\/?"?\s*$/gim) : [];
    if ([...paths].some(([, path = '']) => join(above, path) === folder)) return true;
  }
  return false;
}
