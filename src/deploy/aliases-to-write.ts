import { type Azure, readAliases } from '../azure/index.js';
import type { AliasTable } from '../model/aliases.js';
import { memoize } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import type { Definition } from '../model/kinds/definition.js';
import { aliasFaults } from '../validate/index.js';
import type { Session } from './session.js';

const aliasReads = new WeakMap<Azure, Promise<AliasTable | undefined>>();

/** The tenant's list, for definitions that are to be written. A recent copy may pass them, but only today's refuses one. */
export async function aliasesToWrite(
  definitions: readonly Definition[],
  session: Session,
  diagnostics: Diagnostics,
): Promise<AliasTable | undefined> {
  if (definitions.length === 0) return undefined;
  const { azure } = session;
  const copy = azure.cache.refresh ? undefined : azure.catalog.tenantAliases;
  const passes = copy && (copy.isEmpty || definitions.every((each) => aliasFaults(each, copy).length === 0));
  const own = passes
    ? copy
    : await memoize(aliasReads, azure, () => readAliases({ ...session, diagnostics }, { current: true }));
  return own?.isEmpty ? undefined : own;
}
