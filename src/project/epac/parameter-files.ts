// The files that an assignment's `parameterFile` names: JSON values, or a table of effects and values.
import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { memoize } from '../../model/collections.js';
import type { EpacRow } from '../../model/declared.js';
import { isJsonObject, sameText } from '../../model/json.js';
import { columnKey, parseTable, type Table } from '../documents/csv.js';
import { extensionOf } from '../documents/files.js';
import type { Located } from '../documents/located.js';
import { suggest } from '../suggest.js';
import { type Documents, jsonInCell } from './documents.js';

export class ParameterFiles {
  readonly #documents: Documents;
  readonly #candidates: readonly string[];
  readonly #tables = new Map<string, { readonly table: Table | undefined }>();
  readonly #rows = new Map<string, { readonly rows: readonly EpacRow[] | undefined }>();

  /** `candidates` are all the files under `policyAssignments`. */
  constructor(documents: Documents, candidates: readonly string[]) {
    this.#documents = documents;
    this.#candidates = candidates;
  }

  /** The files that any node of a tree names, whether or not its branch is deployed. */
  namedIn(node: Located): string[] {
    const own = node.has('parameterFile') ? this.#matches(node.at('parameterFile')) : [];
    return [
      ...own,
      ...node
        .at('children')
        .items()
        .flatMap((child) => this.namedIn(child)),
    ];
  }

  find(name: Located): string | undefined {
    const { diagnostics } = this.#documents;
    const [file, other] = this.#matches(name);
    if (other !== undefined) {
      const message = `Both ${file} and ${other} have the name "${name.text}".`;
      return diagnostics.error(name, 'ambiguous-file', message, 'Rename one, or give a path from this file.');
    }
    if (file !== undefined) return file;
    const remedy = suggest(
      name.text,
      this.#candidates.map((each) => posix.basename(each)),
    );
    return diagnostics.error(name, 'unreadable', `There is no parameter file "${name.text}".`, remedy);
  }

  /** The values in a JSON file, which may or may not be under `parameters`. */
  values(file: string, name: Located): Located | undefined {
    const document = this.#documents.object(file, name);
    return document && isJsonObject(document.at('parameters').value)
      ? document.at('parameters')
      : document?.without('$schema');
  }

  rows(file: string, selector: Located, messageColumn: Located | undefined): readonly EpacRow[] | undefined {
    const key = JSON.stringify([file, selector.text, messageColumn?.text]);
    return memoize(this.#rows, key, () => ({ rows: this.#readRows(file, selector, messageColumn) })).rows;
  }

  #matches(name: Located): string[] {
    const { files } = this.#documents;
    const written = name.text.trim().replaceAll('\\', '/');
    if (written === '') return [];
    const paths = [posix.join(posix.dirname(name.position.file), written), resolve(written), `../${written}`];
    const byPath = paths.filter((path) => existsSync(files.absolute(path))).map((path) => files.nameOf(path));
    const byName = this.#candidates.filter((file) => sameText(posix.basename(file), written));
    return byName.length > 0 ? byName : byPath.slice(0, 1);
  }

  #readRows(file: string, selector: Located, messageColumn: Located | undefined): EpacRow[] | undefined {
    const { files, diagnostics } = this.#documents;
    const { table } = memoize(this.#tables, file, () => {
      // Any branch may use the table, and it is read once.
      const source = diagnostics.about(
        () => files.text(file, selector),
        () => ({ kind: 'assignment' }),
      );
      return { table: source && parseTable(source, ['name', 'referencepath'], diagnostics) };
    });
    if (table === undefined) return undefined;
    const before = diagnostics.errorCount;
    const titles = table.header.value;
    const column = (title: string, wantedAt: Located) => {
      const index = titles.findIndex((each) => columnKey(each) === columnKey(title));
      if (index < 0)
        diagnostics.error(wantedAt, 'csv-header', `${file} has no column "${title}".`, suggest(title, titles));
      return (row: Located<readonly string[]>): string => row.value[index] ?? '';
    };
    const [name, path] = [column('name', selector), column('referencePath', selector)];
    const [effect, values] = [
      column(`${selector.text}Effect`, selector),
      column(`${selector.text}Parameters`, selector),
    ];
    const message = messageColumn && column(messageColumn.text, messageColumn);
    if (diagnostics.errorCount > before) return undefined;
    if (table.isEmpty) {
      return diagnostics.error(table.header, 'empty-file', 'The parameter file has no rows.', 'Restore its content.');
    }
    const seen = new Set<string>();
    const rows = table.rows.filter(name).map((row): EpacRow => {
      const key = `${name(row)} ${path(row)}`.toLowerCase();
      if (seen.has(key)) {
        diagnostics.error(row, 'duplicate-key', `The policy "${name(row)}" has a row already.`, 'Keep one of the two.');
      }
      seen.add(key);
      const parsed = values(row) === '' ? {} : jsonInCell(values(row));
      if (!isJsonObject(parsed)) {
        const cause = `The "${selector.text}Parameters" cell is not a JSON object.`;
        diagnostics.error(row, 'invalid-value', cause, 'Correct it, or leave it blank.');
      }
      return {
        ...{ policy: name(row), referencePath: path(row), effect: effect(row), message: message?.(row) ?? '' },
        values: isJsonObject(parsed) ? parsed : {},
        position: row.position,
      };
    });
    return diagnostics.errorCount === before ? rows : undefined;
  }
}

export function isTable(file: string): boolean {
  return extensionOf(file) === '.csv';
}
