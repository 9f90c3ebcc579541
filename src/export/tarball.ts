// This build as a file that npm installs. A pipeline installs that, since a name on a registry could be anyone's.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';
import { glob } from 'tinyglobby';
import { compareText } from '../model/collections.js';
import { EdictError } from '../model/diagnostics.js';
import { toJson } from './files.js';
import { PACKAGE, shippedFile } from './shipped.js';

export interface Tarball {
  /** It holds a hash of the content, so two builds never share one. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

export async function packThisBuild(): Promise<Tarball> {
  const { scripts: _scripts, devDependencies: _tools, ...manifest } = JSON.parse(await shippedFile('package.json'));
  const cwd = fileURLToPath(PACKAGE);
  const paths = (await glob([...manifest.files, 'README.md', 'LICENSE'], { cwd })).sort(compareText);
  if (!paths.includes(manifest.bin.edict)) {
    const remedy = 'Run "npm run build" there first.';
    throw new EdictError('file-system', `${cwd} holds no build of Edict for the pipeline to install.`, { remedy });
  }
  const files = [{ name: 'package/package.json', data: Buffer.from(toJson(manifest)) }];
  for (const path of paths) files.push({ name: `package/${path}`, data: await readFile(join(cwd, path)) });
  const tar = await packTar(
    files.map(({ name, data }) => ({
      header: { name, size: data.length, mtime: new Date(0), mode: 0o644 },
      body: data,
    })),
  );
  const hash = createHash('sha256').update(tar).digest('hex').slice(0, 12);
  return { name: `${manifest.name}-${manifest.version}-${hash}.tgz`, bytes: gzipSync(tar) };
}
