// Which objects an import takes from Terraform, and what Terraform must then forget.
import { readFile } from 'node:fs/promises';
import { decodeText } from '../disk/decoding.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { idKey, scopeOf } from '../model/ids.js';
import { principalOf } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { FileSet } from './files.js';
import type { LeftOut } from './selection.js';
import { isPolicyObject, readState, removalsOf, type StateResource } from './terraform.js';

const REMOVALS_FILE = 'removed.tf';

export class TerraformState {
  readonly #resources: readonly StateResource[];
  readonly #policyObjects: readonly StateResource[];
  readonly #keys: ReadonlySet<string>;

  private constructor(resources: readonly StateResource[]) {
    this.#resources = resources;
    this.#policyObjects = resources.filter(isPolicyObject);
    this.#keys = new Set(this.#policyObjects.map(({ id }) => idKey(id)));
  }

  static async read(file: string): Promise<TerraformState> {
    return new TerraformState(readState(decodeText(await readFile(file)), file));
  }

  holds({ id }: PolicyObject): boolean {
    return this.#keys.has(idKey(id));
  }

  /** The state's policy objects that are not among those found under the root. */
  notAmong(found: readonly PolicyObject[], root: string, { tree }: Live): LeftOut[] {
    const keys = new Set(found.map(({ id }) => idKey(id)));
    return this.#policyObjects
      .filter(({ id }) => !keys.has(idKey(id)))
      .map(({ id, address }) => {
        const where = tree.contains(root, scopeOf(id)) ? 'Azure no longer has it' : 'it lies outside the root';
        return { id, reason: `Terraform holds it as ${address}, but ${where}.` };
      });
  }

  /**
   * Terraform is to forget all of its policy under the root, imported or not, and the roles and remediations that hang
   * on it: whatever it still held of those, it would destroy once their blocks were deleted.
   */
  removals(found: readonly PolicyObject[], root: string, live: Live, diagnostics: Diagnostics): FileSet {
    const principals = new Set(found.flatMap((object) => (object.kind === 'assignment' && principalOf(object)) || []));
    const isOurs = (id: string): boolean => this.#keys.has(idKey(id)) && live.tree.contains(root, scopeOf(id));
    const isForgotten = ({ id, remediates = id }: StateResource): boolean =>
      isOurs(remediates) || principals.has(live.grants.get(idKey(id))?.principalId ?? '');
    const { text, byCommand } = removalsOf(this.#resources, new Set(this.#resources.filter(isForgotten)));
    if (byCommand > 0) {
      diagnostics.push({
        severity: 'warning',
        code: 'terraform-shared-block',
        file: REMOVALS_FILE,
        message: `A removed block cannot name ${byCommand} of the resources, as their block or module also holds resources that stay.`,
        remedy:
          'Keep those blocks and modules. Run the `terraform state rm` commands in the file, and follow its steps.',
      });
    }
    return new Map([[REMOVALS_FILE, text]]);
  }
}
