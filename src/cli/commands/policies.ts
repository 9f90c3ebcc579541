// The commands that look at policies without deploying them.

import type { Command } from 'commander';
import type { UpdateCatalogOptions } from '../../actions/catalog.js';
import { pathBetween } from '../../disk/paths.js';
import { FORMATS, type Format } from '../../report/document/blocks.js';
import { type CommonFlags, defineCommand, withExamples } from '../flags.js';

type CatalogFlags = CommonFlags & Pick<UpdateCatalogOptions, 'public' | 'from' | 'out'>;

export function register(program: Command): void {
  defineCommand(program, 'lint [paths...]', {
    summary: 'Find mistakes and risks, in the project or in loose files',
    examples: ['lint --strict', 'lint policies --format sarif'],
    formats: [...FORMATS, 'sarif'],
  }).action(lintCommand);
  defineCommand(program, 'compare <old> <new>', {
    summary: 'Say whether a definition is stricter or looser than another, with an example',
    examples: ['compare old.json new.json', 'compare "Allowed locations" my-locations.yaml'],
  }).action(compareCommand);
  defineCommand(program, 'show <policy>', {
    summary: 'Describe a definition or set, ours or built-in',
    examples: ['show "Allowed locations"', 'show baseline --format csv'],
    formats: [...FORMATS, 'csv'],
  }).action(showCommand);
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

async function compareCommand(old: string, next: string, flags: CommonFlags): Promise<void> {
  const [{ run }, { compare }, { renderComparison }] = await Promise.all([
    import('../run.js'),
    import('../../actions/compare.js'),
    import('../../report/comparison.js'),
  ]);
  await run(flags, async (invocation) => {
    const result = await compare({ ...invocation.options, old, new: next });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderComparison(result, flags.format, invocation.style));
    return result.ok;
  });
}

async function showCommand(policy: string, flags: CommonFlags<Format | 'csv'>): Promise<void> {
  const [{ run }, { show }, { renderPolicy }] = await Promise.all([
    import('../run.js'),
    import('../../actions/show.js'),
    import('../../report/policy.js'),
  ]);
  await run(flags, async (invocation) => {
    const result = await show({ ...invocation.options, policy });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderPolicy(result, flags.format, invocation.style));
    return result.ok;
  });
}

async function updateCommand(flags: CatalogFlags): Promise<void> {
  const [{ run }, { updateCatalog }, { renderCatalogUpdate }] = await Promise.all([
    import('../run.js'),
    import('../../actions/catalog.js'),
    import('../../report/policy.js'),
  ]);
  await run(flags, async (invocation) => {
    const result = await updateCatalog({
      ...invocation.options,
      public: flags.public,
      from: flags.from,
      out: flags.out,
    });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderCatalogUpdate(result, flags.format, invocation.style));
    return result.ok;
  });
}
