// The layout of gettek's Terraform modules: `policies/CATEGORY/NAME.json`, with defaults that are not Azure's.

import { posix } from 'node:path';
import { filesMatching } from '../../../disk/glob.js';
import { memoize } from '../../../model/collections.js';
import type { DeclaredDefinition } from '../../../model/declared.js';
import type { Files } from '../../documents/files.js';

/** Gives a definition the name, mode and title that the modules would, if Terraform beside its library uses them. */
export function gettekDefaults(files: Files): (definition: DeclaredDefinition) => DeclaredDefinition {
  const known = new Map<string, boolean>();
  const usesModules = (folder: string): boolean =>
    filesMatching('**/*.tf', { cwd: files.absolute(folder), deep: 3 }).some((file) =>
      /\bpolicy_category\b/.test(files.peek(posix.join(folder, file))),
    );
  return (definition) => {
    const { origin, properties } = definition;
    const { name } = posix.parse(origin.file);
    const [, above] = /^(.*\/)policies\/[^/]+\/[^/]+$/.exec(files.absolute(origin.file).replaceAll('\\', '/')) ?? [];
    if (above === undefined || !memoize(known, above, () => usesModules(above))) return definition;
    const displayName = name.replace(/[-_\s]/g, ' ').replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
    return { ...definition, name, properties: { mode: 'All', displayName, ...properties } };
  };
}
