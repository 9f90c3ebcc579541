// Makes the script and the stylesheet that every HTML page carries within it.
import { build } from 'esbuild';

await build({
  entryPoints: ['src/page/main.ts', 'src/page/style.css'].map((path) => ({ in: path, out: 'page' })),
  outdir: 'dist/page',
  bundle: true,
  format: 'iife',
  target: 'es2023',
  logLevel: 'warning',
});
