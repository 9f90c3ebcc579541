// Which objects an import takes from the output of `terraform show -json`, and what Terraform must then forget.

import { readFile } from 'node:fs/promises';
import { decodeText } from '../disk/decoding.js';
import { groupBy } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, parseObjectId, scopeOf } from '../model/ids.js';
import { getPath, isJsonArray, isJsonObject, type Json } from '../model/json.js';
import { principalOf } from '../model/kinds/assignment.js';
import { isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { FileSet } from './files.js';
import type { LeftOut } from './import.js';

/** One instance of a resource that Terraform manages. */
interface StateResource {
  readonly address: string;
  /** Its ID in Azure. Empty if it owns nothing there. */
  readonly id: string;
  /** The assignment that it remediates, if it is a remediation. */
  readonly remediates?: string;
}

interface Removals {
  readonly text: string;
  /** How many instances no `removed` block can name, because their block or module also holds something that stays. */
  readonly byCommand: number;
}

const REMOVALS_FILE = 'removed.tf';

const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/gs;
const OUTERMOST_MODULE = /^module\.[^.]+/;
const BLOCK_ADDRESS = /^[\p{ID_Continue}-]+(\.[\p{ID_Continue}-]+)+$/u;
/** Other azapi types have the ID of something that they do not own. */
const OWNING_TYPE = /^azurerm_|^azapi_resource$/;

const HEADER = [
  'These steps make Terraform forget the policy that Edict takes over. Let no apply run until all of them are done.',
  'Then read `terraform plan`, and apply it only if it creates and destroys nothing in Azure.',
];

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

/** A `removed` block names every instance of a resource, and Terraform refuses it while the resource is declared. */
function removalsOf(state: readonly StateResource[], forgotten: ReadonlySet<StateResource>): Removals {
  const staying = new Set(state.filter((each) => !forgotten.has(each)).map(declarerOf));
  const leaving = state.filter((each) => forgotten.has(each));
  const whole = leaving.filter((each) => !staying.has(declarerOf(each)));
  const shared = [...groupBy(leaving, declarerOf)].filter(([declarer]) => staying.has(declarer));
  const parts = [
    comment(HEADER),
    ...shared.map(([declarer, resources]) => commandsFor(declarer, resources)),
    ...(whole.length > 0 ? blocksFor(whole) : []),
  ];
  return { text: parts.join('\n'), byCommand: leaving.length - whole.length };
}

function resourcesIn(module: Json | undefined): StateResource[] {
  const listed = (key: string): readonly Json[] => {
    const items = getPath(module, key);
    return isJsonArray(items) ? items : [];
  };
  const own = listed('resources')
    .filter(isJsonObject)
    .filter(({ mode }) => mode === 'managed')
    .map(({ address, type, values }): StateResource => {
      if (!OWNING_TYPE.test(String(type))) return { address: String(address), id: '' };
      const id = String(getPath(values, 'id') ?? '').replace(/\?api-version=.*/i, '');
      const assignment =
        getPath(values, 'policy_assignment_id') ?? getPath(values, 'body', 'properties', 'policyAssignmentId');
      const remediates = /\/Microsoft\.PolicyInsights\/remediations\//i.test(id) ? String(assignment) : undefined;
      return { address: String(address), id, remediates };
    });
  return [...own, ...listed('child_modules').flatMap(resourcesIn)];
}

function blockOf(address: string): string {
  return address.replace(INSTANCE_KEY, '');
}

/** What the user could delete to stop declaring a resource. The code inside a module may be someone else's. */
function declarerOf({ address }: StateResource): string {
  const block = blockOf(address);
  return OUTERMOST_MODULE.exec(block)?.[0] ?? block;
}

function commandsFor(declarer: string, resources: readonly StateResource[]): string {
  const commands = resources.map(({ address }) => `  terraform state rm ${quotedForShell(address)}`);
  const afterwards = OUTERMOST_MODULE.test(declarer)
    ? [
        "Then change the module's inputs so that it no longer declares these. For a landing-zone module, give each",
        'management group an archetype with no policy, which keeps any role definitions. Do not empty a library that',
        'Edict reads: give the module a folder of its own.',
      ]
    : ['Then take these out of its loop.'];
  return comment([
    `Keep ${declarer}: deleting it would destroy what else it holds. First run, in a POSIX shell:`,
    ...commands,
    ...afterwards,
  ]);
}

function blocksFor(resources: readonly StateResource[]): string[] {
  const blocks = new Set(resources.map(({ address }) => blockOf(address)));
  return [
    comment([
      'Move this file into the configuration, which needs Terraform 1.7 or later. Delete these from there, as they hold',
      'nothing that stays:',
      ...[...new Set(resources.map(declarerOf))].map((declarer) => `- ${declarer}`),
    ]),
    ...[...blocks].map((from) => `removed {\n  from = ${from}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`),
  ];
}

function comment(lines: readonly string[]): string {
  return lines.map((line) => `# ${line}\n`).join('');
}

function quotedForShell(address: string): string {
  return `'${address.replace(/\p{Cc}/gu, ' ').replaceAll("'", "'\\''")}'`;
}
