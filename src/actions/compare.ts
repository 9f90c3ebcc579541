import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { compareDefinitions, type RuleComparison } from '../analysis/compare.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { nameOf } from '../model/ids.js';
import type { Definition } from '../model/kinds/definition.js';
import { isDefinition, type Policy } from '../model/kinds/index.js';
import { DOCUMENT_EXTENSIONS, extensionOf } from '../project/documents/files.js';
import { readLoosePolicies } from '../project/loose.js';
import { definitionFaults } from '../validate/definition.js';
import { diagnosticOf } from '../validate/index.js';
import { type CommonOptions, guarded, halt, type Result, systemClock } from './command.js';
import { type LookupContext, lookupContextFor, policyNamed } from './named-policy.js';
import { offlineAliases } from './session.js';

export interface CompareOptions extends CommonOptions {
  /** Each is the path of a file, or a definition's name, ID or display name, perhaps followed by `@` and a version. */
  readonly old: string;
  readonly new: string;
}

/** Its fields are absent if either definition could not be read. */
export interface CompareResult extends Result, Partial<RuleComparison> {}

/** With these, a rule has no meaning to compare. */
const MALFORMED = ['invalid-rule', 'invalid-condition', 'invalid-expression', 'undeclared-parameter'];

/** Searches for resources that two definitions judge differently. It is `ok` whatever it finds. */
export function compare(given: CompareOptions): Promise<CompareResult> {
  return guarded(given, async (diagnostics, options) => {
    const context = await lookupContextFor(options, diagnostics);
    const [before, after] = [await definitionAt(options.old, context), await definitionAt(options.new, context)];
    if (before === undefined || after === undefined || diagnostics.errorCount > 0) halt();
    const aliases = await offlineAliases(context.target, context.catalog, options, diagnostics);
    return compareDefinitions(before, after, { aliases, now: (options.clock ?? systemClock).now() });
  });
}

async function definitionAt(written: string, context: LookupContext): Promise<Definition | undefined> {
  if (typeof written !== 'string')
    throw new EdictError('invalid-option', 'It takes two definitions.', { remedy: 'Give `old` and `new`.' });
  const isFile = DOCUMENT_EXTENSIONS.includes(extensionOf(written)) || (/[\\/]/.test(written) && existsSync(written));
  const policy = isFile
    ? policyInFile(resolve(written), context.target.directory, context.diagnostics)
    : (await policyNamed(written, context)).policy;
  if (policy === undefined || isDefinition(policy)) return policy;
  const remedy = 'Compare the definitions of its members. A plan compares each member of a set that is assigned.';
  return context.diagnostics.error(
    undefined,
    'unknown-policy',
    `"${nameOf(policy.id)}" is a set, and only definitions are compared.`,
    remedy,
  );
}

function policyInFile(path: string, directory: string, diagnostics: Diagnostics): Policy | undefined {
  const before = diagnostics.errorCount;
  const [first, ...others] = readLoosePolicies([path], directory, diagnostics);
  if (diagnostics.errorCount > before) return undefined;
  if (first === undefined || others.length > 0) {
    const message = `${path} holds ${first ? others.length + 1 : 'no'} policies.`;
    const remedy = "Name a file that holds one, or give the definition's name.";
    return diagnostics.error(undefined, first ? 'ambiguous-policy' : 'unknown-policy', message, remedy);
  }
  const faults = isDefinition(first.object) ? definitionFaults(first.object) : [];
  diagnostics.add(
    faults
      .filter(({ severity, code }) => severity === 'error' && MALFORMED.includes(code))
      .map((fault) => diagnosticOf(first, fault)),
  );
  return first.object;
}
