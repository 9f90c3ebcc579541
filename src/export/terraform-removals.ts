// The text of `removed.tf`, which makes Terraform forget resources without destroying them.

import { groupBy } from '../model/collections.js';

/** One instance of a resource that Terraform manages. */
export interface StateResource {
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

const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/gs;

const OUTERMOST_MODULE = /^module\.[^.]+/;

const HEADER = [
  'These steps make Terraform forget the policy that Edict takes over. Let no apply run until all of them are done.',
  'Then read `terraform plan`, and apply it only if it creates and destroys nothing in Azure.',
];

/** A `removed` block names every instance of a resource, and Terraform refuses it while the resource is declared. */
export function removalsOf(state: readonly StateResource[], forgotten: ReadonlySet<StateResource>): Removals {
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

export function blockOf(address: string): string {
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
