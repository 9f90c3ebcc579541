// The templates among a repository's files, and what belongs to each, found from their text alone.

import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { groupBy, memoize } from '../../../model/collections.js';
import type { Files } from '../../documents/files.js';
import { jsonValueOf } from '../../documents/json.js';
import { startOf } from '../../documents/located.js';
import { isTemplate } from '../../policy-files/classify.js';

const BICEP_PATH = /(?:^\s*module\s+\w+\s+|^\s*using\s+|\bfrom\s+|\bload\w+\(\s*)'([^':$]+)'/gm;
const LINKED_PATH = /['"]([^'":\n[]+\.json)['"]/gi;
const BICEP_POLICY =
  /^\s*(resource\s+\w+\s+'Microsoft\.Authorization\/policy(?!.*\bexisting\b)|module\s+\w+\s+'(br|ts)[:/][^']*polic(y|ies)-?(set|def|ass|exe|\W))/im;
const ARM_POLICY = /"type"\s*:\s*"Microsoft\.Authorization\/policy|"policy(Rule|DefinitionId)"\s*:/i;

export class TemplateIndex {
  /** Bicep files and ARM templates. */
  readonly templates: readonly string[];
  readonly #files: Files;
  readonly #parameterFiles: ReadonlyMap<string, readonly string[]>;
  readonly #uses = new Map<string, readonly string[]>();
  readonly #declaring = new Map<string, boolean>();

  constructor(all: readonly string[], files: Files) {
    this.#files = files;
    const documents = groupBy(
      all.filter((file) => /\.(bicep(param)?|jsonc?)$/i.test(file)),
      (file) => this.#sortOf(file),
    );
    this.templates = documents.get('template') ?? [];
    const byFolder = groupBy(this.templates, posix.dirname);
    const pairs = (documents.get('parameters') ?? []).flatMap((file) =>
      this.#templatesOf(file, byFolder).map((template) => ({ template, file })),
    );
    this.#parameterFiles = new Map(
      [...groupBy(pairs, ({ template }) => template)].map(([template, own]) => [template, own.map(({ file }) => file)]),
    );
  }

  /** Those that deploy policy, and that none of `users` has as a module. One may lie elsewhere, and be named by its parameters. */
  outermost(users: readonly string[] = this.templates): string[] {
    const modules = new Set(users.flatMap((file) => this.#usedBy(file)));
    const all = new Set([...this.templates, ...this.#parameterFiles.keys()]);
    const isCompiled = (file: string): boolean => /\.json$/i.test(file) && all.has(file.replace(/\.json$/i, '.bicep'));
    return [...all].filter((file) => !modules.has(file) && !isCompiled(file) && this.policyPartsOf(file) > 0);
  }

  /** How many of a template and its modules declare policy. */
  policyPartsOf(template: string): number {
    const declares = (file: string): boolean =>
      (/\.bicep$/i.test(file) ? BICEP_POLICY : ARM_POLICY).test(this.#files.peek(file));
    const parts = [...this.withUsedFiles([template])].filter(
      (file) => file === template || this.#sortOf(file) === 'template',
    );
    return parts.filter((file) => memoize(this.#declaring, file, () => declares(file))).length;
  }

  parameterFilesOf(template: string): readonly string[] {
    return this.#parameterFiles.get(template) ?? [];
  }

  /** The templates, with their files of parameters and all that they use. */
  get allFiles(): Set<string> {
    return this.withUsedFiles([...this.templates, ...[...this.#parameterFiles.values()].flat()]);
  }

  /** With their modules, linked templates and loaded files, at any depth. */
  withUsedFiles(templates: Iterable<string>): Set<string> {
    const all = new Set(templates);
    for (const file of all) for (const used of this.#usedBy(file)) all.add(used);
    return all;
  }

  #usedBy(template: string): readonly string[] {
    return memoize(this.#uses, template, () => {
      const text = this.#files.peek(template).replace(/^\s*\/\/.*/gm, '');
      const pattern = /\.bicep(param)?$/i.test(template)
        ? BICEP_PATH
        : /"templateLink"/i.test(text)
          ? LINKED_PATH
          : undefined;
      const paths = pattern
        ? [...text.matchAll(pattern)].map(([, path = '']) =>
            this.#files.nameOf(posix.join(posix.dirname(template), path)),
          )
        : [];
      return [...new Set(paths)].filter((file) => file !== template && existsSync(this.#files.absolute(file)));
    });
  }

  #sortOf(file: string): 'template' | 'parameters' | undefined {
    if (/\.bicep(param)?$/i.test(file)) return /param$/i.test(file) ? 'parameters' : 'template';
    const text = this.#files.peek(file);
    if (!/"contentVersion"|deploymentParameters/i.test(text)) return undefined;
    const document = startOf(file).holding(jsonValueOf(text));
    if (isTemplate(document)) return 'template';
    // AzOps keeps a whole object as the parameter "input".
    return document.has('parameters') && !document.at('parameters').has('input') && !document.has('policyRule')
      ? 'parameters'
      : undefined;
  }

  /** JSON does not name its template: it is the one whose name begins its own, or else the only one nearby. */
  #templatesOf(file: string, byFolder: ReadonlyMap<string, readonly string[]>): readonly string[] {
    if (/\.bicepparam$/i.test(file)) return this.#usedBy(file).slice(0, 1);
    const folder = posix.dirname(file);
    const near = byFolder.get(folder) ?? byFolder.get(posix.dirname(folder)) ?? [];
    const stemOf = (path: string): string => posix.parse(path).name.toLowerCase();
    const named = near.filter(
      (each) =>
        /^[._-]/.test(posix.basename(file).toLowerCase().replace(stemOf(each), '')) &&
        stemOf(file).startsWith(stemOf(each)),
    );
    const longest = Math.max(...named.map((each) => stemOf(each).length));
    if (named.length > 0) return named.filter((each) => stemOf(each).length === longest);
    return new Set(near.map(stemOf)).size === 1 ? near : [];
  }
}
