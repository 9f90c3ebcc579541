// Rewrites dist/cli as a few files. Node takes longer to load some 600 modules than Edict takes to plan a small project.
// The library keeps the compiler's output, and shares its dependencies with whoever uses it.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const outdir = join('dist', 'cli');

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (licence === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
}

// esbuild makes a file of each group of modules that the same lazy imports reach, which would be 70 files for one plan.
// Nearly every command needs what a plan does, so each lazy import is made to reach all of that, and it stays one file.
const SHARED = ['cli/run.js', 'actions/plan.js', 'report/plan/index.js'].map((file) => resolve('dist', file));
const keepSharedTogether = {
  name: 'keep-shared-together',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      const file = relative('.', resolve(resolveDir, path));
      return kind === 'dynamic-import' && file.startsWith('dist') ? { namespace: 'lazy', path: file } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => {
      const imports = SHARED.map((file) => `import ${JSON.stringify(file)};`);
      return { contents: `${imports.join('')}export * from ${JSON.stringify(resolve(path))};`, resolveDir: '.' };
    });
  },
};

const { metafile, outputFiles } = await build({
  entryPoints: [join(outdir, 'main.js')],
  outdir,
  write: false,
  allowOverwrite: true,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Sign-in and key generation stay outside, so that their security fixes arrive without a release of ours.
  // So does completion, whose package has no licence file to pass on.
  external: ['@azure/identity', 'selfsigned', '@bomb.sh/tab'],
  // For the dependencies that are CommonJS.
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
  plugins: [keepSharedTogether],
  metafile: true,
  logLevel: 'warning',
});
rmSync(outdir, { recursive: true });
mkdirSync(outdir);
for (const { path, contents } of outputFiles) writeFileSync(path, contents);
chmodSync(join(outdir, 'main.js'), 0o755);
const packages = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
writeFileSync(join(outdir, 'licences.txt'), [...new Set(packages)].sort().map(noticeOf).join('\n\n'));
