// Reads the output of `terraform show -json`, and writes what makes Terraform forget resources.
import { groupBy } from '../model/collections.js';
import { EdictError } from '../model/diagnostics.js';
import { parseObjectId } from '../model/ids.js';
import { getPath, isJsonArray, isJsonObject, type Json } from '../model/json.js';

/** One instance of a resource that Terraform manages. */
export interface StateResource {
  readonly address: string;
  /** Its ID in Azure. */
  readonly id: string;
  /** The assignment that it remediates, if it is a remediation. */
  readonly remediates?: string;
}

export interface Removals {
  readonly text: string;
  /** How many instances no `removed` block can name, because their block also has instances that must stay. */
  readonly byCommand: number;
}

const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/gs;
const BLOCK_ADDRESS = /^[\p{ID_Continue}-]+(\.[\p{ID_Continue}-]+)+$/u;
/** Other azapi types have the ID of something that they do not own. */
const OWNING_TYPE = /^azurerm_|^azapi_resource$/;

/** Takes the JSON of a state, or of a plan, which holds the state before it. */
export function readState(text: string, file: string): StateResource[] {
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

export function isPolicyObject({ id }: StateResource): boolean {
  return (parseObjectId(id)?.kind ?? 'grant') !== 'grant';
}

function resourcesIn(module: Json | undefined): StateResource[] {
  const listed = (key: string): readonly Json[] => {
    const items = getPath(module, key);
    return isJsonArray(items) ? items : [];
  };
  const own = listed('resources')
    .filter(isJsonObject)
    .filter(({ mode, type }) => mode === 'managed' && OWNING_TYPE.test(String(type)))
    .map(({ address, values }): StateResource => {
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

/** A `removed` block names every instance of a resource, in every instance of its module. */
export function removalsOf(state: readonly StateResource[], forgotten: ReadonlySet<StateResource>): Removals {
  const blocks = [...groupBy(state, ({ address }) => blockOf(address))];
  const isWhole = ([, instances]: (typeof blocks)[number]): boolean => instances.every((each) => forgotten.has(each));
  const single = blocks
    .filter((block) => !isWhole(block))
    .flatMap(([, all]) => all.filter((one) => forgotten.has(one)));
  const commands = single.map(({ address }) => `#   terraform state rm ${quotedForShell(address)}\n`);
  const parts = [
    '# Move this file into the Terraform configuration, delete the resources that it names from there, and apply.\n' +
      '# Terraform 1.7 or later then forgets them, and destroys nothing.\n',
    ...blocks
      .filter(isWhole)
      .map(([from]) => `removed {\n  from = ${from}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`),
    ...(commands.length > 0
      ? [
          `# These share a block with resources that stay. Forget them first, then take them out of its loop:\n${commands.join('')}`,
        ]
      : []),
  ];
  return { text: parts.join('\n'), byCommand: single.length };
}

function quotedForShell(address: string): string {
  return `'${address.replace(/\p{Cc}/gu, ' ').replaceAll("'", "'\\''")}'`;
}
