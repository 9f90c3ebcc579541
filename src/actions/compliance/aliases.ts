import { cachedProviders, readAliasFile, readProviders } from '../../compliance/providers.js';
import type { AliasTable } from '../../language/policy/index.js';
import type { DeclaredProject } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import type { CommonOptions } from '../options.js';
import { targetOf, withConnection } from '../session.js';

/** For a command that works offline. An emulator needs no sign-in, and so is asked; Azure is only on `refresh`. */
export async function aliasesFor(
  project: DeclaredProject,
  options: CommonOptions & { readonly aliases?: string },
  diagnostics: Diagnostics,
): Promise<AliasTable | undefined> {
  if (options.aliases !== undefined) return readAliasFile(options.aliases);
  const asks = options.refresh || options.endpoint !== undefined || project.environment.emulator !== undefined;
  return withConnection(targetOf(project), options, async ({ azure, signal }) => {
    const report = (diagnostic: Diagnostic): unknown => diagnostics.push(diagnostic);
    return (asks ? await readProviders({ azure, signal, report }) : cachedProviders(azure))?.aliases;
  });
}
