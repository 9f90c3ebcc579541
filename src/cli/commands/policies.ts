// The commands that look at policies without deploying them.

import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { UpdateCatalogOptions } from '../../actions/catalog.js';
import { pathBetween } from '../../disk/paths.js';
import { FORMATS, type Format } from '../../report/document/blocks.js';
import { type CommonFlags, defineCommand, wholeNumber, withExamples } from '../flags.js';
import { perform } from '../perform.js';

type CatalogFlags = CommonFlags & Pick<UpdateCatalogOptions, 'public' | 'from' | 'out'>;

export function register(program: Command): void {
  registerCatalog(program);
  defineCommand(program, 'search', {
    summary: 'Find built-in policies and sets',
    examples: ['search storage public access', 'search "key vault" --built-ins ../azure-policy/built-in-policies'],
  })
    .argument('<words...>', 'words of the display name, category or description')
    .option('--limit <count>', 'the most matches to show; 0 shows all', wholeNumber(), 20)
    .action(searchCommand);
  defineCommand(program, 'show <policy>', {
    summary: "Describe a definition or set, built-in or the project's",
    examples: ['show "Allowed locations"', 'show baseline --format csv'],
    formats: [...FORMATS, 'csv'],
  }).action(showCommand);
  defineCommand(program, 'validate', {
    summary: 'Check the files without signing in',
    examples: ['validate --built-ins ../azure-policy/built-in-policies'],
  }).action(validateCommand);
  defineCommand(program, 'lint [paths...]', {
    summary: 'Find mistakes and risks, in the project or in loose files',
    examples: ['lint --strict', 'lint policies --format sarif'],
    formats: [...FORMATS, 'sarif'],
  }).action(lintCommand);
  defineCommand(program, 'test [filters...]', {
    summary: 'Run the rule tests offline',
    examples: ['test', 'test storage --aliases aliases.json --junit results.xml'],
  })
    .option('--junit <file>', 'also write the results as JUnit XML')
    .action(testCommand);
  defineCommand(program, 'compare <old> <new>', {
    summary: 'Say whether a definition is stricter or looser than another, with an example',
    examples: ['compare old.json new.json', 'compare "Allowed locations" my-locations.yaml'],
  }).action(compareCommand);
}

function registerCatalog(program: Command): void {
  const examples = ['catalog update --public', 'catalog update --env prod --out azure.catalog'];
  const catalog = program.command('catalog').description("Keep a copy of Azure's built-ins, aliases and roles");
  defineCommand(withExamples(catalog, examples), 'update', {
    summary: 'Read them from the tenant, or from where they are published',
    examples,
  })
    .option('--public', 'take the published data, which needs no sign-in')
    .option('--from <url>', 'a mirror of the published data, or its folder; implies --public')
    .option('--out <file>', 'write this file in place of the cache')
    .action(updateCommand);
}

async function updateCommand(flags: CatalogFlags): Promise<void> {
  const [{ updateCatalog }, { renderCatalogUpdate }] = await Promise.all([
    import('../../actions/catalog.js'),
    import('../../report/catalog-update.js'),
  ]);
  const request = { public: flags.public, from: flags.from, out: flags.out };
  await perform(flags, (options) => updateCatalog({ ...options, ...request }), renderCatalogUpdate);
}

async function searchCommand(words: readonly string[], flags: CommonFlags & { readonly limit: number }): Promise<void> {
  const [{ search }, { renderSearch }] = await Promise.all([
    import('../../actions/search.js'),
    import('../../report/search.js'),
  ]);
  await perform(flags, (options) => search({ ...options, words, limit: flags.limit || undefined }), renderSearch);
}

async function showCommand(policy: string, flags: CommonFlags<Format | 'csv'>): Promise<void> {
  const [{ show }, { renderPolicy }] = await Promise.all([
    import('../../actions/show.js'),
    import('../../report/policy.js'),
  ]);
  await perform(flags, (options) => show({ ...options, policy }), renderPolicy);
}

async function validateCommand(flags: CommonFlags): Promise<void> {
  const [{ validate }, { renderValidation }] = await Promise.all([
    import('../../actions/validate.js'),
    import('../../report/validation.js'),
  ]);
  await perform(flags, validate, renderValidation);
}

async function lintCommand(paths: readonly string[], flags: CommonFlags<Format | 'sarif'>): Promise<void> {
  const [{ run }, { lint }, { renderLint, shownFindings }, { renderSarif }] = await Promise.all([
    import('../run.js'),
    import('../../actions/lint.js'),
    import('../../report/lint.js'),
    import('../../report/sarif.js'),
  ]);
  await run(flags, async (invocation) => {
    const [{ format }, { options, style }] = [flags, invocation];
    const result = await lint({ ...options, paths: paths.length > 0 ? paths : undefined });
    const isWhole = result.checked !== undefined;
    if (format === 'text' || !isWhole) await invocation.diagnose(shownFindings(result.diagnostics, style));
    const directory = pathBetween('.', options.directory ?? '.');
    invocation.print(
      format === 'sarif' ? renderSarif(result.diagnostics, directory, isWhole) : renderLint(result, format, style),
    );
    return result.ok;
  });
}

async function testCommand(
  filters: readonly string[],
  flags: CommonFlags & { readonly junit?: string },
): Promise<void> {
  const [{ test }, { renderTests }] = await Promise.all([
    import('../../actions/test.js'),
    import('../../report/compliance/commands.js'),
  ]);
  const junit = flags.junit && resolve(flags.junit);
  await perform(flags, (options) => test({ ...options, filters, junit }), renderTests);
}

async function compareCommand(old: string, next: string, flags: CommonFlags): Promise<void> {
  const [{ compare }, { renderComparison }] = await Promise.all([
    import('../../actions/compare.js'),
    import('../../report/comparison.js'),
  ]);
  await perform(flags, (options) => compare({ ...options, old, new: next }), renderComparison);
}
