// The files of the CAF enterprise-scale module's libraries, which are told apart by how their names begin.

import { posix } from 'node:path';
import { memoize } from '../../../model/collections.js';
import { undeclared, WHOLE_PROJECT } from '../../../model/diagnostics.js';
import type { Json } from '../../../model/json.js';
import { nearest } from '../../../model/nearest.js';
import type { ReaderContext } from '../../context.js';
import { type Field, Located, startOf } from '../../documents/located.js';
import { SourceText } from '../../documents/source-text.js';
import { reportNameless } from '../../entries/policies.js';

const CAF_POLICY_KINDS = ['policy_definition', 'policy_set_definition', 'policy_assignment'] as const;
const ARCHETYPE_KINDS = ['archetype_definition', 'archetype_extension', 'archetype_exclusion'] as const;
const KINDS = [...CAF_POLICY_KINDS, ...ARCHETYPE_KINDS];
const READ_ENDING = /\.(json|ya?ml)(\.tftpl)?$/i;

export type CafPolicyKind = (typeof CAF_POLICY_KINDS)[number];
type CafFileKind = (typeof KINDS)[number];

interface CafFile {
  readonly source: SourceText;
  /** As filled in for the root. */
  readonly document: Located;
  readonly folder: Located;
}

/** A file is a template, which is filled in anew for each management group. */
export class CafLibrary {
  readonly #items = new Map<CafFileKind, Map<string, CafFile>>();
  readonly #valuesAt: (group?: string) => PlaceholderValues;
  readonly #context: ReaderContext;

  /** A later folder's file replaces an earlier one's of the same name, as a custom library does the module's own. */
  constructor(folders: readonly Located[], valuesAt: (group?: string) => PlaceholderValues, context: ReaderContext) {
    this.#valuesAt = valuesAt;
    this.#context = context;
    for (const folder of folders) this.#readFolder(folder);
  }

  names(kind: CafFileKind): string[] {
    return [...this.#named(kind).keys()];
  }

  has(kind: CafFileKind, name: string): boolean {
    return this.#named(kind).has(name);
  }

  /** `group` is a management group's ID. The default is the root. */
  get(kind: CafFileKind, name: string, group?: string): Located | undefined {
    const item = this.#named(kind).get(name);
    if (group === undefined || !item?.source.text.includes('current_scope_')) return item?.document;
    const document = render(item.source, this.#valuesAt(group), this.#context);
    return isArchetypeKind(kind) ? document?.at(name) : document;
  }

  #named(kind: CafFileKind): Map<string, CafFile> {
    return memoize(this.#items, kind, () => new Map());
  }

  #readFolder(folder: Located): void {
    const { files, diagnostics } = this.#context;
    const before = diagnostics.errorCount;
    files.libraries.push(files.nameOf(folder.text));
    const found = files.list(folder.text, folder).flatMap((file) => {
      const kind = KINDS.find((each) => posix.basename(file).toLowerCase().startsWith(`${each}_`));
      if (kind) return [{ file, kind }];
      const meant =
        READ_ENDING.test(file) && KINDS.find((each) => nearest(posix.basename(file).slice(0, each.length), [each]));
      const isUnknown = READ_ENDING.test(file) && !/^role_/i.test(posix.basename(file));
      const remedy = `Begin its name with ${meant || 'its kind, such as archetype_extension'}_, or move it out of the library.`;
      if (meant || isUnknown) {
        const subject = meant ? WHOLE_PROJECT : undeclared('project');
        diagnostics.warn(startOf(file), 'unread-file', 'A file with this name is not read.', remedy, subject);
      }
      return [];
    });
    if (found.length === 0 && diagnostics.errorCount === before) {
      const remedy = "Name the module's modules/archetypes/lib, or the folder that was its library_path.";
      diagnostics.error(folder, 'invalid-library', `${folder.text} holds no library files.`, remedy);
    }
    for (const { file, kind } of found) {
      if (READ_ENDING.test(file)) this.#readFile(file, kind, folder);
      else {
        const remedy = 'End its name in .json or .yaml.';
        diagnostics.warn(startOf(file), 'unread-file', 'This kind of file is not read.', remedy);
      }
    }
  }

  #readFile(file: string, kind: CafFileKind, folder: Located): void {
    const { files, diagnostics } = this.#context;
    const source = files.text(file);
    const whole = source && render(source, this.#valuesAt(), this.#context);
    if (source === undefined || whole === undefined) return;
    const entries: Field[] = isArchetypeKind(kind)
      ? whole.without('$schema').fields()
      : [[whole.at('name').text, whole]];
    if (!entries[0]?.[0]) reportNameless(whole, diagnostics);
    for (const [name, document] of entries) {
      const other = this.#named(kind).get(name);
      if (other?.folder === folder) {
        const message = `"${name}" is also defined in ${other.source.file}.`;
        diagnostics.error(document, 'invalid-library', message, 'Remove one of them.');
      }
      this.#named(kind).set(name, { source, document, folder });
    }
  }
}

function isArchetypeKind(kind: CafFileKind): boolean {
  return kind.startsWith('archetype_');
}

// The part of Terraform's `templatefile` that library files use: ${name}, ${jsonencode(name)} and the two escapes.

const MARK = /\$\$\{|%%\{|%\{|\$\{([^}\n]*)\}?/g;
const EXPRESSION = /^\$\{~?\s*(?:([\w.-]+)|jsonencode\(\s*([\w.-]+)\s*\))\s*~?\}$/;
/** Stands where a value is lacking, until it is known whether a patch makes it needless. */
const MISSING = /<edict:missing ([\w.-]+)>/g;

/** A placeholder's value, by its dotted name. */
export type PlaceholderValues = (name: string, at: Located) => Json | undefined;

/** Fills a file's placeholders and parses it. Lines keep their numbers. */
function render(
  source: SourceText,
  values: PlaceholderValues,
  { files, diagnostics }: ReaderContext,
): Located | undefined {
  const before = diagnostics.errorCount;
  const isJson = /\.json(\.tftpl)?$/i.test(source.file);
  const text = source.text.replace(MARK, (mark, _, offset: number) => {
    if (/^(\$\$|%%)\{$/.test(mark)) return mark.slice(1);
    const at = new Located(undefined, () => source.positionAt(offset));
    const [, plain, encoded] = EXPRESSION.exec(mark) ?? [];
    const name = plain ?? encoded;
    if (name === undefined) {
      const remedy = 'Compute the value in Terraform, give it under "values", and write ${name} here.';
      const message = `Only \${name} and \${jsonencode(name)} can be filled in, not ${mark}.`;
      return diagnostics.error(at, 'unsupported-placeholder', message, remedy) ?? '';
    }
    const value = values(name, at) ?? missingMark(name);
    const isQuoted = isInQuotes(source.text, offset);
    const filled = plain && typeof value === 'string' ? value : JSON.stringify(value);
    if (isQuoted) return JSON.stringify(filled).slice(1, -1);
    return isJson && missingValues(filled).length > 0 ? JSON.stringify(value) : filled;
  });
  if (diagnostics.errorCount > before) return undefined;
  return files.parse(new SourceText(source.file, text), isJson ? 'json' : 'yaml');
}

export function missingMark(name: string): string {
  return `<edict:missing ${name}>`;
}

/** The names of the placeholders that had no value. */
export function missingValues(value: unknown): string[] {
  return Array.from(JSON.stringify(value).matchAll(MISSING), ([, name = '']) => name);
}

function isInQuotes(text: string, offset: number): boolean {
  const line = text.slice(text.lastIndexOf('\n', offset) + 1, offset);
  return line.replace(/\\./g, '').split('"').length % 2 === 0;
}
