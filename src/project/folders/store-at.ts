import { globSync } from 'tinyglobby';
import type { ScopeName } from '../../model/declared.js';
import { undeclared } from '../../model/diagnostics.js';
import type { Context } from '../context.js';
import type { Located } from '../documents/located.js';
import { scopeName } from '../entries/scope-names.js';
import { conform } from '../shapes/conform.js';
import { word } from '../shapes/parts.js';

/** The scope for each file that `storeAt` matches. Where several patterns match, the longest wins. */
export function storedScopes(storeAt: Located, { files, diagnostics, variables }: Context): Map<string, ScopeName> {
  const scopes = new Map<string, ScopeName>();
  for (const [pattern, written] of storeAt.fields().sort(([a], [b]) => a.length - b.length)) {
    const filled = variables.fill(written);
    const scope = filled && conform(filled, word, 'short', diagnostics);
    const matches = globSync(pattern.replaceAll('\\', '/'), { cwd: files.directory, caseSensitiveMatch: false });
    if (matches.length === 0) {
      const remedy = 'Patterns start at the project\'s folder, as in "definitions/data/**".';
      diagnostics.warn(
        written,
        'unmatched-pattern',
        `"${pattern}" matches no file.`,
        remedy,
        undeclared(/^(\.[\\/])?set/i.test(pattern) ? 'set' : 'definition'),
      );
    }
    if (scope) for (const file of matches) scopes.set(file, scopeName(scope));
  }
  return scopes;
}
