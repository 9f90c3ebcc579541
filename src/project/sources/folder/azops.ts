// The layout of AzOps, in which folders are scopes: "Title (id)" for a group or subscription, and in that its resource groups.

import { posix } from 'node:path';
import { isGuid, managementGroupScope, subscriptionScope } from '../../../model/ids.js';
import type { Files } from '../../documents/files.js';

const EXPORTED_FILE = /(^|\/)microsoft\.\w+_\w+-[^/]*\.json$/i;
const SCOPE_FOLDER = /\(([^()]+)\)$/;
/** AzOps keeps what it has exported in one of these, beside the scope's other files. */
export const STATE_FOLDER = /^(\.azstate|auto)$/i;

/** Gives the scope of a file, if these files are an export of AzOps. */
export function azOpsScopes(all: readonly string[], files: Files): (file: string) => string | undefined {
  const exported = all.filter((file) => EXPORTED_FILE.test(file));
  if (exported.length === 0) return () => undefined;
  const foldersOf = (file: string): string[] => posix.dirname(files.absolute(file).replaceAll('\\', '/')).split('/');
  const idsOf = (file: string): string[] => foldersOf(file).flatMap((name) => SCOPE_FOLDER.exec(name)?.[1] ?? []);
  // A group may be named by a GUID too. It has a file that says so, or scopes beneath it.
  const groups = new Set(
    exported.flatMap((file) => [
      ...idsOf(file).slice(0, -1),
      ...(/microsoft\.management_managementgroups-/i.test(file) ? idsOf(file).slice(-1) : []),
    ]),
  );
  const exportedAt = new Set(
    exported.map((file) =>
      foldersOf(file)
        .filter((name, at, all) => at < all.length - 1 || !STATE_FOLDER.test(name))
        .join('/'),
    ),
  );
  return (file) => {
    const folders = foldersOf(file);
    const at = folders.findLastIndex((name) => SCOPE_FOLDER.test(name));
    const id = SCOPE_FOLDER.exec(folders[at] ?? '')?.[1];
    if (id === undefined) return undefined;
    if (!isGuid(id) || groups.has(id)) return managementGroupScope(id);
    const group = folders[at + 1];
    if (group === undefined || STATE_FOLDER.test(group)) return subscriptionScope(id);
    // Any other folder there may be someone's own.
    return exportedAt.has(folders.slice(0, at + 2).join('/'))
      ? `${subscriptionScope(id)}/resourceGroups/${group}`
      : undefined;
  };
}
