// The files of the CAF enterprise-scale module's libraries, which are told apart by how their names begin.

import { posix } from 'node:path';
import { memoize } from '../../../model/collections.js';
import { undeclared, WHOLE_PROJECT } from '../../../model/diagnostics.js';
import { nearest } from '../../../model/nearest.js';
import type { Context } from '../../context.js';
import { type Field, type Located, startOf } from '../../documents/located.js';
import type { SourceText } from '../../documents/source-text.js';
import { reportNameless } from '../../entries/definition.js';
import { render, type Values } from './rendering.js';

export const POLICY_KINDS = ['policy_definition', 'policy_set_definition', 'policy_assignment'] as const;
const ARCHETYPE_KINDS = ['archetype_definition', 'archetype_extension', 'archetype_exclusion'] as const;
const KINDS = [...POLICY_KINDS, ...ARCHETYPE_KINDS];
const READ_ENDING = /\.(json|ya?ml)(\.tftpl)?$/i;

export type PolicyKind = (typeof POLICY_KINDS)[number];
export type Kind = (typeof KINDS)[number];

interface Item {
  readonly source: SourceText;
  /** As filled in for the root. */
  readonly document: Located;
  readonly folder: Located;
}

/** A file is a template, which is filled in anew for each management group. */
export class Library {
  readonly #items = new Map<Kind, Map<string, Item>>();
  readonly #valuesAt: (group?: string) => Values;
  readonly #context: Context;

  /** A later folder's file replaces an earlier one's of the same name, as a custom library does the module's own. */
  constructor(folders: readonly Located[], valuesAt: (group?: string) => Values, context: Context) {
    this.#valuesAt = valuesAt;
    this.#context = context;
    for (const folder of folders) this.#readFolder(folder);
  }

  names(kind: Kind): string[] {
    return [...this.#named(kind).keys()];
  }

  has(kind: Kind, name: string): boolean {
    return this.#named(kind).has(name);
  }

  /** `group` is a management group's ID. The default is the root. */
  get(kind: Kind, name: string, group?: string): Located | undefined {
    const item = this.#named(kind).get(name);
    if (group === undefined || !item?.source.text.includes('current_scope_')) return item?.document;
    const document = render(item.source, this.#valuesAt(group), this.#context);
    return isArchetypeKind(kind) ? document?.at(name) : document;
  }

  #named(kind: Kind): Map<string, Item> {
    return memoize(this.#items, kind, () => new Map());
  }

  #readFolder(folder: Located): void {
    const { files, diagnostics } = this.#context;
    const before = diagnostics.errorCount;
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
      else
        diagnostics.warn(
          startOf(file),
          'unread-file',
          'This kind of file is not read.',
          'End its name in .json or .yaml.',
        );
    }
  }

  #readFile(file: string, kind: Kind, folder: Located): void {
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
        diagnostics.error(
          document,
          'invalid-library',
          `"${name}" is also defined in ${other.source.file}.`,
          'Remove one of them.',
        );
      }
      this.#named(kind).set(name, { source, document, folder });
    }
  }
}

function isArchetypeKind(kind: Kind): boolean {
  return kind.startsWith('archetype_');
}
