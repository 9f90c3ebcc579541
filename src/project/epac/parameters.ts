// Where the parameters of a branch come from: its nodes, and the JSON file or table that `parameterFile` names.

import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { memoize } from '../../model/collections.js';
import type { EpacLeaf, EpacRow, EpacTable, EpacValue } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject, type Json, sameText } from '../../model/json.js';
import { suggest } from '../../model/nearest.js';
import { type CsvTable, columnKey, parseTable } from '../documents/csv.js';
import { extensionOf } from '../documents/files.js';
import type { Located } from '../documents/located.js';
import { type EpacDocuments, jsonInCell } from './documents.js';
import type { AssignmentNode, Branch, DefinitionEntry } from './nodes.js';

/** The value of a key on the deepest node that has one. */
export function deepest(branch: Branch, key: string): Located | undefined {
  return branch.map(({ written }) => written.at(key)).findLast(({ text }) => text !== '');
}

export class Leaves {
  readonly #files: ParameterFiles;
  readonly #diagnostics: Diagnostics;
  /** Branches share the values of the nodes that they share, so that one which no branch uses can be told. */
  readonly #values = new Map<AssignmentNode, readonly Located<EpacValue>[]>();

  constructor(files: ParameterFiles, diagnostics: Diagnostics) {
    this.#files = files;
    this.#diagnostics = diagnostics;
  }

  /** Also gives the written values by name, for their places. */
  of(branch: Branch, entries: readonly DefinitionEntry[]): { leaf: EpacLeaf; written: Located<EpacValue>[] } {
    const first = branch.findIndex((node) => node.entries);
    const written = branch.flatMap((node, depth) =>
      memoize(this.#values, node, () => this.#valuesOf(node, depth >= first)),
    );
    const policies = entries.map(({ policy }) => ({ ...policy.value, position: policy.position }));
    return {
      leaf: { policies, values: written.map(({ value }) => value), table: this.#tableOf(branch, entries) },
      written,
    };
  }

  #valuesOf({ written }: AssignmentNode, isCheckedForDeprecation: boolean): Located<EpacValue>[] {
    const name = written.at('parameterFile');
    const file = name.text === '' || isTable(name.text.trim()) ? undefined : this.#files.find(name);
    const listed = (values: Located | undefined, isChecked: boolean) =>
      (values?.fields() ?? []).map(([key, field]) =>
        field.holding({
          name: key,
          value: field.value as Json,
          position: field.position,
          isCheckedForDeprecation: isChecked,
        }),
      );
    return [
      ...listed(written.at('parameters'), isCheckedForDeprecation),
      ...listed(file ? this.#files.values(file, name) : undefined, false),
    ];
  }

  #tableOf(branch: Branch, entries: readonly DefinitionEntry[]): EpacTable | undefined {
    const naming = branch.findLast(({ written }) => written.value.parameterFile)?.written;
    const name = naming?.at('parameterFile');
    if (naming === undefined || name === undefined || !isTable(name.text.trim())) return undefined;
    const [selector, messageColumn] = [
      deepest(branch, 'parameterSelector'),
      deepest(branch, 'nonComplianceMessageColumn'),
    ];
    const refuse = (message: string, remedy: string) => this.#diagnostics.error(name, 'invalid-value', message, remedy);
    const anyHas = (holders: readonly (AssignmentNode | DefinitionEntry)[], key: string) =>
      holders.some(({ written }) => written.at(key).items().length > 0);
    if (!entries.some(({ policy }) => policy.value.kind === 'set')) {
      return refuse('A parameter CSV applies only to sets, and this branch assigns none.', 'Use "parameters" instead.');
    }
    if (anyHas(branch, 'overrides')) {
      return refuse('A branch cannot have both a parameter CSV and "overrides".', 'Give those effects in the CSV.');
    }
    if (messageColumn && anyHas([...branch, ...entries], 'nonComplianceMessages')) {
      return refuse('A branch cannot have both a message column and "nonComplianceMessages".', 'Keep one of them.');
    }
    if (selector === undefined) {
      return refuse(
        'A parameter CSV needs a "parameterSelector".',
        'Add one: "prod" chooses prodEffect and prodParameters.',
      );
    }
    const file = this.#files.find(name);
    const rows = file === undefined ? undefined : this.#files.rows(file, selector, messageColumn);
    const children = naming.at('children').items();
    const isCheckedForDeprecation = children.some((child) =>
      sameText(child.at('parameterSelector').text, selector.text),
    );
    return rows && { position: name.position, rows, isCheckedForDeprecation };
  }
}

// The files that an assignment's `parameterFile` names: JSON values, or a table of effects and values.

export class ParameterFiles {
  readonly #documents: EpacDocuments;
  readonly #candidates: readonly string[];
  readonly #tables = new Map<string, { readonly table: CsvTable | undefined }>();
  readonly #rows = new Map<string, { readonly rows: readonly EpacRow[] | undefined }>();

  /** `candidates` are all the files under `policyAssignments`. */
  constructor(documents: EpacDocuments, candidates: readonly string[]) {
    this.#documents = documents;
    this.#candidates = candidates;
  }

  /** The files that any node of a tree names, whether or not its branch is deployed. */
  namedIn(node: Located): string[] {
    const own = node.has('parameterFile') ? this.#matches(node.at('parameterFile')) : [];
    const children = node.at('children').items();
    return [...own, ...children.flatMap((child) => this.namedIn(child))];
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
        policy: name(row),
        referencePath: path(row),
        effect: effect(row),
        message: message?.(row) ?? '',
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
