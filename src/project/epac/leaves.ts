// Where the parameters of a branch come from.
import { memoize } from '../../model/collections.js';
import type { EpacLeaf, EpacTable, EpacValue } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Json, sameText } from '../../model/json.js';
import type { Located } from '../documents/located.js';
import type { Branch, Entry, Node } from './nodes.js';
import { isTable, type ParameterFiles } from './parameter-files.js';

/** The value of a key on the deepest node that has one. */
export function deepest(branch: Branch, key: string): Located | undefined {
  return branch.map(({ written }) => written.at(key)).findLast(({ text }) => text !== '');
}

export class Leaves {
  readonly #files: ParameterFiles;
  readonly #diagnostics: Diagnostics;
  /** Branches share the values of the nodes that they share, so that one which no branch uses can be told. */
  readonly #values = new Map<Node, readonly Located<EpacValue>[]>();

  constructor(files: ParameterFiles, diagnostics: Diagnostics) {
    this.#files = files;
    this.#diagnostics = diagnostics;
  }

  /** Also gives the written values by name, for their places. */
  of(branch: Branch, entries: readonly Entry[]): { leaf: EpacLeaf; written: Located<EpacValue>[] } {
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

  #valuesOf({ written }: Node, isScreened: boolean): Located<EpacValue>[] {
    const name = written.at('parameterFile');
    const file = name.text === '' || isTable(name.text.trim()) ? undefined : this.#files.find(name);
    const listed = (values: Located | undefined, screened: boolean) =>
      (values?.fields() ?? []).map(([key, field]) =>
        field.holding({ name: key, value: field.value as Json, position: field.position, isScreened: screened }),
      );
    return [
      ...listed(written.at('parameters'), isScreened),
      ...listed(file ? this.#files.values(file, name) : undefined, false),
    ];
  }

  #tableOf(branch: Branch, entries: readonly Entry[]): EpacTable | undefined {
    const naming = branch.findLast(({ written }) => written.value.parameterFile)?.written;
    const name = naming?.at('parameterFile');
    if (naming === undefined || name === undefined || !isTable(name.text.trim())) return undefined;
    const [selector, messageColumn] = [
      deepest(branch, 'parameterSelector'),
      deepest(branch, 'nonComplianceMessageColumn'),
    ];
    const refuse = (message: string, remedy: string) => this.#diagnostics.error(name, 'invalid-value', message, remedy);
    const anyHas = (holders: readonly (Node | Entry)[], key: string) =>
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
    const isScreened = naming
      .at('children')
      .items()
      .some((child) => sameText(child.at('parameterSelector').text, selector.text));
    return rows && { position: name.position, rows, isScreened };
  }
}
