// The files that git and editors need in a project.

import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { exists, type FileSet, toJson } from './files.js';
import { shippedFile } from './shipped.js';

export const GIT_IGNORE = '.gitignore';
export const EDITOR_SETTINGS = '.vscode/settings.json';

/** By the first part of a file's path, without its ending. */
const SCHEMAS: Readonly<Record<string, string>> = {
  edict: 'edict',
  definitions: 'definition',
  sets: 'set',
  assignments: 'assignment',
  exemptions: 'exemption',
  enrollments: 'enrollment',
  tests: 'test',
};

const schemaPath = (schema: string): string => `.schemas/${schema}.schema.json`;

/** The schemas are copied, because the path to an installed package differs from one machine to the next. */
export async function toolingFiles(): Promise<FileSet> {
  const copies = Object.values(SCHEMAS).map(
    async (schema) => [schemaPath(schema), await shippedFile(`schemas/${schema}.schema.json`)] as const,
  );
  return new Map([
    [GIT_IGNORE, '# The state of the embedded emulator.\n.edict/\n'],
    [EDITOR_SETTINGS, editorSettings()],
    ...(await Promise.all(copies)),
  ]);
}

/** The project's copies of the schemas that are missing or from another release. None if it keeps no copies. */
export async function outdatedSchemas(directory: string): Promise<FileSet> {
  if (!(await exists(join(directory, '.schemas')))) return new Map();
  const outdated = new Map<string, string>();
  for (const [path, text] of await toolingFiles()) {
    if (!path.startsWith('.schemas/')) continue;
    const held = (await exists(join(directory, path))) && (await readFile(join(directory, path), 'utf8'));
    if (held === false || held.replaceAll('\r\n', '\n') !== text) outdated.set(path, text);
  }
  return outdated;
}

/** Names its schema at the top of each YAML file, which works in any editor and wherever the project's folder lies. */
export function withSchemaLines(files: FileSet): FileSet {
  return new Map(
    [...files].map(([path, text]) => {
      const schema = path.endsWith('.yaml') && SCHEMAS[path.replace(/[/.].*/, '')];
      if (!schema) return [path, text];
      const link = posix.relative(`/${posix.dirname(path)}`, `/${schemaPath(schema)}`);
      return [path, `# yaml-language-server: $schema=${link}\n${text}`];
    }),
  );
}

function editorSettings(): string {
  const uses = Object.entries(SCHEMAS).map(([place, schema]) => ({
    url: `./${schemaPath(schema)}`,
    files: (...endings: string[]) => endings.map((ending) => `/${place}${place === 'edict' ? '' : '/**/*'}.${ending}`),
  }));
  return toJson({
    'json.schemas': uses.map(({ url, files }) => ({ url, fileMatch: files('json', 'jsonc') })),
    'yaml.schemas': Object.fromEntries(uses.map(({ url, files }) => [url, files('yaml', 'yml')])),
  });
}
