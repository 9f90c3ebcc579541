// Which objects an import takes from the output of `terraform show -json`, and what Terraform must then forget.

import { readFile } from 'node:fs/promises';
import { decodeText } from '../disk/decoding.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, parseObjectId, scopeOf } from '../model/ids.js';
import { getPath, itemsIn, type Json, objectsIn } from '../model/json.js';
import { principalOf } from '../model/kinds/assignment.js';
import { isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { FileSet } from './files.js';
import type { LeftOut } from './import.js';
import { blockOf, removalsOf, type StateResource } from './terraform-removals.js';

const REMOVALS_FILE = 'removed.tf';

const BLOCK_ADDRESS = /^[\p{ID_Continue}-]+(\.[\p{ID_Continue}-]+)+$/u;
/** Other azapi types have the ID of something that they do not own. */
const OWNING_TYPE = /^azurerm_|^azapi_resource$/;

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
    const principals = new Set(found.flatMap((object) => (isAssignment(object) && principalOf(object)) || []));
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

/** Takes the JSON of a state, or of a plan, which holds the state before it. */
function readState(text: string, file: string): StateResource[] {
  const refusal = (cause: string): EdictError =>
    new EdictError('invalid-terraform-state', `${file} ${cause}.`, {
      remedy: 'Make it with `terraform show -json > FILE`, in the folder of the Terraform configuration.',
    });
  let content: Json;
  try {
    content = JSON.parse(text);
  } catch {
    // The parser's message quotes the text, and a state holds secrets.
    throw refusal('is not JSON');
  }
  const version = getPath(content, 'format_version');
  if (typeof version !== 'string') throw refusal('is not the output of `terraform show -json`');
  if (!/^[01]\./.test(version)) throw refusal(`is in format ${version}, and Edict reads formats up to 1`);
  const resources = resourcesIn(getPath(getPath(content, 'prior_state') ?? content, 'values', 'root_module'));
  const odd = resources.find(({ address }) => !BLOCK_ADDRESS.test(blockOf(address)));
  if (odd) throw refusal(`has a resource whose address, "${odd.address}", is malformed`);
  if (!resources.some(isPolicyObject)) throw refusal('holds no policy object');
  return resources;
}

function isPolicyObject({ id }: StateResource): boolean {
  return (parseObjectId(id)?.kind ?? 'grant') !== 'grant';
}

function resourcesIn(module: Json | undefined): StateResource[] {
  const own = objectsIn(getPath(module, 'resources'))
    .filter(({ mode }) => mode === 'managed')
    .map(({ address, type, values }): StateResource => {
      if (!OWNING_TYPE.test(String(type))) return { address: String(address), id: '' };
      const id = String(getPath(values, 'id') ?? '').replace(/\?api-version=.*/i, '');
      const assignment =
        getPath(values, 'policy_assignment_id') ?? getPath(values, 'body', 'properties', 'policyAssignmentId');
      const remediates = /\/Microsoft\.PolicyInsights\/remediations\//i.test(id) ? String(assignment) : undefined;
      return { address: String(address), id, remediates };
    });
  return [...own, ...itemsIn(getPath(module, 'child_modules')).flatMap(resourcesIn)];
}
